"""An inverted index: where each word of a corpus occurs."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.linalg import offsets_of
from ptcm_scale.runtime import Pool, Run, Scratch, balanced_slices, release_pages, slices

_IDS_PER_CALL = 1 << 20  # ids in one kernel call
_MAX_PARTS = 8  # indexed in parallel; each needs a count for every word
_MAX_ADDITIONS_PER_CALL = 1 << 26  # in one kernel call


class Occurrences(NamedTuple):
    """The positions of a range of words. Word i is at `positions[starts[i] : starts[i + 1]]` of `ids`."""

    ids: np.ndarray
    positions: np.ndarray
    starts: np.ndarray

    def calls(self, lags: int) -> Iterator[tuple[tuple[np.ndarray, ...], bool]]:
        """These three arrays for each kernel call, and whether it is the last.

        The first word may be so common that one call would keep Ctrl-C waiting.
        """
        starts, most = self.starts.copy(), max(1, _MAX_ADDITIONS_PER_CALL // lags)
        while starts[1] - starts[0] > most:
            yield (self.ids, self.positions, starts[0] + np.array([0, most])), False
            starts[0] += most
        yield (self.ids, self.positions, starts), True


class InvertedIndex:
    """Word counts for each part of a corpus. Positions are found on demand, within the memory budget."""

    def __init__(self, corpus: EncodedCorpus, pool: Pool) -> None:
        self.corpus, steps = corpus, slices(len(corpus), _IDS_PER_CALL)
        per_part = max(1, -(-len(steps) // min(pool.threads, _MAX_PARTS)))
        self._parts = [steps[span] for span in slices(len(steps), per_part)]
        self._tallies = np.zeros((len(self._parts), corpus.vocabulary_size), np.int64)

        def tally(part: int) -> None:
            for step in self._parts[part]:
                kernels.occurrences.tally(corpus.ids[step], self._tallies[part])

        pool.each(tally, range(len(self._parts)))
        self.counts = self._tallies.sum(0)
        self.starts = offsets_of(self.counts)

    def _uses(self, words: slice) -> int:
        return int(self.starts[words.stop] - self.starts[words.start])

    def _cursors(self, words: slice) -> np.ndarray:
        tallies = self._tallies[:, words]
        return self.starts[words] - self.starts[words.start] + np.cumsum(tallies, 0) - tallies

    def positions(self, words: slice, pool: Pool, scratch: Scratch) -> np.ndarray:
        """The positions of these words in the corpus, grouped by word."""
        ids, cursors = self.corpus.ids, self._cursors(words)
        first = words.start
        positions = scratch.empty((self._uses(words),), np.uint32 if len(ids) < 1 << 32 else np.int64)

        def fill(part: int) -> None:
            for step in self._parts[part]:
                kernels.occurrences.file_positions(ids[step], step.start, first, cursors[part], positions)

        pool.each(fill, range(len(self._parts)))
        return positions

    def _excerpts(self, words: slice, before: int, after: int, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """A copy of the text round each use of these words, and their positions in it."""
        ids, cursors = self.corpus.ids, self._cursors(words)
        windows = run.scratch.empty((self._uses(words), before + 1 + after), np.int32)

        def fill(part: int) -> None:
            for at in self._parts[part]:
                kernels.occurrences.file_windows(
                    ids, at.start, at.stop, words.start, cursors[part], before, windows
                )

        run.pool.each(fill, range(len(self._parts)))
        return windows.ravel(), np.arange(before, windows.size, windows.shape[1], dtype=np.uint32)

    def occurrences(self, spans: Sequence[slice], before: int, after: int, run: Run) -> Iterator[Occurrences]:
        """The occurrences of each range of words, with `before` and `after` ids readable around each.

        A corpus that does not fit in the budget is only ever read in order. A very common word's uses lie
        close together, and those of the others are copied out first.
        """
        room = min(run.scratch.working_memory // 5, 1 << 32)
        fits, window = self.corpus.ids.nbytes <= 0.75 * run.scratch.budget, 4 * (before + 1 + after)
        for copied, group in itertools.groupby(spans, lambda s: not fits and self._uses(s) * window <= room):
            group_spans = list(group)
            sizes = np.array([self._uses(span) for span in group_spans]) * (window if copied else 4)
            for batch in balanced_slices(sizes, room):
                words = slice(group_spans[batch][0].start, group_spans[batch][-1].stop)
                if copied:
                    ids, positions = self._excerpts(words, before, after, run)
                else:
                    ids, positions = self.corpus.ids, self.positions(words, run.pool, run.scratch)
                for rows in group_spans[batch]:
                    starts = self.starts[rows.start : rows.stop + 1] - self.starts[words.start]
                    yield Occurrences(ids, positions, starts)
                del ids, positions
        release_pages(self.corpus.ids)
