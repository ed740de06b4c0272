"""Internal. Threaded sparse and dense algebra. Blocks are fixed, so results don't depend on threads."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ptcm_scale.corpora.job import Job, balanced_slices, slices
from ptcm_scale.corpora.lexicon import offsets_of
from ptcm_scale.kernels import products as kernels
from ptcm_scale.kernels.intrinsics import PANEL
from ptcm_scale.rows import BLOCK_ENTRIES, Rows
from ptcm_scale.scaling import reciprocal

_SMALL = 1 << 19  # entries of a dense matrix up to which float64 costs nothing
_CACHED_BYTES = 1 << 19  # of a panel, in use at one time
_RUN = 64  # entries of a row that a step of columns should hold
_LINE = 16  # float32 numbers in a cache line


def padded(width: int) -> int:
    """The width that costs no more than `width` does."""
    return -(-width // PANEL) * PANEL


def dense_slices(matrix: np.ndarray) -> list[slice]:
    return slices(len(matrix), max(256, (1 << 19) // max(1, matrix.shape[1])))


def panels_of(
    dense: np.ndarray, job: Job, scales: np.ndarray | None = None, rough: bool = False
) -> np.ndarray:
    """A dense operand with its rows scaled, cut into panels of PANEL columns and aligned to cache lines.

    `rough` panels keep 8 bits of each mantissa, which halves the traffic that limits a product.
    """
    rough = rough and dense.size > _SMALL
    shape = (padded(dense.shape[1]) // PANEL, len(dense), PANEL // 2 if rough else PANEL)
    flat = job.empty((math.prod(shape) + _LINE,), np.uint32 if rough else np.float32)
    panels = flat[-flat.ctypes.data // 4 % _LINE :][: math.prod(shape)].reshape(shape)

    def pack(rows: slice) -> None:
        block = dense[rows] if scales is None else dense[rows] * scales[rows, None].astype(np.float32)
        if block.shape[1] % PANEL:
            block = np.pad(block, ((0, 0), (0, -block.shape[1] % PANEL)))
        block = np.ascontiguousarray(block, np.float32)
        if rough:
            kernels.pack_halves(block.view(np.uint32), panels, rows.start)
        else:
            panels[:, rows] = block.reshape(len(block), -1, PANEL).swapaxes(0, 1)

    job.each(pack, dense_slices(dense))
    return panels


def multiply_block(block: Rows, panels: np.ndarray, out: np.ndarray) -> None:
    # Where rows are short, narrow steps would cost more in loop overhead than they save.
    step = max(_CACHED_BYTES // panels.strides[1], _RUN * panels.shape[1] * block.size // (block.entries + 1))
    out[:] = 0
    kernels.multiply_panels(*block, panels, step, np.empty((2, block.size), np.int64), out)


def multiply(
    matrix: Rows, dense: np.ndarray, job: Job, scales: np.ndarray | None = None, rough: bool = False
) -> np.ndarray:
    """`matrix @ diag(scales) @ dense`."""
    panels = panels_of(dense, job, scales, rough)
    out = job.empty((matrix.size, len(panels) * PANEL))
    entries = min(2 * BLOCK_ENTRIES, max(1 << 17, matrix.entries // 16))  # more rows reuse more of a panel
    job.each(lambda rows: multiply_block(matrix.block(rows), panels, out[rows]), matrix.slices(entries))
    return out[:, : dense.shape[1]]


def margins(matrix: Rows, columns: int, job: Job) -> tuple[np.ndarray, np.ndarray]:
    """The row sums and the column sums."""
    row_sums = np.empty(matrix.size)

    def block_sums(rows: slice) -> np.ndarray:
        column_sums = np.zeros(columns)
        kernels.add_margins(*matrix.block(rows), row_sums[rows], column_sums)
        return column_sums

    return row_sums, sum(job.map(block_sums, matrix.slices(8 * BLOCK_ENTRIES)), np.zeros(columns))


class Strip(NamedTuple):
    """A range of a matrix's columns: the entries `starts[r]:stops[r]` of each row r."""

    matrix: Rows
    columns: slice
    starts: np.ndarray
    stops: np.ndarray

    @property
    def entries(self) -> int:
        return int((self.stops - self.starts).sum())

    def transposed_into(self, indices: np.ndarray, data: np.ndarray) -> Rows:
        indptr, first = np.zeros(self.columns.stop - self.columns.start + 2, np.int64), self.columns.start
        kernels.transpose_strip(self.starts, self.stops, *self.matrix[1:], first, indptr, indices, data)
        return Rows(indptr[:-1], indices, data)

    def transposed(self) -> Rows:
        return self.transposed_into(*Rows.blank(0, self.entries, self.matrix.data.dtype)[1:])


