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

NUMBER_TYPES = ("int8", "float16")
PACKED = "packed"  # the array that stands in for "vectors"
_FITTED_WORDS = 30_000  # the commonest, whose principal axes are kept


def _unpacked(arrays: Arrays, shape: tuple[int, int]) -> np.ndarray:
    packed, vectors = arrays[PACKED], np.empty(shape, np.float32)
    arrays.require(packed.shape == shape, PACKED)
    for rows in products.dense_slices(packed):
        vectors[rows] = unit(packed[rows].astype(np.float32))
    return vectors


class Shrunk(Fitted):
    measures = ("cosine",)

    def __init__(
        self, counted: Counted, arrays: Mapping[str, Lazy], report: Mapping[str, Json] | None = None
    ) -> None:
        super().__init__(counted, arrays, report)
        self.arrays |= {"vectors": partial(_unpacked, self.arrays, (self.size, self.census.settings.dim))}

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
    packed = np.empty((words, min(dim, whole)), dtype)

    def pack(rows: slice) -> None:
        block = directions[rows] if axes is None else directions[rows] @ axes
        if dtype == "int8":
            block = np.rint(127 * block / np.maximum(np.abs(block).max(1, keepdims=True), 1e-30))
        packed[rows] = block

    pool.each(pack, products.dense_slices(directions))
    vocabulary = Vocabulary(census.vocabulary.lexicon.take(np.arange(words)))
    census = replace(census, vocabulary=vocabulary, settings=replace(census.settings, dim=packed.shape[1]))
    counted = Counted(census, Arrays({}, fitted.arrays.origin), slim=True)
    return Shrunk(counted, {PACKED: packed}, {"shrunk_to": dtype})
