"""The paper's equations in dense NumPy, as slowly and plainly as possible: the oracle for the kernels."""

import numpy as np


def by_rows(matrix):
    sums = matrix.sum(1, keepdims=True)
    return matrix / np.where(sums == 0, 1, sums)


def by_columns(matrix):
    return by_rows(matrix.T).T


def counts(records, words, rho, tail):
    """Eq. 5 at phi = 0. `rho` is a number, or a function of the word."""
    index, total = {word: i for i, word in enumerate(words)}, np.zeros((len(words), len(words)))
    for record in records:
        kept = [word for word in record if word in index]
        for at, word in enumerate(kept):
            remaining = 1.0
            for earlier in reversed(kept[:at]):
                if remaining < tail:
                    break
                rate = rho(earlier) if callable(rho) else rho
                total[index[word], index[earlier]] += (1 - rate) * remaining
                remaining *= rate
    return total


def online(records, words, rho, phi, uniform=False, carry=0, dtype=float):
    """M-bar and S-bar. `rho` may be a function of the word, and `phi` one of the tokens learned."""
    size, index = len(words), {word: i for i, word in enumerate(words)}
    m_bar, s_bar = np.full((2, size, size), uniform / size, dtype)
    row_sums, learned, t = m_bar.sum(1), 0, np.zeros(size)
    for record in records:
        t = np.full(size, 1 / size) if uniform else carry * t
        for word in record:
            w, f = index[word], np.zeros(size)
            f[w] = 1
            p = m_bar @ t.astype(dtype) / np.where(row_sums == 0, 1, row_sums)  # eq. 2
            weight = phi(learned) if callable(phi) else phi
            s = s_bar[:, w] / s_bar[:, w].sum() if s_bar[:, w].any() else f
            m_bar[w] += t  # eq. 5
            row_sums[w] += t.sum()
            s_bar[:, w] += p  # eq. 9
            rate = rho(word) if callable(rho) else rho
            t = rate * t + (1 - rate) * ((1 - weight) * f + weight * s)  # eq. 27
            learned += 1
    return m_bar, s_bar


def acting(s):
    """S with f in place of each zero column."""
    return s + np.diag(~s.any(0))


def analytic(m0, phi):
    """M and S of pTCM_A: eqs. 18 and 26 in turn."""
    m = m0
    for _ in range(1000):
        m, before = (1 - phi) * m0 + phi * m0 @ acting(by_columns(m @ m.T)).T, m
        if np.abs(m - before).max() < 1e-11:
            break
    return m, by_columns(m @ m.T)


def transitions(m, s, weights, rho, phi):
    """Eq. 45."""
    return by_columns(
        np.diag(weights) @ m @ (rho * m.T + (1 - rho) * (phi * acting(s) + (1 - phi) * np.eye(len(m))))
    )


def symmetric_mi(m):
    gram = m @ m.T
    return np.log2(gram * gram.sum() / np.outer(gram.sum(1), gram.sum(0)))
