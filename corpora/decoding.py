"""Convert bytes in any encoding to valid UTF-8."""

import codecs
import itertools
import re
from collections.abc import Iterable, Iterator

import numpy as np

from ptcm_scale.errors import PtcmError, option, plural
from ptcm_scale.runtime import Note

_REPLACEMENT = "\ufffd"
_CONTROLS = bytes([*range(8), *range(14, 27), *range(28, 32)])
_JIS_ESCAPE = b"\x1b$B"  # switches ISO-2022-JP to Japanese
_ACCENT = re.compile("[\xa0-\u017f\u2010-\u2026]")
_CONTEXT_BYTES = 100  # on each side
# chardet's candidates. Among all that it knows, a few accents of Windows-1252 often fit a rarer one.
_ENCODINGS = """utf-8 utf-8-sig utf-16 utf-16-be utf-16-le utf-32 utf-32-be utf-32-le cp1250 cp1251 cp1252
    cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp866 cp874 iso8859-2 iso8859-5 iso8859-7 koi8-r koi8-u
    gb18030 big5hkscs cp932 shift_jis_2004 euc_jis_2004 iso2022_jp_2 cp949 euc_kr"""


def check_encoding(encoding: str) -> None:
    try:
        b"text".decode(encoding, "ignore")
    except (LookupError, TypeError, UnicodeError):
        raise PtcmError(f"{option('encoding')} {encoding!r} is not a known text encoding") from None


def is_binary(head: bytes) -> bool:
    return len(head) - len(head.translate(None, _CONTROLS)) > max(1, len(head) // 50)


def _detect_encoding(block: bytes) -> str:
    """Run chardet on the bytes around non-ASCII ones only, since long English text would drown them out."""
    import chardet

    data = np.frombuffer(block, np.uint8)
    unusual = (data > 127) | (data == 0) | (data == _JIS_ESCAPE[0])
    sample = data[np.convolve(unusual, np.ones(2 * _CONTEXT_BYTES + 1))[_CONTEXT_BYTES:-_CONTEXT_BYTES] > 0]
    found = chardet.detect(sample.tobytes(), prefer_superset=True, include_encodings=_ENCODINGS.split())
    return found["encoding"] or "utf-8"


def to_utf8(blocks: Iterable[bytes], name: str, encoding: str | None, note: Note) -> Iterator[bytes]:
    """Yield valid UTF-8 in blocks of whole characters. Invalid bytes become spaces and are reported.

    Without an `encoding`, UTF-8 is assumed until a block is mostly invalid: the first accent may come late.
    """
    pending, valid, bad = b"", 0, 0
    decoder = codecs.getincrementaldecoder(encoding)("replace") if encoding else None
    for number, block in enumerate(itertools.chain(filter(None, blocks), [b""])):
        last, block, pending = not block, pending + block, b""
        if decoder is None and number and block.isascii():
            yield block
        elif decoder is None:
            try:
                (text, used), wrong = codecs.utf_8_decode(block, "strict", last), 0
            except UnicodeDecodeError:
                text, used = codecs.utf_8_decode(block, "replace", last)
                wrong = text.count(_REPLACEMENT) - block.count(_REPLACEMENT.encode())
            valid += used - len(text)
            mostly_invalid = wrong > max(valid, 10 * len(_ACCENT.findall(text)) if wrong else 0)
            marked = not number and (b"\0" in block[:256] or _JIS_ESCAPE in block[:65536])
            if (guess := _detect_encoding(block) if mostly_invalid or marked else "utf-8") != "utf-8":
                if not guess.upper().endswith(("UTF-16", "UTF-32")):  # these have a byte-order mark
                    note(f"{name}: not UTF-8, so read as {guess}; {option('encoding')} overrides this")
                encoding, decoder = guess, codecs.getincrementaldecoder(guess)("replace")
            else:
                pending, bad = block[used:], bad + wrong
                yield text.replace(_REPLACEMENT, " ").encode() if wrong else block[:used]
        if decoder is not None:
            try:
                text = decoder.decode(block, last)
            except UnicodeError as error:
                raise PtcmError(f"{name}: cannot be read as {encoding}: {error}") from None
            bad += text.count(_REPLACEMENT)
            yield text.replace(_REPLACEMENT, " ").encode(errors="replace")
    if bad:
        note(f"{name}: {plural(bad, 'invalid byte')} for {encoding or 'UTF-8'}, read as spaces")
