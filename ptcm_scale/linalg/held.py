"""A sparse matrix that is held in blocks of rows: here, or spread over a cluster.

Work on a row never depends on its block, so both give the same results.
"""

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ptcm_scale.linalg import products
from ptcm_scale.linalg.rough import Operand
from ptcm_scale.linalg.rows import BLOCK_ENTRIES, Csr, Rows
from ptcm_scale.runtime import Pool, Scratch, Workers, balanced_slices, let_go

if TYPE_CHECKING:
    from distributed import Future

Work = Callable[[Rows], np.ndarray]  # gives a row for each row, and can be pickled


class Held(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def entries(self) -> int: ...

    def each(self, work: Work) -> Iterator[np.ndarray]: ...

    def transposed(self, costs: np.ndarray) -> "Held":
        """`costs` is roughly each column's number of entries."""


class Here:
    def __init__(self, matrix: Rows, pool: Pool, scratch: Scratch) -> None:
        self._matrix, self._pool, self._scratch = matrix, pool, scratch
        self.size, self.entries = matrix.size, matrix.entries

    def each(self, work: Work) -> Iterator[np.ndarray]:
        def on(rows: slice) -> np.ndarray:
            found = work(block := self._matrix.block(rows).trimmed())
            let_go(block.indices, block.data)
            return found

        return self._pool.map(on, self._matrix.slices(min(BLOCK_ENTRIES, max(1 << 17, self.entries // 16))))

    def transposed(self, costs: np.ndarray) -> "Here":
        strips = products.strips(self._matrix, balanced_slices(costs + 1, max(BLOCK_ENTRIES, 8 * self.size)))
        found = Rows.stacked(self._pool.map(products.Strip.transposed, strips), np.float32, self._scratch)
        let_go(*self._matrix[1:])
        return Here(found, self._pool, self._scratch)


def _columns(block: Rows, width: int, columns: slice) -> Csr:
    return block.to_scipy(width)[:, columns]


def _turned(*pieces: Csr) -> Rows:
    from scipy.sparse import vstack

    return Rows.of(vstack(pieces, "csr").T.tocsr())


class Spread(NamedTuple):
    workers: Workers
    blocks: list["Future"]  # of Rows
    size: int
    entries: int

    def each(self, work: Work) -> Iterator[np.ndarray]:
        shared = self.workers.share(work)
        return self.workers.results(
            self.workers.submit(operator.call, shared, block) for block in self.blocks
        )

    def transposed(self, costs: np.ndarray) -> "Spread":
        submit, width = self.workers.submit, len(costs)
        blocks = [
            submit(_turned, *(submit(_columns, block, width=width, columns=span) for block in self.blocks))
            for span in balanced_slices(costs + 1, (costs + 1).sum() / (2 * self.workers.threads))
        ]
        return Spread(self.workers, blocks, width, self.entries)


def filled(matrix: Held, work: Work, width: int, scratch: Scratch) -> np.ndarray:
    out, start = scratch.empty((matrix.size, width)), 0
    for block in matrix.each(work):
        out[start : (start := start + len(block))] = block
    return out


def rough_product(matrix: Held, dense: np.ndarray, pool: Pool, scratch: Scratch) -> np.ndarray:
    return filled(matrix, Operand.of(dense, pool, scratch).times, dense.shape[1], scratch)
