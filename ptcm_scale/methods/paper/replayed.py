"""The online model of a large vocabulary: M and S are read from a Replay.

Neighbours by mutual information, vectors and predictions take many products with M, so they use a copy
whose feedback has low rank.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from ptcm_scale.kernels import PANEL
from ptcm_scale.linalg import (
    Csr,
    Factored,
    Multiplier,
    Operator,
    as_scipy,
    one_hot,
    products,
    query_pool,
    reciprocal,
    scaled,
    subspaces,
    summing_to_one,
)
from ptcm_scale.methods.paper.fitted import WithOwnS
from ptcm_scale.methods.paper.looped import loop_over
from ptcm_scale.methods.paper.replay import Replay
from ptcm_scale.runtime import Pool, Run, running, slices
from ptcm_scale.store import Json

FEEDBACK = ("m.sums", "m.direct", "m.left", "m.right", "s.sums", "s.left")
FULL_RANK_UP_TO = 2048  # words
_LEAST_RANK, _MOST_RANK, _PROBES = 32, 256, 32
_WORK = 1 << 31  # the rank, times the words in all contexts
_THREADED_FROM = 100_000  # tokens


class Replayed(WithOwnS):
    not_in_slim = ("adjacent",)

    @cached_property
    def _replay(self) -> Replay:
        ids = self.arrays["text"]
        self.arrays.require(
            ids.dtype == np.int32 and ids.ndim == 1 and ids.max(initial=0) < self.size, "text"
        )
        with query_pool(len(ids) > _THREADED_FROM) as pool:
            return Replay(ids, self.census, pool)

    def _replayed(
        self, product: Callable[[np.ndarray, Pool, bool], np.ndarray], x: np.ndarray, transposed: bool
    ) -> np.ndarray:
        with query_pool(len(self._replay.ids) > _THREADED_FROM) as pool:
            return product(x, pool, transposed)

    def operator(self, name: str) -> Operator:
        if name == "S" or not self.phi:
            return super().operator(name)
        direct = replace(self.m, left=self.m.left[:, :0], right=self.m.right[:, :0])
        fed, scales = partial(self._replayed, self._replay.fed), direct.row_scales
        return as_scipy(
            self.size,
            lambda x: direct.dot(x) + scaled(scales, fed(x, False)),
            lambda x: direct.transposed_dot(x) + fed(scaled(scales, x), True),
        )

    def s(self, x: np.ndarray) -> np.ndarray:
        return self._replayed(self._replay.s_bar, scaled(reciprocal(self.arrays["s.sums"]), x), False)

    def s_transposed(self, x: np.ndarray) -> np.ndarray:
        return scaled(reciprocal(self.arrays["s.sums"]), self._replayed(self._replay.s_bar, x, True))

    def s_rows(self, words: np.ndarray) -> np.ndarray:
        return self.s_transposed(one_hot(self.size, words, np.float32 if len(words) > PANEL else np.float64))

    def _through(self, outer: str, inner: str, x: np.ndarray) -> np.ndarray:
        """Feedback is at the same rank in a query as in learning, which saves a pass over the text."""
        fed = self.arrays[outer] @ (self.arrays[inner].T @ x) if self.phi else 0
        return scaled(self._direct_share, x) + self.phi * fed

    def context_input(self, x: np.ndarray) -> np.ndarray:
        return self._through("m.right", "s.left", x)

    def context_input_transposed(self, x: np.ndarray) -> np.ndarray:
        return self._through("s.left", "m.right", x)

    def accumulator(self, name: str) -> Csr:
        """The true ones are dense, so these are what the loop keeps of them."""
        with running() as run:
            return loop_over(self.counted, self.arrays["text"], run).accumulator(name)


def _rank(replay: Replay) -> int:
    affordable = _WORK // (len(replay.ids) * replay.lags + 1)
    if replay.size <= min(FULL_RANK_UP_TO, affordable):
        return replay.size
    return min(replay.size, max(_LEAST_RANK, min(_MOST_RANK, affordable) // PANEL * PANEL))


def _basis(m0: Factored, sparse: Multiplier, rank: int) -> np.ndarray:
    """The constant vector, which keeps the sums of M's rows exact, and the range of M0 M0' M0'."""
    size, pool = len(m0.row_scales), sparse.pool
    if rank == size:
        return np.eye(size, dtype=np.float32)
    basis = subspaces.random_start(size, rank, pool, sparse.scratch)
    for product in (sparse.transposed_dot, sparse.transposed_dot, sparse.dot):
        basis = product(m0, basis)
    basis -= basis.mean(0, dtype=float).astype(np.float32)
    subspaces.orthonormal(subspaces.orthonormal(basis[:, 1:], pool), pool)
    basis[:, 0] = size**-0.5
    return basis


def _unevenness(rows: np.ndarray, s_sums: np.ndarray, weights: np.ndarray) -> float:
    """The mean L1 distance of a token's column of S from the mean column, by some rows of S-bar."""
    rows, shares = scaled(reciprocal(s_sums), rows), summing_to_one(weights * (s_sums > 0))
    mean = shares @ rows
    return float((shares @ np.abs(rows - mean)).sum() / max(mean.sum(), 1e-300))


def feedback(
    replay: Replay, sparse: Multiplier, phi: float, run: Run
) -> tuple[dict[str, np.ndarray], dict[str, Json]]:
    """The FEEDBACK arrays, and their rank and error."""
    size, pool, s_sums = replay.size, run.pool, replay.s_sums[0]
    weights, blank = products.margins(sparse.matrix, size, pool)[0], np.zeros((size, 0), np.float32)
    m0 = Factored(reciprocal(weights), [sparse.matrix], np.ones(size), blank, blank)
    right = _basis(m0, sparse, _rank(replay)) if phi else blank
    rank = right.shape[1]
    probes = (
        np.linspace(0, size - 1, 2 * _PROBES + 1).astype(int)[1::2] if 0 < rank < size else np.zeros(0, int)
    )
    cues = [np.ascontiguousarray(right[:, columns]) for columns in slices(rank, PANEL)]
    cues += [one_hot(size, probes, np.float32)] if len(probes) else []
    found = [(blank, blank), *pool.map(replay.both, cues)]
    left, meanings = (np.hstack(parts) for parts in zip(*found, strict=True))
    left *= m0.row_scales[:, None]
    errors = np.abs(left[:, rank:] - left[:, :rank] @ right[probes].T).sum(0, dtype=float)
    parts = (
        left[:, :rank].copy(),
        right,
        s_sums,
        scaled(reciprocal(s_sums).astype(np.float32), meanings[:, :rank]),
    )
    unevenness = (
        phi * _unevenness(meanings[:, rank:] if len(probes) else meanings, s_sums, weights) if phi else 0.0
    )
    arrays = dict(zip(FEEDBACK, (weights, replay.direct_shares, *parts), strict=True))
    return arrays, {
        "uneven_feedback": unevenness,
        "rank": rank,
        "rank_error": float(errors.sum() / max(1, len(probes))),
    }
