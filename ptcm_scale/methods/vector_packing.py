"""Quantize unit vectors to int4, int8 or float16."""

import numpy as np

from ptcm_scale.linalg import products, reciprocal, unit
from ptcm_scale.runtime import slices
from ptcm_scale.store import Arrays

NUMBER_TYPES = ("int4", "int8", "float16")
PACKED = "packed"  # the array that stands in for "vectors"
_CACHED_NUMBERS = 1 << 16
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


def widened(block: np.ndarray, dim: int) -> np.ndarray:
    """Some packed rows in float32, with the directions of their vectors but not their lengths."""
    if block.dtype == np.uint8:
        block = (
            np.stack([block & 15, block >> 4], 2)
            .reshape(len(block), 2 * block.shape[1])[:, :dim]
            .astype(np.int8)
            - 8
        )
    return block.astype(np.float32)


def packed_rows(arrays: Arrays, words: int, dim: int) -> np.ndarray:
    packed = arrays[PACKED]
    arrays.require(packed.shape == (words, -(-dim // 2) if packed.dtype == np.uint8 else dim), PACKED)
    return packed


def unpack(arrays: Arrays, words: int, dim: int) -> np.ndarray:
    packed, vectors = packed_rows(arrays, words, dim), np.empty((words, dim), np.float32)
    for rows in products.dense_slices(packed):
        vectors[rows] = unit(widened(packed[rows], dim))
    return vectors


def cosines(packed: np.ndarray, query: np.ndarray) -> np.ndarray:
    """Of each packed row with a unit vector, without unpacking more than fits in the cache."""
    dots, squares = np.empty((2, len(packed)), np.float32)
    for rows in slices(len(packed), _CACHED_NUMBERS // len(query) + 1):
        block = widened(packed[rows], len(query))
        np.matmul(block, query, out=dots[rows])
        np.vecdot(block, block, out=squares[rows])
    return dots * reciprocal(np.sqrt(squares))
