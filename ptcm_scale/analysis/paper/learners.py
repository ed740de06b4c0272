"""One simulated learner of a small language, in dense matrices."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.counting import ContextDrift
from ptcm_scale.linalg import summing_to_one
from ptcm_scale.methods import direct_part, full_rank_feedback

_TAIL = 1e-12


def accumulators(
    ids: np.ndarray, size: int, rho: float, phi: float, stops: Sequence[int], uniform: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The accumulators M-bar and S-bar at each position in `stops`."""
    m_bars, s_bars = np.empty((2, len(stops), size, size))
    rates, phis, first = np.full((1, size), rho), np.full(len(ids), phi), uniform / size
    ring = ContextDrift((rho,), _TAIL, np.zeros(0), 0.0).lags(len(ids)) + 1
    (m, s), (m_sums, s_sums) = np.full((2, size, size), first), np.full((2, size), float(uniform))
    state = (np.zeros((ring, size)), m, m_sums, s, s_sums)
    for j, (start, stop) in enumerate(zip([0, *stops], stops, strict=False)):
        kernels.exact_loop.learn_exactly(ids, start, stop, rates, _TAIL, 0.0, phis, first, *state)
        m_bars[j], s_bars[j] = m.T, s.T
    return m_bars, s_bars


def analytic(m0: np.ndarray, phi: float) -> tuple[np.ndarray, np.ndarray]:
    """M and S of the analytic model, pTCM_A."""
    m = direct_part(m0, phi) + full_rank_feedback(m0, phi)[0]
    return m, summing_to_one(m @ m.swapaxes(-1, -2), -2)


class LearnerState(NamedTuple):
    """A learner's matrices. Each measure takes the word ids of a test item."""

    m: np.ndarray
    s: np.ndarray
    weights: np.ndarray
    rho: float
    phi: float

    def _probabilities(self, ids: list[int]) -> list[float]:
        """The probability of each word after the first (eqs. 27 and 44), or else its frequency."""
        context, found = np.zeros(len(self.m)), []
        for word, following in zip(ids, ids[1:], strict=False):
            context = self.rho * context + (1 - self.rho) * self.phi * self.s[:, word]
            context[word] += (1 - self.rho) * (1 - self.phi * self.s[:, word].any())
            scores = self.weights * (self.m @ context)
            found.append(float(summing_to_one(scores if scores.any() else self.weights)[following]))
        return found

    def last(self, ids: list[int]) -> float:
        return self._probabilities(ids)[-1]

    def mean(self, ids: list[int]) -> float:
        return float(np.mean(self._probabilities(ids)))

    def distance(self, ids: list[int]) -> float:
        return float(np.abs(self.s[:, ids[0]] - self.s[:, ids[1]]).sum())
