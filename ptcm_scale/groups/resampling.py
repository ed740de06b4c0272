"""Measurements in each group, with intervals from resampling its independent units."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from ptcm_scale.groups.context_space import ContextSpace
from ptcm_scale.groups.neighbours import MIN_GROUP_USES
from ptcm_scale.groups.state import GroupsState, WordUses, indicators
from ptcm_scale.groups.targets import Target
from ptcm_scale.groups.units import MIN_UNITS, merged
from ptcm_scale.linalg import unit

_RESAMPLES = 400
_MAX_UNITS = 1 << 14
_SPACE_FACTOR = 1.8  # measured: spaces of separate samples differ this much more than halves imply

Vector = Callable[[Target], np.ndarray]  # unit vectors: the observed one, then one for each resample
Measure = Callable[[Vector, Vector], np.ndarray]  # from the vectors of a group, and of the whole text


class Estimate(NamedTuple):
    group: str
    value: float
    low: float
    high: float
    documents: int  # how many contain the rarest of the words


class Support(NamedTuple):
    """What a target's vector in one group rests on."""

    uses: int
    documents: int
    units: int
    effective_units: float  # Kish's: as many units of one size would be as precise

    @property
    def has_vector(self) -> bool:
        return self.uses >= MIN_GROUP_USES or self.units >= MIN_UNITS


class Resampler:
    def __init__(self, state: GroupsState, uses: Callable[[Target], WordUses]) -> None:
        self._state, self._uses = state, uses
        self.whole: Vector = lru_cache(64)(partial(self.vectors, None))

    @cached_property
    def _units(self) -> np.ndarray:
        return merged(self._state.units, _MAX_UNITS)

    @cached_property
    def _weights(self) -> np.ndarray:
        """Unit weights (rows): a column of ones, then the Bayesian bootstrap's, which drops no word."""
        shape = self._units.max() + 1, 1 + _RESAMPLES
        weights = np.random.default_rng(0).standard_exponential(shape, np.float32)
        weights[:, 0] = 1
        return weights

    def _own(self, target: Target, group: int | None) -> WordUses:
        labels = self._state.labels[(uses := self._uses(target)).documents]
        return uses.where(labels >= 0 if group is None else labels == group)

    def support(self, target: Target, group: int) -> Support:
        uses = self._own(target, group)
        times = np.bincount(np.unique(self._state.units[uses.documents], return_inverse=True)[1], uses.times)
        return Support(
            int(times.sum()), len(uses.times), len(times), times.sum() ** 2 / max(1, times @ times)
        )

    def vectors(self, group: int | None, target: Target) -> np.ndarray:
        uses = self._own(target, group)
        units, sums = self._units[uses.documents], uses.sums[:, : self._state.space.width]
        if 2 * len(distinct := np.unique(units)) < len(units):
            units, sums = (
                distinct,
                indicators(np.searchsorted(distinct, units), len(distinct)).astype(np.float32) @ sums,
            )
        return unit(self._weights[units].T @ sums)

    def _variance_of_space(self, measure: Measure) -> float:
        """The variance due to the fitted space. It cancels between groups, so only one group has any."""

        def vector(space: ContextSpace, target: Target) -> np.ndarray:
            return unit(self._state.uses(target, space).sums.sum(0, keepdims=True)[:, : space.width])

        values = [measure(*[partial(vector, space)] * 2)[0] for space in self._state.half_spaces]
        halves = np.mean(np.subtract(values[::2], values[1::2]) ** 2) / 4 if values else 0
        return float(_SPACE_FACTOR * halves)

    def estimate(
        self, group: int, targets: Sequence[Target], measure: Measure, level: float, bound: float | None = 1
    ) -> Estimate:
        """Corrected for the bias by which noise shrinks cosines. A measure without a `bound` is a rank."""
        from scipy.special import stdtrit

        name, supports = self._state.names[group], [self.support(target, group) for target in targets]
        _, documents, units, effective = map(min, zip(*supports, strict=True))
        if not all(support.has_vector for support in supports):
            return Estimate(name, np.nan, np.nan, np.nan, documents)
        found = measure(partial(self.vectors, group), self.whole)
        observed, resampled = float(found[0]), found[1:].astype(np.float64)
        if units < MIN_UNITS or np.isnan(observed):
            return Estimate(
                name,
                float(np.clip(observed, -bound, bound)) if bound else observed,
                np.nan,
                np.nan,
                documents,
            )
        if bound is None:
            low, high = np.quantile(resampled, [(1 - level) / 2, (1 + level) / 2], method="nearest").tolist()
            return Estimate(name, observed, min(low, observed), max(high, observed), documents)
        effective = max(2, effective)
        factor = (effective + 1) / (effective - 1)  # the bootstrap's variance is too small by this factor
        value = np.clip(observed + factor * (observed - resampled.mean()), -bound, bound)
        variances = np.array([factor * resampled.var(), self._variance_of_space(measure)]) + 1e-30
        freedoms = [effective - 1, max(1, len(self._state.half_spaces) // 2)]
        freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()  # Welch-Satterthwaite
        margin = stdtrit(freedom, (1 + level) / 2) * np.sqrt(variances.sum())
        low, high = np.clip([value - margin, value + margin], -bound, bound).tolist()
        return Estimate(name, float(value), low, high, documents)

    def estimates(self, targets: Sequence[Target], measure: Measure, level: float) -> list[Estimate]:
        return [self.estimate(group, targets, measure, level) for group in range(len(self._state.names))]


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first * second).sum(-1)
