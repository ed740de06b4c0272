"""A matrix that is sparse plus low-rank, applied to vectors without ever being formed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ptcm_scale.linalg.csr import Csr, CsrRows
from ptcm_scale.linalg.scaling import scaled
from ptcm_scale.runtime import SERIAL, Pool, Result, available_cores, slices

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator

Operator: TypeAlias = "LinearOperator"
Product = Callable[[np.ndarray], np.ndarray]

_BLOCK_ENTRIES = 1 << 20  # sparse entries converted to float64 at a time
_MAX_QUERY_THREADS = 4


def query_pool(large: bool) -> closing[Pool]:
    return closing(Pool(min(_MAX_QUERY_THREADS, available_cores()) if large else 1))


@dataclass(frozen=True)
class SparsePlusLowRank:
    """`diag(row_scales) @ sum(sparse) @ diag(column_scales) + diag(left_scales) @ left @ right.T`."""

    row_scales: np.ndarray
    sparse: Sequence[CsrRows]
    column_scales: np.ndarray
    left: np.ndarray
    right: np.ndarray
    left_scales: np.ndarray = field(default_factory=lambda: np.ones(1))

    def rows_scaled(self, scales: np.ndarray | np.floating) -> "SparsePlusLowRank":
        return replace(self, row_scales=self.row_scales * scales, left_scales=self.left_scales * scales)

    def rows_dot(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        """`self.dot(x)[rows]`, computing only those rows."""
        operand, size = np.ascontiguousarray(scaled(self.column_scales, x)), len(x)
        sparse = np.sum([term.to_scipy(size)[rows] @ operand for term in self.sparse], 0)
        low_rank = self.left[rows] @ (self.right.T @ x)
        left_scales = np.broadcast_to(self.left_scales, size)[rows]
        return scaled(self.row_scales[rows], sparse) + scaled(left_scales, low_rank)

    def _map_blocks(self, pool: Pool, product: Callable[[slice, Csr], Result]) -> Iterator[Result]:
        def run(task: tuple[CsrRows, slice]) -> Result:
            term, rows = task
            return product(rows, term.block(rows).to_scipy(len(self.row_scales), np.float64))

        return pool.map(run, [(term, rows) for term in self.sparse for rows in term.slices(_BLOCK_ENTRIES)])

    def dot(self, x: np.ndarray, pool: Pool | None = None) -> np.ndarray:
        operand, out = np.ascontiguousarray(scaled(self.column_scales, x)), np.zeros(x.shape)
        large = sum(term.entries for term in self.sparse) > 4 * _BLOCK_ENTRIES
        with query_pool(large) as default_pool:
            for rows, part in self._map_blocks(
                pool or default_pool, lambda rows, block: (rows, block @ operand)
            ):
                out[rows] += part
        return scaled(self.row_scales, out) + scaled(
            self.left_scales, _low_rank_dot(self.left, self.right, x)
        )

    def transposed_dot(self, x: np.ndarray, pool: Pool = SERIAL) -> np.ndarray:
        operand = np.ascontiguousarray(scaled(self.row_scales, x))
        used = np.flatnonzero(operand.reshape(len(x), -1).any(1))
        if 8 * len(used) < len(x):  # x is mostly zeros, so read only the rows that it selects
            parts: Iterator[np.ndarray] = (m.to_scipy(len(x))[used].T @ operand[used] for m in self.sparse)
        else:
            parts = self._map_blocks(pool, lambda rows, block: block.T @ operand[rows])
        out = scaled(self.column_scales, sum(parts, np.zeros(x.shape)))
        return out + _low_rank_dot(self.right, self.left, scaled(self.left_scales, x))


def _low_rank_dot(outer: np.ndarray, inner: np.ndarray, x: np.ndarray) -> np.ndarray:
    """`outer @ inner.T @ x`, widening the factors to float64 a block at a time."""
    spans = slices(len(x), 1 << 13)
    core = sum(inner[rows].T @ x[rows] for rows in spans)
    return np.concatenate([outer[rows] @ core for rows in spans])


def as_scipy(size: int, dot: Product, transposed_dot: Product) -> Operator:
    from scipy.sparse.linalg import LinearOperator

    def on_arrays(product: Product) -> Product:
        return lambda x: product(x.toarray() if hasattr(x, "toarray") else np.asarray(x))

    dot, back = on_arrays(dot), on_arrays(transposed_dot)
    return LinearOperator((size, size), dot, rmatvec=back, matmat=dot, rmatmat=back, dtype=np.float64)
