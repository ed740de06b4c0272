"""Join listed pairs of words in a stream of ids."""

import numpy as np

from ptcm_scale.kernels import ABSENT_ID
from ptcm_scale.kernels.jit import Array, kernel


@kernel
def join_pairs(ids: Array, members: Array, indptr: Array, seconds: Array, first_phrase: int) -> None:
    """From the left, replace a pair by its phrase's id and a gap.

    `members[id]` is a word's number among the pairs' words, or negative. The pairs are a sorted CSR
    pattern over those numbers, and a pair's phrase is `first_phrase` plus its place in that pattern.
    """
    for at in range(len(ids) - 1):
        if ids[at] < 0 or ids[at + 1] < 0 or members[ids[at]] < 0 or members[ids[at + 1]] < 0:
            continue
        low, high = indptr[members[ids[at]]], indptr[members[ids[at]] + 1]
        second, end = members[ids[at + 1]], high
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if seconds[middle] < second else (low, middle)
        if low < end and seconds[low] == second:
            ids[at], ids[at + 1] = np.int32(first_phrase + low), ABSENT_ID
