"""A small model for serving: fewer words, fewer dimensions and narrower numbers."""

from dataclasses import replace

import numpy as np

from ptcm_scale.corpora import Vocabulary
from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.linalg import products, subspaces
from ptcm_scale.methods.state import ModelState
from ptcm_scale.methods.vector_packing import PACKED, pack
from ptcm_scale.runtime import Pool
from ptcm_scale.store import Arrays

SHRUNK = "shrunk_to"  # the report's key for the number type
_FITTED_WORDS = 30_000  # the commonest, whose principal axes are kept


class ShrunkState(ModelState):
    measures = ("cosine",)

    @property
    def directions(self) -> np.ndarray:
        return self.arrays["vectors"]


def shrunk(state: ModelState, words: int, dim: int, dtype: str, pool: Pool) -> ShrunkState:
    directions = state.directions[:words]
    (words, full_dim), corpus_info = directions.shape, state.corpus_info
    axes = None
    if dim < full_dim:
        axes = subspaces.principal_axes(state.directions[:_FITTED_WORDS], pool)[1][:, :dim].astype(np.float32)
    blocks = (directions[rows] for rows in products.dense_slices(directions))
    packed = np.vstack(list(pool.map(lambda b: pack(b if axes is None else b @ axes, dtype), blocks)))
    vocabulary = Vocabulary(corpus_info.vocabulary.frequencies.take(np.arange(words)))
    settings = replace(corpus_info.settings, dim=min(dim, full_dim))
    corpus_info = replace(corpus_info, vocabulary=vocabulary, settings=settings, notes={})
    counts = CooccurrenceCounts(corpus_info, Arrays({}, state.arrays.origin), slim=True)
    return ShrunkState(counts, {PACKED: packed}, {SHRUNK: dtype})
