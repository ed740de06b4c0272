"""The vectors of the paper's methods: the rows of M along the leading singular vectors of sqrt(W) M."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ptcm_scale.linalg import Factored, Here, Multiplier, Operand, Rows, add_alike, products, subspaces
from ptcm_scale.runtime import Run, let_go

_MOST_FITTED_WORDS = 8000  # the commonest, whose rows and columns set the axes


def _within(block: Rows, columns: int) -> Rows:
    indices = block.trimmed().indices
    return block.where(indices < columns)


class Corner:
    """The commonest words' rows and columns of a sum of sparse matrices."""

    def __init__(self, terms: Sequence[Rows], run: Run) -> None:
        self.size = min(terms[0].size, _MOST_FITTED_WORDS)
        cut = [self._cut(term, run) for term in terms]
        total = add_alike(cut, np.float32, run.pool, run.scratch) if cut[1:] else cut[0]
        self.sparse = Multiplier(total, run.pool, run.scratch)

    def _cut(self, term: Rows, run: Run) -> Rows:
        top = term.block(slice(0, self.size))
        blocks = run.pool.map(lambda rows: _within(top.block(rows), self.size), top.slices())
        cut = Rows.stacked(blocks, np.float32, run.scratch)
        let_go(term.indices, term.data)
        return cut

    def of(self, m: Factored) -> Factored:
        """That part of a matrix whose sparse terms these are."""
        parts = ("row_scales", "column_scales", "left", "right", "left_scales")
        return replace(
            m, sparse=[self.sparse.matrix], **{part: getattr(m, part)[: self.size] for part in parts}
        )


def projected(m: Factored, axes: np.ndarray, run: Run) -> np.ndarray:
    """`m[:, :len(axes)] @ axes`, to about 1% if `axes` is large. `m` may have only some of its rows."""
    (pool, scratch), contexts = run[:2], len(axes)
    operand = Operand.of(axes * m.column_scales[:contexts, None].astype(np.float32), pool, scratch)
    out = scratch.empty((len(m.row_scales), axes.shape[1]))
    out[:] = 0
    for term in m.sparse:
        start = 0
        for part in Here(term, pool, scratch).each(lambda block: operand.times(_within(block, contexts))):
            out[start : (start := start + len(part))] += part
    core, left_scales = (
        (m.right[:contexts].T @ axes).astype(np.float32),
        np.broadcast_to(m.left_scales, len(out)),
    )

    def finish(rows: slice) -> None:
        out[rows] *= m.row_scales[rows, None].astype(np.float32)
        out[rows] += (m.left[rows] * left_scales[rows, None]).astype(np.float32) @ core

    pool.each(finish, products.dense_slices(out))
    return out


def leading_axes(m: Factored, corner: Corner, weights: np.ndarray, dim: int, run: Run) -> np.ndarray:
    """By subspace iteration, with a row for each word of the corner."""
    (pool, scratch, progress, _), sparse = run, corner.sparse
    weighted = corner.of(m.rows_scaled(np.sqrt(weights / max(weights.max(), 1e-300))))
    basis = subspaces.random_start(corner.size, min(products.padded(dim), corner.size), pool, scratch)
    for product in (sparse.transposed_dot, sparse.dot, sparse.transposed_dot):
        basis = subspaces.orthonormal(product(weighted, basis), pool)
        progress.advance()
    found = sparse.dot(weighted, basis)
    rotation = subspaces.principal_axes(found, pool)[1][:, :dim].astype(np.float32)
    axes = basis @ (rotation * subspaces.signs_by_rule(found[:2000] @ rotation))
    return np.pad(axes, ((0, 0), (0, dim - axes.shape[1])))


def low_rank_vectors(m: Factored, weights: np.ndarray, dim: int, run: Run) -> np.ndarray:
    with run.progress.stage("vectors", 4):
        return projected(m, leading_axes(m, Corner(m.sparse, run), weights, dim, run), run)
