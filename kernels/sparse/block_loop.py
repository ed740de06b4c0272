"""The online loop over blocks of text, applied to a dense operand x of one column or a multiple of LANES.

While M is held still over a block, S-bar grows by M times the transposed growth of M-bar (eqs. 2, 5 and 9).
`increments` is the growth of M-bar-0 as CSR, where row `block * words + word` is a word's in one block.
Rows of M are made with the entries `direct` in place of its own.

`table` is M' x. A block predicts from `middle`, the mean of the table before and after it. Inside a
prediction the feedback stands as an even spread, which takes two more rows of both, after the words' own.
`recent` holds what that mean wrongly predicts from the words just after a token.

See `block_loop._Step` for a block's `renewed` rows, `contexts` and `words`.
"""

import numpy as np

from ptcm_scale.kernels import LANES, PANEL
from ptcm_scale.kernels.intrinsics import add_half_panel_rows, add_lanes, add_panel_rows
from ptcm_scale.kernels.jit import Array, helper, kernel

Sparse = tuple[Array, Array, Array]
Renewed = tuple[Array, Array, Array]
Listed = tuple[Array, Array]

_NOTHING = 1e-9  # a sum of S-bar that is only rounding


@helper
def _dot(indices: Array, data: Array, start: int, stop: int, column: Array) -> float:
    """In four sums, since each addition waits for the one before it."""
    first = second = third = fourth = 0.0
    whole = stop - (stop - start) % 4
    for i in range(start, whole, 4):
        first += data[np.uintp(i)] * column[np.uint32(indices[np.uintp(i)])]
        second += data[np.uintp(i + 1)] * column[np.uint32(indices[np.uintp(i + 1)])]
        third += data[np.uintp(i + 2)] * column[np.uint32(indices[np.uintp(i + 2)])]
        fourth += data[np.uintp(i + 3)] * column[np.uint32(indices[np.uintp(i + 3)])]
    for i in range(whole, stop):
        first += data[np.uintp(i)] * column[np.uint32(indices[np.uintp(i)])]
    return (first + second) + (third + fourth)


@helper
def _gather(increments: Sparse, row: int, table: Array, total: Array) -> None:
    """`total = increments[row] @ table`."""
    indptr, indices, data = increments
    start, stop, width = indptr[row], indptr[row + 1], len(total)
    if width == 1:
        total[0] = _dot(indices, data, start, stop, table.reshape(-1))
        return
    total[:] = 0
    if width == PANEL and total.itemsize == 4:
        add_panel_rows(indices, data, start, stop, table, total, 0)
        return
    if width == PANEL // 2 and total.itemsize == 4:
        add_half_panel_rows(indices, data, start, stop, table, total, 0)
        return
    for i in range(start, stop):
        for j in range(0, width, LANES):
            add_lanes(total, j, table, indices[np.uintp(i)] * width + j, data[np.uintp(i)])


@helper
def _scatter(increments: Sparse, row: int, table: Array, vector: Array) -> None:
    """`table += outer(increments[row], vector)`."""
    indptr, indices, data = increments
    width = len(vector)
    if width == 1:
        single, column = vector[0], table.reshape(-1)
        for i in range(indptr[row], indptr[row + 1]):
            column[np.uintp(indices[np.uintp(i)])] += data[np.uintp(i)] * single
        return
    for i in range(indptr[row], indptr[row + 1]):
        for j in range(0, width, LANES):
            add_lanes(table, indices[np.uintp(i)] * width + j, vector, j, data[np.uintp(i)])


@helper
def _set(total: Array, weight: float, vector: Array) -> None:
    for j in range(len(total)):
        total[j] = weight * vector[j]


@helper
def _add(total: Array, weight: float, vector: Array) -> None:
    for j in range(len(total)):
        total[j] += weight * vector[j]


@helper
def _is_filled(increments: Sparse, row: int) -> bool:
    return bool(increments[0][row + 1] > increments[0][row])


