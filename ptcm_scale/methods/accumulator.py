"""A sparse accumulator for the online loop: CSR with room to grow."""

import numpy as np

from ptcm_scale.corpora.job import Job, balanced_slices
from ptcm_scale.corpora.lexicon import offsets_of
from ptcm_scale.kernels import counting, online
from ptcm_scale.rows import Rows

_BLOCK_ENTRIES = 1 << 22


class Accumulator:
    """The loop appends to rows, repeating columns. Repeats are summed in the order they came,
    so it makes no difference to any entry when that is done."""

    def __init__(self, rows: Rows, job: Job) -> None:
        self._job = job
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
            indptr, workspace = np.zeros_like(self._starts), counting.scratch_row(len(self._ends))
            for span in self._spans():
                counting.sum_duplicates(
                    self._starts[span],
                    self._ends[span],
                    self._indices,
                    self._data,
                    workspace,
                    indptr[span.start :],
                )
                self._job.advance(0)
            self._starts, self._ends, self._tidy = indptr, indptr[1:].copy(), True
        return Rows(self._starts, self._indices, self._data)

    def make_room(self, extra: np.ndarray) -> None:
        old, same = self.rows(), np.arange(len(extra), dtype=np.int32)
        spans, starts = self._spans(), offsets_of(old.lengths + extra)
        self._starts, self._ends, self._tidy = starts, starts[:-1].copy(), False
        self._indices, self._data = (
            self._job.empty((starts[-1],), dtype) for dtype in (np.int32, np.float64)
        )
        self._job.each(
            lambda span: counting.append_rows(
                *old, same[span], same, self._ends[span], self._indices, self._data
            ),
            spans,
        )

    def prune(self, most: int) -> None:
        if self.rows().lengths.max() > most:
            if not self._data.flags.writeable:
                self.make_room(np.zeros_like(self._ends))
            self._job.each(
                lambda span: online.prune(
                    self._starts[span], self._ends[span], self._indices, self._data, most
                ),
                self._spans(),
            )
            self._tidy = False
