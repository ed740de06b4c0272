"""Update the vectors of meaning from new text alone, with neither the earlier text nor its counts.

The new text's weighted matrix X takes a few steps of subspace iteration from the vectors V that there are.
After each, a word's new vector X X' V is averaged with its old one, by its counts in the two texts. Nothing
is rotated, so the coordinates stay, and the same steps serve a single sentence.
"""

from functools import partial

import numpy as np

from ptcm_scale.linalg import products, subspaces, unit
from ptcm_scale.methods.mi.embedding import WeightedMatrix, product_with, transposed
from ptcm_scale.runtime import Pool, Run

_STEPS = 3
_WHITENING = 0.43  # the exponent on the variances that undoes the sigma^2 of X X'
_PRIOR_WORDS = 300  # imagined words without a mean or a main axis, so that a short text is hardly whitened
_NOISY_BELOW_COUNT = 100  # a vector's weight grows as the root of its count below this, and linearly above


def _weights(counts: np.ndarray) -> np.ndarray:
    return np.sqrt(counts * (counts + float(_NOISY_BELOW_COUNT))).astype(np.float32)[:, None]


def average(
    old: np.ndarray, before: np.ndarray, new: np.ndarray, added: np.ndarray, pool: Pool
) -> np.ndarray:
    """Each word's two unit vectors, averaged by its counts `before` and `added`. Overwrites `new`."""

    def mean(rows: slice) -> None:
        new[rows] = unit(_weights(before[rows]) * old[rows] + _weights(added[rows]) * unit(new[rows]))

    pool.each(mean, products.dense_slices(new))
    return new


def _whiten(vectors: np.ndarray, sample: int, pool: Pool) -> None:
    """Take out the mean direction, and even out the axes, going by the first rows."""

    def normalise(rows: slice) -> np.ndarray:
        vectors[rows] = unit(vectors[rows])
        return vectors[:sample][rows].sum(0)

    def centre(rows: slice) -> None:
        vectors[rows] = unit(vectors[rows] - mean * vectors[rows].any(1, keepdims=True))

    spans, words = products.dense_slices(vectors), np.count_nonzero(vectors[:sample].any(1))
    mean = sum(pool.map(normalise, spans)) / np.float32(words + _PRIOR_WORDS)
    pool.each(centre, spans)
    sigma, axes = subspaces.principal_axes(vectors[:sample], pool)
    subspaces.rotate(vectors, (axes / (sigma**2 + _PRIOR_WORDS / len(axes)) ** _WHITENING) @ axes.T, pool)


def updated(
    matrix: WeightedMatrix,
    old: np.ndarray,
    before: np.ndarray,
    added: np.ndarray,
    start: np.ndarray,
    run: Run,
) -> np.ndarray:
    """The vectors after iterating from `start` on the new text's `matrix`. `old` is zero for new words."""
    fitted, vectors = matrix.fitted_rows.size, start
    backward = product_with(transposed(matrix.fitted_rows, matrix.information.widths), run)
    for _ in range(_STEPS):
        left = run.scratch.empty((fitted, old.shape[1]))
        np.multiply(vectors[:fitted], matrix.lengths[:, None], out=left)
        del vectors
        vectors = matrix.projected(partial(backward, left), old.shape[1])
        _whiten(vectors, fitted, run.pool)
        average(old, before, vectors, added, run.pool)
    return vectors
