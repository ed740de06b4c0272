"""The online model with M-bar and S-bar written out as CSR, which a small vocabulary allows."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.counting import CONTEXTS
from ptcm_scale.linalg import Csr, CsrRows, SparsePlusLowRank, offsets_of, products, reciprocal, scaled, sums
from ptcm_scale.methods.paper.state import OnlineState
from ptcm_scale.runtime import Scratch
from ptcm_scale.store import Arrays, flattened

_MATRICES = ("direct", "fed", "semantic")  # two that add up to M-bar, and S-bar transposed
_VECTORS = tuple(f"{matrix}.{part}" for matrix in "ms" for part in ("sums", "cut", "background"))


def _sparse(dense: np.ndarray, scratch: Scratch) -> CsrRows:
    def block(span: slice) -> CsrRows:
        rows, columns = np.nonzero(dense[span])
        indptr = offsets_of(np.bincount(rows, minlength=span.stop - span.start))
        return CsrRows(indptr, columns.astype(np.int32), dense[span][rows, columns])

    return CsrRows.stacked(map(block, products.dense_slices(dense)), dense.dtype, scratch)


class Accumulators(NamedTuple):
    """M-bar and S-bar. Only models of 0.2.0 and earlier have a `fed` part or mass `cut` to a background."""

    arrays: Arrays
    size: int

    @staticmethod
    def names() -> list[str]:
        return [*_VECTORS, *(f"{name}.{part}" for name in _MATRICES for part in CsrRows._fields)]

    @classmethod
    def of(cls, m_bar: np.ndarray, s_bar_transposed: np.ndarray, scratch: Scratch) -> Self:
        arrays = dict.fromkeys(_VECTORS, np.zeros(size := len(m_bar)))
        arrays |= {"m.sums": m_bar.sum(1, dtype=float), "s.sums": s_bar_transposed.sum(1, dtype=float)}
        direct, semantic = _sparse(m_bar, scratch), _sparse(s_bar_transposed, scratch)
        arrays |= flattened(direct=direct, fed=CsrRows.blank(size, 0), semantic=semantic)
        return cls(Arrays(arrays), size)

    def _factored(self, name: str, *parts: str) -> SparsePlusLowRank:
        sparse, ones = [self.arrays.matrix(part, self.size) for part in parts], np.ones(self.size)
        cut, background = self.arrays[f"{name}.cut"], self.arrays[f"{name}.background"]
        return SparsePlusLowRank(ones, sparse, ones, cut[:, None], background[:, None])

    @property
    def m_bar(self) -> SparsePlusLowRank:
        return self._factored("m", "direct", "fed")

    @property
    def s_bar_transposed(self) -> SparsePlusLowRank:
        return self._factored("s", "semantic")

    def renumbered(self, ids: np.ndarray, size: int) -> Self:
        """A copy in a vocabulary of `size` words, in which its words have these ids."""
        arrays = {name: np.bincount(ids, self.arrays[name], size) for name in _VECTORS}
        for name in _MATRICES:
            arrays |= flattened(**{name: sums.renumbered(self.arrays.matrix(name, self.size), ids, size)})
        return type(self)(Arrays(arrays), size)


class AccumulatorState(OnlineState):
    not_in_slim = (*CONTEXTS, "loop")

    @cached_property
    def accumulators(self) -> Accumulators:
        return Accumulators(self.arrays, self.size)

    @cached_property
    def m(self) -> SparsePlusLowRank:
        m_bar, scales = self.accumulators.m_bar, reciprocal(self.weights)
        return replace(m_bar, row_scales=scales, left=scaled(scales, m_bar.left))

    @cached_property
    def _s_transposed(self) -> SparsePlusLowRank:
        return self.accumulators.s_bar_transposed.rows_scaled(reciprocal(self.arrays["s.sums"]))

    def s(self, x: np.ndarray) -> np.ndarray:
        return self._s_transposed.transposed_dot(x)

    def s_transposed(self, x: np.ndarray) -> np.ndarray:
        return self._s_transposed.dot(x)

    def accumulator(self, name: str) -> Csr:
        matrices = (self.arrays.matrix(part, self.size) for part in _MATRICES)
        direct, fed, semantic = (matrix.to_scipy(self.size, np.float64) for matrix in matrices)
        return direct + fed if name == "M_bar" else semantic.T.tocsr()
