"""`ptcm-a`: the paper's pTCM_A. M0 stays sparse and exact, and the feedback M0 S' is kept at low rank."""

import bisect
from dataclasses import replace

import numpy as np

from ptcm_scale import thresholds
from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.linalg import (
    SparseMultiplier,
    SparsePlusLowRank,
    one_hot,
    products,
    reciprocal,
    subspaces,
    summing_to_one,
)
from ptcm_scale.methods.base import TrainingContext
from ptcm_scale.methods.paper.multi_rate import PaperMethod, Snapshots
from ptcm_scale.methods.paper.semantic_profiles import landmarks
from ptcm_scale.methods.paper.state import DEFAULTS, PaperModelState, gram_sums
from ptcm_scale.methods.paper.vectors import low_rank_vectors
from ptcm_scale.runtime import Run

_MAX_ROUNDS = 200
_FULL_RANK_TOLERANCE, _TOLERANCE = 1e-9, 1e-4  # mean L1 change of a row of M in one round
_SAMPLED_ROWS = 64
_BASIS_ROUNDS = 3  # after these, refining the basis only trades one minor direction for another


def direct_part(m0: np.ndarray, phi: float) -> np.ndarray:
    """(1 - phi) M0, and the feedback of the words whose column of S is zero and acts as f."""
    return m0 * np.expand_dims(1 - phi * m0.any(-1), -2)


def full_rank_feedback(
    m0: np.ndarray, phi: float, max_rounds: int = _MAX_ROUNDS
) -> tuple[np.ndarray, int, float]:
    """phi M0 S' at the fixed point of eqs. 18 and 26, for a small dense M0 or a stack of them.

    Also returns the number of rounds, and the last change.
    """
    direct = direct_part(m0, phi)
    m, feedback, rounds, change = m0, np.zeros_like(m0), 0, np.inf if phi else 0.0
    while change > _FULL_RANK_TOLERANCE and rounds < 5 * max_rounds:
        feedback = phi * m0 @ summing_to_one(m @ m.swapaxes(-1, -2))
        change = float(np.abs(direct + feedback - m).sum(-1).mean())
        m, rounds = direct + feedback, rounds + 1
    return feedback, rounds, change


