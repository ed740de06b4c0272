"""A sparse accumulator for the online loop: CSR with room to grow."""

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.linalg import Rows, offsets_of
from ptcm_scale.runtime import Pool, Scratch, balanced_slices

_BLOCK_ENTRIES = 1 << 22


class Accumulator:
    """The loop appends to rows, repeating columns. Repeats are summed in the order they came,
    so it makes no difference to any entry when that is done."""

    def __init__(self, rows: Rows, pool: Pool, scratch: Scratch) -> None:
        self._pool, self._scratch = pool, scratch
        self._starts, self._ends = rows.indptr, rows.indptr[1:].copy()
        self._indices, self._data = rows.indices, rows.data
        self._tidy = True

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._ends, self._indices, self._data

    def _spans(self) -> list[slice]:
        return balanced_slices(self._ends - self._starts[:-1] + 1, _BLOCK_ENTRIES)

    def rows(self) -> Rows:
        """Sorted CSR. It shares memory with the accumulator until `make_room`."""
        if not self._tidy:
            indptr, workspace = np.zeros_like(self._starts), kernels.sums.scratch_row(len(self._ends))
            for span in self._spans():
                entries = (self._starts[span], self._ends[span], self._indices, self._data)
                kernels.sums.sum_duplicates(*entries, workspace, indptr[span.start :])
            self._starts, self._ends, self._tidy = indptr, indptr[1:].copy(), True
        return Rows(self._starts, self._indices, self._data)

    def make_room(self, extra: np.ndarray) -> None:
        old, same = self.rows(), np.arange(len(extra), dtype=np.int32)
        spans, starts = self._spans(), offsets_of(old.lengths + extra)
        self._starts, self._ends, self._tidy = starts, starts[:-1].copy(), False
        self._indices, self._data = (self._scratch.empty((starts[-1],), t) for t in (np.int32, np.float64))
        append, new = kernels.sums.append_rows, (self._indices, self._data)
        self._pool.each(lambda span: append(*old, same[span], same, self._ends[span], *new), spans)

    def prune(self, most: int) -> None:
        if self.rows().lengths.max() > most:
            if not self._data.flags.writeable:
                self.make_room(np.zeros_like(self._ends))
            prune, entries = kernels.online.prune, (self._indices, self._data)
            self._pool.each(lambda at: prune(self._starts[at], self._ends[at], *entries, most), self._spans())
            self._tidy = False
