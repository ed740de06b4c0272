"""Bytes in any encoding to valid UTF-8."""

import codecs
import itertools
import re
from collections.abc import Iterable, Iterator

from ptcm_scale.errors import PtcmError, option, plural
from ptcm_scale.runtime import Note

_BAD = "\ufffd"
_WESTERN = "Windows-1252"
_CONTROLS = bytes([*range(8), *range(14, 27), *range(28, 32)])
_SHIFT = b"\x1b$B"  # into Japanese, in ISO-2022-JP
_ACCENT = re.compile("[\xa0-\u017f\u2010-\u2026]")
_ASCII, _JUNK = bytes(range(128)), b"\x80\x81\x8d\x8f\x90\x9d\xc0\xfd\xfe\xff"


def check_encoding(encoding: str) -> None:
    try:
        b"text".decode(encoding, "ignore")
    except (LookupError, TypeError, UnicodeError):
        raise PtcmError(f"{option('encoding')} {encoding!r} is not a known text encoding") from None


def is_binary(head: bytes) -> bool:
    return len(head) - len(head.translate(None, _CONTROLS)) > max(1, len(head) // 50)


def _guess(block: bytes) -> str:
    """From the words that are not ASCII: among many English ones, the others would go unnoticed."""
    import chardet

    wide = (
        is_binary(block[:8192])
        or _SHIFT in block
        or block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    )
    sample = block if wide else b" ".join(word for word in block.split() if not word.isascii())
    declared = re.search(
        rb"<(?:meta\s[^<>]*charset|\?xml\s[^<>]*encoding)=[^<>]*>", block[:4096], re.IGNORECASE
    )
    sample = declared[0] + sample if declared else sample
    latin = not wide and len(re.findall(rb"[\x80-\xff]{3}", sample)) * 12 < len(sample)
    era = chardet.EncodingEra.MODERN_WEB | (0 if wide or latin else chardet.EncodingEra.DOS)
    found = chardet.detect_all(sample, True, encoding_era=chardet.EncodingEra(era), prefer_superset=True)
    if found[0]["encoding"] is None or not (wide or sample.translate(None, _ASCII + _JUNK)):
        return "utf-8"
    # A few accents fit many Latin alphabets, of which the Western one is by far the commonest.
    western = max((each["confidence"] for each in found if each["encoding"] == _WESTERN), default=0)
    doubtful = found[0]["confidence"] < max(0.06, 3 * western) or len(set(sample.split())) < 4
    return _WESTERN if latin and doubtful and not declared else found[0]["encoding"]


def to_utf8(blocks: Iterable[bytes], name: str, encoding: str | None, note: Note) -> Iterator[bytes]:
    """Valid UTF-8 in blocks of whole characters. Bad bytes become spaces, and are reported.

    Without an `encoding`, text is UTF-8 for as long as it mostly is: its first accent may come late.
    """
    held, valid, bad = b"", 0, 0
    decoder = codecs.getincrementaldecoder(encoding)("replace") if encoding else None
    for number, block in enumerate(itertools.chain(filter(None, blocks), [b""])):
        last, block, held = not block, held + block, b""
        if decoder is None and number and block.isascii():
            yield block
        elif decoder is None:
            try:
                (text, used), wrong = codecs.utf_8_decode(block, "strict", last), 0
            except UnicodeDecodeError:
                text, used = codecs.utf_8_decode(block, "replace", last)
                wrong = text.count(_BAD) - block.count(_BAD.encode())
            valid += used - len(text)
            suspect = wrong > valid or (not number and (b"\0" in block[:256] or _SHIFT in block[:65536]))
            guess = _guess(block) if suspect else "utf-8"
            # Western text that is partly UTF-8 would lose that part.
            if guess != "utf-8" and not (guess == _WESTERN and 10 * len(_ACCENT.findall(text)) > wrong):
                if not guess.upper().endswith(("UTF-16", "UTF-32")):  # these have a byte-order mark
                    note(f"{name}: not UTF-8, so read as {guess}; {option('encoding')} overrides this")
                encoding, decoder = guess, codecs.getincrementaldecoder(guess)("replace")
            else:
                held, bad = block[used:], bad + wrong
                yield text.replace(_BAD, " ").encode() if wrong else block[:used]
        if decoder is not None:
            try:
                text = decoder.decode(block, last)
            except UnicodeError as error:
                raise PtcmError(f"{name}: cannot be read as {encoding}: {error}") from None
            bad += text.count(_BAD)
            yield text.replace(_BAD, " ").encode(errors="replace")
    if bad:
        note(f"{name}: {plural(bad, 'invalid byte')} for {encoding or 'UTF-8'}, read as spaces")
