"""Build the rows of M-bar-0 (eq. 5), and add rows up.

A row is summed in a dense float64 scratch row. A two-level bitmap remembers the columns that were
touched and gives them back in order, so nothing is hashed or sorted.
"""

import numpy as np

from ptcm_scale.kernels import AHEAD
from ptcm_scale.kernels.intrinsics import lowest_bit, prefetch
from ptcm_scale.kernels.jit import Array, helper, kernel

_ONE = np.uint64(1)


def scratch_row(size: int) -> tuple[Array, Array, Array]:
    """The row and its two bitmaps. Kernels leave them blank."""
    return np.zeros(size), np.zeros(size // 64 + 1, np.uint64), np.zeros(size // 4096 + 1, np.uint64)


@kernel
def tally(ids: Array, counts: Array) -> None:
    for word in ids:
        if word >= 0:
            counts[np.uintp(word)] += 1


@kernel
def index_positions(ids: Array, start: int, stop: int, cursors: Array, positions: Array) -> None:
    """File each position under its word: one slice of a counting sort."""
    for at in range(start, stop):
        word = ids[np.uintp(at)]
        if word >= 0:
            cursor = cursors[np.uintp(word)]
            positions[np.uintp(cursor)] = at
            prefetch(positions, cursor + 16)
            cursors[np.uintp(word)] = cursor + 1


@helper
def _add(scratch: Array, fine: Array, coarse: Array, column: int, value: float) -> None:
    at = np.uint64(column)
    scratch[at] += value
    fine[at >> np.uint64(6)] |= _ONE << (at & np.uint64(63))
    coarse[at >> np.uint64(12)] |= _ONE << ((at >> np.uint64(6)) & np.uint64(63))


@helper
def _drain(scratch: Array, fine: Array, coarse: Array, indices: Array, data: Array, out: int) -> int:
    """Move the touched columns to the output, in order."""
    for group in range(len(coarse)):
        groups = coarse[group]
        coarse[group] = 0
        while groups:
            word = np.uintp(64 * group + lowest_bit(groups))
            groups &= groups - _ONE
            bits = fine[word]
            fine[word] = 0
            while bits:
                column = np.uintp(64 * np.int64(word) + lowest_bit(bits))
                bits &= bits - _ONE
                indices[np.uintp(out)], data[np.uintp(out)] = column, scratch[column]
                scratch[column] = 0
                out += 1
    return out


@kernel
def count_rows(
    ids: Array,
    positions: Array,
    starts: Array,
    weights: Array,
    word_rho: Array,
    tail: float,
    carry: float,
    workspace: tuple[Array, Array, Array],
    indptr: Array,
    indices: Array,
    data: Array,
) -> None:
    """Sum the contexts that precede the words whose positions `starts` delimits.

    The word `lag` steps back has weight `weights[lag]`, unless `word_rho` gives each word a rho of
    its own. A negative id is a boundary, which only with `word_rho` leaves `carry` of the context.
    The output needs one spare entry.
    """
    scratch, fine, coarse = workspace
    out = indptr[0] = 0
    size, lags, last = len(scratch), len(weights), len(positions) - 1
    for row in range(len(starts) - 1):
        # A row that touches most columns is read off the scratch row, without the bitmap.
        crowded = len(word_rho) == 0 and (starts[row + 1] - starts[row]) * lags > size
        for j in range(starts[row], starts[row + 1]):
            soon = positions[np.uintp(min(j + AHEAD, last))]
            prefetch(ids, soon - 1)
            prefetch(ids, soon - lags)
            at = positions[np.uintp(j)] - 1
            if len(word_rho):
                remaining = 1.0
                while at >= 0 and remaining >= tail:
                    if ids[at] >= 0:
                        _add(scratch, fine, coarse, ids[at], remaining * (1 - word_rho[ids[at]]))
                    remaining *= word_rho[ids[at]] if ids[at] >= 0 else carry
                    at -= 1
                continue
            for lag in range(min(lags, at + 1)):
                before = ids[np.uintp(at - lag)]
                if before < 0:
                    break
                if crowded:
                    scratch[np.uintp(before)] += weights[lag]
                else:
                    _add(scratch, fine, coarse, before, weights[lag])
        if crowded:
            for column in range(size):
                indices[np.uintp(out)], data[np.uintp(out)] = column, scratch[column]
                out += scratch[column] != 0
                scratch[column] = 0
        else:
            out = _drain(scratch, fine, coarse, indices, data, out)
        indptr[row + 1] = out


@kernel
def append_rows(
    indptr: Array,
    indices: Array,
    data: Array,
    rows: Array,
    columns: Array,
    ends: Array,
    out_indices: Array,
    out_data: Array,
) -> None:
    """Append source row `rows[i]` at `ends[i]`, renaming its columns. Negative names are left out."""
    for i in range(len(rows)):
        if rows[i] >= 0:
            end = ends[i]
            for j in range(indptr[rows[i]], indptr[rows[i] + 1]):
                column = columns[np.uintp(indices[np.uintp(j)])]
                if column >= 0:
                    out_indices[np.uintp(end)], out_data[np.uintp(end)] = column, data[np.uintp(j)]
                    end += 1
            ends[i] = end


@kernel
def sum_duplicates(
    starts: Array,
    ends: Array,
    indices: Array,
    data: Array,
    workspace: tuple[Array, Array, Array],
    indptr: Array,
) -> None:
    """Turn rows with spare room and repeated columns into sorted CSR, in place, from `indptr[0]` on."""
    scratch, fine, coarse = workspace
    for row in range(len(ends)):
        for j in range(starts[row], ends[row]):
            _add(scratch, fine, coarse, indices[np.uintp(j)], data[np.uintp(j)])
        indptr[row + 1] = _drain(scratch, fine, coarse, indices, data, indptr[row])
