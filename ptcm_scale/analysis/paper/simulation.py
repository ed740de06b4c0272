"""Section 4 of the paper: pTCM and pTCM_A on the toy language, at rho = 0."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ptcm_scale.analysis.paper.learners import accumulated, analytic
from ptcm_scale.corpora import sample_ids, steady_frequencies, toy_language
from ptcm_scale.linalg import summing_to_one
from ptcm_scale.runtime import Run, slices

_T = toy_language()[1]
_SIZE = len(_T)
_SAME_CATEGORY = np.kron(np.eye(3), np.ones((3, 3))) > 0
_BATCH = 50  # token lists


class FigurePoint(NamedTuple):
    measure: str  # distance, within, between or error
    model: str  # ptcm or ptcm-a
    phi: float
    tokens: int


def _online(
    lists: np.ndarray, phi: float, lengths: Sequence[int], uniform: bool
) -> tuple[np.ndarray, np.ndarray]:
    """M-bar and S-bar of each list after each length."""
    m_bars, s_bars = np.stack([accumulated(ids, _SIZE, 0.0, phi, lengths, uniform) for ids in lists], 2)
    return m_bars, s_bars


def _measures(m: np.ndarray, s: np.ndarray, weights: np.ndarray, phi: float) -> dict[str, np.ndarray]:
    frequencies = steady_frequencies(_T)
    steady = analytic(summing_to_one(_T * frequencies), phi)[0]  # eq. 48
    inputs = phi * s + np.eye(_SIZE) * np.expand_dims(1 - phi * s.any(-2), -2)
    transitions = summing_to_one(weights[..., None] * m @ inputs, -2)  # eq. 45
    apart = np.abs(s[..., :, None] - s[..., None, :]).sum(-3)
    return {
        "distance": np.abs(m - steady).sum((-2, -1)),
        "within": apart[..., _SAME_CATEGORY & ~np.eye(_SIZE, dtype=bool)].mean(-1),
        "between": apart[..., ~_SAME_CATEGORY].mean(-1),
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
            cooccurrences = [part[np.searchsorted(every, wanted)] for part in plain]
            m_bar, s_bar = _online(ids, phi, wanted, uniform) if phi else cooccurrences
            models = {
                "ptcm": (summing_to_one(m_bar), summing_to_one(s_bar, -2)),
                "ptcm-a": analytic(summing_to_one(cooccurrences[0]), phi),
            }
            for model, (m, s) in models.items():
                for measure, values in _measures(m, s, m_bar.sum(-1), phi).items():
                    found.update(
                        zip((FigurePoint(measure, model, phi, n) for n in wanted), values, strict=True)
                    )
        return found

    parts, batches = defaultdict(list), slices(lists, _BATCH)
    for found in run.progress.track("simulate", run.pool.map(measured, batches), len(batches)):
        for point, values in found.items():
            parts[point].append(values)
    return {point: np.concatenate(values) for point, values in parts.items()}
