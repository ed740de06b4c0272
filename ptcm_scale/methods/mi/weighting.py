"""The matrix that `ptcm-mi` factorises, made a block of rows at a time from the counts.

Three channels stand side by side, each weighted by positive mutual information: the drifting
context on both sides of a word, the word before it, and the word after it. Most of the adjacent
words' weight is taken out of the first, which leaves it to tell of the topic.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.linalg import BLOCK_ENTRIES, Rows, products, reciprocal
from ptcm_scale.methods.mi import recipe
from ptcm_scale.methods.mi.recipe import Recipe
from ptcm_scale.runtime import Pool, balanced_slices

Task = Callable[[], Rows]


class Information:
    def __init__(self, drift: Rows, adjacent: Rows, plan: Recipe, pool: Pool) -> None:
        self._drift, self._adjacent, self.plan, size = drift, adjacent, plan, drift.size
        self.drift_sums, drift_columns = products.margins(self._drift, size, pool)
        before, after = products.margins(adjacent, size, pool)
        nearby = self.drift_sums + drift_columns - plan.taken_out * (before + after)
        self.sums = np.array([nearby, before, after])  # of each channel's rows
        self.widths = [min(size, most) for most in (plan.contexts, plan.order_contexts, plan.order_contexts)]
        self.lengths = np.zeros(size, np.float32)  # of the rows, once they are made
        self._row_scales = reciprocal(self.sums).astype(np.float32)
        self._column_scales = [
            recipe.context_scales(sums)[:width].astype(np.float32)
            for sums, width in zip((nearby, after, before), self.widths, strict=True)
        ]
        # In a small text every entry counts, and there is no time to be saved.
        self.least = plan.least * min(1.0, self._drift.entries / 3e7)
        costs, self.fitted = np.minimum(self._drift.lengths, self.widths[0]) + 32, min(size, plan.fitted)
        self.spans = balanced_slices(costs[: self.fitted], BLOCK_ENTRIES)
        self.fitted_blocks = len(self.spans)
        rest = balanced_slices(costs[self.fitted :], BLOCK_ENTRIES)
        self.spans += [slice(self.fitted + span.start, self.fitted + span.stop) for span in rest]

    def _channel(self, number: int, rows: slice, first: Rows, second: Rows | None) -> tuple[np.ndarray, ...]:
        size, dtype = rows.stop - rows.start, self._drift.data.dtype
        second = Rows.blank(size, 0, dtype) if second is None else second
        out = Rows.blank(size, first.entries + second.entries + 1)
        counts, weight = np.empty_like(out.data), self.plan.order_weight if number else 1.0
        scales = (self._row_scales[number, rows], self._column_scales[number])
        kernels.weighting.above_chance(
            tuple(first), tuple(second), *scales, float(np.exp(self.least / weight)), tuple(out), counts
        )
        recipe.weigh(out.data[: out.entries], counts[: out.entries], self.plan.half_trusted, weight)
        return tuple(out)

    def blocks(self) -> Iterator[Task]:
        """For each of `spans`, a function that makes those rows. Any thread may call it."""

        def task(rows: slice, later: products.Strip, following: products.Strip) -> Task:
            def make() -> Rows:
                earlier, ahead = self._drift.block(rows).trimmed(), later.transposed()
                earlier, before, after = (
                    earlier._replace(data=earlier.data.copy()),
                    self._adjacent.block(rows),
                    following.transposed(),
                )
                for nearby, adjacent in ((earlier, before), (ahead, after)):
                    kernels.weighting.take_out(tuple(nearby), tuple(adjacent), self.plan.taken_out)
                channels = (
                    self._channel(0, rows, earlier, ahead),
                    self._channel(1, rows, before, None),
                    self._channel(2, rows, after, None),
                )
                out = Rows.blank(rows.stop - rows.start, sum(indptr[-1] for indptr, _, _ in channels) + 1)
                offsets = np.cumsum([0, *self.widths])
                kernels.weighting.side_by_side(
                    channels, offsets, self.least, self.plan.evenness, tuple(out), self.lengths[rows]
                )
                return out

            return make

        drift, adjacent = (matrix.block(slice(0, self.widths[0])) for matrix in (self._drift, self._adjacent))
        return map(task, self.spans, *(products.strips(matrix, self.spans) for matrix in (drift, adjacent)))
