"""Bytes in any encoding to valid UTF-8."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator

from ptcm_scale.corpora.errors import PtcmError, option

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CONTROLS = bytes([*range(8), *range(14, 27), *range(28, 32)])
_ASCII = bytes(range(128))
_NEVER_IN_1252 = re.compile("[\udc81\udc8d\udc8f\udc90\udc9d]")
_BAD = re.compile("[\udc00-\udcff]")
# A Windows-1252 letter before a closing quote, an ellipsis or a hard space is valid UTF-8 by chance.
_ACCIDENT = re.compile(
    rb"[\xc6-\xcd\xd2-\xe1\xe3-\xef][\x85\x92-\x94\x96\x97\xa0\xad\xbb]{1,2}(?![\x80-\xff])"
)
_HIGH_RUN = re.compile(rb"[\x80-\xff]{3,}")


def _mark_bad_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error("ptcm-mark", _mark_bad_bytes)


def check_encoding(encoding: str) -> None:
    try:
        b"text".decode(encoding, "ignore")
    except (LookupError, TypeError, UnicodeError):
        raise PtcmError(f"{option('encoding')} {encoding!r} is not a known text encoding") from None


def declared_encoding(head: bytes) -> str | None:
    return next((encoding for mark, encoding in _MARKS.items() if head.startswith(mark)), None)


def is_binary(head: bytes) -> bool:
    controls = len(head) - len(head.translate(None, _CONTROLS))
    return controls > max(1, len(head) // 50)


def unmarked_wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32 without a byte-order mark: the zero bytes of ASCII characters give it away."""
    if head.count(0) < max(2, len(head) // 200):
        return None
    spaces = {}
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        try:
            text = codecs.getincrementaldecoder(encoding)().decode(head)
        except UnicodeError:
            continue
        printable = sum(character.isprintable() or character.isspace() for character in text)
        if printable >= 0.95 * len(text) and not is_binary(text.encode()):
            spaces[encoding] = text.count(" ") + text.count("\n") + text.count("\r") + text.isascii()
    return max(spaces, key=spaces.__getitem__) if any(spaces.values()) else None


def _whole_characters(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, with no block ending inside what may be a UTF-8 character."""
    carried = b""
    for block in blocks:
        block = carried + block
        tail = re.search(rb"[\xc2-\xf4][\x80-\xbf]{0,2}\Z", block[-3:])
        cut = len(block) - len(tail[0]) if tail else len(block)
        carried = block[cut:]
        yield block[:cut]
    yield carried


def _guessing(blocks: Iterable[bytes], name: str, note: Callable[[str], None]) -> Iterator[bytes | str]:
    """UTF-8 or Windows-1252, by the weight of the evidence so far: the first accent may come late."""
    valid = invalid = 0
    western = False
    for block in _whole_characters(blocks):
        if block.isascii():
            yield block
            continue
        if not western:
            try:
                valid += len(block) - len(block.decode())
                yield block
                continue
            except UnicodeDecodeError:
                pass
        text = block.decode("utf-8", "surrogateescape")
        bad = _BAD.findall(text)
        invalid += len(bad)
        valid += max(0, len(block) - len(text) - 2 * len(_ACCIDENT.findall(block)))
        high = len(block.translate(None, _ASCII))
        in_runs = sum(map(len, _HIGH_RUN.findall(block)))
        if len(bad) > 30 and 4 * len(bad) > high and 2 * in_runs > high and 8 * high > len(block):
            raise PtcmError(
                f"{name}: neither UTF-8 nor Windows-1252; name its encoding with {option('encoding')}"
            )
        junk = _NEVER_IN_1252.search(text) or set(bad) <= set("\udcff\udcfe\udcfd\udcc0\udc80")
        western = 10 * valid < invalid and (western or not junk)
        if western:
            note(f"{name}: not UTF-8, so read as Windows-1252 (cp1252); {option('encoding')} overrides this")
        yield block.decode("cp1252", "ptcm-mark") if western else text


def _decoding(blocks: Iterable[bytes], name: str, encoding: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)("ptcm-mark")
    try:
        yield from map(decoder.decode, blocks)
        yield decoder.decode(b"", True)
    except UnicodeError as error:
        raise PtcmError(f"{name}: cannot be read as {encoding}: {error}") from None


def to_utf8(
    blocks: Iterable[bytes], name: str, encoding: str | None, note: Callable[[str], None]
) -> Iterator[bytes]:
    """Valid UTF-8 in blocks of whole characters. Bad bytes become spaces, and are reported."""
    bad = 0
    for piece in _decoding(blocks, name, encoding) if encoding else _guessing(blocks, name, note):
        if isinstance(piece, str):
            piece, more = _BAD.subn(" ", piece)
            bad += more
            piece = piece.encode(errors="replace")
        if piece:
            yield piece
    if bad:
        note(f"{name}: {bad:,} invalid byte{'s' * (bad > 1)} for {encoding or 'UTF-8'}, read as spaces")
