"""Rotate new vectors into an earlier model's coordinates, so that what was built on those still works."""

import numpy as np

from ptcm_scale import thresholds
from ptcm_scale.counting import CorpusInfo
from ptcm_scale.linalg import lengths, products, subspaces, unit
from ptcm_scale.runtime import Run

_FULL_WEIGHT_WORDS = 1000  # the commonest, which count in full towards the rotation; later ones ever less
_MAX_ANCHORS = 20_000


def _directions(vectors: np.ndarray, dim: int) -> np.ndarray:
    directions = unit(vectors[:, :dim].astype(np.float32))
    return np.pad(directions, ((0, 0), (0, dim - directions.shape[1])))


def rotation_onto(vectors: np.ndarray, earlier: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """The orthogonal Procrustes rotation onto `earlier`, whose rows are the rows `ids` of `vectors`."""
    anchors = min(len(ids), _MAX_ANCHORS)
    weights = np.minimum(1, _FULL_WEIGHT_WORDS / np.arange(1, anchors + 1, dtype=np.float32))[:, None] ** 2
    target = _directions(earlier[:anchors], vectors.shape[1])
    covariance = (weights * unit(vectors[ids[:anchors]].astype(np.float32))).T @ target
    return subspaces.nearest_rotation(covariance).astype(np.float32)


def rotated(vectors: np.ndarray, earlier: np.ndarray, ids: np.ndarray, run: Run) -> np.ndarray:
    rotation, out = rotation_onto(vectors, earlier, ids), run.scratch.empty(vectors.shape)
    run.pool.each(lambda rows: np.matmul(vectors[rows], rotation, out=out[rows]), products.dense_slices(out))
    return out


def aligned(
    vectors: np.ndarray, corpus_info: CorpusInfo, earlier: np.ndarray, before: CorpusInfo, run: Run
) -> np.ndarray:
    """The vectors rotated onto `earlier` and, after a small update, averaged with it. Lengths are kept.

    Many sets of minor axes serve about equally well. Each run picks another, which no rotation undoes.
    """
    words, dim = corpus_info.vocabulary, vectors.shape[1]
    ids = words.ids_of(before.vocabulary)
    out, share = rotated(vectors, earlier, ids, run), 1 - before.tokens / corpus_info.tokens
    if dim >= words.size or share >= thresholds.UPDATE_UNAVERAGED_FROM_SHARE:
        return out
    shares = np.maximum(share, 1 - before.vocabulary.counts / np.maximum(words.counts[ids], 1))
    new_weight = np.minimum(1, shares / thresholds.UPDATE_UNAVERAGED_FROM_SHARE).astype(np.float32)[:, None]

    def average(rows: slice) -> None:
        new = out[ids[rows]]
        mixed = new_weight[rows] * unit(new) + (1 - new_weight[rows]) * _directions(earlier[rows], dim)
        out[ids[rows]] = unit(mixed) * lengths(new)[:, None]

    run.pool.each(average, products.dense_slices(earlier))
    return out
