"""Add up sparse rows.

A row is summed in a dense float64 scratch row. A two-level bitmap remembers the columns that were
touched and gives them back in order, so nothing is hashed or sorted.
"""

import numpy as np

from ptcm_scale.kernels.intrinsics import lowest_bit
from ptcm_scale.kernels.jit import Array, helper, kernel

_ONE = np.uint64(1)


def scratch_row(size: int) -> tuple[Array, Array, Array]:
    """The row and its two bitmaps. Kernels leave them blank."""
    return np.zeros(size), np.zeros(size // 64 + 1, np.uint64), np.zeros(size // 4096 + 1, np.uint64)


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
