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

_SEPARATOR = re.compile(rb"From \S.{0,200}? (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .{0,20}\d:\d\d")
# What mailers write under these names.
_SUPERSETS = {"iso-8859-1": "cp1252", "iso-2022-jp": "iso2022_jp_2004", "gb2312": "gb18030"}
_STUB_RATIO = 5  # a plain part so many times shorter than its HTML twin only points to it
_COLUMNS = ("from", "to", "date", "subject")


def _messages(data: IO[bytes], file: DecodedFile) -> Iterator[Message]:
    message = bytearray()
    blocks = file.limit.watching(iter(lambda: data.readline(MAX_RECORD_BYTES), b""))
    for line in (line for block in blocks for line in block.splitlines(keepends=True)):
        if line.startswith(b"From ") and b"From " in message[:8] and _SEPARATOR.match(line):
            yield email.message_from_bytes(message.removeprefix(b"\xef\xbb\xbf"))
            message.clear()
        text = line.rstrip(b"\r\n")  # spaces after a soft line break are padding (RFC 2045)
        message += (text.rstrip() if text.rstrip().endswith(b"=") else text) + b"\n" * (text != line)
    yield email.message_from_bytes(message.removeprefix(b"\xef\xbb\xbf"))


def _decoded(data: bytes, charset: str | None, file: DecodedFile) -> str:
    """A charset that is unknown, or cannot be right, is guessed."""
    try:
        return data.decode(_SUPERSETS.get(charset or "", charset or "utf-8"))
    except (LookupError, ValueError):
        return b"".join(decoding.to_utf8([data], file.name, file.encoding, file.note)).decode()


def _header(message: Message, name: str, file: DecodedFile) -> str:
    try:
        parts = decode_header(message.get(name, ""))
    except MessageError:  # its base64 is damaged
        return ""
    return " ".join(
        "".join(
            part if isinstance(part, str) else _decoded(part, charset, file) for part, charset in parts
        ).split()
    )


def _texts(part: Message, file: DecodedFile) -> Iterator[str | None]:
    """The text of each part, or None for an attachment. Of alternatives, the first that is no stub."""
    payload = part.get_payload() if part.is_multipart() else part.get_payload(decode=True)
    if isinstance(payload, list):
        found = [list(_texts(inner, file)) for inner in payload if isinstance(inner, Message)]
        if part.get_content_subtype() == "alternative":
            sizes = [sum(len(text.split()) for text in own if text) for own in found]
            whole = [own for own, size in zip(found, sizes, strict=True) if _STUB_RATIO * size > max(sizes)]
            found = whole[:1]
        yield from (text for own in found for text in own)
    elif re.match("text/(plain|html)|multipart/", part.get_content_type()) and isinstance(payload, bytes):
        text = _decoded(payload, part.get_content_charset(), file)
        text = re.sub(r" \r?\n", "", text) if str(part.get_param("delsp")).lower() == "yes" else text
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
