"""Internal. M-bar-0 (eq. 5 at phi = 0) from a stream of ids, and sums of such matrices."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale.corpora.job import Job, balanced_slices, slices
from ptcm_scale.corpora.lexicon import offsets_of
from ptcm_scale.drift import Drift
from ptcm_scale.kernels import counting as kernels
from ptcm_scale.rows import BLOCK_ENTRIES, Rows

_LONGEST_SHARD = 1 << 28  # tokens; positions within a shard are 32-bit
_INDEXED_AT_ONCE = 1 << 22
_MOST_ADDITIONS = 1 << 26  # in one kernel call


def count_type(counts: np.ndarray) -> DTypeLike:
    """Sums are made in float64. They are kept in float32 only while adding 1 to one would show."""
    return np.float32 if counts.max(initial=0) < 1 << 24 else np.float64


def next_shard(start: int, tokens: int, job: Job) -> slice:
    """The next of the equal stretches of the stream whose ids and positions fit in memory."""
    number = max(1, -(-(tokens - start) // min(_LONGEST_SHARD, job.working_memory // 12)))
    return slice(start, start - (start - tokens) // number)


def _index(ids: np.ndarray, first: int, size: int, job: Job) -> tuple[np.ndarray, np.ndarray]:
    """The positions from `first` on, sorted by word, and where each word's begin."""
    step = max(_INDEXED_AT_ONCE, 32 * size)
    parts = [slice(first + part.start, first + part.stop) for part in slices(len(ids) - first, step)]
    cursors = np.zeros((len(parts), size), np.int64)
    job.each(lambda i: kernels.tally(ids[parts[i]], cursors[i]), range(len(parts)))
    starts = offsets_of(cursors.sum(0))
    cursors = starts[:-1] + np.cumsum(cursors, 0) - cursors
    positions = np.empty(starts[-1], np.int32)
    job.each(
        lambda i: kernels.index_positions(ids, parts[i].start, parts[i].stop, cursors[i], positions),
        range(len(parts)),
    )
    return positions, starts


def _count_blocks(
    ids: np.ndarray, positions: np.ndarray, starts: np.ndarray, drift: Drift, dtype: DTypeLike, job: Job
) -> Iterator[Rows]:
    size, weights = len(starts) - 1, drift.weights(len(ids))
    additions = np.diff(starts) * len(weights)
    room = np.minimum(additions, size)

    def count(starts: np.ndarray, entries: int, dtype: DTypeLike) -> Rows:
        block = Rows.blank(len(starts) - 1, entries + 1, dtype)
        workspace = kernels.scratch_row(size)
        kernels.count_rows(ids, positions, starts, weights, drift.by_word, drift.tail, workspace, *block)
        return block

    def count_block(rows: slice) -> Rows:
        if rows.stop - rows.start > 1 or additions[rows.start] <= _MOST_ADDITIONS:
            return count(starts[rows.start : rows.stop + 1], room[rows].sum(), dtype)
        total = np.zeros(size)  # a word so common that one call would keep Ctrl-C waiting
        for part in slices(starts[rows.stop] - starts[rows.start], max(1, _MOST_ADDITIONS // len(weights))):
            columns, values = count(starts[rows.start] + np.array([part.start, part.stop]), size, float).row(
                0
            )
            total[columns] += values
        columns = np.flatnonzero(total).astype(np.int32)
        return Rows(np.array([0, len(columns)]), columns, total[columns].astype(dtype))

    blocks = balanced_slices(room + additions // 4 + 1, 2 * BLOCK_ENTRIES)
    for rows, block in zip(blocks, job.map(count_block, blocks), strict=True):
        job.advance(int(starts[rows.stop] - starts[rows.start]))
        yield block


def count_shard(
    stream: np.ndarray, shard: slice, size: int, drifts: Mapping[str, Drift], dtype: DTypeLike, job: Job
) -> dict[str, Rows]:
    """One matrix for each drift. Contexts reach back before the shard, so shards add up exactly."""
    before = min(shard.start, max(drift.lags(len(stream)) for drift in drifts.values()))
    ids = stream[shard.start - before : shard.stop]
    positions, starts = _index(ids, before, size, job)
    return {
        name: Rows.stacked(_count_blocks(ids, positions, starts, drift, dtype, job), dtype, job, lasting=True)
        for name, drift in drifts.items()
    }


def renaming(old: Sequence[str], new: Mapping[str, int]) -> np.ndarray:
    """Each old word's new id, or -1."""
    return np.fromiter((new.get(word, -1) for word in old), np.int32, len(old))


def add_block(parts: Sequence[tuple[Rows, np.ndarray, np.ndarray]], size: int, dtype: DTypeLike) -> Rows:
    """Add up some rows. A part is a matrix, its row for each row of the sum, and its columns' new ids."""
    starts = offsets_of(
        np.sum([np.where(rows < 0, 0, m.indptr[rows + 1] - m.indptr[rows]) for m, rows, _ in parts], 0)
    )
    total, ends = Rows.blank(len(starts) - 1, starts[-1], dtype), starts[:-1].copy()
    for matrix, rows, columns in parts:
        kernels.append_rows(*matrix, rows, columns, ends, total.indices, total.data)
    kernels.sum_duplicates(starts, ends, total.indices, total.data, kernels.scratch_row(size), total.indptr)
    return total


def add(parts: Sequence[tuple[Rows, np.ndarray]], size: int, dtype: DTypeLike, job: Job) -> Rows:
    """The sum of square matrices. Each comes with its words' ids in the sum, -1 for a word left out."""
    lengths, sources = np.ones(size, np.int64), []
    for matrix, names in parts:
        rows = np.full(size, -1, np.int32)
        rows[names[names >= 0]] = np.flatnonzero(names >= 0)
        lengths[names[names >= 0]] += matrix.lengths[names >= 0]
        sources.append((matrix, rows, names))

    def block(span: slice) -> Rows:
        return add_block([(matrix, rows[span], names) for matrix, rows, names in sources], size, dtype)

    spans = balanced_slices(lengths, BLOCK_ENTRIES)
    with job.stage("merge", len(spans)):
        return Rows.stacked(job.map(block, spans, advancing=True), dtype, job, lasting=True)
