"""Products with the online S-bar, made by going through the text again.

S-bar is the sum of M t over the tokens, with M as it stood then (eqs. 2 and 9). A row of M is held still
between its renewals. In t and M, the feedback stands as an even spread over the words met so far: its
products take two more columns, after the words' own.

A dense operand has one column, or a multiple of LANES.

`text` is (ids, each token's share of feedback, each word's rho, tail, carry). `renewals` is (when, the
number of words met by then, the row's range of `positions`, where its new ones begin, its scale before and
after).
"""

import numpy as np

from ptcm_scale.kernels import LANES, PANEL, RESET_ID
from ptcm_scale.kernels.intrinsics import add_lanes, add_panel_rows, prefetch
from ptcm_scale.kernels.jit import Array, helper, kernel

Text = tuple[Array, Array, Array, float, float]
Renewals = tuple[Array, Array, Array, Array, Array, Array, Array]

_AHEAD = 8  # positions between a prefetch and its use


@helper
def _context(text: Text, at: int, places: Array, columns: Array, weights: Array) -> tuple[int, float, float]:
    """Fill in the direct part of the context before `at`. Returns its length, its mass, and the rest's."""
    ids, shares, rates, tail, carry = text
    remaining, found, direct, mass = 1.0, 0, 0.0, 0.0
    while at > 0 and remaining >= tail:
        at -= 1
        word = ids[np.uintp(at)]
        if word < 0:
            remaining *= carry if word == RESET_ID else 0.0
            continue
        rho = rates[np.uintp(word if len(rates) > 1 else 0)]
        weight = remaining * (1 - rho)
        own, slot = weight * (1 - shares[np.uintp(at)]), np.uintp(found)
        places[slot], columns[slot], weights[slot] = at, word, own
        remaining, found, direct, mass = remaining * rho, found + 1, direct + own, mass + weight
    return found, direct, mass - direct


@helper
def _with_spread(columns: Array, weights: Array, found: int, size: int, first: float, second: float) -> int:
    columns[found], columns[found + 1], weights[found], weights[found + 1] = size, size + 1, first, second
    return found + 2


@helper
def _gather(table: Array, columns: Array, weights: Array, found: int, total: Array) -> None:
    """`total += weights @ table[columns]`."""
    if len(total) == 1:
        single = 0.0
        for i in range(found):
            single += weights[i] * table[np.uintp(columns[i]), 0]
        total[0] += single
        return
    if len(total) == PANEL and total.itemsize == 4:
        add_panel_rows(columns, weights, 0, found, table, total, 0)
        return
    for i in range(found):
        for j in range(0, len(total), LANES):
            add_lanes(total, j, table, columns[i] * len(total) + j, weights[i])


@helper
def _scatter(table: Array, columns: Array, weights: Array, found: int, vector: Array) -> None:
    """`table[columns] += outer(weights, vector)`."""
    if len(vector) == 1:
        for i in range(found):
            table[np.uintp(columns[i]), 0] += weights[i] * vector[0]
        return
    for i in range(found):
        for j in range(0, len(vector), LANES):
            add_lanes(table, columns[i] * len(vector) + j, vector, j, weights[i])


@helper
def _change(
    text: Text, positions: Array, renewals: Renewals, event: int, i: int, size: int, window: tuple[Array, ...]
) -> int:
    """Fill in what a renewal changes of the context at `positions[i]`, in its row of M."""
    soon = positions[min(i + _AHEAD, len(positions) - 1)]
    for back in (1, 16):
        prefetch(text[0], soon - back)
        prefetch(text[1], soon - back)
    places, columns, weights = window
    found, direct, fed = _context(text, positions[i], places, columns, weights)
    found = _with_spread(columns, weights, found, size, fed, direct)
    scale = renewals[6][event] - (renewals[5][event] if i < renewals[4][event] else 0.0)
    for j in range(found):
        weights[j] *= scale
    return found


@helper
def _fetch_context(ids: Array, at: int, lags: int, table: Array) -> None:
    for back in range(max(0, at - lags), at if table.shape[1] > 1 else 0):
        for line in range(0, table.shape[1], LANES):
            prefetch(table, ids[np.uintp(back)] * table.shape[1] + line)


@helper
def _input(share: float, s_sum: float, usual: float) -> tuple[float, float]:
    """Eq. 27: what a token adds of its column of S-bar, and of itself beyond the usual, per direct part."""
    fed = share if s_sum > 0 else 0.0
    return fed / max(s_sum, 1e-30) / (1 - share), (1 - fed - usual) / (1 - share)


