"""What stands around each word, read straight off the text."""

import numpy as np

from ptcm_scale.kernels import AHEAD, BOUNDARY_CODE
from ptcm_scale.kernels.intrinsics import bytes_between, lowest_bit, prefetch
from ptcm_scale.kernels.jit import Array, helper, kernel

Sparse = tuple[Array, ...]  # indptr, indices and data


@kernel
def survey(ids: Array, start: int, stop: int, beyond: Array, counts: Array, missing: Array) -> None:
    """Tally `ids[start:stop]`, and add up the context that its boundaries cut from the words beside them.

    `beyond[n]` is the weight of a context after its first n words. The rows of `missing` are for the
    context before a word, that after it, and the same of adjacent words alone.
    """
    for at in range(start, stop):
        if ids[np.uintp(at)] >= 0:
            counts[np.uintp(ids[np.uintp(at)])] += 1
            continue
        for row, side in ((0, 1), (1, -1)):
            for lag in range(len(beyond)):
                place = at + side * (lag + 1)
                if not 0 <= place < len(ids) or ids[place] < 0:
                    break
                missing[row, ids[place]] += beyond[lag]
                missing[2 + row, ids[place]] += lag == 0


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
def _add(sums: Array, touched: Array, code: int, spare: int, weight: float) -> None:
    column = np.uintp(min(code, spare))
    sums[column] += weight
    touched[column] = 1


@helper
def _drain(sums: Array, touched: Array, width: int, out: Sparse, row: int) -> None:
    end = out[0][row]
    touched[width] = 0
    for first in range(0, width, 64):
        bits = bytes_between(touched, first, 1, 1)
        while bits:
            column = np.uintp(first + lowest_bit(bits))
            bits &= bits - np.uint64(1)
            out[1][np.uintp(end)], out[2][np.uintp(end)] = column, sums[column]
            sums[column], touched[column] = 0, 0
            end += 1
    out[0][row + 1] = end


@kernel
def gather(
    codes: Array,
    positions: Array,
    starts: Array,
    weights: Array,
    widths: Array,
    sums: Array,
    touched: Array,
    finish: bool,
    out: tuple[Sparse, ...],
) -> None:
    """Three channels for the words whose positions `starts` delimits: nearby, just before, just after.

    `sums` and `touched` have a blank row for each, 64 longer than its width; the column at the width takes
    all rarer words. Unless `finish`, the sums stay there for the next call.
    """
    lags, last = len(weights), len(positions) - 1
    nearby, marks, spare = sums[0], touched[0], widths[0]
    for row in range(len(starts) - 1):
        crowded = not finish or (starts[row + 1] - starts[row]) * lags > spare  # its marks are set afterwards
        for j in range(starts[row], starts[row + 1]):
            soon = np.int64(positions[np.uintp(min(j + AHEAD, last))])
            prefetch(codes, soon - lags)
            prefetch(codes, soon + lags)
            at = np.int64(positions[np.uintp(j)])
            for channel, side in ((1, -1), (2, 1)):
                _add(sums[channel], touched[channel], codes[np.uintp(at + side)], widths[channel], 1.0)
                for lag in range(lags):
                    code = codes[np.uintp(at + side * (lag + 1))]
                    if code == BOUNDARY_CODE:
                        break
                    if crowded:
                        nearby[np.uintp(min(code, spare))] += weights[lag]
                    else:
                        _add(nearby, marks, code, spare, weights[lag])
        for column in range(spare * crowded):
            marks[column] = nearby[column] != 0
        for channel in range(3 * finish):
            _drain(sums[channel], touched[channel], widths[channel], out[channel], row)
