"""The steps of regressing one word's vectors on the groups. Most arrays have a row for each document."""

import numpy as np

from ptcm_scale.kernels import LANES
from ptcm_scale.kernels.intrinsics import add_lanes
from ptcm_scale.kernels.jit import Array, helper, kernel, reordering_helper

_TINY = 1e-9


@kernel
def renumber(keys: Array, documents: Array, seen: Array, numbers: Array, sizes: Array) -> None:
    """Number the documents' values in each row of `keys`, as they appear. `seen` is all -1, and stays so."""
    for kind in range(len(keys)):
        sizes[kind] = 0
        for i in range(len(documents)):
            key = keys[kind, documents[i]]
            if seen[key] < 0:
                seen[key] = sizes[kind]
                sizes[kind] += 1
            numbers[kind, i] = seen[key]
        for document in documents:
            seen[keys[kind, document]] = -1


@kernel
def weigh(times: Array, cells: Array, groups: Array, correlation: float, weights: Array) -> int:
    """Uses in one cell (a unit in a group) count less. Returns the cells outside the largest group."""
    totals, in_groups = np.zeros(len(times)), np.zeros(len(times))
    every, most = 0.0, 0.0
    for i in range(len(times)):
        if totals[cells[i]] == 0:
            in_groups[groups[i]] += 1
            every, most = every + 1, max(most, in_groups[groups[i]])
        totals[cells[i]] += times[i]
    for i in range(len(times)):
        weights[i] = times[i] / (1 + correlation * (totals[cells[i]] - 1))
    return int(every - most)


@kernel
def centre(values: Array, scales: Array, weights: Array, strata: Array, size: int) -> None:
    """Divide each row by its scale, subtract its stratum's mean, and multiply by its weight's root."""
    width = values.shape[1]
    totals, means = np.zeros(size), np.zeros(size * width)
    for i in range(len(weights)):
        totals[strata[i]] += weights[i]
    for i in range(len(weights)):
        share, mean = weights[i] / (totals[strata[i]] * scales[i]), means[strata[i] * width :]
        for j in range(width):
            mean[j] += share * values[i, j]
    for i in range(len(weights)):
        root, inverse, mean = np.sqrt(weights[i]), 1 / scales[i], means[strata[i] * width :]
        for j in range(width):
            values[i, j] = (values[i, j] * inverse - mean[j]) * root


@reordering_helper
def _square(row: Array) -> float:
    total = np.float32(0)
    for j in range(len(row)):
        total += row[j] * row[j]
    return total  # type: ignore[return-value]


@helper
def _take_square(row: Array) -> float:
    total = 0.0
    for j in range(len(row)):
        total, row[j] = total + row[j] * row[j], 0
    return total


@kernel
def unit_scores(
    residuals: Array,
    basis: Array,
    weights: Array,
    strata: Array,
    size: int,
    units: Array,
    scores: Array,
    leverage: Array,
) -> tuple[float, float]:
    """Add to each unit's `scores` the outer products of its rows of `basis` and `residuals`.

    `leverage` gets each unit's weight in the fit, and how much of that went with the strata's means.
    Returns the residuals' sum of squares, and their variance over that of those which weigh most.
    """
    count, columns, width = len(weights), basis.shape[1], residuals.shape[1]
    totals, sums = np.zeros(size), np.zeros(size * columns)
    last, previous = np.zeros(len(scores), np.int64), np.zeros(count, np.int64)  # each unit's rows, from 1
    for i in range(count):
        totals[strata[i]] += weights[i]
        previous[i], last[units[i] % len(scores)] = last[units[i] % len(scores)], i + 1
    squares, freedom, weighed_squares, weighed_freedom = 0.0, 0.0, 0.0, 0.0
    for unit in range(len(scores)):
        i = last[unit] - 1
        while i >= 0:
            share, own, square = weights[i] / totals[strata[i]], _square(basis[i]), _square(residuals[i])
            for column in range(columns):
                sums[strata[i] * columns + column] += basis[i, column] * np.sqrt(share)
                at = (unit * columns + column) * width
                for j in range(0, width, LANES):
                    add_lanes(scores, at + j, residuals, i * width + j, basis[i, column])
            leverage[0, unit] += own
            squares, freedom = squares + square, freedom + 1 - share
            weighed_squares, weighed_freedom = (
                weighed_squares + own * square,
                weighed_freedom + own * (1 - share),
            )
            i = previous[i] - 1
        i = last[unit] - 1
        while i >= 0:
            leverage[1, unit] += _take_square(sums[strata[i] * columns : (strata[i] + 1) * columns])
            i = previous[i] - 1
    return squares, squares * weighed_freedom / (freedom * weighed_squares + 1e-30)


@kernel
def sum_pairs(pairs: Array, leverage: Array) -> tuple[float, float, float]:
    """From the products of units' scores, whose diagonal this clears: the statistic, and two variances.

    Those are of its terms that are quadratic in the noise, and linear in it (Hoeffding's decomposition).
    """
    statistic, quadratic, linear, influence, concentration = 0.0, 0.0, 0.0, 0.0, 0.0
    rows, apart = np.zeros(len(pairs)), 0.0
    for unit in range(len(pairs)):
        own, taken = leverage[0, unit], leverage[1, unit]
        statistic -= pairs[unit, unit] * taken / (max(own - taken, 0) + _TINY)
        influence, pairs[unit, unit] = influence + own, 0
        for other in range(len(pairs)):
            rows[unit] += pairs[unit, other]
            quadratic += 2.0 * pairs[unit, other] * pairs[unit, other]
        apart, concentration = apart + rows[unit], concentration + own * own
    spread = max(1 - concentration / influence**2, _TINY)
    for unit in range(len(pairs)):
        share = leverage[0, unit] / influence
        linear += 4 * (rows[unit] - share * (1 - share) * apart / spread) ** 2 / spread**3
    return statistic + apart, quadratic, linear