@kernel
def context_masses(text: Text, start: int, stop: int, lags: int, masses: Array) -> None:
    places, columns, weights = np.empty(lags, np.int32), np.empty(lags, np.int32), np.empty(lags)
    for at in range(start, stop):
        _, direct, fed = _context(text, at, places, columns, weights)
        masses[at] = direct + fed


@kernel
def forwards(
    text: Text,
    positions: Array,
    renewals: Renewals,
    start: int,
    stop: int,
    lags: int,
    x: Array,
    used: Array,
    table: Array,
    out: Array,
    s_sums: Array,
    feedback: tuple[Array, Array, Array],
) -> None:
    """Add to `out` the tokens' part of S-bar' x. `table` is M' x, and `used` marks the non-zero rows of x.

    `feedback` is (F x, a ring of the last inputs, each word's usual direct share), where F is what M-bar
    holds beyond those shares. If they are empty, the first column of `out` before each token goes to
    `s_sums`, unless that is empty too.
    """
    ids, shares, when, size = text[0], text[1], renewals[0], len(x)
    fed_rows, inputs, usual = feedback
    places, columns = np.empty(lags + 2, np.int32), np.empty(lags + 2, np.int32)
    weights = np.empty(lags + 2, x.dtype)
    event = int(np.searchsorted(when, start))
    for at in range(start, stop):
        word = ids[at]
        if word < 0:
            continue
        soon = ids[min(at + _AHEAD, stop - 1)] * out.shape[1]
        for line in range(soon, soon + out.shape[1], LANES):
            for rows in (out, table, x, fed_rows):
                prefetch(rows, line)
        found, direct, fed = _context(text, at, places, columns, weights)
        if len(usual):
            scale, own = _input(shares[at], s_sums[at], usual[word])
            entering, meaning, cue = inputs[at & (len(inputs) - 1)], out[word], x[word]
            for j in range(x.shape[1]):
                entering[j] = scale * meaning[j] + own * cue[j]
            for i in range(found):
                places[i] &= len(inputs) - 1
            _gather(inputs, places, weights, found, fed_rows[word])  # eq. 5
        elif len(s_sums):
            s_sums[at] = out[word, 0]
        met = renewals[1][event - 1] if event else 1
        found = _with_spread(columns, weights, found, size, (direct + fed) / met, fed / met)
        _gather(table, columns, weights, found, out[word])  # eqs. 2 and 9
        if event < len(when) and when[event] == at:
            for i in range(renewals[2][event], renewals[3][event] if used[word] else 0):
                found = _change(text, positions, renewals, event, i, size, (places, columns, weights))
                _fetch_context(ids, positions[min(i + 2, len(positions) - 1)], lags, table)
                _scatter(table, columns, weights, found, x[word])
            event += 1


@kernel
def backwards(
    text: Text,
    positions: Array,
    renewals: Renewals,
    start: int,
    stop: int,
    lags: int,
    x: Array,
    used: Array,
    table: Array,
    out: Array,
    s_sums: Array,
    feedback: tuple[Array, Array, Array],
) -> None:
    """The transpose of `forwards`: add to `out` the tokens' part of S-bar x, and of F' times `feedback[0]`.

    `table` is the later contexts, weighted by x. With feedback, x is written to.
    """
    ids, shares, when, size = text[0], text[1], renewals[0], len(x)
    fed_rows, inputs, usual = feedback
    places, columns = np.empty(lags + 2, np.int32), np.empty(lags + 2, np.int32)
    weights = np.empty(lags + 2, x.dtype)
    event = int(np.searchsorted(when, stop)) - 1
    for at in range(stop - 1, start - 1, -1):
        word = ids[at]
        if word < 0:
            continue
        if event >= 0 and when[event] == at:
            for i in range(renewals[2][event], renewals[3][event]):
                found = _change(text, positions, renewals, event, i, size, (places, columns, weights))
                _gather(table, columns, weights, found, out[word])
            event -= 1
        if used[word] or len(usual):
            found, direct, fed = _context(text, at, places, columns, weights)
            met = renewals[1][event] if event >= 0 else 1
            found = _with_spread(columns, weights, found, size, (direct + fed) / met, fed / met)
            _scatter(table, columns, weights, found, x[word])
            if len(usual):
                for i in range(found - 2):
                    places[i] &= len(inputs) - 1
                _scatter(inputs, places, weights, found - 2, fed_rows[word])
                scale, own = _input(shares[at], s_sums[at], usual[word])
                entering = inputs[at & (len(inputs) - 1)]
                for j in range(x.shape[1]):
                    x[word, j] += scale * entering[j]
                    out[word, j] += own * entering[j]
                    entering[j] = 0
