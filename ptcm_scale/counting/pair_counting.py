"""M-bar-0 (eq. 5 at phi = 0) from a corpus, a block of rows at a time."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale import kernels
from ptcm_scale.counting.context_drift import ContextDrift
from ptcm_scale.counting.inverted_index import InvertedIndex, Occurrences
from ptcm_scale.linalg import BLOCK_ENTRIES, CsrRows, CsrSpool
from ptcm_scale.runtime import (
    DaskWorkers,
    Pool,
    Run,
    Scratch,
    balanced_slices,
    running,
    slices,
    worker_budget,
)

_MAX_SPANS_PER_TASK = 32  # a worker must search the whole text for their words
_MAX_ROWS_PER_TASK = 1 << 13  # a worker may hold a dense row for each
_IDS_PER_MARGIN_TASK = 1 << 22


def count_type(counts: np.ndarray) -> DTypeLike:
    """The type in which float64 sums are stored: float32 while it can still represent adding 1."""
    return np.float32 if counts.max(initial=0) < 1 << 24 else np.float64


class PairFilter(NamedTuple):
    """Keeps the pairs that met at least `min_count` times, and those that `known` has."""

    min_count: int = 1
    known: CsrRows | None = None

    def applied(self, block: CsrRows, rows: slice) -> CsrRows:
        """Filter some rows of a matrix of pair counts."""
        kept = block.data >= self.min_count
        if self.known:
            rare = np.flatnonzero(~kept & (block.data > 0))
            owners = rows.start + np.searchsorted(block.indptr, rare, "right") - 1
            kept[rare] = self.known.entries_at(owners, block.indices[rare]) > 0
        return block.where(kept)


_ALL = PairFilter()


class PairCounts(NamedTuple):
    """Count matrices in which row w holds the contexts before word w."""

    weighted: CsrRows  # by the drift
    adjacent: CsrRows  # the same at rho = 0
    meetings: np.ndarray  # how often the pair of each weighted entry met, up to MAX_MEETINGS


class PairCounter:
    """Counts pairs. Each row is summed in text order, so results don't depend on threads or workers."""

    def __init__(
        self, index: InvertedIndex, drift: ContextDrift, pairs: PairFilter = _ALL, adjacent: PairFilter = _ALL
    ) -> None:
        self.index, self.dtype, self.pairs, self._adjacent = index, count_type(index.counts), pairs, adjacent
        self._drift = drift.for_kernels(len(index.corpus), len(index.counts))
        self.lags, self._spare_rows = len(self._drift[0]), list[tuple[np.ndarray, ...]]()

    def __getstate__(self) -> dict[str, object]:
        """A scratch row's arrays share their memory, which their copies would not."""
        return vars(self) | {"_spare_rows": []}

    def count(
        self, rows: slice, found: Occurrences, widths: Sequence[int] = (0, 0, 0), taken_out: float = 0.0
    ) -> tuple[PairCounts, list[CsrRows]]:
        """The pairs of these rows and, with `widths`, the three channels of ptcm-mi. Thread-safe."""
        size, uses, (min_count, known) = len(self.index.counts), np.diff(found.starts), self.pairs
        known = known.block(rows) if known else CsrRows.blank(len(uses), 0)
        room = int(np.minimum(uses * self.lags // min_count + known.lengths, size).sum())
        block = CsrRows.blank(len(uses), room, self.dtype)
        per_use = (2 * self.lags, 1, 1)
        max_entries = [np.minimum(uses * n, width).sum() for n, width in zip(per_use, widths, strict=True)]
        pairs = (*block, np.empty(room, np.uint16), np.empty(room, self.dtype))
        channels = [CsrRows.blank(len(uses), entries + 1) for entries in max_entries]
        try:
            row = self._spare_rows.pop()
        except IndexError:
            row = kernels.counting.scratch_row(size)
        settings = (self._drift, float(min_count), known[:2], np.array(widths), float(taken_out))
        for occurrences, last in found.calls(self.lags):
            kernels.counting.count_rows(occurrences, *settings, row, last, pairs, tuple(map(tuple, channels)))
        self._spare_rows.append(row)
        adjacent = self._adjacent.applied(block._replace(data=pairs[4]).trimmed(), rows)
        return PairCounts(block.trimmed(), adjacent, pairs[3][: block.entries]), channels

    def blocks(self, spans: Sequence[slice], run: Run) -> Iterator[Callable[[], PairCounts]]:
        def pairs(rows: slice, found: Occurrences) -> PairCounts:
            return self.count(rows, found)[0]

        return map(partial(partial, pairs), spans, self.index.occurrences(spans, self.lags, 0, run))


class PairCountSpool:
    """Collects PairCounts a block of rows at a time."""

    def __init__(self, dtype: DTypeLike, with_meetings: bool, scratch: Scratch) -> None:
        self._weighted, self._adjacent = (CsrSpool(dtype, scratch, lasting=True) for _ in range(2))
        self._meetings, self._with_meetings = scratch.spool(np.uint16, lasting=True), with_meetings

    def extend(self, blocks: Iterable[PairCounts]) -> None:
        for block in blocks:
            self._weighted.append(block.weighted)
            self._adjacent.append(block.adjacent)
            self._meetings.append(block.meetings[: None if self._with_meetings else 0])

    def finish(self) -> PairCounts:
        return PairCounts(self._weighted.finish(), self._adjacent.finish(), self._meetings.finish())


def worker_batches(spans: list[slice], workers: DaskWorkers) -> list[list[slice]]:
    """Consecutive ranges of rows, grouped into a cluster's tasks."""
    size = max(1, min(_MAX_SPANS_PER_TASK, len(spans) // (2 * workers.threads)))
    costs = np.array([max(1 / size, (span.stop - span.start) / _MAX_ROWS_PER_TASK) for span in spans])
    return [spans[batch] for batch in balanced_slices(costs, 1)]


def _count_on_worker(counter: PairCounter, spans: list[slice]) -> list[PairCounts]:
    with running(1, worker_budget()) as run:
        return list(_blocks(counter, spans, run))


def _blocks(counter: PairCounter, spans: list[slice], run: Run) -> Iterator[PairCounts]:
    if not (workers := run.workers):
        yield from run.pool.map(operator.call, counter.blocks(spans, run))
        return
    submit = partial(workers.submit, _count_on_worker, workers.share(counter))
    for blocks in workers.results(submit(spans=batch) for batch in worker_batches(spans, workers)):
        yield from blocks


def count_pairs(counter: PairCounter, run: Run, with_meetings: bool = False) -> PairCounts:
    additions = counter.index.counts * counter.lags
    spool = PairCountSpool(counter.dtype, with_meetings, run.scratch)
    entries = np.minimum(additions // counter.pairs.min_count, len(additions))
    spans = balanced_slices(entries + additions // 4 + 1, 2 * BLOCK_ENTRIES)
    spool.extend(run.progress.track("count", _blocks(counter, spans, run), len(spans)))
    return spool.finish()


def margins_of(index: InvertedIndex, drift: ContextDrift, pool: Pool) -> np.ndarray:
    """The row sums and the column sums of all pairs, without counting them."""
    ids, size = index.corpus.ids, len(index.counts)
    weights, word_rho, tail, carry = drift.for_kernels(len(ids), size)
    beyond = np.cumsum(weights[::-1])[::-1].copy()

    def span_margins(span: slice) -> np.ndarray:
        found = np.zeros((2, size))
        if len(word_rho):
            kernels.occurrences.add_context_margins(ids, span.start, span.stop, word_rho, tail, carry, found)
        else:
            start, stop = span.start or -1, span.stop + (span.stop == len(ids))
            kernels.occurrences.cut_by_boundaries(ids, start, stop, beyond, found)
        return found

    step = max(1, _IDS_PER_MARGIN_TASK * 16 // len(weights)) if len(word_rho) else _IDS_PER_MARGIN_TASK
    total = sum(pool.map(span_margins, slices(len(ids), step)), np.zeros((2, size)))
    if len(word_rho):
        return total
    margins = beyond[0] * index.counts - total
    return np.where(margins > weights[0] / 2, margins, 0)  # a word with no neighbour must get exactly nothing
