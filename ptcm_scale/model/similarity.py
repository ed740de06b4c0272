"""Neighbours, scores of pairs, and matrices of scores, by any of a model's measures."""

import numbers
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ptcm_scale.errors import PtcmError, refuse, whole
from ptcm_scale.linalg import one_hot, summing_to_one, unit
from ptcm_scale.methods import SIDES, TEXT_COLUMNS, ModelState, responses
from ptcm_scale.model.lookup import WordLookup
from ptcm_scale.model.ranking import Ranking, choose_measure, leading, top
from ptcm_scale.runtime import slices
from ptcm_scale.settings import one_of
from ptcm_scale.tables import Table

Query = str | np.ndarray | Iterable[str | np.ndarray | tuple[str, float]]
Words = str | Iterable[str]

_MAX_MATRIX_WORDS = 20_000  # a dense matrix of this size takes 3.2 GB
_MAX_DISTANCE_ENTRIES = 1 << 29  # in the columns of S that are held to compute their distances
_MAX_COSINES_IN_MEMORY = 1 << 25
_PAIR_BATCH_WORDS = 4096  # words whose pairwise scores are computed together
_BATCH_WORDS = 64


class Context(NamedTuple):
    word: str
    side: str  # its position relative to the words being explained
    share: float


def _scores(state: ModelState, words: Sequence[int], measure: str) -> np.ndarray:
    """Every word's score (row) against each of `words` (column)."""
    return responses(state, words) if measure == "association" else state.scores(words, measure)


