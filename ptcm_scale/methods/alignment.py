"""Rotate newly learned vectors onto an earlier model's, so that what was built on those goes on working."""

import numpy as np

from ptcm_scale.linalg import products, subspaces, unit
from ptcm_scale.runtime import Pool, Scratch

_FULL_WEIGHT_WORDS = 1000  # the commonest, which count in full towards the rotation; later ones ever less
_MOST_ANCHORS = 20_000


def aligned(
    vectors: np.ndarray, earlier: np.ndarray, places: np.ndarray, pool: Pool, scratch: Scratch
) -> np.ndarray:
    """By orthogonal Procrustes. `places` has the row of `vectors` for each row of `earlier`."""
    anchors = min(len(places), _MOST_ANCHORS)
    weights = np.minimum(1, _FULL_WEIGHT_WORDS / np.arange(1, anchors + 1, dtype=np.float32))[:, None] ** 2
    target = unit(earlier[:anchors, : vectors.shape[1]].astype(np.float32))
    target = np.pad(target, ((0, 0), (0, vectors.shape[1] - target.shape[1])))
    rotation = subspaces.nearest_rotation((weights * unit(vectors[places[:anchors]])).T @ target)
    rotation, out = rotation.astype(np.float32), scratch.empty(vectors.shape)
    pool.each(lambda rows: np.matmul(vectors[rows], rotation, out=out[rows]), products.dense_slices(out))
    return out
