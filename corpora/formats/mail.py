"""The subject and body of each message of a mail or an mbox file."""

import email
import re
from collections.abc import Iterator
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from typing import IO

from ptcm_scale.corpora import decoding
from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record
from ptcm_scale.corpora.formats.html_markdown import html_to_text
from ptcm_scale.corpora.limits import MAX_RECORD_BYTES
from ptcm_scale.errors import PtcmError, plural

_SEPARATOR = re.compile(rb"From \S+ .*\d:\d\d.*\d{4}")
_COLUMNS = ("from", "to", "date", "subject")


def _messages(data: IO[bytes], file: DecodedFile) -> Iterator[Message]:
    message = bytearray()
    for line in file.limit.watching(iter(lambda: data.readline(MAX_RECORD_BYTES), b"")):
        if message and line.startswith(b"From ") and _SEPARATOR.match(line):
            yield email.message_from_bytes(message.removeprefix(b"\xef\xbb\xbf"))
            message.clear()
        message += line
    yield email.message_from_bytes(message.removeprefix(b"\xef\xbb\xbf"))


def _decoded(data: bytes, charset: str | None, file: DecodedFile) -> str:
    """A charset that is unknown, or cannot be right, is guessed."""
    try:
        return data.decode(charset or "utf-8")
    except (LookupError, ValueError):
        return b"".join(decoding.to_utf8([data], file.name, file.encoding, file.note)).decode()


def _header(message: Message, name: str, file: DecodedFile) -> str:
    parts = decode_header(message.get(name, ""))
    return " ".join(
        "".join(
            part if isinstance(part, str) else _decoded(part, charset, file) for part, charset in parts
        ).split()
    )


def _texts(part: Message, file: DecodedFile) -> Iterator[str | None]:
    """The text of each part, or None for an attachment. Of alternatives, the first that has any."""
    payload = part.get_payload() if part.is_multipart() else part.get_payload(decode=True)
    if isinstance(payload, list):
        found = [list(_texts(inner, file)) for inner in payload if isinstance(inner, Message)]
        if part.get_content_subtype() == "alternative":
            found = [own for own in found if any(text and text.strip() for text in own)][:1]
        yield from (text for own in found for text in own)
    elif part.get_content_type() in ("text/plain", "text/html") and isinstance(payload, bytes):
        text = _decoded(payload, part.get_content_charset(), file)
        yield html_to_text(text, file.name) if part.get_content_subtype() == "html" else text
    else:
        yield None


def read(data: IO[bytes], file: DecodedFile) -> Iterator[Record]:
    file.announce("mail, for its subjects and bodies")
    attachments = 0
    try:
        for message in _messages(data, file):
            headers, texts = (
                {name: _header(message, name, file) for name in _COLUMNS},
                list(_texts(message, file)),
            )
            attachments += texts.count(None)
            if file.columns:
                file.columns.current = headers
            yield "\n\n".join(filter(None, [headers["subject"], *texts]))
    except (RecursionError, MessageError) as error:
        raise PtcmError(f"{file.name}: a message is damaged, or nested too deeply: {error}") from None
    if attachments:
        file.note(f"{file.name}: skipped {plural(attachments, 'attachment')}")
