"""Vectors' directions in narrow numbers."""

import numpy as np

from ptcm_scale.linalg import products, unit
from ptcm_scale.store import Arrays

NUMBER_TYPES = ("int4", "int8", "float16")
PACKED = "packed"  # the array that stands in for "vectors"
_TOPS = (7, 9, 11, 14)  # what a row's largest entry may be scaled to, before it is clipped to 7


def pack(block: np.ndarray, dtype: str) -> np.ndarray:
    """Only directions are kept, so a row needs no scale."""
    if dtype == "float16":
        return block.astype(dtype)
    scaled = block / np.maximum(np.abs(block).max(1, keepdims=True), 1e-30)
    if dtype == "int8":
        return np.rint(127 * scaled).astype(dtype)
    tries = np.array([np.clip(np.rint(top * scaled), -7, 7) for top in _TOPS])
    best = np.argmax([(unit(rounded) * scaled).sum(1) for rounded in tries], 0)
    nibbles = np.pad(tries[best, np.arange(len(block))] + 8, ((0, 0), (0, block.shape[1] % 2))).astype(
        np.uint8
    )
    return nibbles[:, ::2] | nibbles[:, 1::2] << 4


def unpack(arrays: Arrays, words: int, dim: int) -> np.ndarray:
    packed, vectors = arrays[PACKED], np.empty((words, dim), np.float32)
    in_pairs = packed.dtype == np.uint8
    arrays.require(packed.shape == (words, -(-dim // 2) if in_pairs else dim), PACKED)
    for rows in products.dense_slices(packed):
        block = packed[rows]
        if in_pairs:
            block = np.stack([block & 15, block >> 4], 2).reshape(len(block), -1)[:, :dim].astype(np.int8) - 8
        vectors[rows] = unit(block.astype(np.float32))
    return vectors
