"""The online loop, token by token: predict (eq. 2), learn (eqs. 5 and 9), drift (eq. 27).

Words are numbered in order of first appearance. The context is rebuilt at each token from the
inputs of the words that are still in it, which rings hold by position.
"""

import numpy as np

from ptcm_scale.kernels.jit import Array, helper, kernel


@helper
def _window(
    ids: Array, at: int, rates: Array, tail: float, carry: float, weights: Array
) -> tuple[int, float]:
    """Fill in the weight of each word before `at`. Returns their number, and the first context's weight."""
    lags, first = 0, 0.0
    for context in range(len(rates)):
        remaining, lag = 1.0, 0
        while remaining >= tail and lag < at and (carry or ids[at - 1 - lag] >= 0):
            word = ids[at - 1 - lag]
            rho = rates[context, word] if word >= 0 else carry
            added = remaining * (1 - rho) / len(rates) if word >= 0 else 0.0
            weights[lag] = (weights[lag] if lag < lags else 0.0) + added
            remaining *= rho
            lag += 1
        lags = max(lags, lag)
        first += remaining / len(rates) if remaining >= tail else 0.0
    return lags, first


@kernel
def learn_exactly(
    ids: Array,
    start: int,
    stop: int,
    rates: Array,
    tail: float,
    carry: float,
    phis: Array,
    first_context: float,
    inputs: Array,
    shares: Array,
    m_bar_transposed: Array,
    m_sums: Array,
    s_bar_transposed: Array,
    s_sums: Array,
    size: int,
) -> None:
    """With dense M-bar and S-bar over the first `size` words. `phis` starts at `start`."""
    weights, context, prediction = np.zeros(len(shares)), np.zeros(size), np.zeros(size)
    for at in range(start, stop):
        word = ids[at]
        if word < 0:
            continue
        lags, first = _window(ids, at, rates, tail, carry, weights)
        for c in range(size):
            context[c], prediction[c] = first * first_context, 0.0
        for lag in range(lags):
            earlier, weight = inputs[(at - 1 - lag) % len(shares)], weights[lag]
            for c in range(size):
                context[c] += weight * earlier[c]
        for c in range(size):
            if context[c]:
                column, weight = m_bar_transposed[c], context[c]
                for a in range(size):
                    prediction[a] += weight * column[a]
        for a in range(size):
            prediction[a] = prediction[a] / m_sums[a] if m_sums[a] else 0.0  # eq. 2
        phi = phis[at - start] if s_sums[word] else 0.0
        entering, meaning = inputs[at % len(shares)], s_bar_transposed[word]
        scale = phi / s_sums[word] if phi else 0.0
        for c in range(size):
            entering[c] = scale * meaning[c]  # eq. 27, with S as it stood before this token
        entering[word] += 1 - phi
        shares[at % len(shares)] = phi
        context_sum = prediction_sum = 0.0
        for c in range(size):
            m_bar_transposed[c, word] += context[c]  # eq. 5
            meaning[c] += prediction[c]  # eq. 9
            context_sum += context[c]
            prediction_sum += prediction[c]
        m_sums[word] += context_sum
        s_sums[word] += prediction_sum