@kernel
def forwards(
    increments: Sparse,
    direct: Array,
    block: int,
    renewed: Renewed,
    contexts: Listed,
    words: Listed,
    x: Array,
    used: Array,
    wanted: Array,
    tables: Array,
    out: Array,
    feedback: tuple[Array, Array, Array],
) -> None:
    """Add the block's part of S-bar' x to the `wanted` rows of `out`. `used` marks the non-zero rows of x.

    `feedback` is (M-bar x, the words' inputs to the context, the sums of their columns of S-bar as they feed
    back). If the first two are empty, the third is filled in from `out`, unless it is empty too.
    """
    (m_out, inputs, s_sums), size, width = feedback, len(x), x.shape[1]
    table, middle, recent = tables[0], tables[1], tables[2]
    vector, rows = np.empty(width, x.dtype), np.flatnonzero(used[renewed[0]])
    for context in contexts[0]:
        for j in range(width):
            middle[context, j] = table[context, j]
    for earlier in range(block + 1):
        for row in rows:
            word, change = renewed[0][row], renewed[2][row]
            if _is_filled(increments, earlier * size + word):
                _set(vector, change[0] - change[1] * (earlier <= renewed[1][row]), x[word])
                _scatter((increments[0], increments[1], direct), earlier * size + word, table, vector)
    for row in rows:
        _add(table[size], renewed[2][row, 2], x[renewed[0][row]])
        _add(table[size + 1], renewed[2][row, 3], x[renewed[0][row]])
    for i, context in enumerate(contexts[0]):
        for j in range(width):
            middle[context, j] = (middle[context, j] + table[context, j]) * contexts[1][i]
    for row in rows:
        word, (too_little, too_much, itself) = renewed[0][row], renewed[2][row, 4:]
        if itself:
            _add(middle[word], too_little, x[word])
            _add(recent[word], itself, x[word])
            _set(vector, too_much, x[word])
            _scatter(increments, block * size + word, recent, vector)
    for i, word in enumerate(words[0]):
        if not wanted[word]:
            continue
        mass, fed, share, own, fullness = words[1][i]
        _gather(increments, block * size + word, middle, vector)  # eq. 2
        for j in range(width):
            vector[j] += mass * middle[size, j] + fed * middle[size + 1, j] - fullness * recent[word, j]
            recent[word, j] = 0
        if len(inputs):  # eq. 27
            scale, unfed = (share / s_sums[i], 1 - share) if s_sums[i] > _NOTHING else (0.0, 1.0)
            for j in range(width):
                inputs[word, j] = scale * (out[word, j] + own * vector[j]) + unfed * x[word, j]
        elif len(s_sums):
            s_sums[i] = out[word, 0] + own * vector[0]
        _add(out[word], 1.0, vector)  # eq. 9
    for context in contexts[0]:
        recent[context] = 0
    for word in words[0][: len(inputs)]:
        _gather(increments, block * size + word, inputs, vector)
        _add(m_out[word], 1.0, vector)  # eq. 5


@kernel
def backwards(
    increments: Sparse,
    direct: Array,
    block: int,
    renewed: Renewed,
    contexts: Listed,
    words: Listed,
    x: Array,
    used: Array,
    wanted: Array,
    tables: Array,
    out: Array,
    feedback: tuple[Array, Array, Array],
) -> None:
    """The transpose of `forwards`, from the last block to the first: S-bar x, and M-bar' times `feedback[0]`.

    With feedback, x is written to.
    """
    (m_operand, inputs, s_sums), size, width = feedback, len(x), x.shape[1]
    table, middle, recent = tables[0], tables[1], tables[2]
    vector, rows = np.empty(width, x.dtype), np.flatnonzero(wanted[renewed[0]])
    for word in words[0][: len(inputs)]:
        _scatter(increments, block * size + word, inputs, m_operand[word])
    for i, word in enumerate(words[0]):
        if not (used[word] or len(inputs)):
            continue
        mass, fed, share, own, fullness = words[1][i]
        _set(vector, 1.0, x[word])
        if len(inputs):
            scale, unfed = (share / s_sums[i], 1 - share) if s_sums[i] > _NOTHING else (0.0, 1.0)
            _add(vector, scale * own, inputs[word])
            _add(x[word], scale, inputs[word])
            _add(out[word], unfed, inputs[word])
            inputs[word] = 0
        _scatter(increments, block * size + word, middle, vector)
        _add(middle[size], mass, vector)
        _add(middle[size + 1], fed, vector)
        _set(recent[word], -fullness, vector)
    for row in rows:
        word, (too_little, too_much, itself) = renewed[0][row], renewed[2][row, 4:]
        if itself:
            _gather(increments, block * size + word, recent, vector)
            for j in range(width):
                out[word, j] += too_little * middle[word, j] + too_much * vector[j] + itself * recent[word, j]
    for word in words[0]:
        if used[word] or len(inputs):
            recent[word] = 0
    for i, context in enumerate(contexts[0]):
        _add(table[context], contexts[1][i], middle[context])
    for row in rows:
        _add(out[renewed[0][row]], renewed[2][row, 2], table[size])
        _add(out[renewed[0][row]], renewed[2][row, 3], table[size + 1])
    for earlier in range(block + 1):
        for row in rows:
            word, change = renewed[0][row], renewed[2][row]
            if _is_filled(increments, earlier * size + word):
                _gather((increments[0], increments[1], direct), earlier * size + word, table, vector)
                _add(out[word], change[0] - change[1] * (earlier <= renewed[1][row]), vector)
    for i, context in enumerate(contexts[0]):
        for j in range(width):
            table[context, j] += contexts[1][i] * middle[context, j]
            middle[context, j] = 0


@kernel
def add_columns(indptr: Array, indices: Array, data: Array, places: Array, out: Array) -> None:
    """Add to `out` those columns of a CSR matrix whose place in it is not -1."""
    for row in range(len(out)):
        for i in range(indptr[row], indptr[row + 1]):
            place = places[np.uintp(indices[np.uintp(i)])]
            if place >= 0:
                out[row, place] += data[np.uintp(i)]
