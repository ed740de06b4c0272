"""Put newly learned vectors in an earlier model's coordinates, so that what uses those still works."""

import numpy as np

from ptcm_scale import thresholds
from ptcm_scale.counting import CorpusInfo
from ptcm_scale.linalg import lengths, products, subspaces, unit
from ptcm_scale.runtime import Run

_FULL_WEIGHT_WORDS = 1000  # the commonest, which count in full towards the rotation; later ones ever less
_MOST_ANCHORS = 20_000


def _directions(vectors: np.ndarray, dim: int) -> np.ndarray:
    directions = unit(vectors[:, :dim].astype(np.float32))
    return np.pad(directions, ((0, 0), (0, dim - directions.shape[1])))


def rotation_onto(vectors: np.ndarray, earlier: np.ndarray, places: np.ndarray) -> np.ndarray:
    """By orthogonal Procrustes. `places` has the row of `vectors` for each row of `earlier`."""
    anchors = min(len(places), _MOST_ANCHORS)
    weights = np.minimum(1, _FULL_WEIGHT_WORDS / np.arange(1, anchors + 1, dtype=np.float32))[:, None] ** 2
    target = _directions(earlier[:anchors], vectors.shape[1])
    return subspaces.nearest_rotation((weights * unit(vectors[places[:anchors]])).T @ target).astype(
        np.float32
    )


def rotated(vectors: np.ndarray, earlier: np.ndarray, places: np.ndarray, run: Run) -> np.ndarray:
    rotation, out = rotation_onto(vectors, earlier, places), run.scratch.empty(vectors.shape)
    run.pool.each(lambda rows: np.matmul(vectors[rows], rotation, out=out[rows]), products.dense_slices(out))
    return out


def aligned(
    vectors: np.ndarray, corpus_info: CorpusInfo, earlier: np.ndarray, before: CorpusInfo, run: Run
) -> np.ndarray:
    """Rotated, and after a small update averaged with the `earlier` directions. Lengths stay.

    Many sets of minor axes serve about equally well. Each run picks another, which no rotation undoes.
    """
    words, dim = corpus_info.vocabulary, vectors.shape[1]
    places = words.ids_of(before.vocabulary)
    out, share = rotated(vectors, earlier, places, run), 1 - before.tokens / corpus_info.tokens
    if dim >= words.size or share >= thresholds.UPDATE_UNAVERAGED_FROM_SHARE:
        return out
    shares = np.maximum(share, 1 - before.vocabulary.counts / np.maximum(words.counts[places], 1))
    fresh = np.minimum(1, shares / thresholds.UPDATE_UNAVERAGED_FROM_SHARE).astype(np.float32)[:, None]

    def average(rows: slice) -> None:
        new = out[places[rows]]
        mixed = fresh[rows] * unit(new) + (1 - fresh[rows]) * _directions(earlier[rows], dim)
        out[places[rows]] = unit(mixed) * lengths(new)[:, None]

    run.pool.each(average, products.dense_slices(earlier))
    return out