def _score_rows(state: ModelState, words: Sequence[int], measure: str, size: int) -> Iterator[np.ndarray]:
    """Yield, for each of `words`, its scores against the `size` commonest words."""
    if measure not in ("cosine", "meaning"):
        for at in slices(len(words), _BATCH_WORDS):
            yield from _scores(state, words[at], measure)[:size].T
        return
    directions = state.directions_under(measure)
    for at in slices(len(words), max(_BATCH_WORDS, _MAX_COSINES_IN_MEMORY // max(1, size))):
        yield from directions[words[at]] @ directions[:size].T


def _score_matrix(state: ModelState, words: np.ndarray, measure: str) -> np.ndarray:
    if measure != "association":
        return state.among(words, measure)
    batches = slices(len(words), _BATCH_WORDS)
    return np.vstack([responses(state, words[at].tolist())[words].T for at in batches])


def _pair_scores(state: ModelState, first: np.ndarray, second: np.ndarray, measure: str) -> np.ndarray:
    found = np.empty(len(first))
    if measure in ("cosine", "meaning"):
        directions = state.directions_under(measure)
        for at in slices(len(first), _PAIR_BATCH_WORDS):
            found[at] = np.einsum("ij,ij->i", directions[first[at]], directions[second[at]])
    elif measure == "association":
        cues, places = np.unique(first, return_inverse=True)
        for at in slices(len(cues), _BATCH_WORDS):
            own = (places >= at.start) & (places < at.stop)
            found[own] = responses(state, cues[at].tolist())[second[own], places[own] - at.start]
    else:
        few = len(np.union1d(first, second)) <= _PAIR_BATCH_WORDS
        for at in slices(len(first), max(1, len(first)) if few else _PAIR_BATCH_WORDS // 2):
            words, places = np.unique(np.concatenate([first[at], second[at]]), return_inverse=True)
            found[at] = state.among(words, measure)[tuple(places.reshape(2, -1))]
    return found


def _submatrix(state: ModelState, words: np.ndarray, name: str) -> np.ndarray:
    """The submatrix of M or S for `words`."""
    rows = state.operator(name).T
    batches = slices(len(words), _BATCH_WORDS)
    return np.vstack([(rows @ one_hot(state.size, words[at]))[words].T for at in batches])


def _distances(state: ModelState, words: np.ndarray) -> np.ndarray:
    """The L1 distances between the words' whole columns of S (eq. 16)."""
    from scipy.spatial.distance import pdist, squareform

    max_words = _MAX_DISTANCE_ENTRIES // state.size
    if len(words) > max_words:
        raise PtcmError(f"distances in this model take up to {max_words:,} words at a time")
    s = state.operator("S")
    columns = np.vstack([(s @ one_hot(state.size, words[at])).T for at in slices(len(words), _BATCH_WORDS)])
    return squareform(pdist(columns, "cityblock"))


def _terms(query: Query | None, sign: int) -> list[tuple[object, float]]:
    """A query's words and vectors with their weights. As in gensim, an item may be (word, weight)."""
    if query is None:
        return []
    is_vector = isinstance(query, np.ndarray) and query.ndim == 1 and query.dtype.kind in "fiu"
    is_single = is_vector or isinstance(query, str)
    items: Iterable[object] = query if isinstance(query, Iterable) and not is_single else [query]
    terms = [item if isinstance(item, tuple) and len(item) == 2 else (item, sign) for item in items]
    for _, weight in terms:
        if not isinstance(weight, numbers.Real) or not (weight < 1e15 and not weight < -1e15):
            refuse("the weight of a query word", weight, "a finite number")
    return terms


class SimilarityQueries:
    """The similarity queries of `Model`. Only the `size` commonest words are candidates."""

    def __init__(self, state: ModelState, lookup: WordLookup) -> None:
        self._state, self._lookup = state, lookup

    def _ids(self, words: str | Iterable[str]) -> np.ndarray:
        one = isinstance(words, str) or not isinstance(words, Iterable)
        return np.array(self._lookup.id(words) if one else list(map(self._lookup.id, words)), np.int64)

    def direction(self, item: object) -> np.ndarray:
        if not isinstance(item, np.ndarray):
            return self._state.directions_of([self._lookup.id(item)])[0]
        dim = self._state.directions_of([0]).shape[1]
        item = (
            item[:dim] if item.shape == (dim + len(self._state.arrays.get(TEXT_COLUMNS, ())),) else item
        )  # a text's
        if item.shape != (dim,) or not np.isfinite(item).all():
            raise PtcmError(f"a query vector must hold {dim} finite numbers")
        return item.astype(np.float32)

    def mean_vector(self, words: Iterable[str], of_units: bool = False) -> np.ndarray:
        ids = [self._lookup.id(word) for word in ([words] if isinstance(words, str) else words)]
        if not ids:
            raise PtcmError("a list of words is empty")
        vectors = self._state.arrays["vectors"][ids]
        return unit((unit(vectors) if of_units else vectors).mean(0))

    def most_similar(
        self, positive: Query | None, negative: Query | None, topn: int, measure: str | None, size: int
    ) -> Ranking:
        terms = _terms(positive, 1) + _terms(negative, -1)
        if not terms:
            raise PtcmError("most_similar needs at least one word or vector")
        words = [self._lookup.id(item) for item, _ in terms if not isinstance(item, np.ndarray)]
        by_vector = len(words) < len(terms)
        measure = choose_measure(self._state.measures, measure or ("cosine" if by_vector else None))
        if measure == "cosine":
            query = unit(np.sum([sign * self.direction(item) for item, sign in terms], 0))
            scores = self._state.cosines_with(query, size)
            best = leading(scores, whole("topn", topn, 0) + len(words))
            # Scored again, so that no figure depends on whether the vectors were unpacked.
            scores[:], scores[best] = -np.inf, np.einsum("ij,j->i", self._state.directions_of(best), query)
        elif by_vector:
            raise PtcmError(f"a vector can only be compared by cosine, not by measure={measure!r}")
        else:
            each = _scores(self._state, words, measure)[:size]
            with np.errstate(invalid="ignore"):
                scores = (each * [sign for _, sign in terms]).mean(1)
        return top(scores, self._lookup.vocabulary, topn, words)

    def neighbours(self, words: Words, topn: int, measure: str | None, size: int) -> dict[str, Ranking]:
        words = [words] if isinstance(words, str) or not isinstance(words, Iterable) else list(words)
        ids = self._ids(words).tolist()
        rows = _score_rows(self._state, ids, choose_measure(self._state.measures, measure), size)
        return {
            word: top(scores, self._lookup.vocabulary.words, topn, [own])
            for word, own, scores in zip(words, ids, rows, strict=True)
        }

    def pair_scores(self, first: Words, second: Words, measure: str | None) -> float | np.ndarray:
        a, b, measure = self._ids(first), self._ids(second), choose_measure(self._state.measures, measure)
        if a.ndim and b.ndim and len(a) != len(b):
            raise PtcmError(f"first has {len(a):,} words and second has {len(b):,}: they must pair up")
        if a.ndim or b.ndim or measure == "association":
            left, right = np.broadcast_arrays(*np.atleast_1d(a, b))
            found = _pair_scores(self._state, left, right, measure)
            return found if a.ndim or b.ndim else float(found[0])
        return self._state.pair_score(int(a), int(b), measure)

    def matrix(self, words: Words, of: str | None) -> np.ndarray:
        ids, has_s = np.atleast_1d(self._ids(words)), "s" in self._state.measures
        of = of or self._state.measures[0]
        one_of((*self._state.measures, *("M", "S", "distance") * has_s))("of", of)
        if not 0 < len(ids) <= _MAX_MATRIX_WORDS:
            raise PtcmError(f"a matrix takes from 1 to {_MAX_MATRIX_WORDS:,} words, not {len(ids):,}")
        if of == "distance":
            return _distances(self._state, ids)
        return (_submatrix if of in ("M", "S") else _score_matrix)(self._state, ids, of)

    def explain(self, ids: list[int], topn: int) -> Table[Context]:
        self._state.cooccurrences.require_not_slim()
        words = self._lookup.vocabulary.words
        shares = summing_to_one(self._state.contributions(ids).ravel())
        nonzero = np.flatnonzero(shares)
        best = nonzero[np.argsort(-shares[nonzero], kind="stable")[: whole("topn", topn, 0)]].tolist()
        rows = (Context(words[i % len(words)], SIDES[i // len(words)], float(shares[i])) for i in best)
        return Table(rows, Context._fields)
