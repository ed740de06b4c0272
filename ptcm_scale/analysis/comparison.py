"""Align two models, and find the words whose use differs by more than chance."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ptcm_scale.errors import PtcmError, option
from ptcm_scale.linalg import unit
from ptcm_scale.model import Model

_MAX_ANCHORS = 10_000  # the commonest shared words, to which the rotation is fitted
_DEFAULT_MIN_COUNT, _MIN_TESTED_WORDS = 30, 200
_BAND_WORDS = 250  # each word is compared with this many of similar frequency
_MIN_SPREAD = 0.03  # keeps a band of near-identical words from inflating small differences
_FALSE_DISCOVERY_RATE = 0.01  # low, since the null distribution has a longer tail than the normal
_MIN_DISTANCE = 0.25  # where most words hardly move, the null is far from normal and reaches this far
_MIN_NULL_SPREAD = 0.6  # scores between random halves of real text spread this much, or a little more


class Difference(NamedTuple):
    word: str
    score: float  # the robust z-score of its distance among words of similar frequency
    distance: float  # one minus the cosine of its two aligned vectors
    counts: tuple[int, int]
    neighbours_a: list[str]
    neighbours_b: list[str]


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Cosine distances after the rotation that best aligns the first rows (orthogonal Procrustes)."""
    # With few words for many dimensions, some rotation would match anything. The leading 2^k are used.
    most = max(2, 1 << len(first).bit_length() >> 3)
    first, second = (unit(vectors[:, :most].astype(np.float64)) for vectors in (first, second))
    left, _, right = np.linalg.svd(first[:_MAX_ANCHORS].T @ second[:_MAX_ANCHORS], full_matrices=False)
    distances = 1 - np.einsum("ij,ij->i", unit(first @ left), unit(second @ right.T))
    return np.where(first.any(1) | second.any(1), np.maximum(distances, 0), 0)


def _meanings(model: Model) -> np.ndarray:
    return model._state.directions_under(model._state.likeness)


def _neighbours(model: Model, word: str) -> list[str]:
    return list(dict(model.most_similar(word, topn=8, restrict_vocab=20_000)))


def _robust_z_scores(distances: np.ndarray) -> np.ndarray:
    """(distance - median) / (1.48 MAD + floor) within bands of frequency, as rare words are noisier."""
    bands = np.array_split(np.arange(len(distances)), max(1, len(distances) // _BAND_WORDS))
    centres, places = [band.mean() for band in bands], np.arange(len(distances))
    medians = np.interp(places, centres, [np.median(distances[band]) for band in bands])
    deviations = np.abs(distances - medians)
    spread = np.interp(places, centres, [1.48 * np.median(deviations[band]) for band in bands])
    return (distances - medians) / (spread + _MIN_SPREAD)


def _significant(scores: np.ndarray) -> np.ndarray:
    """The indices of the significant scores, highest first.

    Most words do not change, so a normal curve that is fitted to their scores is an empirical null (Efron
    2004). Its spread comes from the upper side. The test is Benjamini and Hochberg's.
    """
    share, normal = min(0.975, max(0.75, 1 - 20 / len(scores))), NormalDist()
    centre, upper = np.quantile(scores, [0.5, share])
    spread = max(_MIN_NULL_SPREAD, (upper - centre) / normal.inv_cdf(share))
    order = np.argsort(-scores, kind="stable")
    p = np.array([normal.cdf(z) for z in ((centre - scores[order]) / spread).tolist()])
    passed = np.flatnonzero(p <= _FALSE_DISCOVERY_RATE * np.arange(1, len(p) + 1) / len(p))
    return order[: passed.max(initial=-1) + 1]


def compare(
    first: Model, second: Model, words: Sequence[str], topn: int, min_count: int | None
) -> list[Difference]:
    """The given words, or else up to `topn` that stand out among those seen `min_count` times in both."""
    known = first._vocabulary.words
    asked = [known[first._lookup.id(word)] for word in words]
    for word in asked:
        second._lookup.id(word)
    others = second._lookup.ids(known) if asked else second._vocabulary.ids_of(first._vocabulary)
    ours = np.flatnonzero(others >= 0)
    if len(ours) < 2:
        raise PtcmError("the two models share too few words to be aligned")
    counts = np.minimum(first.counts[ours], second.counts[others[ours]])
    order = np.argsort(-counts, kind="stable")
    ours, counts = ours[order], counts[order]
    distances = _distances(_meanings(first)[ours], _meanings(second)[others[ours]])
    scores = _robust_z_scores(distances)
    if asked:
        chosen = [int(np.flatnonzero(ours == first._lookup.id(word))[0]) for word in dict.fromkeys(asked)]
    else:
        if min_count is None:
            min_count = min(_DEFAULT_MIN_COUNT, int(counts[:_MIN_TESTED_WORDS][-1]))
        if counts[0] < min_count:
            raise PtcmError(f"{option('min_count')} {min_count}: no word is seen that often in both models")
        best = _significant(scores[counts >= min_count])
        chosen = best[distances[best] >= _MIN_DISTANCE][:topn].tolist()
    both = list(zip(first.counts[ours].tolist(), second.counts[others[ours]].tolist(), strict=True))
    found = ((known[ours[i]], float(scores[i]), float(distances[i]), both[i]) for i in chosen)
    return [Difference(*row, _neighbours(first, row[0]), _neighbours(second, row[0])) for row in found]
