"""A small model for serving: fewer words, fewer dimensions and narrower numbers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ptcm_scale.corpora import Vocabulary
from ptcm_scale.counting import Counted
from ptcm_scale.linalg import products, subspaces, unit
from ptcm_scale.methods.fitted import Fitted
from ptcm_scale.runtime import Pool
from ptcm_scale.store import Arrays, Json, Lazy, Stored

NUMBER_TYPES = ("int4", "int8", "float16")
PACKED = "packed"  # the array that stands in for "vectors"
_FITTED_WORDS = 30_000  # the commonest, whose principal axes are kept
_TOPS = (7, 9, 11, 14)  # what a row's largest entry may be scaled to, before it is clipped to 7


def _packed(block: np.ndarray, dtype: str) -> np.ndarray:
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


def _unpacked(arrays: Arrays, words: int, dim: int) -> np.ndarray:
    packed, vectors = arrays[PACKED], np.empty((words, dim), np.float32)
    in_pairs = packed.dtype == np.uint8
    arrays.require(packed.shape == (words, -(-dim // 2) if in_pairs else dim), PACKED)
    for rows in products.dense_slices(packed):
        block = packed[rows]
        if in_pairs:
            block = np.stack([block & 15, block >> 4], 2).reshape(len(block), -1)[:, :dim].astype(np.int8) - 8
        vectors[rows] = unit(block.astype(np.float32))
    return vectors


class Shrunk(Fitted):
    measures = ("cosine",)

    def __init__(
        self, counted: Counted, arrays: Mapping[str, Lazy], report: Mapping[str, Json] | None = None
    ) -> None:
        super().__init__(counted, arrays, report)
        self.arrays |= {"vectors": partial(_unpacked, self.arrays, self.size, self.census.settings.dim)}

    @property
    def directions(self) -> np.ndarray:
        return self.arrays["vectors"]

    def stored(self, slim: bool = False) -> Stored:
        stored = super().stored()
        return stored._replace(arrays=stored.arrays.without(["vectors"]))


def shrunk(fitted: Fitted, words: int, dim: int, dtype: str, pool: Pool) -> Shrunk:
    directions = fitted.directions[:words]
    (words, whole), census = directions.shape, fitted.census
    axes = None
    if dim < whole:
        axes = subspaces.principal_axes(fitted.directions[:_FITTED_WORDS], pool)[1][:, :dim].astype(
            np.float32
        )
    blocks = (directions[rows] for rows in products.dense_slices(directions))
    packed = np.vstack(list(pool.map(lambda b: _packed(b if axes is None else b @ axes, dtype), blocks)))
    vocabulary = Vocabulary(census.vocabulary.lexicon.take(np.arange(words)))
    census = replace(census, vocabulary=vocabulary, settings=replace(census.settings, dim=min(dim, whole)))
    counted = Counted(census, Arrays({}, fitted.arrays.origin), slim=True)
    return Shrunk(counted, {PACKED: packed}, {"shrunk_to": dtype})
