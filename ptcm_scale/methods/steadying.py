"""Keep the coordinates of an updated model, so that what was built on its vectors goes on working.

A rotation is not enough. Many sets of minor axes serve about equally well, and each factorisation picks
another. What that choice alone does to a word shows when the earlier text is put on the new axes. It is
undone after a small update, and less so as the new text grows. All that the new text changed stays.
"""

import numpy as np

from ptcm_scale.counting import Census
from ptcm_scale.linalg import lengths, products, unit
from ptcm_scale.methods.fitted import Fitted
from ptcm_scale.runtime import Pool, Scratch

_ANCHORS = 1000  # the commonest words, which count in full towards the rotation; later ones ever less
_MOST_ANCHORS = 20_000
_FRESH_FROM = 0.3  # the new text's share, of the whole or of one word, from which nothing is undone


def _kept(before: np.ndarray | int, after: np.ndarray | int) -> np.ndarray:
    return np.maximum(0, 1 - ((1 - before / after) / _FRESH_FROM) ** 4)


def needs_replay(earlier: Fitted, census: Census) -> bool:
    """Whether a method should give `steadied` the earlier text's vectors on its new axes."""
    truncated = census.settings.dim < census.vocabulary.size
    return truncated and bool(_kept(earlier.census.tokens, census.tokens))


def steadied(model: Fitted, earlier: Fitted, pool: Pool, scratch: Scratch) -> np.ndarray:
    """The vectors of `model`, at their lengths, in the coordinates of `earlier`."""
    vectors, replayed, words = model.arrays["vectors"], model.replayed, model.census.vocabulary
    places, dim = words.ids_of(earlier.census.vocabulary), vectors.shape[1]

    def old(rows: slice | np.ndarray) -> np.ndarray:
        directions = unit(earlier.stored_vectors[rows].astype(np.float32))
        return np.pad(directions, ((0, 0), (0, dim - directions.shape[1])))

    anchors = slice(0, min(len(places), _MOST_ANCHORS))
    weights = np.minimum(1, _ANCHORS / np.arange(1, anchors.stop + 1))[:, None] ** 2
    matched = unit(vectors[places[anchors]] if replayed is None else replayed[anchors])
    left, _, right = np.linalg.svd((weights * matched).T @ old(anchors))  # orthogonal Procrustes
    rotation, out = (left @ right).astype(np.float32), scratch.empty(vectors.shape)
    pool.each(lambda rows: np.matmul(vectors[rows], rotation, out=out[rows]), products.dense_slices(out))
    if replayed is None:
        return out
    kept = _kept(earlier.census.vocabulary.counts, words.counts[places])
    kept = np.minimum(kept, _kept(earlier.census.tokens, model.census.tokens)).astype(np.float32)

    def undo(rows: slice) -> None:
        rotated = out[places[rows]]
        moved = unit(rotated) + kept[rows, None] * (old(rows) - unit(replayed[rows]) @ rotation)
        out[places[rows]] = unit(moved) * lengths(rotated)[:, None]

    pool.each(undo, products.dense_slices(replayed))
    return out
