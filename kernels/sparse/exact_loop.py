"""The online loop, token by token: predict (eq. 2), learn (eqs. 5 and 9), drift (eq. 27).

The context is rebuilt at each token from the inputs of the words that are still in it, which a ring holds
by position.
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
    m_bar_transposed: Array,
    m_sums: Array,
    s_bar_transposed: Array,
    s_sums: Array,
) -> None:
    """With dense M-bar and S-bar. `phis` starts at `start`."""
    size = len(m_sums)
    weights, context, prediction = np.zeros(len(inputs)), np.zeros(size), np.zeros(size)
    for at in range(start, stop):
        word = ids[at]
        if word < 0:
            continue
        lags, first = _window(ids, at, rates, tail, carry, weights)
        for c in range(size):
            context[c], prediction[c] = first * first_context, 0.0
        for lag in range(lags):
            earlier, weight = inputs[(at - 1 - lag) % len(inputs)], weights[lag]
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
        entering, meaning = inputs[at % len(inputs)], s_bar_transposed[word]
        scale = phi / s_sums[word] if phi else 0.0
        for c in range(size):
            entering[c] = scale * meaning[c]  # eq. 27, with S as it stood before this token
        entering[word] += 1 - phi
        context_sum = prediction_sum = 0.0
        for c in range(size):
            m_bar_transposed[c, word] += context[c]  # eq. 5
            meaning[c] += prediction[c]  # eq. 9
            context_sum += context[c]
            prediction_sum += prediction[c]
        m_sums[word] += context_sum
        s_sums[word] += prediction_sum
