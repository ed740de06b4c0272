"""Factorise the weighted matrix of `ptcm-mi`, with feedback, and project every word on the basis."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from ptcm_scale import thresholds
from ptcm_scale.linalg import (
    CsrRows,
    LocalRowBlocks,
    Product,
    QuantizedMatrix,
    RowBlocks,
    nearest,
    offsets_of,
    products,
    quantized_product,
    reciprocal,
    subspaces,
    summing_to_one,
    unit,
)
from ptcm_scale.methods.mi import recipe, spelling
from ptcm_scale.methods.mi.executors import LocalExecutor, Projected
from ptcm_scale.methods.mi.recipe import Recipe
from ptcm_scale.runtime import Pool, Run

_FRAME_ROWS = 2000  # the commonest contexts, by which the axes are fixed


def product_with(matrix: RowBlocks, run: Run) -> Product:
    def apply(dense: np.ndarray) -> np.ndarray:
        run.progress.advance()
        return quantized_product(matrix, dense, run.pool, run.scratch)

    return apply


def transposed(rows: RowBlocks, widths: list[int]) -> RowBlocks:
    # Common contexts have the most entries, as common words do.
    shape = np.concatenate([1 / np.sqrt(np.arange(width) + 100.0) for width in widths])
    return rows.transposed(shape * (rows.entries / shape.sum()))


def _scaled_axes(basis: np.ndarray, dim: int, power: float, pool: Pool) -> np.ndarray:
    """With basis = A' U for orthonormal U, `A @ basis @ this` is the leading part of U sigma^power."""
    sigma, axes = subspaces.principal_axes(basis, pool)
    return (axes * reciprocal(sigma) ** (2 - power))[:, :dim]


def _feedback_matrix(vectors: np.ndarray, phi: float, columns: int, pool: Pool) -> CsrRows:
    """(1 - phi) I + phi S' (eq. 26) on the columns that have vectors, and I on the rest."""
    vectors, words = unit(vectors[:, : recipe.NEIGHBOUR_DIMENSIONS]), len(vectors)
    neighbours, cosines = nearest(vectors, vectors[: recipe.CANDIDATES], recipe.NEIGHBOURS, pool)
    neighbours = np.column_stack([neighbours, np.arange(words, dtype=np.int32)])
    weights = np.column_stack([phi * summing_to_one(np.maximum(cosines, 1e-6)), np.full(words, 1 - phi)])
    order = np.argsort(neighbours, axis=1, kind="stable")
    neighbours, weights = (np.take_along_axis(part, order, 1) for part in (neighbours, weights))
    indices = np.concatenate([neighbours.ravel(), np.arange(words, columns)], dtype=np.int32)
    data = np.concatenate([weights.ravel(), np.ones(columns - words)], dtype=np.float32)
    return CsrRows(offsets_of(np.where(np.arange(columns) < words, neighbours.shape[1], 1)), indices, data)


def _fit(
    rows: RowBlocks, widths: list[int], dim: int, phi: float, passes: int, plan: Recipe, run: Run
) -> np.ndarray:
    """The matrix that turns a word's row into its vector. This is Claim 1: M M' in factored form."""
    pool, scratch, columns = run.pool, run.scratch, transposed(rows, widths)
    forward, backward = product_with(rows, run), product_with(columns, run)

    def finished(basis: np.ndarray) -> np.ndarray:
        axes = _scaled_axes(basis, dim, plan.sigma_power, pool).astype(np.float32)
        return subspaces.rotate(basis, axes @ subspaces.canonical_rotation(basis[:_FRAME_ROWS] @ axes), pool)

    basis = subspaces.sketch(columns, rows.size, min(products.padded(dim), rows.size), scratch)
    for _ in range(passes):
        basis = forward(basis)  # a step at a time, so that the old one is freed
        basis = backward(subspaces.orthonormal(basis, pool))
    if not phi:
        return finished(basis)
    vectors = subspaces.rotate(forward(basis), _scaled_axes(basis, dim, plan.sigma_power, pool), pool)
    mixing = _feedback_matrix(vectors[: widths[0]], phi, sum(widths), pool)
    held = LocalRowBlocks(mixing, pool, scratch)
    mix, unmix = product_with(held, run), product_with(held.transposed(mixing.lengths), run)
    return mix(finished(unmix(backward(subspaces.orthonormal(forward(mix(unmix(basis))), pool)))))


class WeightedMatrix:
    """The PPMI matrix. The commonest words' rows are kept, and the rest are remade for each product."""

    def __init__(self, executor: LocalExecutor, run: Run) -> None:
        self._executor, self._run, self.information = executor, run, executor.weighting
        with run.progress.stage("weight", len(self.information.fitted_spans)):
            self.fitted_rows, self.lengths = executor.row_blocks(self.information.fitted_spans)

    def _fitted_products(self, operand: QuantizedMatrix) -> Iterator[Projected]:
        start = 0
        for product in self.fitted_rows.each(operand.times):
            yield product, self.lengths[start : start + len(product)]
            start += len(product)

    def projected(self, projection: Callable[[], np.ndarray]) -> np.ndarray:
        """Every word's row times `projection()`, which is called here so it can be freed once quantized."""
        weighting, run = self.information, self._run
        dense, start = projection(), 0
        with run.progress.stage("project", weighting.sums.shape[1]):
            operand, contexts = QuantizedMatrix.of(dense, run.pool, run.scratch), weighting.widths[0]
            vectors = run.scratch.empty((weighting.sums.shape[1], dense.shape[1]))
            vectors[:contexts] = dense[:contexts]
            del dense
            others = self._executor.products(weighting.other_spans, operand)
            for product, lengths in itertools.chain(self._fitted_products(operand), others):
                rows = slice(start, start := start + len(product))
                # A word is part of the context that it leaves behind, which draws together words that meet.
                itself = vectors[:contexts][rows]
                itself *= weighting.plan.itself * lengths[: len(itself), None]
                itself += product[: len(itself)]
                vectors[rows][len(itself) :] = product[len(itself) :]
                run.progress.advance(len(product))
        return vectors


def passes_for(matrix: WeightedMatrix) -> int:
    plan = matrix.information.plan
    is_small = matrix.fitted_rows.entries < thresholds.MORE_PASSES_UNDER_ENTRIES
    return plan.passes + plan.more_passes * is_small


def embed(matrix: WeightedMatrix, dim: int, phi: float, run: Run) -> np.ndarray:
    """A unit vector for each word, with the direction that they all share taken out."""
    weighting, passes = matrix.information, passes_for(matrix)

    def projection() -> np.ndarray:
        with run.progress.stage("factorise", 2 * passes + (7 if phi else 0)):
            return _fit(matrix.fitted_rows, weighting.widths, dim, phi, passes, weighting.plan, run)

    vectors = matrix.projected(projection)
    with run.progress.stage("project"):
        spelling.centre(vectors, run.pool)
    return vectors
