"""Factorise the weighted matrix of `ptcm-mi`, with feedback, and project every word on the basis."""

import itertools
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from ptcm_scale.linalg import (
    Product,
    Rows,
    nearest,
    offsets_of,
    products,
    reciprocal,
    subspaces,
    summing_to_one,
    unit,
)
from ptcm_scale.methods.mi import recipe
from ptcm_scale.methods.mi.weighting import Information, Task
from ptcm_scale.runtime import Pool, Run

_FEW_ENTRIES = 10**7
_EARLY_BLOCKS = 24  # made while the factorisation leaves a thread idle
_MEMORY_PER_EARLY_BLOCK = 64 << 20  # of the budget: some ten times the size of one


def _product(matrix: Rows, run: Run) -> Product:
    def apply(dense: np.ndarray) -> np.ndarray:
        run.progress.advance()
        return products.multiply(matrix, dense, run.pool, run.scratch, rough=True)

    return apply


def _scaled_axes(basis: np.ndarray, dim: int, power: float, pool: Pool) -> np.ndarray:
    """With basis = A' U for orthonormal U, `A @ basis @ this` is the leading part of U sigma^power."""
    sigma, axes = subspaces.principal_axes(basis, pool)
    return (axes * reciprocal(sigma) ** (2 - power))[:, :dim]


def _mixing(vectors: np.ndarray, phi: float, columns: int, pool: Pool) -> Rows:
    """(1 - phi) I + phi S' (eq. 26) on the columns that have vectors, and I on the rest."""
    vectors, words = unit(vectors), len(vectors)
    names, cosines = nearest(vectors, vectors[: recipe.CANDIDATES], recipe.NEAREST, pool)
    names = np.column_stack([names, np.arange(words, dtype=np.int32)])
    weights = np.column_stack([phi * summing_to_one(np.maximum(cosines, 1e-6)), np.full(words, 1 - phi)])
    order = np.argsort(names, axis=1, kind="stable")
    names, weights = (np.take_along_axis(part, order, 1) for part in (names, weights))
    indices = np.concatenate([names.ravel(), np.arange(words, columns)], dtype=np.int32)
    data = np.concatenate([weights.ravel(), np.ones(columns - words)], dtype=np.float32)
    return Rows(offsets_of(np.where(np.arange(columns) < words, names.shape[1], 1)), indices, data)


def _fit(
    fitted: Rows, widths: list[int], dim: int, phi: float, passes: int, power: float, run: Run
) -> np.ndarray:
    """The matrix that turns a word's row into its vector. This is Claim 1: M M' in factored form."""
    pool, scratch = run.pool, run.scratch
    # Common contexts have the most entries, as common words do.
    shape = np.concatenate([1 / np.sqrt(np.arange(width) + 100.0) for width in widths])
    transposed = products.transposed(fitted, shape * (fitted.entries / shape.sum()), pool, scratch)
    forward, backward = _product(fitted, run), _product(transposed, run)
    basis = subspaces.sketch(transposed, min(products.padded(dim), fitted.size), pool, scratch)
    for _ in range(passes):
        basis = backward(subspaces.orthonormal(forward(basis), pool))
    if not phi:
        return subspaces.rotate(basis, _scaled_axes(basis, dim, power, pool), pool)
    vectors = subspaces.rotate(forward(basis), _scaled_axes(basis, dim, power, pool), pool)[: widths[0]]
    mixing = _mixing(vectors, phi, sum(widths), pool)
    mix = _product(mixing, run)
    unmix = _product(products.transposed(mixing, mixing.lengths, pool, scratch), run)
    basis = unmix(backward(subspaces.orthonormal(forward(mix(unmix(basis))), pool)))
    return mix(subspaces.rotate(basis, _scaled_axes(basis, dim, power, pool), pool))


def _projected(
    information: Information, blocks: Iterable[Task], projection: np.ndarray, run: Run
) -> np.ndarray:
    lengths, dim, spans = information.lengths, projection.shape[1], information.spans
    vectors, own = run.scratch.empty((len(lengths), dim)), projection[: information.widths[0]]

    def project(task: tuple[slice, Task]) -> None:
        rows, block = task[0], task[1]()
        out = np.empty((block.size, products.padded(dim)), np.float32)
        products.multiply_block(block, panels, out)
        vectors[rows] = out[:, :dim]
        # A word is part of the context that it leaves behind, which draws together words that meet.
        if len(itself := own[rows]):
            vectors[rows][: len(itself)] += (
                information.plan.itself * lengths[rows][: len(itself), None] * itself
            )

    with run.progress.stage("project", len(spans)):
        panels = products.panels_of(projection, run.pool, run.scratch, rough=True)
        for _ in run.pool.map(project, zip(spans, blocks, strict=True)):
            run.progress.advance()
    return vectors


class Embedding(NamedTuple):
    vectors: np.ndarray
    projection: np.ndarray  # a row for each column of the weighted matrix
    widths: list[int]
    passes: int

    def of(self, other: Information, places: np.ndarray, run: Run) -> np.ndarray:
        """The vectors of another text on these axes. `places` holds our id for each of its words."""
        channels = zip(np.split(self.projection, np.cumsum(self.widths[:-1])), other.widths, strict=True)
        parts = [own.take(places[:n], 0, mode="clip") * (places[:n, None] < len(own)) for own, n in channels]
        projection = np.concatenate(parts)
        return _projected(other, other.blocks(), projection, run)


def embed(information: Information, dim: int, phi: float, run: Run) -> Embedding:
    (pool, scratch, progress), plan, blocks = run, information.plan, information.blocks()
    first = pool.map(lambda make: make(), itertools.islice(blocks, information.fitted_blocks))
    fitted = Rows.stacked(progress.track("weight", first, information.fitted_blocks), np.float32, scratch)
    blocks = pool.early(blocks, min(_EARLY_BLOCKS, scratch.working_memory // _MEMORY_PER_EARLY_BLOCK))
    passes = plan.passes + plan.more_passes * (fitted.entries < _FEW_ENTRIES)
    with progress.stage("factorise", 2 * passes + (7 if phi else 0)):
        projection = _fit(fitted, information.widths, dim, phi, passes, plan.sigma_power, run)
        projection *= subspaces.signs_by_rule(projection)
    made: list[Task] = [
        partial(fitted.block, rows) for rows in information.spans[: information.fitted_blocks]
    ]
    vectors = _projected(information, itertools.chain(made, blocks), projection, run)
    return Embedding(vectors, projection, information.widths, passes)
