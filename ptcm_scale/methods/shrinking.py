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

SHRUNK = "shrunk_to"  # in a report: the type of number
_FITTED_WORDS = 30_000  # the commonest, whose principal axes are kept


class ShrunkState(ModelState):
    measures = ("cosine",)

    @property
    def directions(self) -> np.ndarray:
        return self.arrays["vectors"]


def shrunk(state: ModelState, words: int, dim: int, dtype: str, pool: Pool) -> ShrunkState:
    directions = state.directions[:words]
    (words, whole), corpus_info = directions.shape, state.corpus_info
    axes = None
    if dim < whole:
        axes = subspaces.principal_axes(state.directions[:_FITTED_WORDS], pool)[1][:, :dim].astype(np.float32)
    blocks = (directions[rows] for rows in products.dense_slices(directions))
    packed = np.vstack(list(pool.map(lambda b: pack(b if axes is None else b @ axes, dtype), blocks)))
    vocabulary = Vocabulary(corpus_info.vocabulary.frequencies.take(np.arange(words)))
    settings = replace(corpus_info.settings, dim=min(dim, whole))
    corpus_info = replace(corpus_info, vocabulary=vocabulary, settings=settings, notes={})
    cooccurrences = CooccurrenceCounts(corpus_info, Arrays({}, state.arrays.origin), slim=True)
    return ShrunkState(cooccurrences, {PACKED: packed}, {SHRUNK: dtype})
