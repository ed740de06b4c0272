"""Section 4 of the paper: pTCM and pTCM_A on the toy language, at rho = 0."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ptcm_scale.analysis.paper.learners import accumulators, analytic
from ptcm_scale.corpora import sample_ids, stationary_distribution, toy_language
from ptcm_scale.linalg import summing_to_one
from ptcm_scale.runtime import Run, slices

_T = toy_language()[1]
_SIZE = len(_T)
_SAME_CATEGORY = np.kron(np.eye(3), np.ones((3, 3))) > 0
_BATCH_LISTS = 50


class FigurePoint(NamedTuple):
    measure: str  # distance, within, between or error
    model: str  # ptcm or ptcm-a
    phi: float
    tokens: int


def _online(lists: np.ndarray, phi: float, lengths: Sequence[int], uniform: bool) -> np.ndarray:
    """M-bar and S-bar, stacked, after each length of each list."""
    return np.stack([accumulators(ids, _SIZE, 0.0, phi, lengths, uniform) for ids in lists], 2)


def _measures(m: np.ndarray, s: np.ndarray, weights: np.ndarray, phi: float) -> dict[str, np.ndarray]:
    frequencies = stationary_distribution(_T)
    steady = analytic(summing_to_one(_T * frequencies), phi)[0]  # eq. 48
    inputs = phi * s + np.eye(_SIZE) * np.expand_dims(1 - phi * s.any(-2), -2)
    transitions = summing_to_one(weights[..., None] * m @ inputs, -2)  # eq. 45
    distances = np.abs(s[..., :, None] - s[..., None, :]).sum(-3)
    return {
        "distance": np.abs(m - steady).sum((-2, -1)),
        "within": distances[..., _SAME_CATEGORY & ~np.eye(_SIZE, dtype=bool)].mean(-1),
        "between": distances[..., ~_SAME_CATEGORY].mean(-1),
        "error": np.abs(transitions - _T).sum((-2, -1)),
    }


def simulate(
    lengths: Mapping[float, Sequence[int]], lists: int, uniform: bool, seed: int, run: Run
) -> dict[FigurePoint, np.ndarray]:
    """Each point's value for every token list. `lengths` gives the list lengths to measure at each phi."""
    every = sorted({length for wanted in lengths.values() for length in wanted})

    def measured(batch: slice) -> dict[FigurePoint, np.ndarray]:
        ids = sample_ids(_T, batch.stop - batch.start, every[-1], np.random.default_rng([seed, batch.start]))
        plain = _online(ids, 0.0, every, uniform)
        found: dict[FigurePoint, np.ndarray] = {}
        for phi, wanted in lengths.items():
            no_feedback = [part[np.searchsorted(every, wanted)] for part in plain]
            m_bar, s_bar = _online(ids, phi, wanted, uniform) if phi else no_feedback
            models = {
                "ptcm": (summing_to_one(m_bar), summing_to_one(s_bar, -2)),
                "ptcm-a": analytic(summing_to_one(no_feedback[0]), phi),
            }
            for model, (m, s) in models.items():
                for measure, values in _measures(m, s, m_bar.sum(-1), phi).items():
                    points = (FigurePoint(measure, model, phi, n) for n in wanted)
                    found.update(zip(points, values, strict=True))
        return found

    parts, batches = defaultdict(list), slices(lists, _BATCH_LISTS)
    for found in run.progress.track("simulate", run.pool.map(measured, batches), len(batches)):
        for point, values in found.items():
            parts[point].append(values)
    return {point: np.concatenate(values) for point, values in parts.items()}
