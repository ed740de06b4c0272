"""Add up the contexts in which a word is used."""

import numpy as np

from ptcm_scale.kernels import LANES, PANEL
from ptcm_scale.kernels.intrinsics import add_lanes, add_panel_rows, prefetch
from ptcm_scale.kernels.jit import Array, helper, kernel


@helper
def _around(ids: Array, at: int, weights: Array, near: Array, strengths: Array, places: Array) -> int:
    """Fill in the other words on both sides, their weights by lag, and how far from `at` they are."""
    found = 0
    for step in (-1, 1):
        for lag in range(len(weights)):
            other = at + step * (lag + 1)
            if not 0 <= other < len(ids) or ids[np.uintp(other)] < 0:
                break
            slot = np.uintp(found)
            near[slot], strengths[slot], places[slot] = ids[np.uintp(other)], weights[lag], other - at
            found += near[slot] != ids[at]
    return found


@kernel
def add_contexts(
    ids: Array, positions: Array, rows: Array, weights: Array, panels: Array, cap: float, out: Array
) -> None:
    """Add to `out[rows[i]]` the vectors of the words around `positions[i]`.

    `panels` has each word's vector nearby, then just before, then just after. With a `cap`, no word's
    weights add up to more than that.
    """
    size, room = panels.shape[1] // 3, 2 * len(weights) + 2
    near, strengths, places = np.empty(room, np.int32), np.empty(room, np.float32), np.empty(room, np.int32)
    totals = np.zeros(size if cap else 0, np.float32)
    for adding in range(0 if cap else 1, 2):
        for i in range(len(positions)):
            soon = positions[min(i + 6, len(positions) - 1)]
            prefetch(ids, soon - len(weights))
            prefetch(ids, soon + len(weights))
            found = _around(ids, positions[i], weights, near, strengths, places)
            if not adding:
                for j in range(found):
                    totals[np.uintp(near[j])] += strengths[j]
                continue
            for j in range(found):
                if cap:
                    strengths[j] *= min(1, cap / totals[np.uintp(near[j])])
                if abs(places[j]) == 1:
                    near[found], strengths[found] = near[j] + size * (1 + (places[j] > 0)), strengths[j]
                    found += 1
            for number in range(len(panels)):
                at = (rows[i] * len(panels) + number) * PANEL
                add_panel_rows(near, strengths, 0, found, panels[number], out, at)


@kernel
def between_groups(
    residuals: Array, weights: Array, documents: Array, labels: Array, groups: int, out: Array
) -> None:
    """For each row of `labels`: the sum of squares between groups, less what single documents add to it."""
    width, total, one = residuals.shape[1], 0.0, np.float32(1)
    squares, sums = np.zeros(len(weights)), np.empty((groups, width), np.float32)
    masses, singles = np.empty(groups), np.empty(groups)
    for i in range(len(weights)):
        total += weights[i]
        for j in range(width):
            squares[i] += residuals[i, j] * residuals[i, j]
    for split in range(len(labels)):
        sums[:], masses[:], singles[:], out[split] = 0, 0, 0, 0
        for i in range(len(weights)):
            group = labels[split, documents[i]]
            masses[group] += weights[i]
            singles[group] += squares[i]
            for j in range(0, width, LANES):
                add_lanes(sums, group * width + j, residuals, i * width + j, one)
        for group in range(groups):
            if masses[group]:
                square = np.float32(0)
                for j in range(width):
                    square += sums[group, j] * sums[group, j]
                out[split] += (square - singles[group] * (1 - masses[group] / total)) / masses[group]
