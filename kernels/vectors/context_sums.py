"""Add up the contexts in which a word is used."""

import numpy as np

from ptcm_scale.kernels import PANEL
from ptcm_scale.kernels.intrinsics import add_panel_rows, prefetch
from ptcm_scale.kernels.jit import Array, helper, kernel


@helper
def _around(
    ids: Array, at: int, length: int, weights: Array, near: Array, strengths: Array, places: Array
) -> int:
    """Fill in the other words on both sides, their weights by lag, and their signed distances."""
    found = 0
    for step in (-1, 1):
        for lag in range(len(weights)):
            other = at + step * (lag + 1) + (length - 1) * (step > 0)
            if not 0 <= other < len(ids) or ids[np.uintp(other)] < 0:
                break
            slot = np.uintp(found)
            near[slot], strengths[slot], places[slot] = ids[np.uintp(other)], weights[lag], step * (lag + 1)
            found += near[slot] != ids[at]
    return found


@kernel
def add_contexts(
    ids: Array,
    positions: Array,
    lengths: Array,
    rows: Array,
    weights: Array,
    panels: Array,
    cap: float,
    out: Array,
) -> None:
    """Add to `out[rows[i]]` the vectors of the words around the `lengths[i]` words at `positions[i]`.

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
            found = _around(ids, positions[i], lengths[i], weights, near, strengths, places)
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
