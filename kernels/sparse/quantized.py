"""A sparse matrix times a dense one that is rounded to bytes."""

import numpy as np

from ptcm_scale.kernels import PANEL
from ptcm_scale.kernels.intrinsics import add_byte_rows
from ptcm_scale.kernels.jit import Array, kernel, reordering_helper

_RUN = 32  # entries that are summed in 16 bits
_LARGEST = 126  # byte, which leaves room to make up for its partner
_HALF = PANEL // 2


@reordering_helper
def _largest(bits: Array) -> int:
    """The bits of the largest size among floats, which sort as integers do."""
    largest = np.int32(0)
    for i in range(len(bits)):
        largest = max(largest, np.int32(bits[i] & 0x7FFFFFFF))
    return int(largest)


@kernel
def pack(dense: Array, panels: Array, first_row: int, scales: Array) -> None:
    """Round each row, of a width that is a multiple of PANEL, to a scale times bytes."""
    bits, scale_bits = dense.view(np.int32), scales.view(np.int32)
    for row in range(len(dense)):
        scale_bits[row] = _largest(bits[row])
        factor = np.float32(_LARGEST) / max(scales[row], np.float32(1e-30))
        scales[row] /= np.float32(_LARGEST * 256)
        for number in range(len(panels)):
            source, target = dense[row, number * PANEL :], panels[number, first_row + row]
            for i in range(_HALF):
                low = np.int32(np.rint(source[i] * factor)) & 255
                high = np.int32(np.rint(source[_HALF + i] * factor - np.float32(low) / np.float32(256)))
                target[i] = high * 256 + low


@kernel
def round_weights(
    indptr: Array, indices: Array, data: Array, scales: Array, weights: Array, units: Array
) -> None:
    """`data` times its columns' `scales` as int16, in a unit for each row under which no run overflows.

    `units` gets each row's unit, and what its products lose on average by being rounded down.
    """
    for row in range(len(units)):
        start, stop, most = indptr[row], indptr[row + 1], np.float32(1e-30)
        for first in range(start, stop, _RUN):
            total = np.float32(0)
            for j in range(first, min(first + _RUN, stop)):
                total += abs(data[np.uintp(j)] * scales[np.uintp(indices[np.uintp(j)])])
            most = max(most, total)
        factor, terms = np.float32(32_700) / most, 0
        for j in range(start, stop):
            weight = data[np.uintp(j)] * scales[np.uintp(indices[np.uintp(j)])] * factor
            weights[np.uintp(j)] = np.int32(np.rint(weight))
            terms += weights[np.uintp(j)] != 0
        units[row, 0], units[row, 1] = np.float32(65_536) / factor, terms / 2


@kernel
def multiply(
    indptr: Array,
    indices: Array,
    weights: Array,
    units: Array,
    panels: Array,
    column_scales: Array,
    out: Array,
) -> None:
    """A row's result does not depend on the rows that it is given with."""
    for number in range(len(panels)):
        panel, scales = panels[number], column_scales[number * PANEL :]
        for row in range(len(units)):
            start, stop, total = indptr[row], indptr[row + 1], out[row, number * PANEL :]
            for i in range(PANEL):
                total[i] = units[row, 1]
            for first in range(start, stop, _RUN):
                add_byte_rows(indices, weights, first, min(first + _RUN, stop), panel, total)
            for i in range(PANEL):
                total[i] *= units[row, 0] * scales[i]
