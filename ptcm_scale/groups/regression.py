"""Regress documents' vectors on their groups, and test the result with whole units as the evidence.

The sum of squares that the groups explain is a sum over pairs of units. Each unit's pair with itself is
noise, and is left out, as in Chen and Qin's test of two means in many dimensions. If the groups don't
matter, a unit's residuals are as likely with either sign. The moments of the sum under those changes of
sign are exact, and the p-value is from the chi-square that has the same variance and kurtosis.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.groups.design import Design
from ptcm_scale.groups.state import WordUses

CORRELATION = 0.3  # assumed between the uses in one unit, to weight it
_MAX_UNITS = 128  # for one word. More are dealt into so many, which costs one pair of units in as many.
_TINY = 1e-5
_UNTESTED = (0, 1, 1, 1, 1, -1)


class Fit(NamedTuple):
    """An entry for each word. One that is not used on both sides of the comparison has -1 units."""

    squares: np.ndarray  # the sum of squares that is explained, minus what noise would explain
    mass: np.ndarray  # `squares / mass` is the square of the effect
    null_error: np.ndarray  # the standard error of `squares` if there is no effect
    freedom: np.ndarray  # of the chi-square
    error: np.ndarray  # the standard error of `squares` at the effect that was found
    units: np.ndarray  # on the side of the comparison that has fewer

    def effect(self, errors: float | np.ndarray = 0) -> np.ndarray:
        """The effect, with a number of standard errors added."""
        return np.sqrt(np.maximum(self.squares + errors * self.error, 0) / self.mass)

    def p(self, least: float = 0) -> np.ndarray:
        """For the null hypothesis that the effect is at most `least`."""
        from scipy.special import chdtrc

        z = (self.squares - self.mass * least**2) / self.null_error
        return chdtrc(self.freedom, np.maximum(self.freedom + z * np.sqrt(2 * self.freedom), 0))


def _orthonormal(predictors: np.ndarray) -> np.ndarray:
    """A basis of the columns, which may depend on each other or be zero."""
    values, vectors = np.linalg.eigh((predictors.T @ predictors).astype(np.float64))
    return predictors @ (vectors[:, values > _TINY] / np.sqrt(values[values > _TINY])).astype(np.float32)


class Regression:
    def __init__(self, design: Design, units: np.ndarray) -> None:
        """`units` has each document's."""
        self._design, strata = design, 0 * units if design.strata is None else design.strata
        cells = np.unique(units * np.int64(design.groups.max() + 2) + design.groups, return_inverse=True)[1]
        self._keys = np.array([design.groups, strata, units, cells], np.int32)

    def fit(self, words: Iterable[WordUses]) -> list[tuple[float, ...]]:
        """The fields of a Fit for each word. Its `sums` are overwritten."""
        seen = np.full(max(self._keys.max() + 1, 1), -1, np.int32)
        return [self._fit(uses.where(self._design.groups[uses.documents] >= 0), seen) for uses in words]

    def _basis(
        self, documents: np.ndarray, groups: np.ndarray, within: tuple[np.ndarray, np.ndarray, int]
    ) -> tuple[np.ndarray, float]:
        """Columns whose outer products add up to the projection on the predictors, and the Fit's mass."""
        weights, ones = within[0], np.ones(len(documents), np.int64)
        if self._design.predictor is not None:
            kernels.regression.centre(
                basis := self._design.predictor[documents, None].astype(np.float32), ones, *within
            )
            mass = float(basis[:, 0] @ basis[:, 0])
            return basis[:, : int(mass > _TINY)] / np.float32(math.sqrt(max(mass, _TINY))), mass
        basis = np.diag(np.bincount(groups, weights) ** -0.5).astype(np.float32)[groups]
        kernels.regression.centre(basis, ones, *within)
        # With this mass, the effect is the distance between two groups of one size.
        return basis if self._design.strata is None else _orthonormal(basis), weights.sum() / 4

    def _fit(self, uses: WordUses, seen: np.ndarray) -> tuple[float, ...]:
        steps, count = kernels.regression, len(uses.documents)
        numbers, sizes, weights = np.empty((4, count), np.int32), np.empty(4, np.int64), np.empty(count)
        steps.renumber(self._keys, uses.documents, seen, numbers, sizes)
        (groups, strata, units, cells), (group_count, stratum_count, unit_count, _) = numbers, sizes.tolist()
        if group_count < 2:
            return _UNTESTED
        if not self._design.testable:  # for the size of the effect alone, each row is taken as independent
            units = cells = np.arange(unit_count := count, dtype=np.int32)
        fewer = steps.weigh(uses.times, cells, groups, CORRELATION, weights)
        basis, mass = self._basis(uses.documents, groups, within := (weights, strata, stratum_count))
        if not basis.size:
            return _UNTESTED
        steps.centre(uses.sums, uses.times, *within)
        scores = np.zeros((min(unit_count, _MAX_UNITS), basis.shape[1] * uses.sums.shape[1]), np.float32)
        leverage = np.zeros((2, len(scores)))
        total, noise_ratio = steps.unit_scores(uses.sums, basis, *within, units, scores, leverage)
        squares, quadratic, linear = steps.sum_pairs(pairs := scores @ scores.T, leverage)
        pairs /= np.float32(math.sqrt(quadratic / 2) + 1e-30)
        product = (pairs @ pairs).ravel()
        # A small group that happens to lack the odd uses must not make the noise look small.
        null_variance = quadratic * max(1, noise_ratio) ** 2 + (1e-6 * total) ** 2 + 1e-20
        errors = math.sqrt(null_variance), math.sqrt(max(null_variance, linear - null_variance))
        return (
            squares,
            mass,
            errors[0],
            1 / max(float(product @ product), 1e-6),
            errors[1],
            min(fewer, unit_count),
        )
