"""Threaded float32 products of a SparsePlusLowRank matrix, or of its transpose, with wide dense ones."""

import numpy as np

from ptcm_scale.linalg import products
from ptcm_scale.linalg.csr import CsrRows
from ptcm_scale.linalg.sparse_plus_low_rank import SparsePlusLowRank
from ptcm_scale.runtime import Pool, Scratch

ScaledFactor = tuple[np.ndarray, np.ndarray]  # a dense factor, and the scales of its rows


class SparseMultiplier:
    """A sparse matrix and its transpose, so that threads can split both products by rows."""

    def __init__(self, matrix: CsrRows, pool: Pool, scratch: Scratch) -> None:
        self.matrix, self.pool, self.scratch = matrix, pool, scratch
        self.transposed = products.transposed(matrix, matrix.lengths, pool, scratch)

    def dot(self, m: SparsePlusLowRank, x: np.ndarray) -> np.ndarray:
        """`m @ x`, where this matrix is the sparse part of `m`."""
        out = products.multiply(self.matrix, x, self.pool, self.scratch, m.column_scales)
        return self._add_low_rank(out, m.row_scales, (m.left, m.left_scales), (m.right, np.ones(1)), x)

    def transposed_dot(self, m: SparsePlusLowRank, x: np.ndarray) -> np.ndarray:
        out = products.multiply(self.transposed, x, self.pool, self.scratch, m.row_scales)
        return self._add_low_rank(out, m.column_scales, (m.right, np.ones(1)), (m.left, m.left_scales), x)

    def _add_low_rank(
        self, out: np.ndarray, scales: np.ndarray, outer: ScaledFactor, inner: ScaledFactor, x: np.ndarray
    ) -> np.ndarray:
        """`diag(scales) @ out + outer @ inner.T @ x`, in the memory of `out`."""

        def block(factor: ScaledFactor, rows: slice) -> np.ndarray:
            return factor[0][rows] * np.broadcast_to(factor[1], len(x))[rows, None].astype(np.float32)

        spans = products.dense_slices(x)
        parts = self.pool.map(lambda rows: block(inner, rows).T @ x[rows], spans)
        core = sum(parts, np.zeros((inner[0].shape[1], x.shape[1]))).astype(outer[0].dtype)

        def finish(rows: slice) -> None:
            out[rows] *= scales[rows, None].astype(np.float32)
            out[rows] += block(outer, rows) @ core

        self.pool.each(finish, spans)
        return out