def strips(matrix: Rows, spans: Iterable[slice]) -> Iterator[Strip]:
    """For consecutive ranges of columns from 0 on. The matrix's rows must be sorted.

    Finding a strip is quick; transposing it is left to any thread.
    """
    starts = matrix.indptr[:-1]
    for span in spans:
        stops = starts.copy()
        kernels.advance(matrix.indptr, matrix.indices, stops, span.stop)
        yield Strip(matrix, span, starts, stops)
        starts = stops


def transposed(matrix: Rows, costs: np.ndarray, job: Job) -> Rows:
    """The transpose of a matrix with sorted rows. `costs` is roughly each column's number of entries."""
    indices, data = (job.empty((matrix.entries,), dtype) for dtype in (np.int32, matrix.data.dtype))

    def fill(strip: Strip) -> np.ndarray:
        place = slice(int((strip.starts - matrix.indptr[:-1]).sum()), None)
        return strip.transposed_into(indices[place], data[place]).lengths

    spans = balanced_slices(costs + 1, max(BLOCK_ENTRIES, 8 * matrix.size))
    return Rows(offsets_of(np.concatenate(list(job.map(fill, strips(matrix, spans))))), indices, data)


def rotate(dense: np.ndarray, rotation: np.ndarray, job: Job) -> np.ndarray:
    """`dense @ rotation`, in the memory of `dense`."""
    rotation = rotation.astype(np.float64 if dense.size <= _SMALL else np.float32)
    out = dense[:, : rotation.shape[1]]

    def rotate_block(rows: slice) -> None:
        out[rows] = dense[rows] @ rotation

    job.each(rotate_block, dense_slices(dense))
    return out


def principal_axes(dense: np.ndarray, job: Job) -> tuple[np.ndarray, np.ndarray]:
    """The singular values of a tall matrix, largest first, and its right singular vectors.

    Values that are lost in rounding come back as zero.
    """
    small = dense.size <= _SMALL

    def gram(rows: slice) -> np.ndarray:
        block: np.ndarray = dense[rows].astype(np.float64 if small else np.float32, copy=False)
        return block.T @ block

    values, axes = np.linalg.eigh(sum(job.map(gram, dense_slices(dense)), np.zeros((dense.shape[1],) * 2)))
    values[values <= values[-1] * (1e-12 if small else 1e-8)] = 0
    return np.sqrt(values[::-1]), axes[:, ::-1]


def orthonormal(dense: np.ndarray, job: Job) -> np.ndarray:
    sigma, axes = principal_axes(dense, job)
    return rotate(dense, axes * reciprocal(sigma), job)


def random_start(rows: int, width: int, job: Job) -> np.ndarray:
    """Seeded, so that training is deterministic."""
    start = job.empty((rows, width))

    def fill(span: slice) -> None:
        np.random.default_rng(span.start).random(out=start[span], dtype=np.float32)
        start[span] -= 0.5

    job.each(fill, dense_slices(start))
    return start


def sketch(matrix: Rows, width: int, job: Job) -> np.ndarray:
    """A cheap random product: each column is added, with a seeded sign, to one of `width`."""
    columns = int(matrix.indices.max(initial=0)) + 1
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), columns)
    buckets, out = np.arange(columns, dtype=np.int32) % width, job.empty((matrix.size, width))

    def fill(rows: slice) -> None:
        out[rows] = 0
        kernels.add_to_buckets(*matrix.block(rows), buckets, signs, out[rows])

    job.each(fill, matrix.slices())
    return out
