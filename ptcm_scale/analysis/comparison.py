"""Align two models, and find the words whose use differs by more than chance."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ptcm_scale.errors import PtcmError, option
from ptcm_scale.linalg import unit
from ptcm_scale.model import Model

_ANCHORS = 10_000  # the commonest shared words, to which the rotation is fitted
_USUAL_MIN_COUNT, _ENOUGH_WORDS = 30, 200
_BAND = 250  # words of like frequency, against which each is judged
_LEAST_SPREAD = 0.03  # keeps a band of near-identical words from inflating small differences
_FALSE_DISCOVERY_RATE = 0.01  # low, since chance has a longer tail than the normal curve
_LEAST_DISTANCE = 0.25  # where most words hardly move, chance is far from normal and reaches this far
_LEAST_NULL_SPREAD = 0.6  # of the scores; random halves of real text have this much or a little more


class Difference(NamedTuple):
    word: str
    score: float  # how far its distance exceeds that of words as frequent, in their spread
    distance: float  # one minus the cosine of its two aligned vectors
    counts: tuple[int, int]
    neighbours_a: list[str]
    neighbours_b: list[str]


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """After the rotation that best matches the first rows (orthogonal Procrustes)."""
    # With few words for many dimensions, some rotation would match anything. The leading 2^k are used.
    most = max(2, 1 << len(first).bit_length() >> 3)
    first, second = (unit(vectors[:, :most].astype(np.float64)) for vectors in (first, second))
    left, _, right = np.linalg.svd(first[:_ANCHORS].T @ second[:_ANCHORS], full_matrices=False)
    distances = 1 - np.einsum("ij,ij->i", unit(first @ left), unit(second @ right.T))
    return np.where(first.any(1) | second.any(1), np.maximum(distances, 0), 0)


def _meanings(model: Model) -> np.ndarray:
    return model._state.directions_under(model._state.likeness)


def _neighbours(model: Model, word: str) -> list[str]:
    return list(dict(model.most_similar(word, topn=8, restrict_vocab=20_000)))


def _excess(distances: np.ndarray) -> np.ndarray:
    """Rare words differ more by chance, so each word is compared with its own band of frequency."""
    bands = np.array_split(np.arange(len(distances)), max(1, len(distances) // _BAND))
    centres, places = [band.mean() for band in bands], np.arange(len(distances))
    usual = np.interp(places, centres, [np.median(distances[band]) for band in bands])
    spread = np.interp(places, centres, [1.48 * np.median(np.abs(distances - usual)[band]) for band in bands])
    return (distances - usual) / (spread + _LEAST_SPREAD)


def _standing_out(scores: np.ndarray) -> np.ndarray:
    """The places of those that chance cannot explain, highest first.

    Most words do not change, so a normal curve that is fitted to their scores is an empirical null (Efron
    2004). Its spread comes from the upper side. The test is Benjamini and Hochberg's.
    """
    share, normal = min(0.975, max(0.75, 1 - 20 / len(scores))), NormalDist()
    centre, upper = np.quantile(scores, [0.5, share])
    spread = max(_LEAST_NULL_SPREAD, (upper - centre) / normal.inv_cdf(share))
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
    scores = _excess(distances)
    if asked:
        chosen = [int(np.flatnonzero(ours == first._lookup.id(word))[0]) for word in dict.fromkeys(asked)]
    else:
        if min_count is None:
            min_count = min(_USUAL_MIN_COUNT, int(counts[:_ENOUGH_WORDS][-1]))
        if counts[0] < min_count:
            raise PtcmError(f"{option('min_count')} {min_count}: no word is seen that often in both models")
        best = _standing_out(scores[counts >= min_count])
        chosen = best[distances[best] >= _LEAST_DISTANCE][:topn].tolist()
    both = list(zip(first.counts[ours].tolist(), second.counts[others[ours]].tolist(), strict=True))
    found = ((known[ours[i]], float(scores[i]), float(distances[i]), both[i]) for i in chosen)
    return [Difference(*row, _neighbours(first, row[0]), _neighbours(second, row[0])) for row in found]
