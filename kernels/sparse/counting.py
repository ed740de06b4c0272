"""Sum the contexts round each word: the rows of M-bar-0 (eq. 5), and those that `ptcm-mi` weights.

A row is summed in a dense scratch row, which is left blank. Marks give its columns back in order, so
nothing is hashed or sorted.
"""

import numpy as np

from ptcm_scale.kernels import MAX_MEETINGS
from ptcm_scale.kernels.intrinsics import add_pair, bytes_between, lowest_bit, prefetch
from ptcm_scale.kernels.jit import Array, helper, kernel

Arrays = tuple[Array, ...]
ContextDrift = tuple[Array, Array, float, float]

_ONE = np.uint64(1)
_AHEAD = 16  # positions between a prefetch and its use
_BEFORE, _MEETINGS, _AFTER, _LANES = 0, 1, 2, 4  # of a column, in float64; they share a cache line
_JUST_BEFORE, _JUST_AFTER = 6, 7  # in its last lane, as uint32


def scratch_row(size: int) -> Arrays:
    """The sums in their two types, a mark for each column, and one for each 64 of those."""
    blank = np.zeros((size + 2) * _LANES)
    sums = blank[-blank.ctypes.data % 32 // 8 :][: (size + 1) * _LANES].reshape(-1, _LANES)
    return sums, sums.view(np.uint32), np.zeros(size + 128, np.uint8), np.zeros(size // 64 + 65, np.uint8)


@helper
def _mark(row: Arrays, column: int, levels: int) -> None:
    """A long row has so many columns that its marks, or those of their groups, are quicker set afterwards."""
    if levels > 0:
        row[2][np.uintp(column)] = 1
    if levels > 1:
        row[3][np.uintp(column >> 6)] = 1


@helper
def _add_before(ids: Array, at: int, drift: ContextDrift, row: Arrays, levels: int) -> None:
    """Add the context of the word at `at`."""
    (weights, word_rho, tail, carry), sums = drift, row[0]
    if at and ids[np.uintp(at - 1)] >= 0:
        row[1][np.uintp(ids[np.uintp(at - 1)]), _JUST_BEFORE] += np.uint32(1)
    if len(word_rho):
        remaining = 1.0
        while at and remaining >= tail:
            at -= 1
            if ids[at] >= 0:
                add_pair(sums, _LANES * np.int64(ids[at]), remaining * (1 - word_rho[ids[at]]), 1.0)
                _mark(row, ids[at], levels)
            remaining *= word_rho[ids[at]] if ids[at] >= 0 else carry
        return
    for lag in range(min(len(weights), at)):
        word = ids[np.uintp(at - 1 - lag)]
        if word < 0:
            break
        add_pair(sums, _LANES * np.int64(word), weights[lag], 1.0)
        _mark(row, word, levels)


@helper
def _add_after(ids: Array, at: int, drift: ContextDrift, row: Arrays, levels: int) -> None:
    """Add the weight that the word at `at` has in the context of each later word."""
    (weights, word_rho, tail, carry), sums, room = drift, row[0], len(ids) - 1 - at
    if room and ids[np.uintp(at + 1)] >= 0:
        row[1][np.uintp(ids[np.uintp(at + 1)]), _JUST_AFTER] += np.uint32(1)
    if len(word_rho):
        remaining, place = 1.0, at + 1
        while place < len(ids) and remaining >= tail:
            if ids[place] >= 0:
                sums[ids[place], _AFTER] += remaining * (1 - word_rho[ids[at]])
                _mark(row, ids[place], levels)
            remaining *= word_rho[ids[place]] if ids[place] >= 0 else carry
            place += 1
        return
    for lag in range(min(len(weights), room)):
        word = ids[np.uintp(at + 1 + lag)]
        if word < 0:
            break
        sums[np.uintp(word), _AFTER] += weights[lag]
        _mark(row, word, levels)


@helper
def _net(total: float, adjacent: float, taken_out: float) -> np.float32:
    """Rounded as stored counts are, so that they give the very same."""
    return np.float32(total) - np.float32(taken_out) * np.float32(adjacent)


@helper
def _offer(out: Arrays, end: int, column: int, value: float | np.float32) -> int:
    """Append an entry unless it is zero, without a branch."""
    out[1][np.uintp(end)], out[2][np.uintp(end)] = column, value
    return end + int(value != 0)


@helper
def _drain(
    row: Arrays,
    number: int,
    least: float,
    pairs: Arrays,
    widths: Array,
    taken_out: float,
    out: tuple[Arrays, ...],
) -> None:
    (sums, adjacent, marks, groups), (indptr, indices, data, meetings, times_adjacent) = row, pairs
    kept, nearby, before, after = indptr[number], out[0][0][number], out[1][0][number], out[2][0][number]
    width, order_width = widths[0], widths[1]
    for first_group in range(0, len(groups) - 64, 64):
        marked_groups = bytes_between(groups, first_group, 1, 1)
        while marked_groups:
            group = first_group + lowest_bit(marked_groups)
            marked_groups &= marked_groups - _ONE
            marked, groups[np.uintp(group)] = bytes_between(marks, 64 * group, 1, 1), 0
            while marked:
                column = 64 * group + lowest_bit(marked)
                marked &= marked - _ONE
                at = np.uintp(column)
                just_before, just_after = adjacent[at, _JUST_BEFORE], adjacent[at, _JUST_AFTER]
                if sums[at, _MEETINGS] >= least:
                    indices[kept], data[kept], times_adjacent[kept] = column, sums[at, _BEFORE], just_before
                    meetings[kept] = min(sums[at, _MEETINGS], MAX_MEETINGS)
                    kept += 1
                if column < width:
                    total = _net(sums[at, _BEFORE], just_before, taken_out) + _net(
                        sums[at, _AFTER], just_after, taken_out
                    )
                    nearby = _offer(out[0], nearby, column, total)
                if column < order_width:
                    before = _offer(out[1], before, column, just_before)
                    after = _offer(out[2], after, column, just_after)
                sums[at, 0] = sums[at, 1] = sums[at, 2] = sums[at, 3] = marks[at] = 0
    indptr[number + 1], out[0][0][number + 1] = kept, nearby
    out[1][0][number + 1], out[2][0][number + 1] = before, after


@kernel
def count_rows(
    occurrences: Arrays,
    drift: ContextDrift,
    least: float,
    known: Arrays,
    widths: Array,
    taken_out: float,
    row: Arrays,
    finish: bool,
    pairs: Arrays,
    channels: tuple[Arrays, ...],
) -> None:
    """Count the words whose `occurrences` are (ids, positions, where each word's start).

    `drift` is (weights, word_rho, tail, carry). The word `lag` steps back has weight `weights[lag]`, unless
    `word_rho` gives each word a rho of its own. A negative id is a boundary, which only with `word_rho`
    leaves `carry` of the context.

    `pairs` gets the rows of M-bar-0 as (indptr, indices, data, meetings, times adjacent), for the pairs
    that met `least` times or are in the `known` pattern. `channels` get the words nearby on both sides, in
    `widths[0]` columns, where adjacent ones weigh `taken_out` less; and those just before and just after,
    in `widths[1]`. Each channel needs a spare entry. Unless `finish`, the sums stay for the next call.
    """
    (ids, positions, starts), (sums, _, marks, groups) = occurrences, row
    lags, last, both_sides = len(drift[0]), len(positions) - 1, widths[0] > 0
    for number in range(len(starts) - 1):
        additions = (starts[number + 1] - starts[number]) * lags
        levels = int(additions < len(sums)) + int(additions < len(groups))
        for j in range(starts[number], starts[number + 1]):
            soon = np.int64(positions[np.uintp(min(j + _AHEAD, last))])
            prefetch(ids, soon - lags)
            prefetch(ids, soon)
            prefetch(ids, soon + lags * both_sides)
            at = int(np.int64(positions[np.uintp(j)]))
            _add_before(ids, at, drift, row, levels)
            if both_sides:
                _add_after(ids, at, drift, row, levels)
        for column in range(len(sums) * (levels == 0)):
            marks[column] = sums[column, _BEFORE] + sums[column, _AFTER] > 0
        for group in range((len(groups) - 64) * (levels < 2)):
            groups[group] = 1
        if finish:
            for j in range(known[0][number], known[0][number + 1]):
                sums[known[1][j], _MEETINGS] += least * (sums[known[1][j], _MEETINGS] > 0)
            _drain(row, number, least, pairs, widths, taken_out, channels)
