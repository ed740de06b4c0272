"""A sparse matrix that is held in blocks of rows: here, or spread over a cluster.

Work on a row never depends on its block, so both give the same results.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ptcm_scale.linalg import products
from ptcm_scale.linalg.csr import BLOCK_ENTRIES, Csr, CsrRows
from ptcm_scale.linalg.quantized import QuantizedMatrix
from ptcm_scale.runtime import DaskWorkers, Pool, Scratch, balanced_slices, release_pages, slices

if TYPE_CHECKING:
    from distributed import Future

Work = Callable[[CsrRows], np.ndarray]  # gives a row for each row, and can be pickled

_WORKER_ENTRIES = 1 << 22  # in a transposed block, which is in memory three times while it is made


class RowBlocks(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def entries(self) -> int: ...

    def each(self, work: Work) -> Iterator[np.ndarray]: ...

    def transposed(self, costs: np.ndarray) -> "RowBlocks":
        """`costs` is roughly each column's number of entries."""


def _worked(work: Work, block: CsrRows) -> np.ndarray:
    found = work(block)
    release_pages(block.indices, block.data)
    return found


class LocalRowBlocks:
    def __init__(self, matrix: CsrRows, pool: Pool, scratch: Scratch) -> None:
        self._matrix, self._pool, self._scratch = matrix, pool, scratch
        self.size, self.entries = matrix.size, matrix.entries

    def each(self, work: Work) -> Iterator[np.ndarray]:
        spans = self._matrix.slices(min(BLOCK_ENTRIES, max(1 << 17, self.entries // 16)))
        return self._pool.map(lambda rows: _worked(work, self._matrix.block(rows).trimmed()), spans)

    def transposed(self, costs: np.ndarray) -> "LocalRowBlocks":
        strips = products.strips(self._matrix, balanced_slices(costs + 1, max(BLOCK_ENTRIES, 8 * self.size)))
        found = CsrRows.stacked(
            self._pool.map(products.ColumnStrip.transposed, strips), np.float32, self._scratch
        )
        release_pages(*self._matrix[1:])
        return LocalRowBlocks(found, self._pool, self._scratch)


def _columns(block: CsrRows, width: int, columns: slice) -> Csr:
    piece = block.to_scipy(width)[:, columns]
    release_pages(block.indices, block.data)
    return piece


def _turned(*pieces: Csr) -> CsrRows:
    from scipy.sparse import vstack

    return CsrRows.stacked([CsrRows.of(vstack(pieces, "csr").T.tocsr())], np.float32, Scratch())


class DistributedRowBlocks(NamedTuple):
    workers: DaskWorkers
    blocks: list["Future"]  # of Rows
    size: int
    entries: int

    def each(self, work: Work) -> Iterator[np.ndarray]:
        shared = self.workers.share(work)
        return self.workers.results(self.workers.submit(_worked, shared, block) for block in self.blocks)

    def transposed(self, costs: np.ndarray) -> "DistributedRowBlocks":
        submit, threads, width, blocks = self.workers.submit, self.workers.threads, len(costs), []
        spans = balanced_slices(costs + 1, min(_WORKER_ENTRIES, (costs + 1).sum() / (2 * threads)))
        for wave in slices(len(spans), threads):  # so that the pieces don't pile up
            for span in spans[wave]:
                cut = partial(submit, _columns, width=width, columns=span)
                blocks.append(submit(_turned, *map(cut, self.blocks)))
            self.workers.wait(blocks[wave])
        return DistributedRowBlocks(self.workers, blocks, width, self.entries)


def filled(matrix: RowBlocks, work: Work, width: int, scratch: Scratch) -> np.ndarray:
    out, start = scratch.empty((matrix.size, width)), 0
    for block in matrix.each(work):
        out[start : (start := start + len(block))] = block
    return out


def quantized_product(matrix: RowBlocks, dense: np.ndarray, pool: Pool, scratch: Scratch) -> np.ndarray:
    return filled(matrix, QuantizedMatrix.of(dense, pool, scratch).times, dense.shape[1], scratch)
