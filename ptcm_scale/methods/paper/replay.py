"""The online S of a large vocabulary. It is dense, so the text is kept instead, and gone through again."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.counting import Census, WordIndex
from ptcm_scale.kernels import LANES, PANEL
from ptcm_scale.linalg import Product, reciprocal
from ptcm_scale.methods.paper.learner import phi_after
from ptcm_scale.runtime import SERIAL, Pool, Scratch, slices

if TYPE_CHECKING:
    from ptcm_scale.kernels.sparse.replay import Renewals

FRESH_START = -2  # in a stream: a boundary that nothing outlasts
LONGEST_TEXT = (1 << 31) - 1  # positions are 32-bit
_LEAST_TAIL = 1e-5
_SHORT_TEXT = 1 << 20  # tokens, up to which rows are renewed more often
_CALL_WORK = 1 << 22  # words of context in one kernel call, renewals aside


def _renewal_counts(tokens: int) -> np.ndarray:
    """A row is renewed when its word's count reaches each of these. Common words' rows hardly move."""
    least, steady = (1 / 16, 2048) if tokens <= _SHORT_TEXT else (1 / 4, 128)
    counts = [0]
    while counts[-1] <= tokens:
        counts.append(counts[-1] + max(1, int(counts[-1] * min(1, max(least, counts[-1] / steady)))))
    return np.array(counts)


class Replay:
    def __init__(self, ids: np.ndarray, census: Census, pool: Pool) -> None:
        self.size, drift = (
            census.vocabulary.size,
            replace(census.drift, tail=max(census.drift.tail, _LEAST_TAIL)),
        )
        self.ids, self.lags = ids, drift.lags(len(ids))
        self._spans = slices(len(ids), max(1, _CALL_WORK // self.lags))
        index = WordIndex(EncodedCorpus(ids, self.size), pool)
        self._positions, starts = (
            index.positions(slice(0, self.size), pool, Scratch()).view(np.int32),
            index.starts,
        )
        self._shares = np.zeros(len(ids), np.float32)
        rates = drift.by_word if len(drift.by_word) else np.array(drift.rates)
        self._text = (ids, self._shares, rates, drift.tail, drift.carry)
        masses = np.empty(len(ids), np.float32)
        pool.each(
            lambda at: kernels.replay.context_masses(self._text, at.start, at.stop, self.lags, masses),
            self._spans,
        )
        sums = np.concatenate([[0], np.cumsum(masses[self._positions], dtype=np.float64)])
        self._renewals = self._plan(starts, sums)
        self._shares[ids >= 0] = phi_after(
            census.settings, np.arange(starts[-1]) if census.settings.phi_decay else 0
        )
        # A word feeds back from the use after its first prediction, which takes a context.
        unfed = np.minimum(np.searchsorted(sums, sums[starts[:-1]], "right"), starts[1:]) - starts[:-1]
        places = np.repeat(starts[:-1] - np.cumsum(unfed) + unfed, unfed) + np.arange(unfed.sum())
        self._shares[self._positions[places]] = 0
        fed = np.bincount(ids[self._positions], self._shares[self._positions], self.size)
        self.direct_shares = 1 - fed * reciprocal(np.diff(starts))  # each word's mean

    def _plan(self, starts: np.ndarray, sums: np.ndarray) -> "Renewals":
        """`sums` are the running sums of the contexts' masses, word by word."""
        counts = _renewal_counts(len(self.ids))
        times = np.searchsorted(counts, np.diff(starts), "right") - 1
        first, step = (
            np.repeat(starts[:-1], times),
            np.arange(times.sum()) - np.repeat(np.cumsum(times) - times, times),
        )
        order = np.argsort(self._positions[first + counts[step + 1] - 1])
        first, step = first[order], step[order]
        old, new = first + counts[step], first + counts[step + 1]
        before, after = (reciprocal(sums[stop] - sums[first]) for stop in (old, new))
        return self._positions[new - 1].astype(np.int64), np.cumsum(step == 0), first, new, old, before, after

    def _pass(
        self, x: np.ndarray, forwards: bool, s_sums: np.ndarray, fed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The kernel's `out`, and what became of `fed`."""
        width = x.shape[1]
        x, rows = (
            np.pad(a, ((0, 0), (0, -width % LANES * (width > 1)))) for a in (x, x[:0] if fed is None else fed)
        )
        out, table = np.zeros_like(x), np.zeros((self.size + 2, x.shape[1]), x.dtype)
        ring, used = np.zeros((1 << self.lags.bit_length(), x.shape[1]), x.dtype), np.asarray(x.any(1))
        feedback = (rows, ring, self.direct_shares[: len(rows)])
        kernel = kernels.replay.forwards if forwards else kernels.replay.backwards
        for span in self._spans if forwards else reversed(self._spans):
            plan = (self._text, self._positions, self._renewals, span.start, span.stop, self.lags)
            kernel(*plan, x, used, table, out, s_sums, feedback)
        return out[:, :width], rows[:, :width]

    def _by_panels(self, x: np.ndarray, pool: Pool, product: Product) -> np.ndarray:
        """In float32 if x is."""
        wide, dtype = x.reshape(self.size, -1), np.float32 if x.dtype == np.float32 else np.float64
        out = np.empty(wide.shape, dtype)

        def fill(columns: slice) -> None:
            out[:, columns] = product(np.array(wide[:, columns], dtype, order="C"))

        pool.each(fill, slices(wide.shape[1], PANEL))
        return out.reshape(x.shape)

    def s_bar(self, x: np.ndarray, pool: Pool = SERIAL, transposed: bool = False) -> np.ndarray:
        return self._by_panels(x, pool, lambda part: self._pass(part, transposed, np.zeros(0, np.float32))[0])

    @cached_property
    def s_sums(self) -> tuple[np.ndarray, np.ndarray]:
        """The sums of S-bar's columns at the end, and that of each token's word just before it."""
        before = np.zeros(len(self.ids), np.float32)
        sums = self._pass(np.ones((self.size, 1)), True, before)[0][:, 0]
        return np.where(sums > 1e-12, sums, 0), np.where(before > 1e-12, before, np.float32(0))

    def both(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """F x and S-bar' x, where M-bar is F plus the counts at `direct_shares`."""
        meanings, fed = self._pass(x, True, self.s_sums[1], np.zeros_like(x))
        return fed, meanings

    def fed(self, x: np.ndarray, pool: Pool, transposed: bool = False) -> np.ndarray:
        """F x."""
        before = self.s_sums[1]

        def product(part: np.ndarray) -> np.ndarray:
            return (
                self._pass(np.zeros_like(part), False, before, part)[0] if transposed else self.both(part)[0]
            )

        return self._by_panels(x, pool, product)