class _LowRankIteration:
    """The first rounds also refine the basis of the feedback's rows, by subspace iteration."""

    def __init__(self, m0: SparsePlusLowRank, sparse: SparseMultiplier, phi: float) -> None:
        self._m0, self._sparse, self._phi, self._pool = m0, sparse, phi, sparse.pool
        self.m, size = m0, len(m0.row_scales)
        self._sample = np.linspace(0, size - 1, _SAMPLED_ROWS).astype(int)
        # Sparse counts have the least smooth feedback, and can afford the higher rank.
        limits = (thresholds.RANK_128_FROM_ENTRIES, thresholds.RANK_64_FROM_ENTRIES)
        rank = (256, 128, 64)[bisect.bisect(limits, sparse.matrix.entries)]
        self._left = subspaces.random_start(size, rank, sparse.pool, sparse.scratch)
        self._rows, self._rounds = self._sampled(m0), 0

    def _cues(self) -> np.ndarray:
        cues = self._sparse.scratch.empty((len(self._left), _SAMPLED_ROWS))
        cues[:] = 0
        cues[self._sample, range(_SAMPLED_ROWS)] = 1
        return cues

    def _sampled(self, m: SparsePlusLowRank) -> np.ndarray:
        return self._sparse.transposed_dot(m, self._cues())

    def _distance(self, first: np.ndarray, second: np.ndarray) -> float:
        spans = products.dense_slices(first)
        return float(sum(np.abs(first[at] - second[at]).sum(dtype=float) for at in spans)) / _SAMPLED_ROWS

    def _feedback_rows(self, x: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """S M0' x."""
        sparse, m = self._sparse, self.m
        return sparse.dot(m, sparse.transposed_dot(m.rows_scaled(scales), sparse.transposed_dot(self._m0, x)))

    def _basis(self, scales: np.ndarray, filled: np.ndarray) -> np.ndarray:
        """The constant vector, which keeps each row's sum exact, and the rest centred."""
        pool, start = self._pool, self._left
        if self._rounds:
            start[:] = self.m.left
            subspaces.orthonormal(start, pool)
        basis = self._feedback_rows(start, scales)
        basis -= (basis.sum(0, dtype=float) / filled.sum()).astype(np.float32)
        basis *= filled[:, None]
        subspaces.orthonormal(subspaces.orthonormal(basis[:, 1:], pool), pool)
        basis[:, 0] = filled / np.sqrt(filled.sum())
        return basis

    def step(self) -> float:
        sparse, m, phi = self._sparse, self.m, self._phi
        scales, filled = reciprocal(gram_sums(m, self._pool)), self._m0.row_scales > 0
        right = self._basis(scales, filled) if self._rounds < _BASIS_ROUNDS else m.right
        self._rounds += 1
        inner = sparse.dot(m.rows_scaled(scales), sparse.transposed_dot(m, right))  # S' V, by eq. 18
        left = sparse.dot(self._m0.rows_scaled(np.float64(phi)), inner)  # eq. 26
        self.m = replace(self._m0, column_scales=1 - phi * filled, left=left, right=right)
        before, self._rows = self._rows, self._sampled(self.m)
        return self._distance(before, self._rows)

    def rank_error(self) -> float:
        """How far the sampled rows are from eq. 26 taken without the low rank."""
        exact = self._feedback_rows(self._cues(), self._phi * reciprocal(gram_sums(self.m, self._pool)))
        exact += self._sampled(replace(self._m0, column_scales=self.m.column_scales))
        return self._distance(exact, self._rows)


class AnalyticMethod(PaperMethod):
    name, defaults = "ptcm-a", DEFAULTS

    def __init__(self, max_rounds: int = _MAX_ROUNDS) -> None:
        self.max_rounds = max_rounds

    def snapshots(self, counts: CooccurrenceCounts, run: Run, training: TrainingContext) -> Snapshots:
        pool, scratch, progress, _ = run
        matrix = counts.matrix("drift")
        size, phi, rounds, change, rank_error = matrix.size, float(counts.settings.phi), 0, 0.0, 0.0
        with progress.stage("feedback"):
            weights, sparse = products.margins(matrix, size, pool)[0], SparseMultiplier(matrix, pool, scratch)
            no_feedback = np.zeros((2, size, 0), np.float32)
            m = SparsePlusLowRank(reciprocal(weights), [matrix], np.ones(size), *no_feedback)
            if phi and matrix.entries and size <= thresholds.MAX_FULL_RANK_WORDS:
                left, rounds, change = full_rank_feedback(m.dot(np.eye(size)), phi, self.max_rounds)
                m = replace(m, column_scales=1 - phi * (weights > 0), left=left, right=np.eye(size))
            elif phi and matrix.entries:
                iteration, change = _LowRankIteration(m, sparse, phi), np.inf
                while change > _TOLERANCE and rounds < self.max_rounds:
                    change, rounds = iteration.step(), rounds + 1
                    progress.advance()
                m, rank_error = iteration.m, iteration.rank_error()
        if change > _TOLERANCE:
            progress.note(f"ptcm-a has not converged after {rounds} rounds: rows of M move by {change:.2g}")
        arrays = {"m.sums": weights, "m.left": m.left, "m.right": m.right, "gram.sums": gram_sums(m, pool)}
        arrays["vectors"] = low_rank_vectors(m, weights, counts.settings.dim, run)
        report = {"rounds": rounds, "residual": change, "converged": change <= _TOLERANCE}
        report |= {"rank": m.left.shape[1], "rank_error": rank_error}
        model = PaperModelState(counts, arrays, report)
        with progress.stage("profiles"):
            rows = sparse.dot(m, sparse.transposed_dot(m, one_hot(size, landmarks(size), np.float32)))
            rows *= reciprocal(arrays["gram.sums"])[:, None]
            model = model.with_profiles(rows, model.background())
        yield model, True
