"""What both of the paper's methods store beside M: the sums of M M', and low-rank vectors."""

import numpy as np

from ptcm_scale import products
from ptcm_scale.corpora.job import Job
from ptcm_scale.operators import Factored
from ptcm_scale.rows import Rows
from ptcm_scale.scaling import reciprocal

Scaled = tuple[np.ndarray, np.ndarray]  # a dense factor, and the scales of its rows


class Multiplier:
    """A sparse matrix beside its transpose, so that both products run a row to a thread."""

    def __init__(self, matrix: Rows, job: Job) -> None:
        self.matrix, self._job = matrix, job
        self.transposed = products.transposed(matrix, matrix.lengths, job)

    def dot(self, m: Factored, x: np.ndarray) -> np.ndarray:
        """`m @ x`, where this matrix is the sparse part of `m`."""
        out = products.multiply(self.matrix, x, self._job, m.column_scales)
        return self._add_low_rank(out, m.row_scales, (m.left, m.left_scales), (m.right, np.ones(1)), x)

    def transposed_dot(self, m: Factored, x: np.ndarray) -> np.ndarray:
        out = products.multiply(self.transposed, x, self._job, m.row_scales)
        return self._add_low_rank(out, m.column_scales, (m.right, np.ones(1)), (m.left, m.left_scales), x)

    def _add_low_rank(
        self, out: np.ndarray, scales: np.ndarray, outer: Scaled, inner: Scaled, x: np.ndarray
    ) -> np.ndarray:
        """`diag(scales) @ out + outer @ inner.T @ x`, in the memory of `out`."""

        def block(factor: Scaled, rows: slice) -> np.ndarray:
            return factor[0][rows] * np.broadcast_to(factor[1], len(x))[rows, None].astype(np.float32)

        spans = products.dense_slices(x)
        parts = self._job.map(lambda rows: block(inner, rows).T @ x[rows], spans)
        core = sum(parts, np.zeros((inner[0].shape[1], x.shape[1]))).astype(outer[0].dtype)

        def finish(rows: slice) -> None:
            out[rows] *= scales[rows, None].astype(np.float32)
            out[rows] += block(outer, rows) @ core

        self._job.each(finish, spans)
        return out


def gram_sums(m: Factored, job: Job) -> np.ndarray:
    """The column sums of M M'."""
    return m.dot(m.transposed_dot(np.ones(len(m.row_scales)), job), job)


def vectors(m: Factored, sparse: Multiplier, weights: np.ndarray, dim: int, job: Job) -> np.ndarray:
    """The rows of M along the leading singular vectors of sqrt(W) M, so that common words set the axes."""
    size = len(weights)
    weighted = m.rows_scaled(np.sqrt(weights / max(weights.max(), 1e-300)))
    with job.stage("vectors", 4):
        basis = products.random_start(size, min(products.padded(dim), size), job)
        for product in (sparse.transposed_dot, sparse.dot, sparse.transposed_dot):
            basis = products.orthonormal(product(weighted, basis), job)
            job.advance()
        found = sparse.dot(weighted, basis)
        del basis
        axes = products.principal_axes(found, job)[1][:, :dim].astype(np.float32)
        out = job.empty((size, dim))
        scales = (m.row_scales * reciprocal(weighted.row_scales)).astype(np.float32)
        job.each(
            lambda rows: np.multiply(found[rows] @ axes, scales[rows, None], out=out[rows]),
            products.dense_slices(found),
        )
    return out
