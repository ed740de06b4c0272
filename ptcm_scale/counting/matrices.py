"""M-bar-0 (eq. 5 at phi = 0) from a stream of ids."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale import kernels
from ptcm_scale.counting.drift import Drift
from ptcm_scale.linalg import BLOCK_ENTRIES, Rows, add_alike, offsets_of
from ptcm_scale.runtime import Pool, Run, balanced_slices, slices
from ptcm_scale.store import NO_CHECKPOINTS, Arrays, Checkpoints, Stored, flattened

_LONGEST_SHARD = 1 << 28  # tokens; positions within a shard are 32-bit
_INDEXED_AT_ONCE = 1 << 22
_MOST_ADDITIONS = 1 << 26  # in one kernel call


def count_type(counts: np.ndarray) -> DTypeLike:
    """Sums are made in float64. They are kept in float32 only while adding 1 to one would show."""
    return np.float32 if counts.max(initial=0) < 1 << 24 else np.float64


def _next_shard(start: int, tokens: int, memory: int) -> slice:
    """The next of the equal stretches of the stream whose ids and positions fit in memory."""
    number = max(1, -(-(tokens - start) // min(_LONGEST_SHARD, memory // 12)))
    return slice(start, start - (start - tokens) // number)


def index_by_word(ids: np.ndarray, first: int, size: int, pool: Pool) -> tuple[np.ndarray, np.ndarray]:
    """The positions from `first` on, sorted by word, and where each word's begin."""
    step = max(_INDEXED_AT_ONCE, 32 * size)
    parts = [slice(first + part.start, first + part.stop) for part in slices(len(ids) - first, step)]
    cursors = np.zeros((len(parts), size), np.int64)
    pool.each(lambda i: kernels.counting.tally(ids[parts[i]], cursors[i]), range(len(parts)))
    starts = offsets_of(cursors.sum(0))
    cursors = starts[:-1] + np.cumsum(cursors, 0) - cursors
    positions = np.empty(starts[-1], np.int32)
    file = partial(kernels.counting.index_positions, ids)
    pool.each(lambda i: file(parts[i].start, parts[i].stop, cursors[i], positions), range(len(parts)))
    return positions, starts


def _count_blocks(
    ids: np.ndarray, positions: np.ndarray, starts: np.ndarray, drift: Drift, dtype: DTypeLike, run: Run
) -> Iterator[Rows]:
    size, weights = len(starts) - 1, drift.weights(len(ids))
    additions = np.diff(starts) * len(weights)
    room, by_word = np.minimum(additions, size), drift.table(size)[0] if drift.carry else drift.by_word

    def count(starts: np.ndarray, entries: int, dtype: DTypeLike) -> Rows:
        block = Rows.blank(len(starts) - 1, entries + 1, dtype)
        workspace = kernels.counting.scratch_row(size)
        kernels.counting.count_rows(
            ids, positions, starts, weights, by_word, drift.tail, drift.carry, workspace, *block
        )
        return block

    def count_block(rows: slice) -> Rows:
        if rows.stop - rows.start > 1 or additions[rows.start] <= _MOST_ADDITIONS:
            return count(starts[rows.start : rows.stop + 1], room[rows].sum(), dtype)
        total = np.zeros(size)  # a word so common that one call would keep Ctrl-C waiting
        for part in slices(starts[rows.stop] - starts[rows.start], max(1, _MOST_ADDITIONS // len(weights))):
            some = starts[rows.start] + np.array([part.start, part.stop])
            columns, values = count(some, size, float).row(0)
            total[columns] += values
        columns = np.flatnonzero(total).astype(np.int32)
        return Rows(np.array([0, len(columns)]), columns, total[columns].astype(dtype))

    blocks = balanced_slices(room + additions // 4 + 1, 2 * BLOCK_ENTRIES)
    for rows, block in zip(blocks, run.pool.map(count_block, blocks), strict=True):
        run.progress.advance(int(starts[rows.stop] - starts[rows.start]))
        yield block


def count_shard(
    stream: np.ndarray, shard: slice, size: int, drifts: Mapping[str, Drift], dtype: DTypeLike, run: Run
) -> dict[str, Rows]:
    """One matrix for each drift. Contexts reach back before the shard, so shards add up exactly."""
    before = min(shard.start, max(drift.lags(len(stream)) for drift in drifts.values()))
    ids = stream[shard.start - before : shard.stop]
    positions, starts = index_by_word(ids, before, size, run.pool)
    blocks = {name: _count_blocks(ids, positions, starts, drifts[name], dtype, run) for name in drifts}
    return {name: Rows.stacked(blocks[name], dtype, run.scratch, lasting=True) for name in drifts}


def count_stream(
    stream: np.ndarray,
    counts: np.ndarray,
    drifts: Mapping[str, Drift],
    run: Run,
    checkpoints: Checkpoints = NO_CHECKPOINTS,
) -> dict[str, Rows]:
    """One matrix for each drift, in as many shards as memory demands."""
    dtype, shards = count_type(counts), list[Stored]()

    def count(shard: slice) -> Stored:
        # Only the total is rounded, so that the budget does not show in it.
        own = dtype if shard == slice(0, len(stream)) else np.float64
        matrices = count_shard(stream, shard, len(counts), drifts, own, run)
        return Stored("checkpoint", {"stop": shard.stop}, Arrays(flattened(**matrices)))

    with run.progress.stage("count", len(drifts) * len(stream)):
        # A resumed run may have another budget, so each shard says where it ended.
        while not shards or shards[-1].meta["stop"] < len(stream):
            done = shards[-1].meta["stop"] if shards else 0
            shard = _next_shard(done, len(stream), run.scratch.working_memory)
            shards.append(checkpoints.once(f"shard-{shard.start}", partial(count, shard)))
        parts = {name: [shard.arrays.group(name, Rows) for shard in shards] for name in drifts}
        return {n: add_alike(p, dtype, run.pool, run.scratch) if p[1:] else p[0] for n, p in parts.items()}
