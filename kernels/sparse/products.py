"""Products, sums and transposes of CSR matrices."""

import numpy as np

from ptcm_scale.kernels import PANEL
from ptcm_scale.kernels.intrinsics import add_panel_rows, prefetch
from ptcm_scale.kernels.jit import Array, helper, kernel


@helper
def _seek(indices: Array, at: int, end: int, column: int) -> int:
    """The first place from `at` on whose column is `column` or more."""
    while at + 16 < end and indices[np.uintp(at + 16)] < column:
        at += 16
    while at < end and indices[np.uintp(at)] < column:
        at += 1
    return at


@kernel
def multiply_panels(
    indptr: Array, indices: Array, data: Array, panels: Array, step: int, cursors: Array, out: Array
) -> None:
    """Add to `out` sparse rows times a dense matrix that is cut into panels.

    Columns are taken `step` at a time, so that the part of a panel in use stays in the L2 cache.
    `cursors` is room for two places in each row.
    """
    rows = len(indptr) - 1
    starts, stops = cursors[0], cursors[1]
    for row in range(rows):
        stops[row] = indptr[row]
    for first in range(0, panels.shape[1], step):
        for row in range(rows):
            starts[row] = stops[row]
            stops[row] = _seek(indices, starts[row], indptr[row + 1], first + step)
        for number in range(len(panels)):
            panel = panels[number]
            for row in range(rows):
                if stops[row] > starts[row]:
                    at = (row * len(panels) + number) * PANEL
                    add_panel_rows(indices, data, starts[row], stops[row], panel, out, at)


@kernel
def add_to_buckets(
    indptr: Array, indices: Array, data: Array, buckets: Array, signs: Array, out: Array
) -> None:
    for row in range(len(out)):
        for j in range(indptr[row], indptr[row + 1]):
            column = np.uintp(indices[np.uintp(j)])
            out[row, np.uintp(buckets[column])] += signs[column] * data[np.uintp(j)]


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
        cursors[row] = _seek(indices, cursors[row], indptr[row + 1], column)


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
