"""Measurements in each group, with intervals from resampling its documents."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from ptcm_scale.groups.context_space import ContextSpace
from ptcm_scale.groups.state import LEAST_DOCUMENTS, GroupsState
from ptcm_scale.linalg import reciprocal, unit

_RESAMPLES = 400
_BORROWED_USES = 10  # a group's vector for neighbours counts the whole text's as so many uses

Vector = Callable[[int], np.ndarray]  # a word's unit vectors: as they are, and then in each resample
Measure = Callable[[Vector, Vector], np.ndarray]  # from the vectors of a group, and of the whole text


class Estimate(NamedTuple):
    group: str
    value: float
    low: float
    high: float
    documents: int  # that have the rarest of the words


class Resampler:
    def __init__(self, state: GroupsState) -> None:
        self._state, self.uses = state, lru_cache(64)(state.uses)

    @cached_property
    def _weights(self) -> np.ndarray:
        """Of each document (row): ones, then the Bayesian bootstrap's, which never loses a word."""
        weights = np.random.default_rng(0).standard_exponential(
            (len(self._state.labels), 1 + _RESAMPLES), np.float32
        )
        weights[:, 0] = 1
        return weights

    def _own(self, word: int, group: int | None) -> np.ndarray:
        labels = self._state.labels[self.uses(word).documents]
        return labels >= 0 if group is None else labels == group

    def _vectors(self, group: int | None, word: int) -> np.ndarray:
        uses, own, width = self.uses(word), self._own(word, group), self._state.space.width
        return unit(self._weights[uses.documents[own]].T @ uses.sums[own, :width])

    def _variance_of_space(self, measure: Measure) -> float:
        """Between groups, what the shared space gets wrong cancels. With one group it does not."""

        def vector(space: ContextSpace, word: int) -> np.ndarray:
            return unit(self._state.uses(word, space).sums.sum(0, keepdims=True)[:, : space.width])

        values = [measure(*[partial(vector, space)] * 2)[0] for space in self._state.half_spaces]
        return float(np.mean(np.subtract(values[::2], values[1::2]) ** 2) / 4) if values else 0.0

    def borrowing(self, word: int, groups: Sequence[int]) -> np.ndarray:
        """A word's vector in some groups, which is the whole text's where they hardly use it."""
        uses, width = self.uses(word), self._state.arrays["vectors"].shape[1]
        own = np.isin(self._state.labels[uses.documents], groups)
        return unit(uses.sums[own].sum(0) + _BORROWED_USES * uses.sums.sum(0) / uses.times.sum())[:width]

    def estimates(
        self, words: Sequence[int], measure: Measure, level: float, ranks: bool = False
    ) -> list[Estimate]:
        """Noise shrinks a cosine, most in a small group. Resampling shows by how much, and that is undone."""
        from scipy.stats import t

        rows, whole = [], lru_cache(partial(self._vectors, None))
        for group, name in enumerate(self._state.names):
            documents = min(int(self._own(word, group).sum()) for word in words)
            if documents < LEAST_DOCUMENTS:
                rows.append(Estimate(name, np.nan, np.nan, np.nan, documents))
                continue
            found = measure(partial(self._vectors, group), whole)
            plain, resampled = float(found[0]), found[1:].astype(np.float64)
            if ranks:
                low, high = np.quantile(
                    resampled, [(1 - level) / 2, (1 + level) / 2], method="nearest"
                ).tolist()
                rows.append(Estimate(name, plain, min(low, plain), max(high, plain), documents))
                continue
            more = (documents + 1) / (documents - 1)  # the bootstrap's variance is too small by this
            value = plain + more * (plain - float(resampled.mean()))
            variances = np.array([more * resampled.var(), self._variance_of_space(measure)]) + 1e-30
            freedoms = [documents - 1, max(1, len(self._state.half_spaces) // 2)]
            freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()  # after Satterthwaite
            reach = float(t.ppf((1 + level) / 2, freedom) * np.sqrt(variances.sum()))
            rows.append(Estimate(name, value, value - reach, value + reach, documents))
        return rows


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first * second).sum(-1)


def effect_size(
    vector: Vector, targets: Sequence[Sequence[int]], attributes: Sequence[Sequence[int]]
) -> np.ndarray:
    """WEAT's (Caliskan, Bryson and Narayanan 2017)."""
    first, second = (np.mean(list(map(vector, words)), 0) for words in attributes)
    x, y = (np.array([cosines(vector(word), first - second) for word in words]) for words in targets)
    return (x.mean(0) - y.mean(0)) * reciprocal(np.vstack([x, y]).std(0, ddof=1))
