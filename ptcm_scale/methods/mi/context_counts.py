"""The three channels of context counts: nearby words on both sides, the previous word and the next.

It is read straight off the text, or from counts when the text is gone. Both give the very same numbers.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.counting import Occurrences, PairCounter, PairCounts
from ptcm_scale.linalg import CsrRows, products
from ptcm_scale.runtime import Run


class ContextBlock(NamedTuple):
    channels: list[tuple[CsrRows, ...]]  # for each, the one or two matrices whose sum it is
    pairs: list[PairCounts]  # counted in the same pass


Block = Callable[[], ContextBlock]  # any thread may call it


class ContextCounts(Protocol):
    def costs(self, width: int) -> np.ndarray:
        """The cost of making each row, in entries."""

    def blocks(self, spans: list[slice], widths: list[int], taken_out: float, run: Run) -> Iterator[Block]:
        """A task for each range of words. Adjacent words weigh `taken_out` less in the first channel."""


class StoredContextCounts(NamedTuple):
    drift: CsrRows
    adjacent: CsrRows

    def costs(self, width: int) -> np.ndarray:
        return np.minimum(self.drift.lengths, width)

    def blocks(self, spans: list[slice], widths: list[int], taken_out: float, run: Run) -> Iterator[Block]:
        def make(rows: slice, later: products.ColumnStrip, following: products.ColumnStrip) -> ContextBlock:
            own = [matrix.block(rows).trimmed() for matrix in self]
            own += [later.transposed(), following.transposed()]
            earlier, before, ahead, after = (each._replace(data=each.data.astype(np.float32)) for each in own)
            for nearby, adjacent in ((earlier, before), (ahead, after)):
                kernels.weighting.take_out(tuple(nearby), tuple(adjacent), taken_out)
            return ContextBlock([(earlier, ahead), (before,), (after,)], [])

        strips = (products.strips(matrix.block(slice(0, widths[0])), spans) for matrix in self)
        return map(partial(partial, make), spans, *strips)


class CorpusContextCounts(NamedTuple):
    """Counts contexts from the text, and in the same pass the pairs that the model stores."""

    counter: PairCounter

    def costs(self, width: int) -> np.ndarray:
        additions = self.counter.index.counts * self.counter.lags
        return np.minimum(additions, width) + additions // 16

    def _gathered(self, widths: list[int], taken_out: float, rows: slice, found: Occurrences) -> ContextBlock:
        pairs, channels = self.counter.count(rows, found, widths, taken_out)
        return ContextBlock([(channel,) for channel in channels], [pairs])

    def blocks(self, spans: list[slice], widths: list[int], taken_out: float, run: Run) -> Iterator[Block]:
        occurrences = self.counter.index.occurrences(spans, self.counter.lags, self.counter.lags, run)
        return map(partial(partial, self._gathered, widths, taken_out), spans, occurrences)
