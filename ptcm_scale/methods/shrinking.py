"""A small model for serving: fewer words, fewer dimensions and narrower numbers."""

from dataclasses import replace

import numpy as np

from ptcm_scale.corpora import Vocabulary
from ptcm_scale.counting import Counted
from ptcm_scale.linalg import products, subspaces
from ptcm_scale.methods.fitted import Fitted
from ptcm_scale.methods.packing import PACKED, pack
from ptcm_scale.runtime import Pool
from ptcm_scale.store import Arrays

SHRUNK = "shrunk_to"  # in a report: the type of number
_FITTED_WORDS = 30_000  # the commonest, whose principal axes are kept


class Shrunk(Fitted):
    measures = ("cosine",)

    @property
    def directions(self) -> np.ndarray:
        return self.arrays["vectors"]


def shrunk(fitted: Fitted, words: int, dim: int, dtype: str, pool: Pool) -> Shrunk:
    directions = fitted.directions[:words]
    (words, whole), census = directions.shape, fitted.census
    axes = None
    if dim < whole:
        axes = subspaces.principal_axes(fitted.directions[:_FITTED_WORDS], pool)[1][:, :dim].astype(
            np.float32
        )
    blocks = (directions[rows] for rows in products.dense_slices(directions))
    packed = np.vstack(list(pool.map(lambda b: pack(b if axes is None else b @ axes, dtype), blocks)))
    vocabulary = Vocabulary(census.vocabulary.lexicon.take(np.arange(words)))
    settings = replace(census.settings, dim=min(dim, whole))
    census = replace(census, vocabulary=vocabulary, settings=settings, notes={})
    counted = Counted(census, Arrays({}, fitted.arrays.origin), slim=True)
    return Shrunk(counted, {PACKED: packed}, {SHRUNK: dtype})
