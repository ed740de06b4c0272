"""The matrix that `ptcm-mi` factorises, made a block of rows at a time.

Three channels stand side by side, each weighted by positive mutual information: the drifting
context on both sides of a word, the word before it, and the word after it. Most of the adjacent
words' weight is taken out of the first, which leaves it to tell of the topic.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.counting import PairCounts
from ptcm_scale.linalg import BLOCK_ENTRIES, CsrRows, reciprocal
from ptcm_scale.methods.mi import recipe
from ptcm_scale.methods.mi.context_counts import Block, ContextCounts
from ptcm_scale.methods.mi.recipe import Recipe
from ptcm_scale.runtime import Run, balanced_slices


class WeightedRows(NamedTuple):
    rows: CsrRows
    lengths: np.ndarray  # their norms
    pairs: list[PairCounts]  # counted in the same pass


def channel_sums(margins: np.ndarray, taken_out: float) -> np.ndarray:
    """Each channel's row sums, from the row and column sums of M-bar-0 and then those at rho = 0."""
    drift_rows, drift_columns, before, after = margins
    return np.array([drift_rows + drift_columns - taken_out * (before + after), before, after])


class PpmiWeighting:
    def __init__(self, source: ContextCounts, margins: np.ndarray, plan: Recipe) -> None:
        self._source, self.plan, size = source, plan, margins.shape[1]
        nearby, before, after = self.sums = channel_sums(margins, plan.taken_out)
        self.widths = [min(size, cap) for cap in (plan.contexts, plan.order_contexts, plan.order_contexts)]
        self._row_scales = reciprocal(self.sums).astype(np.float32)
        self._column_scales = [
            recipe.context_scales(sums)[:width].astype(np.float32)
            for sums, width in zip((nearby, after, before), self.widths, strict=True)
        ]
        costs, fitted = source.costs(self.widths[0]) + 32, min(size, plan.fitted)
        self.fitted_spans = balanced_slices(costs[:fitted], BLOCK_ENTRIES)
        rest = balanced_slices(costs[fitted:], BLOCK_ENTRIES // 2)  # these are in flight at the peak
        self.other_spans = [slice(fitted + span.start, fitted + span.stop) for span in rest]

    def _channel(
        self, number: int, rows: slice, first: CsrRows, second: CsrRows | None = None
    ) -> tuple[np.ndarray, ...]:
        size = rows.stop - rows.start
        second = CsrRows.blank(size, 0, first.data.dtype) if second is None else second
        out = CsrRows.blank(size, first.entries + second.entries + 1)
        counts, weight = np.empty_like(out.data), self.plan.order_weight if number else 1.0
        scales = (self._row_scales[number, rows], self._column_scales[number])
        min_ratio = float(np.exp(self.plan.least / weight))
        kernels.weighting.above_chance(tuple(first), tuple(second), *scales, min_ratio, tuple(out), counts)
        recipe.weigh(out.data[: out.entries], counts[: out.entries], self.plan.half_trusted, weight)
        return tuple(out)

    def _weighted(self, rows: slice, block: Block) -> WeightedRows:
        gathered, pairs = block()
        channels = tuple(self._channel(number, rows, *terms) for number, terms in enumerate(gathered))
        out = CsrRows.blank(rows.stop - rows.start, sum(indptr[-1] for indptr, _, _ in channels) + 1)
        offsets, lengths = np.cumsum([0, *self.widths]), np.empty(out.size, np.float32)
        plan = self.plan
        kernels.weighting.side_by_side(channels, offsets, plan.least, plan.evenness, tuple(out), lengths)
        return WeightedRows(out, lengths, pairs)

    def blocks(self, spans: list[slice], run: Run) -> Iterator[Callable[[], WeightedRows]]:
        """A thread-safe task for each range of rows, which makes those rows."""
        blocks = self._source.blocks(spans, self.widths, self.plan.taken_out, run)
        return map(partial(partial, self._weighted), spans, blocks)
