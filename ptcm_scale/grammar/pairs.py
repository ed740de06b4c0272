"""Ordered pairs within sentences, and their mutual information (eq. 6)."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale import counting
from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.counting import ContextDrift, InvertedIndex, PairCounter, PairCounts
from ptcm_scale.linalg import CsrRows, margins
from ptcm_scale.runtime import Pool, Run, Scratch


@dataclass(frozen=True)
class PairWindow(ContextDrift):
    """A flat window: each of the last `width` words has weight 1."""

    width: int

    def lags(self, tokens: int) -> int:
        return self.width

    def weights(self, tokens: int) -> np.ndarray:
        return np.ones(self.width)


def count_pairs(corpus: EncodedCorpus, width: int, run: Run) -> PairCounts:
    """How often each word (row) comes at most `width` tokens after each other (column)."""
    window = PairWindow((), 0.0, np.zeros(0), 0.0, width)
    return counting.count_pairs(PairCounter(InvertedIndex(corpus, run.pool), window), run)


class PairStatistics(NamedTuple):
    matrix: CsrRows
    as_left: np.ndarray  # N(w, *)
    as_right: np.ndarray  # N(*, w)

    @classmethod
    def of(cls, matrix: CsrRows, pool: Pool) -> Self:
        return cls(matrix, *margins(matrix, matrix.size, pool)[::-1])

    def pruned(self, least: int, scratch: Scratch) -> Self:
        """A copy without the pairs seen under `least` times. The margins still count them."""
        if least <= 1:
            return self
        blocks = (self.matrix.block(rows).trimmed() for rows in self.matrix.slices())
        kept = (block.where(block.data >= least) for block in blocks)
        return self._replace(matrix=CsrRows.stacked(kept, self.matrix.data.dtype, scratch, True))

    def best(
        self, topn: int, least: float, allowed: np.ndarray, among: range | None = None
    ) -> list[tuple[int, int, float, int]]:
        """(left, right, MI, count) for the best pairs. One of the two must be in `among`."""
        found, total = [], self.as_left.sum()
        for rows in self.matrix.slices(1 << 22):
            block = self.matrix.block(rows).trimmed()
            kept = np.flatnonzero(block.data >= least)
            left, right = block.indices[kept], rows.start + np.searchsorted(block.indptr, kept, "right") - 1
            wanted = allowed[left] & allowed[right]
            if among is not None:
                wanted &= np.isin(left, among) | np.isin(right, among)
            left, right, counts = left[wanted], right[wanted], block.data[kept[wanted]].astype(np.float64)
            mi = np.log2(counts * total / (self.as_left[left] * self.as_right[right]))
            for i in np.argsort(-mi, kind="stable")[:topn]:
                found.append((int(left[i]), int(right[i]), float(mi[i]), int(counts[i])))
        return sorted(found, key=lambda pair: -pair[2])[:topn]
