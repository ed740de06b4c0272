"""Join the parts of numbers, initials, addresses, emoji, and words that a line's end broke."""

import numpy as np

from ptcm_scale.kernels.jit import Array, helper, kernel
from ptcm_scale.kernels.text.characters import LETTER, SINGLE, character, is_listed

PLAIN, DIGIT, HEBREW, EMOJI, HALF_FLAG = range(5)  # a character's joining class
_MOST_LABELS = 12  # of a host's name
_WWW = 0x777777
_CONJUNCTIONS = np.array(
    [int.from_bytes(word) for word in (b"and", b"und", b"oder")]
)  # as in "pre- and post-"

# By the byte after a word: whether the word may go on if no space follows that (bit 0), or one does (bit 1).
_MAY_JOIN = np.array(
    [3 * (byte > 127) + (chr(byte) in '.,:@+"') + 2 * (chr(byte) == "-") for byte in range(256)], np.uint8
)


@helper
def _last(text: Array, stop: int) -> int:
    """The code point that ends at `stop`."""
    at = stop - 1
    while at > 0 and stop - at < 4 and text[at] & 0xC0 == 0x80:
        at -= 1
    return character(text, at)[0]


@helper
def _is_line_break(text: Array, start: int, stop: int) -> bool:
    """Whether there is one, and only spaces beside it."""
    breaks = 0
    for at in range(start, stop):
        if text[at] != 0x20 and text[at] != 0x09 and text[at] != 0x0A and text[at] != 0x0D:
            return False
        breaks += text[at] == 0x0A or (text[at] == 0x0D and text[at + 1] != 0x0A)
    return breaks == 1


@helper
def _is_ascii_letter(byte: int) -> bool:
    return 0x61 <= byte | 0x20 <= 0x7A


@helper
def _address(text: Array, edges: Array, first: int, classes: Array, domains: Array) -> int:
    """The place in `edges` of the last word of the address that starts at `first`, or `first`."""
    start, stop, last, word = edges[first], edges[first + 1], first, first
    scheme = edges[first + 2] >= stop + 3 and text[stop] == 0x3A and text[stop + 1] == text[stop + 2] == 0x2F
    www = stop - start == 3 and (text[start] << 16 | text[start + 1] << 8 | text[start + 2]) == _WWW
    mail = False
    while not scheme and word + 2 < min(len(edges), first + 2 * _MOST_LABELS):
        mark, start, stop = text[edges[word + 1]], edges[word + 2], edges[word + 3]
        if (
            start != edges[word + 1] + 1
            or start == stop
            or text[start] >= 0x80
            or mark not in (0x2E, 0x40, 0x2B)
        ):
            break
        word, mail = word + 2, mail or mark == 0x40
        has_path = 2 <= stop - start <= 3 and stop < len(text) and text[stop] == 0x2F
        if (
            mark == 0x2E
            and _is_ascii_letter(text[start])
            and (www or mail or has_path or is_listed(text, start, stop, domains))
        ):
            last = word
    if not scheme and (
        last == first or last + 2 == len(edges) or text[edges[last + 1]] not in (0x2F, 0x3A, 0x3F)
    ):
        return last
    while last + 2 < len(edges) and edges[last + 2] < edges[last + 3]:
        for at in range(edges[last + 1], edges[last + 2]):
            if not 0x20 < text[at] < 0x7B and text[at] != 0x7E or text[at] in (0x22, 0x3C, 0x3E, 0x5B, 0x5D):
                return last
        if classes[character(text, edges[last + 2])[0]] == SINGLE:
            break
        last += 2
    return last


@kernel
def join_words(
    written: Array, text: Array, edges: Array, classes: Array, joining: Array, domains: Array, mending: bool
) -> int:
    """Rewrite `edges`, and return the number of words. `text` is `written`, perhaps in lower case.

    A word that goes on after a line's end keeps its break, and gets back a capital that follows it.
    """
    kept = word = 0
    last_byte = len(text) - 1
    while word < len(edges):
        while word + 2 < len(edges):  # nearly every word stands alone
            stop = edges[np.uintp(word + 1)]
            spaced = text[np.uintp(min(stop + 1, last_byte))] <= 0x20
            if (_MAY_JOIN[text[np.uintp(stop)]] >> spaced) & 1 | (text[np.uintp(max(stop, 1) - 1)] == 0xAD):
                break
            edges[np.uintp(kept)], edges[np.uintp(kept + 1)] = edges[np.uintp(word)], stop
            kept, word = kept + 2, word + 2
        start = edges[word]
        while word + 2 < len(edges):
            piece, stop, after = edges[word], edges[word + 1], edges[word + 2]
            end = edges[word + 3]
            if piece == stop or after == end:
                break
            left, right = _last(text, stop), character(text, after)[0]
            mark, length = character(text, stop)
            last = word
            if mark in (0x2E, 0x3A, 0x40, 0x2B) and classes[left] == LETTER:
                last = _address(text, edges, word, classes, domains)
            if last > word:
                word = last
                break
            if after == stop:
                flag = joining[left] == joining[right] == HALF_FLAG and stop - start == 4
                joins = flag or (left == 0x200D and joining[right] == EMOJI)
            elif after == stop + length and mark in (0x2E, 0x2C, 0x22, 0x66B, 0x66C, 0xFF0E):
                joins = joining[left] == joining[right] == (HEBREW if mark == 0x22 else DIGIT)
                if mark == 0x2E and stop - piece <= 2 and end - after == 1:
                    joins |= _is_ascii_letter(text[stop - 1]) and _is_ascii_letter(text[after])
            else:
                hyphen = mark in (0x2D, 0x2010)
                joins = mending and (hyphen or left == 0xAD) and classes[right] == LETTER
                joins = joins and classes[character(text, piece)[0]] == LETTER
                joins = joins and not (hyphen and is_listed(text, after, end, _CONJUNCTIONS))
                joins = joins and _is_line_break(text, stop + length * hyphen, after)
                if joins and written[after] != text[after] and written[stop - 1] == text[stop - 1]:
                    text[after] = written[after]
            if not joins:
                break
            word += 2
        edges[kept], edges[kept + 1] = start, edges[word + 1]
        kept, word = kept + 2, word + 2
    return kept // 2
