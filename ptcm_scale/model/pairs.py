"""Scores and matrices for many words at once."""

from collections.abc import Iterator, Sequence

import numpy as np

from ptcm_scale.errors import PtcmError
from ptcm_scale.linalg import one_hot
from ptcm_scale.methods import Fitted, responses
from ptcm_scale.runtime import slices

MOST_WORDS = 20_000  # of a dense matrix, which then takes 3.2 GB
_MOST_ENTRIES = 1 << 29  # of the columns of S that are held for their distances
_AT_ONCE = 4096  # words whose scores with each other are found together
_BATCH = 64
_MOST_COSINES = 1 << 25  # held at once


def scores(fitted: Fitted, words: Sequence[int], measure: str) -> np.ndarray:
    """Every word's score (row) against each of `words` (column)."""
    return responses(fitted, words) if measure == "association" else fitted.scores(words, measure)


def rows(fitted: Fitted, words: Sequence[int], measure: str, size: int) -> Iterator[np.ndarray]:
    """For each of `words`, the scores of the `size` commonest."""
    if measure not in ("cosine", "meaning"):
        for at in slices(len(words), _BATCH):
            yield from scores(fitted, words[at], measure)[:size].T
        return
    directions = fitted.directions_under(measure)
    for at in slices(len(words), max(_BATCH, _MOST_COSINES // max(1, size))):
        yield from directions[words[at]] @ directions[:size].T


def among(fitted: Fitted, words: np.ndarray, measure: str) -> np.ndarray:
    if measure != "association":
        return fitted.among(words, measure)
    return np.vstack([responses(fitted, words[at].tolist())[words].T for at in slices(len(words), _BATCH)])


def of_pairs(fitted: Fitted, first: np.ndarray, second: np.ndarray, measure: str) -> np.ndarray:
    found = np.empty(len(first))
    if measure in ("cosine", "meaning"):
        directions = fitted.directions_under(measure)
        for at in slices(len(first), _AT_ONCE):
            found[at] = np.einsum("ij,ij->i", directions[first[at]], directions[second[at]])
    elif measure == "association":
        cues, places = np.unique(first, return_inverse=True)
        for at in slices(len(cues), _BATCH):
            own = (places >= at.start) & (places < at.stop)
            found[own] = responses(fitted, cues[at].tolist())[second[own], places[own] - at.start]
    else:
        few = len(np.union1d(first, second)) <= _AT_ONCE
        for at in slices(len(first), max(1, len(first)) if few else _AT_ONCE // 2):
            words, places = np.unique(np.concatenate([first[at], second[at]]), return_inverse=True)
            found[at] = fitted.among(words, measure)[tuple(places.reshape(2, -1))]
    return found


def entries(fitted: Fitted, words: np.ndarray, name: str) -> np.ndarray:
    """Of M or S."""
    rows = fitted.operator(name).T
    return np.vstack([(rows @ one_hot(fitted.size, words[at]))[words].T for at in slices(len(words), _BATCH)])


def distances(fitted: Fitted, words: np.ndarray) -> np.ndarray:
    """Between whole columns of S, by eq. 16."""
    from scipy.spatial.distance import pdist, squareform

    if len(words) * fitted.size > _MOST_ENTRIES:
        raise PtcmError(
            f"distances in this model take up to {_MOST_ENTRIES // fitted.size:,} words at a time"
        )
    s = fitted.operator("S")
    columns = np.vstack([(s @ one_hot(fitted.size, words[at])).T for at in slices(len(words), _BATCH)])
    return squareform(pdist(columns, "cityblock"))
