"""Factorise the weighted matrix of `ptcm-mi`, with feedback, and project every word on the basis."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ptcm_scale.linalg import (
    Held,
    Here,
    Operand,
    Product,
    Rows,
    nearest,
    offsets_of,
    products,
    reciprocal,
    rough_product,
    subspaces,
    summing_to_one,
    unit,
)
from ptcm_scale.methods.mi import recipe
from ptcm_scale.methods.mi.placing import Local, Projected
from ptcm_scale.runtime import Pool, Run

_FEW_ENTRIES = 3 * 10**6


def _product(matrix: Held, run: Run) -> Product:
    def apply(dense: np.ndarray) -> np.ndarray:
        run.progress.advance()
        return rough_product(matrix, dense, run.pool, run.scratch)

    return apply


def _scaled_axes(basis: np.ndarray, dim: int, power: float, pool: Pool) -> np.ndarray:
    """With basis = A' U for orthonormal U, `A @ basis @ this` is the leading part of U sigma^power."""
    sigma, axes = subspaces.principal_axes(basis, pool)
    return (axes * reciprocal(sigma) ** (2 - power))[:, :dim]


def _mixing(vectors: np.ndarray, phi: float, columns: int, pool: Pool) -> Rows:
    """(1 - phi) I + phi S' (eq. 26) on the columns that have vectors, and I on the rest."""
    vectors, words = unit(vectors[:, : recipe.LEADING]), len(vectors)
    names, cosines = nearest(vectors, vectors[: recipe.CANDIDATES], recipe.NEAREST, pool)
    names = np.column_stack([names, np.arange(words, dtype=np.int32)])
    weights = np.column_stack([phi * summing_to_one(np.maximum(cosines, 1e-6)), np.full(words, 1 - phi)])
    order = np.argsort(names, axis=1, kind="stable")
    names, weights = (np.take_along_axis(part, order, 1) for part in (names, weights))
    indices = np.concatenate([names.ravel(), np.arange(words, columns)], dtype=np.int32)
    data = np.concatenate([weights.ravel(), np.ones(columns - words)], dtype=np.float32)
    return Rows(offsets_of(np.where(np.arange(columns) < words, names.shape[1], 1)), indices, data)


def _fit(
    fitted: Held, widths: list[int], dim: int, phi: float, passes: int, power: float, run: Run
) -> np.ndarray:
    """The matrix that turns a word's row into its vector. This is Claim 1: M M' in factored form."""
    pool, scratch = run.pool, run.scratch
    # Common contexts have the most entries, as common words do.
    shape = np.concatenate([1 / np.sqrt(np.arange(width) + 100.0) for width in widths])
    transposed = fitted.transposed(shape * (fitted.entries / shape.sum()))
    forward, backward = _product(fitted, run), _product(transposed, run)
    basis = subspaces.sketch(transposed, fitted.size, min(products.padded(dim), fitted.size), scratch)
    for _ in range(passes):
        basis = forward(basis)  # a step at a time, so that the old one is freed
        basis = backward(subspaces.orthonormal(basis, pool))
    if not phi:
        return subspaces.rotate(basis, _scaled_axes(basis, dim, power, pool), pool)
    vectors = subspaces.rotate(forward(basis), _scaled_axes(basis, dim, power, pool), pool)[: widths[0]]
    mixing = _mixing(vectors, phi, sum(widths), pool)
    held = Here(mixing, pool, scratch)
    mix, unmix = _product(held, run), _product(held.transposed(mixing.lengths), run)
    basis = unmix(backward(subspaces.orthonormal(forward(mix(unmix(basis))), pool)))
    return mix(subspaces.rotate(basis, _scaled_axes(basis, dim, power, pool), pool))


def _started(site: Local, projection: np.ndarray, run: Run) -> tuple[Operand, np.ndarray]:
    """All that projecting needs of it: its rounded form, and vectors that start as words' own rows."""
    information, operand = site.information, Operand.of(projection, run.pool, run.scratch)
    vectors = run.scratch.empty((information.sums.shape[1], projection.shape[1]))
    vectors[: information.widths[0]] = projection[: information.widths[0]]
    return operand, vectors


def _products(fitted: Held, lengths: np.ndarray, operand: Operand) -> Iterator[Projected]:
    start = 0
    for product in fitted.each(operand.times):
        yield product, lengths[start : (start := start + len(product))]


def _project(
    site: Local, first: Iterable[Projected], operand: Operand, vectors: np.ndarray, run: Run
) -> None:
    """`first` has the products of the fitted rows."""
    information, start = site.information, 0
    with run.progress.stage("project", len(vectors)):
        for product, lengths in itertools.chain(first, site.products(information.other_spans, operand)):
            rows = slice(start, start := start + len(product))
            # A word is part of the context that it leaves behind, which draws together words that meet.
            itself = vectors[: information.widths[0]][rows]
            itself *= information.plan.itself * lengths[: len(itself), None]
            itself += product[: len(itself)]
            vectors[rows][len(itself) :] = product[len(itself) :]
            run.progress.advance(len(product))


class Axes(NamedTuple):
    projection: np.ndarray  # a row for each column of the weighted matrix
    widths: list[int]

    def vectors_of(self, other: Local, places: np.ndarray, run: Run) -> np.ndarray:
        """Of another text. `places` holds our id for each of its words."""
        information = other.information
        channels = zip(
            np.split(self.projection, np.cumsum(self.widths[:-1])), information.widths, strict=True
        )
        parts = [own.take(places[:n], 0, mode="clip") * (places[:n, None] < len(own)) for own, n in channels]
        operand, vectors = _started(other, np.concatenate(parts), run)
        _project(other, other.products(information.fitted_spans, operand), operand, vectors, run)
        return vectors


class Embedding(NamedTuple):
    vectors: np.ndarray
    axes: Axes | None
    passes: int


def embed(site: Local, dim: int, phi: float, run: Run, keep_axes: bool = False) -> Embedding:
    information, plan = site.information, site.information.plan
    with run.progress.stage("weight", len(information.fitted_spans)):
        fitted, lengths = site.held(information.fitted_spans)
    passes = plan.passes + plan.more_passes * (fitted.entries < _FEW_ENTRIES)
    with run.progress.stage("factorise", 2 * passes + (7 if phi else 0)):
        projection = _fit(fitted, information.widths, dim, phi, passes, plan.sigma_power, run)
        projection *= subspaces.signs_by_rule(projection)
        operand, vectors = _started(site, projection, run)
    axes = Axes(projection, information.widths) if keep_axes else None
    del projection  # it would add to the peak
    _project(site, _products(fitted, lengths, operand), operand, vectors, run)
    return Embedding(vectors, axes, passes)
