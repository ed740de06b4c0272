"""Internal. A CSR matrix as three plain arrays, which may be mapped from disk."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale.corpora.job import Job, balanced_slices
from ptcm_scale.corpora.lexicon import offsets_of

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

BLOCK_ENTRIES = 1 << 19


class Rows(NamedTuple):
    indptr: np.ndarray  # int64. In a block cut from a larger matrix it need not start at zero.
    indices: np.ndarray  # int32
    data: np.ndarray

    @classmethod
    def stored(cls, arrays: Mapping[str, np.ndarray], name: str) -> Self:
        return cls(*(arrays[f"{name}.{part}"] for part in cls._fields))

    @classmethod
    def of(cls, matrix: "csr_matrix") -> Self:
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data)

    @classmethod
    def blank(cls, rows: int, entries: int, dtype: DTypeLike = np.float32) -> Self:
        return cls(np.zeros(rows + 1, np.int64), np.empty(entries, np.int32), np.empty(entries, dtype))

    @classmethod
    def stacked(cls, blocks: Iterable["Rows"], dtype: DTypeLike, job: Job, lasting: bool = False) -> Self:
        """Blocks of rows as one matrix, on disk if it is large."""
        indices, data, lengths = job.spool(np.int32, lasting), job.spool(dtype, lasting), []
        for block in blocks:
            block = block.trimmed()
            indices.append(block.indices)
            data.append(block.data)
            lengths.append(block.lengths)
        return cls(offsets_of(np.concatenate(lengths)), job.finish(indices), job.finish(data))

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.{part}": array for part, array in zip(self._fields, self, strict=True)}

    @property
    def size(self) -> int:
        return len(self.indptr) - 1

    @property
    def entries(self) -> int:
        return int(self.indptr[-1] - self.indptr[0])

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.indptr)

    def is_valid(self, rows: int, columns: int) -> bool:
        indptr, indices, data = self
        return bool(
            (indptr.dtype, indices.dtype, data.dtype.kind) == (np.int64, np.int32, "f")
            and (indptr.shape, indices.shape, data.shape) == ((rows + 1,), (indptr[-1],), (indptr[-1],))
            and indptr[0] == 0
            and self.lengths.min(initial=0) >= 0
            and indices.view(np.uint32).max(initial=0) < columns
        )

    def block(self, rows: slice) -> Self:
        return self._replace(indptr=self.indptr[rows.start : rows.stop + 1])

    def slices(self, entries: int = BLOCK_ENTRIES) -> list[slice]:
        return balanced_slices(
            self.lengths + 64, entries
        )  # a row's own cost keeps blocks of empty rows short

    def trimmed(self) -> Self:
        start, stop = self.indptr[0], self.indptr[-1]
        return type(self)(self.indptr - start, self.indices[start:stop], self.data[start:stop])

    def row(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(self.indptr[number], self.indptr[number + 1])
        return self.indices[span], self.data[span]

    def entries_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The entry at each (row, column), by bisecting all the sorted rows at once."""
        low, end = self.indptr[rows], self.indptr[rows + 1]
        high, last = end, len(self.indices) - 1
        if last < 0:
            return np.zeros(len(low))
        while (open_ := low < high).any():
            middle = (low + high) // 2
            below = open_ & (self.indices[np.minimum(middle, last)] < columns)
            low, high = np.where(below, middle + 1, low), np.where(below, high, middle)
        at = np.minimum(low, last)
        return np.where((low < end) & (self.indices[at] == columns), self.data[at], 0.0)

    def to_scipy(self, columns: int, dtype: DTypeLike | None = None) -> "csr_matrix":
        """It shares the indices and, unless `dtype` differs, the data."""
        from scipy.sparse import csr_matrix

        indptr, indices, data = self.trimmed()
        # SciPy's constructor would copy the arrays, as it does any small view of a large one.
        matrix = csr_matrix((self.size, columns))
        index_type = np.int32 if len(indices) < 1 << 31 else np.int64
        matrix.indptr, matrix.indices = indptr.astype(index_type), indices.astype(index_type, copy=False)
        matrix.data = data.astype(dtype or data.dtype, copy=False)
        return matrix
