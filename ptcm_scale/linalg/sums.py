"""Add up sparse matrices whose rows and columns are numbered differently."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale import kernels
from ptcm_scale.linalg.csr import BLOCK_ENTRIES, CsrRows, offsets_of
from ptcm_scale.runtime import Pool, Scratch, balanced_slices

_MAX_PARTS_IN_MEMORY = 16  # with more parts, their id mappings are spilled to disk

_Part = tuple[CsrRows, np.ndarray, np.ndarray]  # a matrix, its row for each output row, its new column ids


def _add_block(parts: Sequence[_Part], size: int, dtype: DTypeLike) -> CsrRows:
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
    """The sum of square matrices, each given with its rows' ids in the sum (-1 drops a row and column)."""
    lengths, sources = np.ones(size, np.int64), []
    for matrix, new_ids in parts:
        rows = np.full(size, -1, np.int32)
        kept = np.flatnonzero(new_ids >= 0)
        rows[new_ids[kept]] = kept
        lengths[new_ids[kept]] += matrix.lengths[kept]
        rows, new_ids = scratch.spill(rows, new_ids) if len(parts) > _MAX_PARTS_IN_MEMORY else (rows, new_ids)
        sources.append((matrix, rows, new_ids))
    # Sum in the widest type, to round only once.
    exact = np.result_type(np.float32, dtype, *{matrix.data.dtype for matrix, _ in parts})

    def block(span: slice) -> CsrRows:
        total = _add_block([(matrix, rows[span], ids) for matrix, rows, ids in sources], size, exact)
        if np.issubdtype(dtype, np.integer):  # saturate rather than overflow
            total = total.trimmed()
            np.minimum(total.data, np.iinfo(np.dtype(dtype).name).max, out=total.data)
        return total

    return CsrRows.stacked(pool.map(block, balanced_slices(lengths, BLOCK_ENTRIES)), dtype, scratch, True)


def add_matrices(matrices: Sequence[CsrRows], dtype: DTypeLike, pool: Pool, scratch: Scratch) -> CsrRows:
    """The sum of square matrices that share one numbering."""
    same = np.arange(matrices[0].size, dtype=np.int32)
    return add([(matrix, same) for matrix in matrices], len(same), dtype, pool, scratch)


def renumbered(matrix: CsrRows, new_ids: np.ndarray, size: int) -> CsrRows:
    """Embed a square matrix in one of `size` rows, at `new_ids`. Indices within rows are left unsorted."""
    rows = np.full(size, -1, np.int32)
    rows[new_ids] = np.arange(len(new_ids))
    indptr = offsets_of(np.where(rows < 0, 0, matrix.lengths[rows]))
    _, indices, data = CsrRows.blank(0, matrix.entries, matrix.data.dtype)
    kernels.sums.append_rows(*matrix, rows, new_ids.astype(np.int32), indptr[:-1].copy(), indices, data)
    return CsrRows(indptr, indices, data)
