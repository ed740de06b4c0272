"""The vectors of the paper's methods: the rows of M along the leading singular vectors of sqrt(W) M."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ptcm_scale import thresholds
from ptcm_scale.linalg import (
    CsrRows,
    LocalRowBlocks,
    QuantizedMatrix,
    SparseMultiplier,
    SparsePlusLowRank,
    add_matrices,
    products,
    subspaces,
)
from ptcm_scale.runtime import Run, release_pages


def _first_columns(block: CsrRows, columns: int) -> CsrRows:
    indices = block.trimmed().indices
    return block.where(indices < columns)


class FrequentWordsSubmatrix:
    """The commonest words' rows and columns of a sum of sparse matrices."""

    def __init__(self, terms: Sequence[CsrRows], run: Run) -> None:
        self.size = min(terms[0].size, thresholds.MAX_AXIS_WORDS)
        cut = [self._cut(term, run) for term in terms]
        total = add_matrices(cut, np.float32, run.pool, run.scratch) if cut[1:] else cut[0]
        self.sparse = SparseMultiplier(total, run.pool, run.scratch)

    def _cut(self, term: CsrRows, run: Run) -> CsrRows:
        top = term.block(slice(0, self.size))
        blocks = run.pool.map(lambda rows: _first_columns(top.block(rows), self.size), top.slices())
        cut = CsrRows.stacked(blocks, np.float32, run.scratch)
        release_pages(term.indices, term.data)
        return cut

    def of(self, m: SparsePlusLowRank) -> SparsePlusLowRank:
        """The same rows and columns of `m`, whose sparse terms must be those given at construction."""
        parts = ("row_scales", "column_scales", "left", "right", "left_scales")
        cut = {part: getattr(m, part)[: self.size] for part in parts}
        return replace(m, sparse=[self.sparse.matrix], **cut)


def projected(m: SparsePlusLowRank, axes: np.ndarray, run: Run) -> np.ndarray:
    """`m[:, :len(axes)] @ axes`, to about 1% if `axes` is large. `m` may have only some of its rows."""
    (pool, scratch), contexts = run[:2], len(axes)
    operand = QuantizedMatrix.of(axes * m.column_scales[:contexts, None].astype(np.float32), pool, scratch)
    out = scratch.empty((len(m.row_scales), axes.shape[1]))
    out[:] = 0
    for term in m.sparse:
        start = 0
        blocks = LocalRowBlocks(term, pool, scratch)
        for part in blocks.each(lambda block: operand.times(_first_columns(block, contexts))):
            out[start : start + len(part)] += part
            start += len(part)
    core = (m.right[:contexts].T @ axes).astype(np.float32)
    left_scales = np.broadcast_to(m.left_scales, len(out))

    def finish(rows: slice) -> None:
        out[rows] *= m.row_scales[rows, None].astype(np.float32)
        out[rows] += (m.left[rows] * left_scales[rows, None]).astype(np.float32) @ core

    pool.each(finish, products.dense_slices(out))
    return out


def leading_axes(
    m: SparsePlusLowRank, submatrix: FrequentWordsSubmatrix, weights: np.ndarray, dim: int, run: Run
) -> np.ndarray:
    """The leading right singular vectors of sqrt(W) M within the submatrix, by subspace iteration."""
    (pool, scratch, progress, _), sparse = run, submatrix.sparse
    weighted = submatrix.of(m.rows_scaled(np.sqrt(weights / max(weights.max(), 1e-300))))
    basis = subspaces.random_start(submatrix.size, min(products.padded(dim), submatrix.size), pool, scratch)
    for product in (sparse.transposed_dot, sparse.dot, sparse.transposed_dot):
        basis = subspaces.orthonormal(product(weighted, basis), pool)
        progress.advance()
    found = sparse.dot(weighted, basis)
    rotation = subspaces.principal_axes(found, pool)[1][:, :dim].astype(np.float32)
    axes = basis @ (rotation * subspaces.canonical_signs(found[:2000] @ rotation))
    return np.pad(axes, ((0, 0), (0, dim - axes.shape[1])))


def low_rank_vectors(m: SparsePlusLowRank, weights: np.ndarray, dim: int, run: Run) -> np.ndarray:
    with run.progress.stage("vectors", 4):
        return projected(m, leading_axes(m, FrequentWordsSubmatrix(m.sparse, run), weights, dim, run), run)
