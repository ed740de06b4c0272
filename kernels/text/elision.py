"""Split an elided word from the next: l'homme is l' and homme."""

import numpy as np

from ptcm_scale.kernels.intrinsics import bytes_between, lowest_bit
from ptcm_scale.kernels.jit import Array, helper, kernel
from ptcm_scale.kernels.text.characters import character

_VOWELS = np.array([ord(letter) for letter in "aeiouhàâäæèéêëìíîïòóôöùúûüœ"])
_MAX_LETTERS = 7


@helper
def _has(values: Array, value: int) -> bool:
    for each in values:  # noqa: SIM110
        if each == value:
            return True
    return False


@helper
def _first_after(edges: Array, low: int, high: int, place: int) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if edges[middle] <= place else (low, middle)
    return low


@helper
def _ends_elision(text: Array, start: int, at: int, after: int, stop: int, elided: Array) -> bool:
    """Whether the apostrophe from `at` to `after` ends an elided word that begins at `start`."""
    if not start < at <= start + _MAX_LETTERS or after >= stop:
        return False
    point = character(text, after)[0]
    point |= 0x20 if point < 0x100 else 1
    if not (_has(_VOWELS, point) or (point == 0x79 and after + 1 == stop)):
        return False
    packed = 0
    for i in range(start, at):
        packed = packed << 8 | text[i] | 0x20
    return _has(elided, packed)


@kernel
def split_elisions(text: Array, edges: Array, words: int, elided: Array) -> int:
    """Rewrite the `words` starts and ends in `edges`, which has room for more, and return their number."""
    cuts, word = len(edges), 0  # the cuts are kept at the far end, where no edge will reach an unread one
    for block in range(0, len(text) * (words > 0), 64):
        marks = ~np.uint64(0) >> np.uint64(max(0, block + 64 - len(text)))
        if block + 64 <= len(text):
            marks = bytes_between(text, block, 0x27, 0x27) | bytes_between(text, block, 0x99, 0x99)
        while marks:
            last = block + lowest_bit(marks)
            marks &= marks - np.uint64(1)
            at = last - 2 * (text[last] == 0x99)
            if text[last] != 0x27 and not (
                at >= 0 and text[at] == 0xE2 and text[at + 1] == 0x80 and at < last
            ):
                continue
            if last + 1 == len(text) or text[last + 1] == 0x73 or text[last + 1] < 0x41:  # most often 's
                continue
            word = max(0, _first_after(edges, 2 * word, 2 * words, at) - 1) // 2
            start = max(edges[2 * word], edges[cuts] if cuts < len(edges) else 0)
            if _ends_elision(text, start, at, last + 1, edges[2 * word + 1], elided):
                cuts -= 1
                edges[cuts] = last + 1
    added = len(edges) - cuts
    stop = 2 * words
    for cut in range(cuts, len(edges)):  # from the last
        start, shift = _first_after(edges, 0, stop, edges[cut]), 2 * (len(edges) - cut)
        for i in range(stop - start):
            edges[np.uintp(stop - 1 - i + shift)] = edges[np.uintp(stop - 1 - i)]
        edges[start + shift - 2], edges[start + shift - 1], stop = edges[cut], edges[cut], start
    return words + added
