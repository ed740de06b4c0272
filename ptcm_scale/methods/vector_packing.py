"""Quantize unit vectors to int4, int8 or float16."""

import numpy as np

from ptcm_scale.linalg import products, unit
from ptcm_scale.store import Arrays

NUMBER_TYPES = ("int4", "int8", "float16")
PACKED = "packed"  # the array that stands in for "vectors"
_INT4_SCALES = (7, 9, 11, 14)  # what a row's largest entry may be scaled to, before it is clipped to 7


def pack(block: np.ndarray, dtype: str) -> np.ndarray:
    """Quantize the rows. Only their directions are kept, so no scale is stored."""
    if dtype == "float16":
        return block.astype(dtype)
    scaled = block / np.maximum(np.abs(block).max(1, keepdims=True), 1e-30)
    if dtype == "int8":
        return np.rint(127 * scaled).astype(dtype)
    candidates = np.array([np.clip(np.rint(scale * scaled), -7, 7) for scale in _INT4_SCALES])
    best = np.argmax([(unit(rounded) * scaled).sum(1) for rounded in candidates], 0)
    codes = candidates[best, np.arange(len(block))] + 8
    nibbles = np.pad(codes, ((0, 0), (0, block.shape[1] % 2))).astype(np.uint8)
    return nibbles[:, ::2] | nibbles[:, 1::2] << 4


def unpack(arrays: Arrays, words: int, dim: int) -> np.ndarray:
    packed, vectors = arrays[PACKED], np.empty((words, dim), np.float32)
    is_int4 = packed.dtype == np.uint8
    arrays.require(packed.shape == (words, -(-dim // 2) if is_int4 else dim), PACKED)
    for rows in products.dense_slices(packed):
        block = packed[rows]
        if is_int4:
            block = np.stack([block & 15, block >> 4], 2).reshape(len(block), -1)[:, :dim].astype(np.int8) - 8
        vectors[rows] = unit(block.astype(np.float32))
    return vectors
