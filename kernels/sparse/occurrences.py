"""Tally a corpus, index it by word, and find the margins of its counts."""

import numpy as np

from ptcm_scale.kernels import RESET_ID
from ptcm_scale.kernels.intrinsics import prefetch
from ptcm_scale.kernels.jit import Array, helper, kernel

_BLOCK = 32  # ids that are passed over at once


@kernel
def tally(ids: Array, counts: Array) -> None:
    for word in ids:
        if word >= 0:
            counts[np.uintp(word)] += 1


@kernel
def file_positions(ids: Array, offset: int, first: int, cursors: Array, positions: Array) -> None:
    """File the positions of the words from `first` on that have cursors. `ids` starts at `offset`."""
    for at in range(len(ids)):
        slot = np.uintp(np.int64(ids[at]) - first)
        if slot < np.uintp(len(cursors)):
            cursor = cursors[slot]
            positions[np.uintp(cursor)] = offset + at
            prefetch(positions, cursor + 16)
            cursors[slot] = cursor + 1


@helper
def _has_any(ids: Array, start: int, first: int, words: int) -> bool:
    """Without a branch, so that it is vectorised."""
    found = 0
    for i in range(_BLOCK):
        found |= int(np.uint32(ids[np.uintp(start + i)] - first) < np.uint32(words))
    return bool(found)


@kernel
def file_windows(
    ids: Array, start: int, stop: int, first: int, cursors: Array, before: int, windows: Array
) -> None:
    """As `file_positions`, but file a copy of the ids round each position, from `before` ahead of it."""
    for block in range(start, stop, _BLOCK):
        if block + _BLOCK <= stop and not _has_any(ids, block, first, len(cursors)):
            continue
        for at in range(block, min(block + _BLOCK, stop)):
            slot = np.uintp(np.int64(ids[np.uintp(at)]) - first)
            if slot < np.uintp(len(cursors)):
                window = windows[cursors[slot]]
                cursors[slot] += 1
                for i in range(len(window)):
                    place = np.uintp(at - before + i)
                    window[i] = ids[place] if place < np.uintp(len(ids)) else RESET_ID


@kernel
def cut_by_boundaries(ids: Array, start: int, stop: int, beyond: Array, missing: Array) -> None:
    """Add up the context that a boundary at each position from `start` cuts from the words beside it.

    `beyond[n]` is the weight of a context after its first n words. The rows of `missing` are for the
    context before a word and that after it. Either end of `ids` is a boundary, at -1 and at its length.
    """
    for at in range(start, stop):
        if np.uintp(at) < np.uintp(len(ids)) and ids[np.uintp(at)] >= 0:
            continue
        for row, side in ((0, 1), (1, -1)):
            for lag in range(len(beyond)):
                place = at + side * (lag + 1)
                if not 0 <= place < len(ids) or ids[place] < 0:
                    break
                missing[row, ids[place]] += beyond[lag]


@kernel
def add_context_margins(
    ids: Array, start: int, stop: int, word_rho: Array, tail: float, carry: float, margins: Array
) -> None:
    """Add the contexts of `ids[start:stop]` to the row sums and the column sums, with a rho for each word."""
    for at in range(start, stop):
        remaining, back = 1.0, at - 1
        while ids[at] >= 0 and back >= 0 and remaining >= tail:
            earlier = ids[back]
            if earlier >= 0:
                margins[0, ids[at]] += remaining * (1 - word_rho[earlier])
                margins[1, earlier] += remaining * (1 - word_rho[earlier])
            remaining *= word_rho[earlier] if earlier >= 0 else carry
            back -= 1


@kernel
def tally_documents(ids: Array, document: int, last_seen: Array, counts: Array) -> int:
    """Count the documents that have each word. `document` numbers the first from 1; returns the last."""
    for word in ids:
        document += word < 0
        if word >= 0:
            counts[np.uintp(word)] += last_seen[np.uintp(word)] != document
            last_seen[np.uintp(word)] = document
    return document
