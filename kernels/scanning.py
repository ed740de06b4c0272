"""Find the words in UTF-8 bytes."""

import numpy as np

from ptcm_scale.kernels.jit import Array, helper, kernel

# What a character is to the scanner. The first two are 0 and 1 so that ASCII needs no branch.
SEPARATOR, LETTER, MARK, INNER, INVISIBLE, SINGLE, RESET, UNCLASSIFIED = range(8)


@helper
def _character(text: Array, at: int) -> tuple[int, int]:
    """The code point at `at`, and its length in bytes. Malformed bytes read as spaces."""
    lead = np.int64(text[at])
    if lead < 0x80:
        return int(lead), 1
    length = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if lead < 0xC2 or lead > 0xF4 or at + length > len(text):
        return 0x20, 1
    point = lead & (0x7F >> length)
    for follower in range(at + 1, at + length):
        point = (point << 6) | (text[follower] & 0x3F)
    return (int(point) if point < 0x110000 else 0x20), length


@kernel
def find_words(text: Array, classes: Array, byte_classes: Array, edges: Array) -> int:
    """Write each word's start and end to `edges`, and return the number of words.

    A reset is a word of no length. `edges` needs room for `2 * len(text) + 2` numbers.
    On meeting a code point c that `classes` has not classified yet, returns `-1 - c`.
    """
    found = inside = at = 0
    while at < len(text):
        kind = np.int64(byte_classes[text[np.uintp(at)]])
        if kind <= LETTER:
            edges[np.uintp(found)] = at
            found += int(kind ^ inside)
            inside = int(kind)
            at += 1
            continue
        point, length = _character(text, at)
        if kind != RESET:
            kind = classes[point]
        if kind == UNCLASSIFIED:
            return -1 - point
        after = at + length
        if kind in (INNER, SINGLE):
            following = SEPARATOR
            while after < len(text):
                point, length = _character(text, after)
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
