"""Find the words in UTF-8 bytes, and the punctuation and sentence ends between them."""

import numpy as np

from ptcm_scale.kernels.intrinsics import bytes_between, lowest_bit
from ptcm_scale.kernels.jit import Array, helper, kernel
from ptcm_scale.kernels.text.characters import (
    INNER,
    INVISIBLE,
    LETTER,
    MARK,
    RESET,
    SEPARATOR,
    SINGLE,
    UNCLASSIFIED,
    character,
    is_listed,
)


@kernel
def lower_ascii(text: Array, out: Array) -> bool:
    """Returns whether the text has a dotless i."""
    for at in range(len(text)):
        out[at] = text[at] | (np.uint8(text[at] - np.uint8(0x41)) < 26) << 5
    found, whole = np.uint64(0), max(0, len(text) - 1) // 64 * 64
    for block in range(0, whole, 64):
        found |= bytes_between(text, block, 0xC4, 0xC4) & bytes_between(text, block + 1, 0xB1, 0xB1)
    for at in range(whole, len(text) - 1):
        found |= np.uint64(text[at] == 0xC4 and text[at + 1] == 0xB1)
    return bool(found)


@kernel
def mojibake_places(text: Array, out: Array) -> int:
    """Write the places where mojibake may begin, up to the last 64 bytes or so, and return their number."""
    found = 0
    for block in range(0, len(text) - 66, 64):
        if not bytes_between(text, block, 0xC3, 0xE2):
            continue
        marks = bytes_between(text, block, 0xC3, 0xC3) & bytes_between(text, block + 2, 0xC2, 0xE2)
        marks |= bytes_between(text, block, 0xD0, 0xD0) & bytes_between(text, block + 2, 0xC2, 0xC2)
        marks |= bytes_between(text, block, 0xE2, 0xE2) & bytes_between(text, block + 2, 0x9A, 0x9A)
        while marks:
            out[found], found = block + lowest_bit(marks), found + 1
            marks &= marks - np.uint64(1)
    return found


@kernel
def find_words(text: Array, classes: Array, byte_classes: Array, edges: Array) -> int:
    """Write each word's start and end to `edges`, and return the number of words.

    A reset is a word of no length. `edges` needs room for `2 * len(text) + 2` numbers.
    On meeting a code point c that `classes` has not classified yet, returns `-1 - c`.
    """
    found = inside = at = 0
    by_letters, one = byte_classes[0x2E] == SEPARATOR, np.uint64(1)
    while at < len(text):
        # ASCII goes 64 bytes at a time, up to an apostrophe, a hyphen or an underscore.
        while by_letters and at + 64 < len(text) and text[np.uintp(at)] < 0x80:
            letters = bytes_between(text, at, 0x61, 0x7A) | bytes_between(text, at, 0x41, 0x5A)
            letters |= bytes_between(text, at, 0x30, 0x39)
            others = bytes_between(text, at, 0x80, 0xFF) | bytes_between(text, at, 0x27, 0x27)
            others |= bytes_between(text, at, 0x2D, 0x2D) | bytes_between(text, at, 0x5F, 0x5F)
            length, before = lowest_bit(others | one << np.uint64(63)), letters << one | np.uint64(inside)
            changes = (letters ^ before) & ((one << np.uint64(length)) - one)
            while changes:
                edges[np.uintp(found)] = at + lowest_bit(changes)
                found, changes = found + 1, changes & (changes - one)
            inside, at = int(np.int64(before >> np.uint64(length) & one)), at + length
            if length < 63:
                break
        kind = np.int64(byte_classes[text[np.uintp(at)]])
        if kind <= LETTER:
            edges[np.uintp(found)] = at
            found += int(kind ^ inside)
            inside = int(kind)
            at += 1
            continue
        point, length = character(text, at)
        if kind != RESET:
            kind = classes[point]
        if kind == UNCLASSIFIED:
            return -1 - point
        after = at + length
        if kind in (INNER, SINGLE):
            following = SEPARATOR
            while after < len(text):
                point, length = character(text, after)
                following = classes[point]
                if following == UNCLASSIFIED:
                    return -1 - point
                if following != INVISIBLE and (following != MARK or kind == INNER):
                    break
                after += length
            if kind == INNER and following != LETTER:
                kind = np.int64(SEPARATOR)
        if kind <= LETTER or kind >= SINGLE:
            edges[found] = at
            found += int(kind == LETTER) ^ inside
            inside = int(kind == LETTER)
        if kind >= SINGLE:
            edges[found] = at
            edges[found + 1] = after if kind == SINGLE else at
            found += 2
        at = after
    edges[found] = at
    return (found + inside) // 2


