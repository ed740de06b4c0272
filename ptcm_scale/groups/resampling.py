"""Measurements in each group, with intervals from resampling its documents."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from ptcm_scale.groups.context_space import ContextSpace
from ptcm_scale.groups.state import MIN_DOCUMENTS, GroupsState
from ptcm_scale.linalg import reciprocal, unit

_RESAMPLES = 400
_PRIOR_USES = 10  # the weight, in uses, of the whole text's vector in a group's smoothed vector

Vector = Callable[[int], np.ndarray]  # a word's unit vectors: the observed one, then one for each resample
Measure = Callable[[Vector, Vector], np.ndarray]  # from the vectors of a group, and of the whole text


class Estimate(NamedTuple):
    group: str
    value: float
    low: float
    high: float
    documents: int  # how many contain the rarest of the words


class Resampler:
    def __init__(self, state: GroupsState) -> None:
        self._state, self.uses = state, lru_cache(64)(state.uses)

    @cached_property
    def _weights(self) -> np.ndarray:
        """Document weights (rows): a column of ones, then the Bayesian bootstrap's, which drops no word."""
        shape = len(self._state.labels), 1 + _RESAMPLES
        weights = np.random.default_rng(0).standard_exponential(shape, np.float32)
        weights[:, 0] = 1
        return weights

    def _own(self, word: int, group: int | None) -> np.ndarray:
        labels = self._state.labels[self.uses(word).documents]
        return labels >= 0 if group is None else labels == group

    def _vectors(self, group: int | None, word: int) -> np.ndarray:
        uses, own, width = self.uses(word), self._own(word, group), self._state.space.width
        return unit(self._weights[uses.documents[own]].T @ uses.sums[own, :width])

    def _variance_of_space(self, measure: Measure) -> float:
        """The variance due to the fitted space. It cancels between groups, so only one group has any."""

        def vector(space: ContextSpace, word: int) -> np.ndarray:
            return unit(self._state.uses(word, space).sums.sum(0, keepdims=True)[:, : space.width])

        values = [measure(*[partial(vector, space)] * 2)[0] for space in self._state.half_spaces]
        return float(np.mean(np.subtract(values[::2], values[1::2]) ** 2) / 4) if values else 0.0

    def smoothed_vector(self, word: int, groups: Sequence[int]) -> np.ndarray:
        """A word's vector in some groups, shrunk towards the whole text's where they hardly use it."""
        uses, width = self.uses(word), self._state.arrays["vectors"].shape[1]
        own = np.isin(self._state.labels[uses.documents], groups)
        return unit(uses.sums[own].sum(0) + _PRIOR_USES * uses.sums.sum(0) / uses.times.sum())[:width]

    def estimates(
        self, words: Sequence[int], measure: Measure, level: float, ranks: bool = False
    ) -> list[Estimate]:
        """Each group's estimate and interval, corrected for the bias by which noise shrinks cosines."""
        from scipy.stats import t

        rows, whole = [], lru_cache(partial(self._vectors, None))
        for group, name in enumerate(self._state.names):
            documents = min(int(self._own(word, group).sum()) for word in words)
            if documents < MIN_DOCUMENTS:
                rows.append(Estimate(name, np.nan, np.nan, np.nan, documents))
                continue
            found = measure(partial(self._vectors, group), whole)
            observed, resampled = float(found[0]), found[1:].astype(np.float64)
            if ranks:
                tails = [(1 - level) / 2, (1 + level) / 2]
                low, high = np.quantile(resampled, tails, method="nearest").tolist()
                rows.append(Estimate(name, observed, min(low, observed), max(high, observed), documents))
                continue
            factor = (documents + 1) / (documents - 1)  # the bootstrap's variance is too small by this factor
            value = observed + factor * (observed - float(resampled.mean()))
            variances = np.array([factor * resampled.var(), self._variance_of_space(measure)]) + 1e-30
            freedoms = [documents - 1, max(1, len(self._state.half_spaces) // 2)]
            freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()  # Welch-Satterthwaite
            margin = float(t.ppf((1 + level) / 2, freedom) * np.sqrt(variances.sum()))
            rows.append(Estimate(name, value, value - margin, value + margin, documents))
        return rows


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first * second).sum(-1)


def effect_size(
    vector: Vector, targets: Sequence[Sequence[int]], attributes: Sequence[Sequence[int]]
) -> np.ndarray:
    """The WEAT effect size (Caliskan, Bryson and Narayanan 2017)."""
    first, second = (np.mean(list(map(vector, words)), 0) for words in attributes)
    x, y = (np.array([cosines(vector(word), first - second) for word in words]) for words in targets)
    return (x.mean(0) - y.mean(0)) * reciprocal(np.vstack([x, y]).std(0, ddof=1))
