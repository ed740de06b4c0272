"""Undo what programs did to a text on its way: mojibake, escaped line breaks, and Python's bytes literals."""

import codecs
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import numpy as np

from ptcm_scale import kernels

# UTF-8 that was read as Windows-1252 or Latin-1, as Windows-1251, or as Mac Roman. ftfy has the last word.
_FOLLOWER = b"(?:\xc2[\x80-\xbf]|" + "|".join("€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ").encode() + b")"
_match_follower = re.compile(_FOLLOWER).match
_MOJIBAKE = re.compile(
    b"(?!(?<=[A-Z]{2})\xc3\x83(?:\xe2\x80\x9d|\xc2[\xbb\xa0]))"  # the end of a Portuguese word: “IRMÃ”
    b"\xc3[\x82-\x9e]%b|\xc3[\xa0-\xb4]%b%b|"
    % ((_FOLLOWER,) * 3)
    + "Р(?:°|µ|»)|√(?:©|®|†|§|∂|º|±|≥|°|≠|ü)|‚Ä".encode()
)
_ESCAPE = re.compile(rb"""\\(?:[nrt'"\\/]|u[\da-fA-F]{4}|U000[\da-fA-F]{5}|x[\da-fA-F]{2})""")
_SURE_ESCAPE = re.compile(rb"\\(?:[nrt]|u[\da-fA-F]{4}|x[\da-fA-F]{2}\\x)")
_PATH_OR_LATEX = re.compile(
    rb"\b[A-Za-z]:\\|(?<!\S)(?:\.\.?\\(?!n)|\\\\\w+\\)|\\[a-z]{2,}[{[_^$]|\$(?!\d)[^$\s]*\\[a-z]{2}"
    rb"""|^\s*\\(?!n)[a-z]{2}|\w\\[rt][a-z]+\\[rt][a-z]|\\[a-z]{2,} [^\\]{0,20}\{|['"`]\\[nrt]['"`]"""
    rb"|\\(?:nu|neq?|nabla|new|newline|newpage|noindent|nonumber|tau|theta|times|rho|right\w*)\b"
    rb"|\\(?:to|tan|ref|text\w+)\b"
)
_BYTES_LITERAL = re.compile(
    rb"""^b(['"])((?:[ -\[\]-~]|\\[nrt'"\\]|\\x[\da-f]{2})*)\1(?=\r?$)""", re.MULTILINE
)
_LITERAL_STARTS = (b"b'", b'b"')
_LINE_REACH = 2000  # bytes on each side of a sign of damage
_SHORT_BYTES = 1 << 13


def _mojibake_places(text: bytes) -> Iterator[int]:
    if len(text) < _SHORT_BYTES:
        return (match.start() for match in _MOJIBAKE.finditer(text))
    places = np.empty(len(text), np.int32)  # many times quicker than a search with the pattern
    found = places[: kernels.scanning.mojibake_places(np.frombuffer(text, np.uint8), places)].tolist()
    last = (match.start() for match in _MOJIBAKE.finditer(text, len(text) - 66))
    return itertools.chain((at for at in found if _MOJIBAKE.match(text, at)), last)


def _lines_at(text: bytes, places: Iterable[int]) -> Iterator[slice]:
    """The lines that hold these rising places. Of a long line, only the words nearby."""
    stop = 0
    for at in places:
        if at >= stop:
            low, high = max(stop, at - _LINE_REACH), at + _LINE_REACH
            start = text.rfind(b"\n", low, at) + 1 or (
                low if low == stop else text.find(b" ", low, at) + 1 or at
            )
            stop = (
                text.find(b"\n", at, high) + 1
                or (text.rfind(b" ", at, high) + 1 if high < len(text) else 0)
                or high
            )
            while stop < len(text) and text[stop] & 0xC0 == 0x80:
                stop += 1
            while stop >= high and (follower := _match_follower(text, stop)):
                stop = follower.end()
            yield slice(start, stop)


def _repaired_lines(text: bytes, places: Iterable[int], repair: Callable[[bytes], bytes]) -> bytes:
    pieces, copied = [], 0
    for line in _lines_at(text, places):
        pieces += [text[copied : line.start], repair(text[line])]
        copied = line.stop
    return b"".join([*pieces, text[copied:]]) if pieces else text


def _without_mojibake(line: bytes) -> bytes:
    import ftfy

    return ftfy.fix_encoding(line.decode(errors="replace")).encode(errors="replace")


def _unescaped(line: bytes) -> bytes:
    """Only if every backslash begins an escape, which is seldom so in a path or a formula."""
    if b"\\" in _ESCAPE.sub(b"", line) or _PATH_OR_LATEX.search(line):
        return line

    def unescape(run: re.Match[bytes]) -> bytes:
        if b"\\x" in run[0] and b"\\u" not in run[0]:
            with suppress(UnicodeError):
                return codecs.escape_decode(run[0].replace(b"\\/", b"/"))[0].decode().encode()
        text = run[0].replace(b"\\/", b"/").decode("unicode_escape")
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()

    return re.sub(b"(?:%b)+" % _ESCAPE.pattern, unescape, line)


def repaired(text: bytes) -> bytes:
    """Some whole lines of UTF-8, or a record. Text without damage is returned as it is."""
    if text.startswith(_LITERAL_STARTS):
        text = _BYTES_LITERAL.sub(
            lambda match: codecs.escape_decode(match[2])[0].decode(errors="replace").encode(), text
        )
    if b"\\" in text:
        text = _repaired_lines(text, (match.start() for match in _SURE_ESCAPE.finditer(text)), _unescaped)
    return text if text.isascii() else _repaired_lines(text, _mojibake_places(text), _without_mojibake)


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes. A cut that might fall in damaged text moves to a line's end, or else to a space."""
    pending = b""
    for block in blocks:
        block, floor = pending + block, max(0, len(block) - (1 << 16))
        is_safe = (
            block[-8:].isascii() and block.find(b"\\", floor) < 0 and not block.startswith(_LITERAL_STARTS)
        )
        cut = (
            len(block)
            if is_safe
            else block.rfind(b"\n", floor) + 1 or block.rfind(b" ", floor) + 1 or len(block)
        )
        pending = block[cut:]
        yield block[:cut]
    yield pending