@helper
def _select(indices: Array, values: Array, start: int, stop: int, most: int) -> None:
    """Move the `most` largest values of a range to its front (quickselect)."""
    low, high, edge = start, stop - 1, start + most
    while low < high and low < edge <= high:
        pivot, i, j = values[(low + high) // 2], low, high
        while i <= j:
            while values[np.uintp(i)] > pivot:
                i += 1
            while values[np.uintp(j)] < pivot:
                j -= 1
            if i <= j:
                values[i], values[j], indices[i], indices[j] = values[j], values[i], indices[j], indices[i]
                i, j = i + 1, j - 1
        low, high = (low, j) if edge <= j else (i, high)


@helper
def _largest_sum(
    words: Array,
    weights: Array,
    count: int,
    heads: tuple[Array, Array],
    scratch: Array,
    names: Array,
    values: Array,
) -> int:
    """The largest entries of a weighted sum of the words' heads, as many as a head holds."""
    head_indices, head_values = heads
    keep = head_indices.shape[1]
    floor, found = 0.0, 0
    for i in range(count):  # an entry below this can't make the cut alone
        floor = max(floor, weights[i] * head_values[words[i], keep - 1])
    for i in range(count):
        indices, entries = head_indices[words[i]], head_values[words[i]]
        for j in range(keep):
            value = weights[i] * entries[j]
            if 4 * value <= floor:
                break
            column = np.uintp(indices[j])
            names[np.uintp(found)] = column
            found += scratch[column] == 0
            scratch[column] += value
    for i in range(found):
        values[i] = scratch[np.uintp(names[i])]
        scratch[np.uintp(names[i])] = 0
    _select(names, values, 0, found, keep)
    return min(found, keep)


@helper
def _append(rows: tuple[Array, Array, Array], word: int, indices: Array, values: Array, count: int) -> None:
    ends, out_indices, out_data = rows
    for i in range(count):
        out_indices[ends[word] + i], out_data[ends[word] + i] = indices[i], values[i]
    ends[word] += count


@kernel
def learn_bounded(
    ids: Array,
    start: int,
    stop: int,
    rates: Array,
    tail: float,
    carry: float,
    phis: Array,
    shares: Array,
    direct: tuple[Array, Array, Array],
    fed: tuple[Array, Array, Array],
    semantic: tuple[Array, Array, Array],
    m_sums: Array,
    s_sums: Array,
    m_heads: tuple[Array, Array],
    s_heads: tuple[Array, Array],
    m_column_sums: Array,
    background_sum: float,
) -> None:
    """With sparse accumulators, each given as (row ends, indices, data) with room to append.

    A head holds the largest entries of a column of M or S, in falling order. The sums get all of
    each vector's mass, so what they hold beyond the accumulators is the mass that was cut.
    """
    size, keep, ring = len(m_sums), m_heads[0].shape[1], len(shares)
    weights, scratch = np.zeros(ring), np.zeros(size)
    names, values = np.empty(size + 1, np.int32), np.empty(size + 1)
    words, context, feedback = np.empty(ring + keep, np.int32), np.empty(ring + keep), np.empty(ring)
    for at in range(start, stop):
        word = ids[at]
        if word < 0:
            continue
        lags, mass = _window(ids, at, rates, tail, carry, weights)[0], 0.0
        for lag in range(lags):
            words[lag] = max(ids[at - 1 - lag], 0)  # a boundary has no weight
            feedback[lag] = weights[lag] * shares[(at - 1 - lag) % ring]
            context[lag] = weights[lag] - feedback[lag]
            mass += weights[lag]
        kept = _largest_sum(words, feedback, lags, s_heads, scratch, names, values)
        _append(direct, word, words, context, lags)  # eq. 5
        _append(fed, word, names, values, kept)
        m_sums[word] += mass
        for i in range(kept):
            words[lags + i], context[lags + i] = names[i], values[i]
        predicted = 0.0
        for i in range(lags + kept):
            predicted += context[i] * m_column_sums[words[i]]
            mass -= context[i]
        kept = _largest_sum(words, context, lags + kept, m_heads, scratch, names, values)  # eq. 2
        _append(semantic, word, names, values, kept)  # eq. 9
        shares[at % ring] = phis[at - start] if s_sums[word] else 0.0  # eq. 27
        s_sums[word] += predicted + max(mass, 0.0) * background_sum


@kernel
def prune(starts: Array, ends: Array, indices: Array, data: Array, most: int) -> None:
    """Shorten each row to its `most` largest entries."""
    for row in range(len(ends)):
        if ends[row] - starts[row] > most:
            _select(indices, data, starts[row], ends[row], most)
            ends[row] = starts[row] + most


@kernel
def offer_heads(
    indptr: Array,
    indices: Array,
    data: Array,
    first_row: int,
    scales: Array,
    by_column: bool,
    heads: tuple[Array, Array],
    floors: Array,
) -> None:
    """Offer each scaled entry to the head of its column, or of its row. Heads are min-heaps here."""
    keep = heads[0].shape[1]
    for i in range(len(indptr) - 2, -1, -1):  # late words are rare and have large entries: floors rise early
        row = first_row + i
        for j in range(indptr[i], indptr[i + 1]):
            column, value = np.int64(indices[np.uintp(j)]), np.float32(data[np.uintp(j)] * scales[row])
            owner, name = (column, row) if by_column else (row, column)
            if value > floors[np.uintp(owner)]:
                names, values, place = heads[0][owner], heads[1][owner], 0
                while 2 * place + 1 < keep:
                    child = 2 * place + 1
                    child += child + 1 < keep and values[child + 1] < values[child]
                    if values[child] >= value:
                        break
                    names[place], values[place] = names[child], values[child]
                    place = child
                names[place], values[place] = name, value
                floors[owner] = values[0]
