"""Threaded sparse products, sums and transposes. Blocks are fixed, so results don't depend on threads."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale import kernels
from ptcm_scale.kernels import PANEL
from ptcm_scale.linalg.csr import BLOCK_ENTRIES, CsrRows, offsets_of
from ptcm_scale.runtime import SERIAL, Pool, Scratch, balanced_slices, slices

MAX_SMALL_ENTRIES = 1 << 19  # up to this size, a dense matrix is as cheap to process in float64
_PANEL_CACHE_BYTES = 1 << 19  # how much of a panel is in use at one time
_MIN_ENTRIES_PER_STEP = 64  # per sparse row, on average, in each step over the columns
_CACHE_LINE_BYTES = 64
_STRIPS_PER_BATCH = 16


def padded(width: int) -> int:
    """`width` rounded up to whole panels, which costs no more to multiply."""
    return -(-width // PANEL) * PANEL


def dense_slices(matrix: np.ndarray) -> list[slice]:
    return slices(len(matrix), max(256, (1 << 19) // max(1, matrix.shape[1])))


def one_hot(size: int, words: Sequence[int] | np.ndarray, dtype: DTypeLike = np.float64) -> np.ndarray:
    """A matrix with a one-hot column for each word id."""
    columns = np.zeros((size, len(words)), dtype)
    columns[words, np.arange(len(words))] = 1
    return columns


def aligned(shape: tuple[int, ...], dtype: DTypeLike, scratch: Scratch) -> np.ndarray:
    """An array that starts at a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    flat = scratch.empty((size + _CACHE_LINE_BYTES,), np.uint8)
    return flat[-flat.ctypes.data % _CACHE_LINE_BYTES :][:size].view(dtype).reshape(shape)


def panels_of(
    dense: np.ndarray, pool: Pool, scratch: Scratch, scales: np.ndarray | None = None
) -> np.ndarray:
    """A dense operand with its rows scaled, cut into panels of PANEL columns."""
    panels = aligned((padded(dense.shape[1]) // PANEL, len(dense), PANEL), np.float32, scratch)

    def pack(rows: slice) -> None:
        block = dense[rows] if scales is None else dense[rows] * scales[rows, None].astype(np.float32)
        if block.shape[1] % PANEL:
            block = np.pad(block, ((0, 0), (0, -block.shape[1] % PANEL)))
        panels[:, rows] = block.reshape(len(block), -1, PANEL).swapaxes(0, 1)

    pool.each(pack, dense_slices(dense))
    return panels


def multiply_block(block: CsrRows, panels: np.ndarray, out: np.ndarray) -> None:
    # Where rows are short, narrow steps would cost more in loop overhead than they save.
    min_step = _MIN_ENTRIES_PER_STEP * panels.shape[1] * block.size // (block.entries + 1)
    step = max(_PANEL_CACHE_BYTES // panels.strides[1], min_step)
    out[:] = 0
    kernels.products.multiply_panels(*block, panels, step, np.empty((2, block.size), np.int64), out)


def multiply(
    matrix: CsrRows, dense: np.ndarray, pool: Pool, scratch: Scratch, scales: np.ndarray | None = None
) -> np.ndarray:
    """`matrix @ diag(scales) @ dense`."""
    panels = panels_of(dense, pool, scratch, scales)
    out = scratch.empty((matrix.size, len(panels) * PANEL))
    entries = min(2 * BLOCK_ENTRIES, max(1 << 17, matrix.entries // 16))  # more rows reuse more of a panel
    pool.each(lambda rows: multiply_block(matrix.block(rows), panels, out[rows]), matrix.slices(entries))
    return out[:, : dense.shape[1]]


def margins(matrix: CsrRows, columns: int, pool: Pool) -> tuple[np.ndarray, np.ndarray]:
    """The row sums and the column sums."""
    row_sums = np.empty(matrix.size)

    def block_sums(rows: slice) -> np.ndarray:
        column_sums = np.zeros(columns)
        kernels.products.add_margins(*matrix.block(rows), row_sums[rows], column_sums)
        return column_sums

    return row_sums, sum(pool.map(block_sums, matrix.slices(8 * BLOCK_ENTRIES)), np.zeros(columns))


class ColumnStrip(NamedTuple):
    """A range of a matrix's columns: the entries `starts[r]:stops[r]` of each row r."""

    matrix: CsrRows
    columns: slice
    starts: np.ndarray
    stops: np.ndarray

    @property
    def entries(self) -> int:
        return int((self.stops - self.starts).sum())

    def transposed_into(self, indices: np.ndarray, data: np.ndarray) -> CsrRows:
        first = self.columns.start
        indptr = np.zeros(self.columns.stop - first + 2, np.int64)
        source = (self.starts, self.stops, self.matrix.indices, self.matrix.data)
        kernels.products.transpose_strip(*source, first, indptr, indices, data)
        return CsrRows(indptr[:-1], indices, data)

    def transposed(self) -> CsrRows:
        return self.transposed_into(*CsrRows.blank(0, self.entries, self.matrix.data.dtype)[1:])


def strips(matrix: CsrRows, spans: Sequence[slice], pool: Pool = SERIAL) -> Iterator[ColumnStrip]:
    """Cut a matrix with sorted rows into consecutive column ranges, which any thread can then transpose."""
    cursors = matrix.indptr[:-1].copy()

    def advance(columns: list[int], edges: np.ndarray, rows: slice) -> None:
        for column, edge in zip(columns, edges, strict=True):
            kernels.products.advance(matrix.indptr[rows.start :], matrix.indices, cursors[rows], column)
            edge[rows] = cursors[rows]

    for batch in (spans[each] for each in slices(len(spans), _STRIPS_PER_BATCH)):
        columns = [batch[0].start, *(span.stop for span in batch)]
        edges = np.empty((len(columns), matrix.size), np.int64)
        pool.each(partial(advance, columns, edges), slices(matrix.size, max(2048, matrix.size // 16)))
        yield from map(partial(ColumnStrip, matrix), batch, edges, edges[1:])


def transposed(matrix: CsrRows, costs: np.ndarray, pool: Pool, scratch: Scratch) -> CsrRows:
    """The transpose of a matrix with sorted rows. `costs` is roughly each column's number of entries."""
    indices, data = (scratch.empty((matrix.entries,), dtype) for dtype in (np.int32, matrix.data.dtype))

    def fill(strip: ColumnStrip) -> np.ndarray:
        tail = slice(int((strip.starts - matrix.indptr[:-1]).sum()), None)
        return strip.transposed_into(indices[tail], data[tail]).lengths

    spans = balanced_slices(costs + 1, max(BLOCK_ENTRIES, 8 * matrix.size))
    return CsrRows(
        offsets_of(np.concatenate(list(pool.map(fill, strips(matrix, spans, pool))))), indices, data
    )
