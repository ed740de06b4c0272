"""A sparse matrix in blocks of rows, held locally or on a cluster. No result depends on the blocks."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ptcm_scale.linalg import products
from ptcm_scale.linalg.csr import BLOCK_ENTRIES, Csr, CsrRows
from ptcm_scale.linalg.quantized import QuantizedMatrix
from ptcm_scale.runtime import DaskWorkers, Pool, Scratch, balanced_slices, placed, release_pages, slices

if TYPE_CHECKING:
    from distributed import Future

Work = Callable[[CsrRows], np.ndarray]  # returns one row per input row, and must be picklable

_MAX_TRANSPOSE_ENTRIES = 1 << 22  # per block, since transposing holds three copies of it in memory


class RowBlocks(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def entries(self) -> int: ...

    def each(self, work: Work) -> Iterator[np.ndarray]: ...

    def transposed(self, costs: np.ndarray) -> "RowBlocks":
        """The transpose. `costs` is roughly each column's number of entries."""


def _apply(work: Work, block: CsrRows) -> np.ndarray:
    result = work(block)
    release_pages(block.indices, block.data)
    return result


class LocalRowBlocks:
    def __init__(self, matrix: CsrRows, pool: Pool, scratch: Scratch) -> None:
        self._matrix, self._pool, self._scratch = matrix, pool, scratch
        self.size, self.entries = matrix.size, matrix.entries

    def each(self, work: Work) -> Iterator[np.ndarray]:
        spans = self._matrix.slices(min(BLOCK_ENTRIES, max(1 << 17, self.entries // 16)))
        return self._pool.map(lambda rows: _apply(work, self._matrix.block(rows).trimmed()), spans)

    def transposed(self, costs: np.ndarray) -> "LocalRowBlocks":
        spans = balanced_slices(costs + 1, max(BLOCK_ENTRIES, 8 * self.size))
        strips = products.strips(self._matrix, spans, self._pool)
        blocks = self._pool.map(products.ColumnStrip.transposed, strips)
        result = CsrRows.stacked(blocks, np.float32, self._scratch)
        release_pages(*self._matrix[1:])
        return LocalRowBlocks(result, self._pool, self._scratch)


def _slice_columns(block: CsrRows, width: int, columns: slice) -> Csr:
    piece = block.to_scipy(width)[:, columns]
    release_pages(block.indices, block.data)
    return piece


def _stack_and_transpose(*pieces: Csr) -> CsrRows:
    from scipy.sparse import vstack

    return CsrRows.stacked([CsrRows.of(vstack(pieces, "csr").T.tocsr())], np.float32, Scratch())


class DistributedRowBlocks(NamedTuple):
    workers: DaskWorkers
    blocks: list["Future"]  # each holds a CsrRows
    size: int
    entries: int

    def each(self, work: Work) -> Iterator[np.ndarray]:
        shared = self.workers.share(work)
        return self.workers.results(self.workers.submit(_apply, shared, block) for block in self.blocks)

    def transposed(self, costs: np.ndarray) -> "DistributedRowBlocks":
        submit, threads, width, blocks = self.workers.submit, self.workers.threads, len(costs), []
        spans = balanced_slices(costs + 1, min(_MAX_TRANSPOSE_ENTRIES, (costs + 1).sum() / (2 * threads)))
        for batch in slices(len(spans), threads):  # so that the pieces don't pile up
            for span in spans[batch]:
                cut = partial(submit, _slice_columns, width=width, columns=span)
                blocks.append(submit(_stack_and_transpose, *map(cut, self.blocks)))
            self.workers.wait(blocks[batch])
        return DistributedRowBlocks(self.workers, blocks, width, self.entries)


def map_rows(matrix: RowBlocks, work: Work, width: int, pool: Pool, scratch: Scratch) -> np.ndarray:
    out = scratch.empty((matrix.size, width))
    pool.each(lambda block: out.__setitem__(*block), placed(matrix.each(work), len))
    return out


def quantized_product(matrix: RowBlocks, dense: np.ndarray, pool: Pool, scratch: Scratch) -> np.ndarray:
    return map_rows(matrix, QuantizedMatrix.of(dense, pool, scratch).times, dense.shape[1], pool, scratch)