@helper
def _is_space(point: int) -> bool:
    if point <= 0xA0:
        return point <= 0x20 or point >= 0x7F
    return 0x2000 <= point <= 0x200A or point in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


@helper
def _is_stop(point: int) -> bool:
    return point in (0x2E, 0x21, 0x3F, 0x2026, 0x61F, 0x6D4, 0x964, 0x3002, 0xFF01, 0xFF1F)


@helper
def _is_digit(byte: int) -> bool:
    return 0x30 <= byte <= 0x39


@kernel
def find_sentences(
    text: Array, words: Array, classes: Array, titles: Array, clitics: Array, at_stops: bool, edges: Array
) -> int:
    """Copy the edges of `words`, adding punctuation, and a reset after each sentence. Returns the tokens.

    A run of one mark is one token. `edges` needs room for `4 * len(text) + 2` numbers.
    """
    found = at = word = 0
    stopped = False  # a stop has been seen, and no word since
    while at < len(text):
        start, closes = at, False
        if word < len(words) and words[word] == at:
            at = words[word + 1]
            letters = (
                at - start > 2 and text[at - 2] == 0x2E and not _is_digit(text[at - 1])
            )  # U.S, if joined
            word += 2
            piece = start
            if at == start:
                start = at = at + 1
                closes = True
            while start < at and word < len(words) and words[word] == at + 1 < words[word + 1]:
                if _is_digit(text[at - 1]) and _is_digit(text[at + 1]):  # 3.5 and 1,000 and 9:30
                    if text[at] not in (0x2C, 0x2E, 0x3A):
                        break
                elif text[at] == 0x2E and at - piece == 1 and words[word + 1] == at + 2:  # U.S.
                    letters = True
                else:
                    break
                piece, at = at + 1, words[word + 1]
                word += 2
            if start < at < len(text) and text[at] == 0x2E:
                initial = at - start == 1 and 0x41 <= text[start] <= 0x5A and text[start] != 0x49
                at += letters or initial or is_listed(text, start, at, titles)
            # Only a whitespace token can begin with a stop. CJK stops need no space after them.
            if start < at:
                point, length = character(text, start)
                closes = stopped and at_stops and text[start] >= 0xE3
                stopped = _is_stop(point) and (at == start + length or text[at - 1] == point)
        else:
            point, length = character(text, at)
            at += length
            if _is_space(point) or classes[point] == INVISIBLE or point == 0x200B:
                start = at
                closes = point in (0x0A, 0x0D, 0x85, 0x2028, 0x2029)
                closes |= stopped and at_stops and _is_space(point)
            elif (
                point in (0x27, 0x2019)
                and (start == 0 or text[start - 1] <= 0x20)
                and word < len(words)
                and words[word] == at
                and is_listed(text, at, words[word + 1], clitics)
            ):
                at = words[word + 1]
                word += 2
            else:
                limit = words[word] if word < len(words) else len(text)
                while at < limit:
                    following, length = character(text, at)
                    if following != point and classes[following] != MARK:
                        break
                    at += length
                stopped |= _is_stop(point)
        if closes:
            stopped = False
            if not found or edges[found - 2] < edges[found - 1]:
                edges[found] = edges[found + 1] = start
                found += 2
        if start < at:
            edges[found], edges[found + 1] = start, at
            found += 2
    return found // 2
