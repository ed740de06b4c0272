"""Add up sparse matrices whose rows and columns are numbered differently."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale import kernels
from ptcm_scale.linalg.csr import BLOCK_ENTRIES, CsrRows, offsets_of
from ptcm_scale.runtime import Pool, Scratch, balanced_slices

_FEW = 16  # parts, whose numberings need not leave memory


def add_block(
    parts: Sequence[tuple[CsrRows, np.ndarray, np.ndarray]], size: int, dtype: DTypeLike
) -> CsrRows:
    """Add up some rows. A part is a matrix, its row for each row of the sum, and its columns' new ids."""
    lengths = (np.where(rows < 0, 0, m.indptr[rows + 1] - m.indptr[rows]) for m, rows, _ in parts)
    starts = offsets_of(np.asarray(sum(lengths)))
    total, ends = CsrRows.blank(len(starts) - 1, starts[-1], dtype), starts[:-1].copy()
    for matrix, rows, columns in parts:
        kernels.sums.append_rows(*matrix, rows, columns, ends, total.indices, total.data)
    kernels.sums.sum_duplicates(starts, ends, *total[1:], kernels.sums.scratch_row(size), total.indptr)
    return total


def add(
    parts: Sequence[tuple[CsrRows, np.ndarray]], size: int, dtype: DTypeLike, pool: Pool, scratch: Scratch
) -> CsrRows:
    """The sum of square matrices. Each comes with its rows' numbers in the sum, -1 for one left out."""
    lengths, sources = np.ones(size, np.int64), []
    for matrix, names in parts:
        rows = np.full(size, -1, np.int32)
        rows[names[names >= 0]] = np.flatnonzero(names >= 0)
        lengths[names[names >= 0]] += matrix.lengths[names >= 0]
        rows, names = scratch.spill(rows, names) if len(parts) > _FEW else (rows, names)
        sources.append((matrix, rows, names))

    exact = np.result_type(
        np.float32, dtype, *{matrix.data.dtype for matrix, _ in parts}
    )  # to round only once

    def block(span: slice) -> CsrRows:
        total = add_block([(matrix, rows[span], names) for matrix, rows, names in sources], size, exact)
        if np.issubdtype(dtype, np.integer):  # a sum stops at the largest number
            total = total.trimmed()
            np.minimum(total.data, np.iinfo(np.dtype(dtype).name).max, out=total.data)
        return total

    return CsrRows.stacked(pool.map(block, balanced_slices(lengths, BLOCK_ENTRIES)), dtype, scratch, True)


def add_alike(matrices: Sequence[CsrRows], dtype: DTypeLike, pool: Pool, scratch: Scratch) -> CsrRows:
    """The sum of square matrices that are numbered alike."""
    same = np.arange(matrices[0].size, dtype=np.int32)
    return add([(matrix, same) for matrix in matrices], len(same), dtype, pool, scratch)


def renumbered(matrix: CsrRows, names: np.ndarray, size: int) -> CsrRows:
    """A square matrix inside one of this size, where its rows have these numbers. Rows are left unsorted."""
    rows = np.full(size, -1, np.int32)
    rows[names] = np.arange(len(names))
    indptr = offsets_of(np.where(rows < 0, 0, matrix.lengths[rows]))
    out = CsrRows.blank(size, matrix.entries, matrix.data.dtype)._replace(indptr=indptr)
    kernels.sums.append_rows(*matrix, rows, names.astype(np.int32), indptr[:-1].copy(), out.indices, out.data)
    return out
