"""What a character is to the scanning kernels, and how they read one."""

import numpy as np

from ptcm_scale.kernels.jit import Array, helper

# The first two are 0 and 1 so that ASCII needs no branch.
SEPARATOR, LETTER, MARK, INNER, INVISIBLE, SINGLE, RESET, UNCLASSIFIED = range(8)


@helper
def character(text: Array, at: int) -> tuple[int, int]:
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


@helper
def is_listed(text: Array, start: int, stop: int, packed: Array) -> bool:
    """Whether a word is among those that `packed` holds as big-endian numbers."""
    if stop - start > 4:
        return False
    value = 0
    for at in range(start, stop):
        value = value << 8 | text[at]
    for listed in packed:  # noqa: SIM110
        if listed == value:
            return True
    return False
