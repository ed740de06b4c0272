"""A CSR matrix as three plain arrays, which may be mapped from disk."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale.runtime import Scratch, balanced_slices

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Csr: TypeAlias = "csr_matrix"  # SciPy is imported lazily

BLOCK_ENTRIES = 1 << 19


def offsets_of(lengths: np.ndarray | list[int]) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


class CsrRows(NamedTuple):
    indptr: np.ndarray  # int64. In a block cut from a larger matrix it need not start at zero.
    indices: np.ndarray  # int32
    data: np.ndarray

    @classmethod
    def of(cls, matrix: Csr) -> Self:
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data)

    @classmethod
    def blank(cls, rows: int, entries: int, dtype: DTypeLike = np.float32) -> Self:
        return cls(np.zeros(rows + 1, np.int64), np.empty(entries, np.int32), np.empty(entries, dtype))

    @classmethod
    def stacked(
        cls, blocks: Iterable["CsrRows"], dtype: DTypeLike, scratch: Scratch, lasting: bool = False
    ) -> "CsrRows":
        """Stack blocks of rows into one matrix, on disk if it is large."""
        spool = CsrSpool(dtype, scratch, lasting)
        for block in blocks:
            spool.append(block)
        return spool.finish()

    @classmethod
    def concatenated(cls, blocks: Iterable["CsrRows"]) -> Self:
        """Stack blocks of rows into one matrix in memory."""
        trimmed = [block.trimmed() for block in blocks]
        lengths, indices, data = zip(*((m.lengths, m.indices, m.data) for m in trimmed), strict=True)
        return cls(offsets_of(np.concatenate(lengths)), np.concatenate(indices), np.concatenate(data))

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
        return balanced_slices(self.lengths + 64, entries)  # the 64 keeps blocks of empty rows short

    def trimmed(self) -> Self:
        start, stop = self.indptr[0], self.indptr[-1]
        return type(self)(self.indptr - start, self.indices[start:stop], self.data[start:stop])

    def margins(self) -> np.ndarray:
        """The row sums and column sums of a square matrix, computed without importing Numba."""
        sums = np.zeros((2, self.size))
        for rows in self.slices(1 << 22):
            block = self.block(rows).to_scipy(self.size, np.float64)
            sums[0, rows] = block @ np.ones(self.size)
            sums[1] += np.ones(block.shape[0]) @ block
        return sums

    def where(self, kept: np.ndarray) -> Self:
        """The matrix with only the entries where the mask is true."""
        indptr, indices, data = self.trimmed()
        positions = np.flatnonzero(kept)
        return type(self)(np.searchsorted(positions, indptr), indices[positions], data[positions])

    def row(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(self.indptr[number], self.indptr[number + 1])
        return self.indices[span], self.data[span]

    def entries_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The entry at each (row, column), by bisecting all the sorted rows at once."""
        low, end = self.indptr[rows], self.indptr[rows + 1]
        high, last = end, len(self.indices) - 1
        if last < 0:
            return np.zeros(len(low))
        while (searching := low < high).any():
            middle = (low + high) // 2
            below = searching & (self.indices[np.minimum(middle, last)] < columns)
            low, high = np.where(below, middle + 1, low), np.where(below, high, middle)
        at = np.minimum(low, last)
        return np.where((low < end) & (self.indices[at] == columns), self.data[at], 0.0)

    def to_scipy(self, columns: int, dtype: DTypeLike | None = None) -> Csr:
        """A SciPy matrix that shares the indices and, unless `dtype` differs, the data."""
        from scipy.sparse import csr_matrix

        indptr, indices, data = self.trimmed()
        # SciPy's constructor would copy the arrays, as it does any small view of a large one.
        matrix = csr_matrix((self.size, columns))
        index_type = np.int32 if len(indices) < 1 << 31 else np.int64
        matrix.indptr, matrix.indices = indptr.astype(index_type), indices.astype(index_type, copy=False)
        matrix.data = data.astype(dtype or data.dtype, copy=False)
        return matrix


class CsrSpool:
    """A matrix that grows by blocks of rows."""

    def __init__(self, dtype: DTypeLike, scratch: Scratch, lasting: bool = False) -> None:
        self._indices, self._data = scratch.spool(np.int32, lasting), scratch.spool(dtype, lasting)
        self._lengths: list[np.ndarray] = []

    def append(self, block: CsrRows) -> None:
        block = block.trimmed()
        self._indices.append(block.indices)
        self._data.append(block.data)
        self._lengths.append(block.lengths)

    def finish(self) -> CsrRows:
        return CsrRows(offsets_of(np.concatenate(self._lengths)), self._indices.finish(), self._data.finish())
