"""The steps of subspace iteration on tall dense matrices."""

import itertools
from functools import partial

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.linalg.csr import CsrRows
from ptcm_scale.linalg.products import MAX_SMALL_ENTRIES, dense_slices
from ptcm_scale.linalg.row_blocks import RowBlocks, map_rows
from ptcm_scale.linalg.scaling import reciprocal
from ptcm_scale.runtime import Pool, Scratch


def rotate(dense: np.ndarray, rotation: np.ndarray, pool: Pool) -> np.ndarray:
    """`dense @ rotation`, in the memory of `dense`."""
    rotation = rotation.astype(np.float64 if dense.size <= MAX_SMALL_ENTRIES else np.float32)
    out = dense[:, : rotation.shape[1]]

    def rotate_block(rows: slice) -> None:
        out[rows] = dense[rows] @ rotation

    pool.each(rotate_block, dense_slices(dense))
    return out


def principal_axes(dense: np.ndarray, pool: Pool) -> tuple[np.ndarray, np.ndarray]:
    """The singular values (largest first, zero if lost in rounding) and right singular vectors."""
    small = dense.size <= MAX_SMALL_ENTRIES

    def gram(rows: slice) -> np.ndarray:
        block: np.ndarray = dense[rows].astype(np.float64 if small else np.float32, copy=False)
        return block.T @ block

    values, axes = np.linalg.eigh(sum(pool.map(gram, dense_slices(dense)), np.zeros((dense.shape[1],) * 2)))
    values[values <= values[-1] * (1e-12 if small else 1e-8)] = 0
    return np.sqrt(values[::-1]), axes[:, ::-1]


def canonical_signs(dense: np.ndarray) -> np.ndarray:
    """Column signs that give the first rows a positive skew: a singular vector's own sign is arbitrary."""
    head = dense[:2000].astype(np.float64)
    first = head / np.sqrt(np.arange(1.0, len(head) + 1) + 100)[:, None]
    return np.where((first * first * first).sum(0) < 0, np.float32(-1), np.float32(1))


def nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    """The orthogonal polar factor. Given `A.T @ B`, it is the Procrustes rotation of A onto B."""
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right


def canonical_rotation(dense: np.ndarray) -> np.ndarray:
    """The Procrustes rotation onto a fixed random matrix, within bands of columns that double in width.

    Singular vectors with nearly equal values are rotated arbitrarily by rounding. This removes that
    freedom, and the first 2^k columns still span the leading singular vectors.
    """
    frame, width = np.random.default_rng(0).random(dense.shape, np.float32) - np.float32(0.5), dense.shape[1]
    rotation, edges = np.zeros((width, width), np.float32), [0, *(2 << k for k in range(width.bit_length()))]
    for band in (slice(start, stop) for start, stop in itertools.pairwise(edges) if start < width):
        rotation[band, band] = nearest_rotation(dense[:, band].T @ frame[:, band])
    return rotation


def orthonormal(dense: np.ndarray, pool: Pool) -> np.ndarray:
    sigma, axes = principal_axes(dense, pool)
    return rotate(dense, axes * reciprocal(sigma), pool)


def random_start(rows: int, width: int, pool: Pool, scratch: Scratch) -> np.ndarray:
    """A uniform random matrix, seeded so that training is deterministic."""
    start = scratch.empty((rows, width))

    def fill(span: slice) -> None:
        np.random.default_rng(span.start).random(out=start[span], dtype=np.float32)
        start[span] -= 0.5

    pool.each(fill, dense_slices(start))
    return start


def _sum_into_buckets(buckets: np.ndarray, signs: np.ndarray, width: int, block: CsrRows) -> np.ndarray:
    out = np.zeros((block.size, width), np.float32)
    kernels.products.add_to_buckets(*block, buckets, signs, out)
    return out


def sketch(matrix: RowBlocks, columns: int, width: int, pool: Pool, scratch: Scratch) -> np.ndarray:
    """A CountSketch: each column is added, with a seeded random sign, to one of `width` buckets."""
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), columns)
    buckets = np.arange(columns, dtype=np.int32) % width
    return map_rows(matrix, partial(_sum_into_buckets, buckets, signs, width), width, pool, scratch)
