"""The Word Embedding Association Test (Caliskan, Bryson and Narayanan 2017), in one group."""

from collections.abc import Sequence

import numpy as np

from ptcm_scale.groups.resampling import Estimate, Resampler, Vector, cosines
from ptcm_scale.groups.targets import Target
from ptcm_scale.groups.units import MIN_UNITS
from ptcm_scale.linalg import reciprocal

_PERMUTATIONS = 9999


class WeatEstimate(Estimate):
    p: float  # of so large a difference, if the targets were dealt to x and y at random
    dropped: tuple[str, ...]  # too rare in this group


def _associations(vector: Vector, sets: Sequence[Sequence[Target]]) -> list[np.ndarray]:
    """For x and for y: how much nearer each word is to the attributes a than to b."""
    first, second = (np.mean(list(map(vector, words)), 0) for words in sets[2:])
    return [np.array([cosines(vector(word), first - second) for word in words]) for words in sets[:2]]


def _effect_size(vector: Vector, sets: Sequence[Sequence[Target]]) -> np.ndarray:
    x, y = _associations(vector, sets)
    return (x.mean(0) - y.mean(0)) * reciprocal(np.vstack([x, y]).std(0, ddof=1))


def _permutation_p(x: np.ndarray, y: np.ndarray) -> float:
    """Two-sided, and exact where the words have few enough partitions."""
    from scipy.stats import permutation_test

    def difference(first: np.ndarray, second: np.ndarray, axis: int) -> np.ndarray:
        return np.abs(first.mean(axis) - second.mean(axis))

    if min(len(x), len(y)) == 1:  # SciPy asks for two in each sample
        distances = np.abs((both := np.concatenate([x, y])) - both.mean())
        return float(np.mean(distances >= distances[0 if len(x) == 1 else -1]))
    options = {"n_resamples": _PERMUTATIONS, "alternative": "greater", "random_state": 0}
    return float(permutation_test((x, y), difference, vectorized=True, **options).pvalue)


def weat(
    resampler: Resampler,
    group: int,
    name: str,
    sets: Sequence[Sequence[Target]],
    unknown: Sequence[str],
    level: float,
) -> WeatEstimate:
    supports = {word: resampler.support(word, group) for words in sets for word in words}
    # One word in too few units would cost the whole row its interval.
    for usable in (lambda support: support.units >= MIN_UNITS, lambda support: support.has_vector):
        kept = [[word for word in words if usable(supports[word])] for words in sets]
        if is_possible := all(kept) and (size := len(kept[0]) + len(kept[1])) > 2:
            break
    used = [word for words in kept for word in words]
    if is_possible:
        bound = np.sqrt(size * (size - 1) / (len(kept[0]) * len(kept[1])))
        row = WeatEstimate(
            *resampler.estimate(group, used, lambda own, _: _effect_size(own, kept), level, bound)
        )
        observed = _associations(lambda word: resampler.vectors(group, word)[0].astype(np.float64), kept)
        row.p = np.nan if np.isnan(row.low) else _permutation_p(*observed)
    else:
        row = WeatEstimate(
            name, np.nan, np.nan, np.nan, min(support.documents for support in supports.values())
        )
        row.p = np.nan
    row.dropped = (*unknown, *(word.name for word in supports if word not in used))
    return row
