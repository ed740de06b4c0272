"""Sparse products with a dense matrix quantized to 8 bits: accurate to about 1%, and twice as fast."""

from typing import NamedTuple, Self

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.kernels import PANEL, PREFETCH_DISTANCE
from ptcm_scale.linalg import products
from ptcm_scale.linalg.csr import CsrRows
from ptcm_scale.linalg.scaling import reciprocal
from ptcm_scale.runtime import Pool, Scratch


class QuantizedMatrix(NamedTuple):
    """The dense operand of a product. A small one is not quantized, and has no scales."""

    panels: np.ndarray
    row_scales: np.ndarray
    column_scales: np.ndarray
    width: int

    @classmethod
    def of(cls, dense: np.ndarray, pool: Pool, scratch: Scratch) -> Self:
        (size, width), spans = dense.shape, products.dense_slices(dense)
        if dense.size <= products.MAX_SMALL_ENTRIES:
            return cls(products.panels_of(dense, pool, scratch), np.zeros(0), np.zeros(0), width)
        norms, scales = np.zeros(products.padded(width), np.float32), np.empty(size, np.float32)
        squares = pool.map(lambda rows: np.einsum("ij,ij->j", dense[rows], dense[rows]), spans)
        norms[:width] = np.sqrt(sum(squares))
        panels = products.aligned((len(norms) // PANEL, size, PANEL // 2), np.int16, scratch)

        def pack(rows: slice) -> None:
            block = np.zeros((rows.stop - rows.start, len(norms)), np.float32)
            np.multiply(dense[rows], reciprocal(norms[:width]), out=block[:, :width], casting="same_kind")
            kernels.quantized.pack(block, panels, rows.start, scales[rows])

        pool.each(pack, spans)
        return cls(panels, scales, norms, width)

    def times(self, block: CsrRows) -> np.ndarray:
        """`block @ dense`."""
        out = np.empty((block.size, len(self.panels) * PANEL), np.float32)
        if not len(self.row_scales):
            products.multiply_block(block, self.panels, out)
            return out[:, : self.width]
        indptr, indices, data = block.trimmed()
        weights, units = np.empty(len(data), np.int16), np.empty((block.size, 2), np.float32)
        kernels.quantized.round_weights(indptr, indices, data, self.row_scales, weights, units)
        indices = np.concatenate([indices, np.zeros(PREFETCH_DISTANCE, np.int32)])
        kernels.quantized.multiply(indptr, indices, weights, units, self.panels, self.column_scales, out)
        return out[:, : self.width]
