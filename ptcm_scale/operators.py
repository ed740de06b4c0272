"""Internal. M and S of a stored model, applied to vectors without ever being formed."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ptcm_scale.corpora.job import Job, slices
from ptcm_scale.corpora.resources import available_cores
from ptcm_scale.record import Record
from ptcm_scale.rows import Rows
from ptcm_scale.scaling import reciprocal

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix
    from scipy.sparse.linalg import LinearOperator

T = TypeVar("T")
Product = Callable[[np.ndarray], np.ndarray]

_BLOCK_ENTRIES = 1 << 20  # widened to float64 at a time
_QUERY_THREADS = 4


def scaled(scales: np.ndarray, x: np.ndarray) -> np.ndarray:
    """`diag(scales) @ x`, for a vector or a matrix."""
    return (x.T * scales).T


@dataclass(frozen=True)
class Factored:
    """`diag(row_scales) @ sum(sparse) @ diag(column_scales) + diag(left_scales) @ left @ right.T`."""

    row_scales: np.ndarray
    sparse: Sequence[Rows]
    column_scales: np.ndarray
    left: np.ndarray
    right: np.ndarray
    left_scales: np.ndarray = field(default_factory=lambda: np.ones(1))

    def rows_scaled(self, scales: np.ndarray | np.floating) -> "Factored":
        return replace(self, row_scales=self.row_scales * scales, left_scales=self.left_scales * scales)

    def _blocks(
        self, mapper: Callable[..., Iterator[T]], product: Callable[[slice, "csr_matrix"], T]
    ) -> Iterator[T]:
        def run(task: tuple[Rows, slice]) -> T:
            return product(task[1], task[0].block(task[1]).to_scipy(len(self.row_scales), np.float64))

        tasks = [(term, rows) for term in self.sparse for rows in term.slices(_BLOCK_ENTRIES)]
        return mapper(run, tasks)

    def dot(self, x: np.ndarray, job: Job | None = None) -> np.ndarray:
        operand, out = np.ascontiguousarray(scaled(self.column_scales, x)), np.zeros(x.shape)
        with ThreadPoolExecutor(min(_QUERY_THREADS, available_cores())) as pool:
            large = sum(term.entries for term in self.sparse) > 4 * _BLOCK_ENTRIES
            mapper: Callable[..., Iterator[Any]] = job.map if job else pool.map if large else map
            for rows, part in self._blocks(mapper, lambda rows, block: (rows, block @ operand)):
                out[rows] += part
        return scaled(self.row_scales, out) + scaled(self.left_scales, _through(self.left, self.right, x))

    def transposed_dot(self, x: np.ndarray, job: Job | None = None) -> np.ndarray:
        operand = np.ascontiguousarray(scaled(self.row_scales, x))
        used = np.flatnonzero(operand.reshape(len(x), -1).any(1))
        if 8 * len(used) < len(x):  # a word or a context: read its rows alone
            parts = (term.to_scipy(len(x))[used].T @ operand[used] for term in self.sparse)
        else:
            parts = self._blocks(job.map if job else map, lambda rows, block: block.T @ operand[rows])  # type: ignore[assignment]
        out = scaled(self.column_scales, sum(parts, np.zeros(x.shape)))
        return out + _through(self.right, self.left, scaled(self.left_scales, x))


def _through(outer: np.ndarray, inner: np.ndarray, x: np.ndarray) -> np.ndarray:
    """`outer @ inner.T @ x`, widening the factors to float64 a block at a time."""
    spans = slices(len(x), 1 << 13)
    core = sum(inner[rows].T @ x[rows] for rows in spans)
    return np.concatenate([outer[rows] @ core for rows in spans])


class Operators:
    """In the paper's orientation: rows of M, and columns of S, belong to words and sum to one."""

    def __init__(self, record: Record) -> None:
        self._record, self._arrays, self.size = record, record.arrays, record.size
        self._method = record.settings.method
        # ptcm-mi feeds back into its vectors only: it predicts from M0.
        self.phi: float = (
            0.0 if self._method == "ptcm-mi" else record.meta["fit"].get("phi_now", record.settings.phi)
        )

    @cached_property
    def weights(self) -> np.ndarray:
        """W: the row sums of M-bar."""
        if "m.sums" not in self._arrays:
            self._record.require_full()
        return self._arrays["m.sums"]

    def _accumulated(self, name: str, sparse: list[Rows]) -> Factored:
        scales = reciprocal(self._arrays[f"{name}.sums"])
        cut, background = self._arrays[f"{name}.cut"], self._arrays[f"{name}.background"]
        return Factored(scales, sparse, np.ones(self.size), (cut * scales)[:, None], background[:, None])

    @cached_property
    def m(self) -> Factored:
        if self._method == "ptcm":
            return self._accumulated("m", [self._record.matrix("direct"), self._record.matrix("fed")])
        factors = [self._arrays.get(f"m.{side}", np.zeros((self.size, 0))) for side in ("left", "right")]
        direct = 1 - self.phi * (self.weights > 0)  # a word with no column in S feeds back itself
        return Factored(reciprocal(self.weights), [self._record.matrix("drift")], direct, *factors)

    @cached_property
    def _s_transposed(self) -> Factored:
        return self._accumulated("s", [self._record.matrix("semantic")])

    def s(self, x: np.ndarray) -> np.ndarray:
        if self._method == "ptcm":
            return self._s_transposed.transposed_dot(x)
        return self.gram(scaled(reciprocal(self._arrays["gram.sums"]), x))  # eq. 18

    def s_transposed(self, x: np.ndarray) -> np.ndarray:
        if self._method == "ptcm":
            return self._s_transposed.dot(x)
        return scaled(reciprocal(self._arrays["gram.sums"]), self.gram(x))

    def gram(self, x: np.ndarray) -> np.ndarray:
        return self.m.dot(self.m.transposed_dot(x))

    @cached_property
    def _direct_share(self) -> np.ndarray:
        return 1 - self.phi * (self._arrays["s.sums" if self._method == "ptcm" else "m.sums"] > 0)

    def context_input(self, x: np.ndarray) -> np.ndarray:
        """(1 - phi) f + phi S f, or f where S f is zero (eq. 27)."""
        return scaled(self._direct_share, x) + self.phi * self.s(x) if self.phi else x

    def context_input_transposed(self, x: np.ndarray) -> np.ndarray:
        return scaled(self._direct_share, x) + self.phi * self.s_transposed(x) if self.phi else x

    def transitions(self) -> "LinearOperator":
        """Eq. 45."""
        rho = self._record.drift.table(self.size).mean(0)

        def unscaled_transposed(x: np.ndarray) -> np.ndarray:
            cue = self.m.transposed_dot(scaled(self.weights, x))
            return scaled(rho, self.m.dot(cue)) + scaled(1 - rho, self.context_input_transposed(cue))

        scales = reciprocal(unscaled_transposed(np.ones(self.size)))

        def dot(x: np.ndarray) -> np.ndarray:
            x = scaled(scales, x)
            context = self.m.transposed_dot(scaled(rho, x)) + self.context_input(scaled(1 - rho, x))
            return scaled(self.weights, self.m.dot(context))

        return self.as_scipy(dot, lambda x: scaled(scales, unscaled_transposed(x)))

    def as_scipy(self, dot: Product, transposed_dot: Product) -> "LinearOperator":
        from scipy.sparse.linalg import LinearOperator

        def on_arrays(product: Product) -> Product:
            return lambda x: product(x.toarray() if hasattr(x, "toarray") else np.asarray(x))

        dot, transposed_dot = on_arrays(dot), on_arrays(transposed_dot)
        return LinearOperator(
            (self.size, self.size),
            dot,
            rmatvec=transposed_dot,
            matmat=dot,
            rmatmat=transposed_dot,
            dtype=np.float64,
        )
