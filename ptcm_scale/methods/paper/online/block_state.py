"""The online model of a large vocabulary: M and S are read from the increments of M-bar-0, block by block.

Neighbours by mutual information, vectors and predictions take many products with M, so they use a copy
whose feedback has low rank.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.counting import DRIFT_ENTRIES, CooccurrenceCounts
from ptcm_scale.kernels import PANEL
from ptcm_scale.linalg import (
    Csr,
    CsrRows,
    Operator,
    SparsePlusLowRank,
    as_scipy,
    one_hot,
    query_pool,
    reciprocal,
    scaled,
    summing_to_one,
)
from ptcm_scale.methods.paper.online.accumulators import Accumulators
from ptcm_scale.methods.paper.online.block_loop import BlockLoop
from ptcm_scale.methods.paper.online.increments import Increments
from ptcm_scale.methods.paper.state import OnlineState
from ptcm_scale.methods.state import Report
from ptcm_scale.runtime import Pool, slices
from ptcm_scale.store import Lazy, StoredData

_THREADED_FROM_ENTRIES = 1 << 20
_MAX_FLOAT64_CUES = 16
_ENTRIES_PER_WORD = 256  # that `M_bar` and `S_bar` give


class BlockState(OnlineState):
    def __init__(self, counts: CooccurrenceCounts, arrays: Mapping[str, Lazy], report: Report) -> None:
        super().__init__(counts, arrays, report)
        self.cooccurrences = self.cooccurrences.with_increments(self.arrays)
        self.sums_own_drift = not self.settings.keep_counts

    def stored(self, slim: bool = False) -> StoredData:
        kind, meta, arrays = super().stored(slim)
        if self.sums_own_drift or slim:
            arrays = arrays.without(DRIFT_ENTRIES)
        return StoredData(kind, meta, arrays)

    @cached_property
    def increments(self) -> Increments:
        return Increments.of(self.arrays, self.size)

    @cached_property
    def first(self) -> Accumulators | None:
        """The accumulators of the text that was learned before the model had blocks."""
        return Accumulators(self.arrays.within("first"), self.size) if "first" in self.arrays.groups else None

    @cached_property
    def loop(self) -> BlockLoop:
        return BlockLoop(self.increments, self.first, self.corpus_info)

    def _pool(self) -> AbstractContextManager[Pool]:
        return query_pool(self.increments.matrix.entries > _THREADED_FROM_ENTRIES)

    @cached_property
    def m(self) -> SparsePlusLowRank:
        blocks = [block.matrix for block in self.increments.blocks if block.matrix.entries]
        parts = (self.arrays[f"m.{part}"] for part in ("direct", "left", "right"))
        return SparsePlusLowRank(reciprocal(self.weights), blocks or [CsrRows.blank(self.size, 0)], *parts)

    def operator(self, name: str) -> Operator:
        if name == "S" or not self.phi:
            return super().operator(name)
        scales = reciprocal(self.weights)

        def dot(x: np.ndarray) -> np.ndarray:
            with self._pool() as pool:
                return scaled(scales, self.loop.both(x, pool)[0])

        def transposed_dot(x: np.ndarray) -> np.ndarray:
            with self._pool() as pool:
                return self.loop.m_bar_transposed(scaled(scales, x), pool)

        return as_scipy(self.size, dot, transposed_dot)

    def _per_column_sum(self, x: np.ndarray) -> np.ndarray:
        return scaled(reciprocal(self.arrays["s.sums"]).astype(np.result_type(x, np.float32)), x)

    def s(self, x: np.ndarray) -> np.ndarray:
        with self._pool() as pool:
            return self.loop.s_bar(self._per_column_sum(x), pool)

    def s_transposed(self, x: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        with self._pool() as pool:
            return self._per_column_sum(self.loop.s_bar(x, pool, True, rows))

    def _s_cues(self, words: Sequence[int] | np.ndarray) -> np.ndarray:
        return one_hot(self.size, words, np.float32 if len(words) > _MAX_FLOAT64_CUES else np.float64)

    def s_among(self, words: np.ndarray) -> np.ndarray:
        batches = (self._s_cues(words[at]) for at in slices(len(words), 4 * PANEL))
        return np.vstack([self.s_transposed(cues, np.unique(words))[words].T for cues in batches])

    def _low_rank_input(self, outer: str, inner: str, x: np.ndarray) -> np.ndarray:
        """Eq. 27 with S at the rank of the copy of M, which saves a pass over the blocks."""
        fed = self.arrays[outer] @ (self.arrays[inner].T @ x) if self.phi else 0
        return scaled(self._direct_share, x) + self.phi * fed

    def context_input(self, x: np.ndarray) -> np.ndarray:
        return self._low_rank_input("m.right", "s.left", x)

    def context_input_transposed(self, x: np.ndarray) -> np.ndarray:
        return self._low_rank_input("s.left", "m.right", x)

    def background(self) -> np.ndarray:
        return summing_to_one(np.maximum(super().background(), 0))

    def symmetric_counts(self, cues: Sequence[int]) -> np.ndarray:
        distinct, columns = np.unique(cues, return_inverse=True)
        places, together = np.full(self.size, -1, np.int32), np.zeros((self.size, len(distinct)))
        places[distinct] = np.arange(len(distinct))

        def add(rows: slice) -> None:
            for block in self.m.sparse:
                kernels.block_loop.add_columns(*block.block(rows), places, together[rows])

        with self._pool() as pool:
            pool.each(add, slices(self.size, 1 << 11))
        for block in self.m.sparse:
            for place, cue in enumerate(distinct):
                contexts, weights = block.row(cue)
                together[contexts, place] += weights
        return together[:, columns]

    def accumulator(self, name: str) -> Csr:
        """Each word's largest entries of M_bar or S_bar, since the whole matrices are dense."""
        from scipy.sparse import csr_matrix, vstack

        def largest(words: slice) -> Csr:
            cues = one_hot(self.size, np.arange(self.size)[words], np.float32)
            whole = (self.loop.m_bar_transposed if name == "M_bar" else self.loop.s_bar)(cues, Pool(1)).T
            cutoff = np.sort(whole, 1)[:, -min(self.size, _ENTRIES_PER_WORD), None]
            return csr_matrix(np.where(whole >= cutoff, whole, 0), dtype=np.float64)

        with self._pool() as pool:
            by_word = vstack(list(pool.map(largest, slices(self.size, PANEL))), "csr")
        return by_word if name == "M_bar" else by_word.T.tocsr()
