"""Factorise the weighted matrix of `ptcm-mi`, with feedback, and project every word on the basis."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from ptcm_scale import kernels, thresholds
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
from ptcm_scale.methods.mi import recipe
from ptcm_scale.methods.mi.executors import LocalExecutor, Projected
from ptcm_scale.methods.mi.recipe import Recipe
from ptcm_scale.runtime import Pool, Run, placed

_FRAME_ROWS = 2000  # the commonest contexts, by which the axes are fixed
_MEAN_WORDS, _MEAN_SHRINKAGE = 20_000, 30  # for the direction that all words share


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

    basis = subspaces.sketch(columns, rows.size, min(products.padded(dim), rows.size), pool, scratch)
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
        self.size = self.information.sums.shape[1]
        with run.progress.stage("weight", len(self.information.fitted_spans)):
            self.fitted_rows, self.lengths = executor.row_blocks(self.information.fitted_spans)

    def _fitted_products(self, operand: QuantizedMatrix) -> Iterator[Projected]:
        start = 0
        for product in self.fitted_rows.each(operand.times):
            yield product, self.lengths[start : start + len(product)]
            start += len(product)

    def blocks_times(self, projection: Callable[[], np.ndarray]) -> Iterator[tuple[slice, np.ndarray]]:
        """Every word's row times `projection()`, which is called here so it can be freed once quantized."""
        weighting, run, dense = self.information, self._run, projection()

        def with_itself(block: tuple[slice, Projected]) -> tuple[slice, np.ndarray]:
            """A word is part of the context that it leaves behind, which draws together words that meet."""
            rows, (product, lengths) = block
            own = contexts[rows]
            product = product if product.flags.writeable else product.copy()
            product[: len(own)] += own * (weighting.plan.itself * lengths[: len(own), None])
            return rows, product

        with run.progress.stage("project", self.size):
            operand = QuantizedMatrix.of(dense, run.pool, run.scratch)
            contexts = run.scratch.empty((weighting.widths[0], dense.shape[1]))
            contexts[:] = dense[: len(contexts)]
            del dense
            others = self._executor.products(weighting.other_spans, operand)
            found = placed(
                itertools.chain(self._fitted_products(operand), others), lambda block: len(block[1])
            )
            for rows, block in run.pool.map(with_itself, found):
                yield rows, block
                run.progress.advance(len(block))

    def projected(self, projection: Callable[[], np.ndarray], dim: int) -> np.ndarray:
        vectors = self._run.scratch.empty((self.size, dim))
        self._run.pool.each(lambda block: vectors.__setitem__(*block), self.blocks_times(projection))
        return vectors


def passes_for(matrix: WeightedMatrix) -> int:
    plan = matrix.information.plan
    is_small = matrix.fitted_rows.entries < thresholds.MORE_PASSES_UNDER_ENTRIES
    return plan.passes + plan.more_passes * is_small


def embed(matrix: WeightedMatrix, dim: int, phi: float, run: Run) -> np.ndarray:
    """Each word's direction in int8, with the direction that they all share taken out."""
    weighting, passes = matrix.information, passes_for(matrix)

    def projection() -> np.ndarray:
        with run.progress.stage("factorise", 2 * passes + (7 if phi else 0)):
            return _fit(matrix.fitted_rows, weighting.widths, dim, phi, passes, weighting.plan, run)

    def finish(block: tuple[slice, np.ndarray]) -> None:
        kernels.word_forms.centre(vectors := np.ascontiguousarray(block[1]), mean)
        kernels.word_forms.quantise(vectors, out[block[0]])

    blocks, first = matrix.blocks_times(projection), deque[tuple[slice, np.ndarray]]()
    common = min(matrix.size, _MEAN_WORDS)
    while not first or first[-1][0].stop < common:
        first.append(next(blocks))
    sums = run.pool.map(lambda block: unit(block[1][: common - block[0].start]).sum(0, np.float64), first)
    mean = np.asarray(sum(sums) / (common + _MEAN_SHRINKAGE), np.float32)
    out = run.scratch.empty((matrix.size, len(mean)), np.int8)
    run.pool.each(finish, itertools.chain((first.popleft() for _ in range(len(first))), blocks))
    return out
