"""What stands around each word: nearby on both sides, just before it, and just after it.

It comes from the matrices or straight from the text, which is quicker. Both give the same, to rounding.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Protocol

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.counting import MATRICES, Counted, KeptText
from ptcm_scale.counting.kept_text import STEP
from ptcm_scale.kernels import ESCAPE_CODE
from ptcm_scale.linalg import Rows, offsets_of, products
from ptcm_scale.runtime import Pool, Run, balanced_slices, let_go, slices

Channels = list[tuple[Rows, ...]]  # for each, the one or two matrices whose sum it is
Block = Callable[[], Channels]  # any thread may call it

_MOST_PARTS = 8  # of a text, indexed side by side; each has a tally of the vocabulary
_MOST_ADDITIONS = 1 << 26  # in one kernel call


class Surroundings(Protocol):
    margins: np.ndarray  # the row sums of M-bar-0, its column sums, and the same at rho = 0
    lengths: np.ndarray  # roughly, the entries in each row of M-bar-0

    def costs(self, width: int) -> np.ndarray:
        """Of making each row, in entries."""

    def blocks(
        self, spans: Sequence[slice], widths: list[int], taken_out: float, run: Run
    ) -> Iterator[Block]:
        """For consecutive ranges of words. Adjacent words weigh `taken_out` less in the first channel."""


class FromCounts:
    def __init__(self, drift: Rows, adjacent: Rows, pool: Pool) -> None:
        self._matrices, self.lengths = (drift, adjacent), drift.lengths
        self.margins = np.vstack([products.margins(matrix, drift.size, pool) for matrix in self._matrices])

    def costs(self, width: int) -> np.ndarray:
        return np.minimum(self.lengths, width)

    def blocks(
        self, spans: Sequence[slice], widths: list[int], taken_out: float, run: Run
    ) -> Iterator[Block]:
        def make(rows: slice, later: products.Strip, following: products.Strip) -> Channels:
            earlier, before = (matrix.block(rows).trimmed() for matrix in self._matrices)
            earlier, ahead, after = (
                earlier._replace(data=earlier.data.copy()),
                later.transposed(),
                following.transposed(),
            )
            for nearby, adjacent in ((earlier, before), (ahead, after)):
                kernels.weighting.take_out(tuple(nearby), tuple(adjacent), taken_out)
            return [(earlier, ahead), (before,), (after,)]

        strips = (products.strips(matrix.block(slice(0, widths[0])), spans) for matrix in self._matrices)
        return map(partial(partial, make), spans, *strips)


class FromText:
    def __init__(self, text: KeptText, weights: np.ndarray, pool: Pool) -> None:
        """`weights` is for a word at each distance."""
        self._text, self._weights = text, weights
        steps = slices(len(text.codes), STEP)
        self._parts = [
            steps[span] for span in slices(len(steps), -(-len(steps) // min(pool.threads, _MOST_PARTS)))
        ]
        tallies, missing = zip(*pool.map(self._survey, self._parts), strict=True)
        self._tallies = np.array(tallies)
        self._counts = self._tallies.sum(0)
        self.margins = np.maximum(np.outer([weights.sum()] * 2 + [1, 1], self._counts) - sum(missing), 0)
        self.margins[:2] *= self.margins[2:] > 0  # a word with no neighbour must get exactly nothing
        self.lengths = np.minimum(self._counts * len(weights), text.size)

    def __setstate__(self, state: dict[str, object]) -> None:
        """On a cluster's worker, where the text should take memory only while a task reads it."""
        vars(self).update(state)
        self._text.move_to_disk()

    def costs(self, width: int) -> np.ndarray:
        additions = self._counts * len(self._weights)
        return np.minimum(additions, width) + additions // 16

    def _survey(self, steps: list[slice]) -> tuple[np.ndarray, np.ndarray]:
        """Each word's count, and what boundaries cut from its margins."""
        counts, missing = np.zeros(self._text.size, np.int64), np.zeros((4, self._text.size))
        lags, beyond = len(self._weights), np.cumsum(self._weights[::-1])[::-1].copy()
        for step in steps:
            start = max(0, step.start - lags)
            ids = self._text.ids(slice(start, step.stop + lags))
            kernels.surroundings.survey(ids, step.start - start, step.stop - start, beyond, counts, missing)
        return counts, missing

    def _positions(self, words: slice, run: Run) -> np.ndarray:
        """Of each of these words in turn."""
        tallies = self._tallies[:, words]
        cursors = offsets_of(self._counts[words])[:-1] + np.cumsum(tallies, 0) - tallies
        positions = run.scratch.empty((int(tallies.sum()),), np.uint32)

        def file(part: int) -> None:
            for step in self._parts[part]:
                ids = self._text.codes[step] if words.stop <= ESCAPE_CODE else self._text.ids(step)
                kernels.surroundings.file_positions(ids, step.start, words.start, cursors[part], positions)

        run.pool.each(file, range(len(self._parts)))
        return positions

    def _gathered(
        self, positions: np.ndarray, starts: np.ndarray, weights: np.ndarray, widths: list[int]
    ) -> Channels:
        counts, shape = np.diff(starts), (3, max(widths) + 64)
        rooms = zip((2 * len(weights), 1, 1), widths, strict=True)
        out = [Rows.blank(len(counts), np.minimum(counts * each, width).sum()) for each, width in rooms]
        fixed = (weights, np.array(widths), np.zeros(shape), np.zeros(shape, np.uint8))
        # The first word may be so common that one call would keep Ctrl-C waiting.
        starts, most = starts.copy(), max(1, _MOST_ADDITIONS // len(weights))
        while starts[1] - starts[0] > most:
            some = starts[0] + np.array([0, most])
            kernels.surroundings.gather(
                self._text.codes, positions, some, *fixed, False, tuple(map(tuple, out))
            )
            starts[0] += most
        kernels.surroundings.gather(self._text.codes, positions, starts, *fixed, True, tuple(map(tuple, out)))
        return [(channel,) for channel in out]

    def blocks(
        self, spans: Sequence[slice], widths: list[int], taken_out: float, run: Run
    ) -> Iterator[Block]:
        weights, starts = self._weights.copy(), offsets_of(self._counts)
        weights[0] -= taken_out
        uses = np.array([starts[span.stop] - starts[span.start] for span in spans], np.int64)
        for batch in balanced_slices(uses, run.scratch.working_memory // 32):
            words = slice(spans[batch][0].start, spans[batch][-1].stop)
            positions = self._positions(words, run)
            for rows in spans[batch]:
                own = starts[rows.start : rows.stop + 1] - starts[words.start]
                yield partial(self._gathered, positions, own, weights, widths)
            del positions
        let_go(self._text.codes)


def surroundings_of(counted: Counted, pool: Pool) -> Surroundings:
    if counted.is_compact:
        return FromText(counted.text, counted.census.drift.weights(counted.census.tokens), pool)
    drift, adjacent = map(counted.matrix, MATRICES)
    return FromCounts(drift, adjacent, pool)
