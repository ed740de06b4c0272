"""The pieces of positive mutual information."""

import numpy as np

from ptcm_scale.kernels.jit import Array, helper, kernel

Sparse = tuple[Array, ...]  # indptr, indices and data


@kernel
def above_chance(
    first: Sparse,
    second: Sparse,
    row_scales: Array,
    column_scales: Array,
    least: float,
    out: Sparse,
    counts: Array,
) -> None:
    """The entries of `first + second` whose ratio of observed to expected exceeds `least`.

    `out` gets the ratios and `counts` the sums; both need one spare entry. Rows are sorted. Only
    `len(column_scales)` columns of `first` are read, and `second` has no others.
    """
    width, end = len(column_scales), 0
    for row in range(len(row_scales)):
        i, j = first[0][row], second[0][row]
        i_stop, j_stop, scale = first[0][row + 1], second[0][row + 1], row_scales[row]
        while i < i_stop and j < j_stop:  # a merge with no branch on the data
            a, b = first[1][np.uintp(i)], second[1][np.uintp(j)]
            count = first[2][np.uintp(i)] * np.float32(a <= b) + second[2][np.uintp(j)] * np.float32(b <= a)
            i, j = i + (a <= b), j + (b <= a)
            end = _offer(min(a, b), count, scale, column_scales, least, out, counts, end)
        while i < i_stop and first[1][np.uintp(i)] < width:
            end = _offer(
                first[1][np.uintp(i)], first[2][np.uintp(i)], scale, column_scales, least, out, counts, end
            )
            i += 1
        while j < j_stop:
            end = _offer(
                second[1][np.uintp(j)], second[2][np.uintp(j)], scale, column_scales, least, out, counts, end
            )
            j += 1
        out[0][row + 1] = end


@helper
def _offer(
    column: int,
    count: float,
    scale: float,
    column_scales: Array,
    least: float,
    out: Sparse,
    counts: Array,
    end: int,
) -> int:
    ratio = count * scale * column_scales[np.uintp(column)]
    out[1][np.uintp(end)], out[2][np.uintp(end)], counts[np.uintp(end)] = column, ratio, count
    return end + (ratio > least)


@kernel
def side_by_side(
    parts: tuple[Sparse, ...], offsets: Array, least: float, evenness: float, out: Sparse, lengths: Array
) -> None:
    """Join matrices row by row, without entries up to `least`.

    Each row is divided by its norm to the power of `evenness`, and `lengths` gets its norm after that.
    """
    end = 0
    for row in range(len(lengths)):
        squares = np.float32(0)
        for number in range(len(parts)):
            indptr, indices, data = parts[number]
            for j in range(indptr[row], indptr[row + 1]):
                value = data[np.uintp(j)]
                out[1][np.uintp(end)], out[2][np.uintp(end)] = indices[np.uintp(j)] + offsets[number], value
                squares += value * value
                end += value > least
        scale = np.float32(squares ** (-evenness / 2) if squares else 0)
        for j in range(out[0][row], end):
            out[2][np.uintp(j)] *= scale
        out[0][row + 1], lengths[row] = end, scale * np.sqrt(squares)


@kernel
def take_out(matrix: Sparse, part: Sparse, weight: float) -> None:
    """Subtract `weight * part` in place, wherever `matrix` has an entry. Rows are sorted."""
    indptr, indices, data = matrix
    for row in range(len(indptr) - 1):
        at, stop = indptr[row], indptr[row + 1]
        for j in range(part[0][row], part[0][row + 1]):
            column = part[1][np.uintp(j)]
            while at < stop and indices[np.uintp(at)] < column:
                at += 1
            if at < stop and indices[np.uintp(at)] == column:
                data[np.uintp(at)] -= np.float32(weight) * part[2][np.uintp(j)]
