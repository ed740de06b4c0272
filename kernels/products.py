"""Products, sums and transposes of CSR matrices."""

import numpy as np

from ptcm_scale.kernels.intrinsics import PANEL, prefetch, sum_panel_rows
from ptcm_scale.kernels.jit import Array, kernel


@kernel
def multiply_panels(indptr: Array, indices: Array, data: Array, panels: Array, out: Array) -> None:
    """Sparse rows times a dense matrix that is cut into panels, each small enough to stay in cache."""
    for number in range(len(panels)):
        panel = panels[number]
        for row in range(len(indptr) - 1):
            at = (row * len(panels) + number) * PANEL
            sum_panel_rows(indices, data, indptr[row], indptr[row + 1], panel, out, at)


@kernel
def add_margins(indptr: Array, indices: Array, data: Array, row_sums: Array, column_sums: Array) -> None:
    for row in range(len(indptr) - 1):
        total = 0.0
        for j in range(indptr[row], indptr[row + 1]):
            total += data[np.uintp(j)]
            column_sums[np.uintp(indices[np.uintp(j)])] += data[np.uintp(j)]
        row_sums[row] = total


@kernel
def advance(indptr: Array, indices: Array, cursors: Array, column: int) -> None:
    """Move each sorted row's cursor on to its first entry at or past `column`."""
    for row in range(len(cursors)):
        prefetch(indices, cursors[min(row + 8, len(cursors) - 1)])
        at, end = cursors[row], indptr[row + 1]
        while at + 16 < end and indices[np.uintp(at + 16)] < column:
            at += 16
        while at < end and indices[np.uintp(at)] < column:
            at += 1
        cursors[row] = at


@kernel
def transpose_strip(
    starts: Array,
    stops: Array,
    indices: Array,
    data: Array,
    first_column: int,
    out_indptr: Array,
    out_indices: Array,
    out_data: Array,
) -> None:
    """Transpose the entries `starts[r]:stops[r]` of each row r. `out_indptr` is zeros, with one spare."""
    last = len(starts) - 1
    for row in range(len(starts)):
        prefetch(indices, starts[min(row + 8, last)])
        for j in range(starts[row], stops[row]):
            out_indptr[np.uintp(indices[np.uintp(j)] - first_column + 2)] += 1
    for column in range(2, len(out_indptr)):
        out_indptr[column] += out_indptr[column - 1]
    for row in range(len(starts)):
        prefetch(indices, starts[min(row + 8, last)])
        prefetch(data, starts[min(row + 8, last)])
        for j in range(starts[row], stops[row]):
            cursor = np.uintp(indices[np.uintp(j)] - first_column + 1)
            at = np.uintp(out_indptr[cursor])
            out_indices[at], out_data[at] = row, data[np.uintp(j)]
            out_indptr[cursor] += 1
