"""Vectors for sentences and documents: their weighted counts, times a vector for each word."""

import re
import zlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora import encode
from ptcm_scale.linalg import Csr, lengths, reciprocal, unit
from ptcm_scale.methods import DOCUMENT_FREQUENCIES, TEXT_COLUMNS, ModelState
from ptcm_scale.model.lookup import WordLookup
from ptcm_scale.model.text_counts import Text, count_words
from ptcm_scale.model.unseen_words import UnseenWordGuesser
from ptcm_scale.runtime import slices

_SENTENCE_WORDS = 10  # without documents, a word's weight is about its surprisal in a sentence this long
_UNSEEN_DOCUMENTS = 3  # the document frequency that an unseen word is taken to have
_MAX_BURSTINESS, _PRIOR_USES = 4, 2  # of uses per document that has the word
_MEANING_SHARE = 0.6  # of the squared length, where words have columns too
_MIN_GUESS_WEIGHT, _MIN_IN_COLLECTION = 0.05, 0.25  # a collection brings its words, so speed comes first
_GUESSED_IDENTITY = 0.5  # the length of an unseen word's own direction, beside its guess
_RANDOM_ROWS = 509  # a word's own direction is the sum of two of so many
_BATCH_TEXTS = 1 << 15
_DIGIT, _LETTER_OR_DIGIT = re.compile(r"\d"), re.compile(r"[^\W_]")


class TextEmbedder:
    def __init__(self, state: ModelState, lookup: WordLookup, guesser: UnseenWordGuesser) -> None:
        self._state, self._lookup, self._guesser = state, lookup, guesser
        self._columns = state.arrays.get(TEXT_COLUMNS, np.zeros(0, np.int32))
        state.arrays.require(((self._columns >= 0) & (self._columns < state.size)).all(), TEXT_COLUMNS)
        self._is_collection = DOCUMENT_FREQUENCIES in state.arrays
        self.dim = state.directions.shape[1]
        self.length = self.dim + len(self._columns)

    @cached_property
    def _weights(self) -> np.ndarray:
        """Each word's weight in the meaning and in its own column; and last, an unseen word's."""
        counts = np.maximum(np.append(self._state.vocabulary.counts, self._state.vocabulary.counts[-1]), 1)
        if not self._is_collection:
            return np.tile(np.log1p(counts[:-1].sum() / (_SENTENCE_WORDS * counts)), (2, 1)).astype(
                np.float32
            )
        documents = self._state.arrays[DOCUMENT_FREQUENCIES]
        self._state.arrays.require(documents.shape == counts.shape, DOCUMENT_FREQUENCIES)
        idf = np.log((documents[-1] + 1) / np.append(documents[:-1] + 0.5, _UNSEEN_DOCUMENTS))
        # A word that recurs where it occurs tells what a text is about.
        burstiness = np.clip((counts + _PRIOR_USES) / (documents + _PRIOR_USES), 1, _MAX_BURSTINESS)
        return np.array([idf * burstiness, (idf + 1) * np.sqrt(burstiness)], np.float32)

    @cached_property
    def _random(self) -> np.ndarray:
        return unit(
            np.random.default_rng(0).standard_normal((2, _RANDOM_ROWS, self.dim), np.float32)
        ) / np.float32(2**0.5)

    def _own_directions(self, words: Sequence[str]) -> np.ndarray:
        """Fixed, and nearly orthogonal for different words."""
        codes = np.array([zlib.crc32(encode(word)) for word in words], np.int64)
        return self._random[0, codes % _RANDOM_ROWS] + self._random[1, codes // _RANDOM_ROWS % _RANDOM_ROWS]

    def _known_vectors(self, ids: np.ndarray) -> np.ndarray:
        """All numbers have much the same contexts, so each gets a direction of its own too."""
        vectors, words = (
            self._state.directions[ids].astype(np.float32, copy=False),
            self._state.vocabulary.words,
        )
        numbers = [place for place, word in enumerate(ids.tolist()) if words[word][:1].isdigit()]
        vectors[numbers] = unit(
            vectors[numbers] + self._own_directions([words[word] for word in ids[numbers]])
        )
        return vectors

    def _unseen_vectors(self, words: list[str]) -> np.ndarray:
        """A guess from spelling, with a direction of the word's own, so that texts that share it match."""
        corpus_info = self._state.corpus_info
        if not words or corpus_info.settings.vocabulary is not None:  # then they were left out on purpose
            return np.zeros((len(words), self.dim), np.float32)
        guesses = self._guesser.weights(
            ["" if _DIGIT.search(word) else word for word in words],
            _MIN_IN_COLLECTION if self._is_collection else _MIN_GUESS_WEIGHT,
        )
        guesses, used = _compact(guesses)
        vectors = guesses @ self._state.directions[used]
        vectors *= (reciprocal(lengths(vectors)) / _GUESSED_IDENTITY)[:, None]
        vectors += self._own_directions(words)
        stopwords = set(corpus_info.stopword_list)
        counted = [word not in stopwords and bool(_LETTER_OR_DIGIT.search(word)) for word in words]
        vectors *= (reciprocal(lengths(vectors)) * counted)[:, None]
        return vectors

    def _embed(self, texts: Sequence[Text], max_words: int, out: np.ndarray) -> None:
        (counts, unseen), size = count_words(texts, self._lookup), self._state.size
        rows = np.repeat(np.arange(len(texts)), np.diff(counts.indptr))
        ids = counts.indices
        has_known = np.bincount(rows, ids < max_words, len(texts)) > 0
        frequencies = (1 + np.log(counts.data)) * (has_known[rows] & ((ids < max_words) | (ids >= size)))
        counts.data, own = frequencies * self._weights[:, np.minimum(ids, size)]
        weights, used = _compact(counts)
        known, others = used[used < size], [unseen[i - size] for i in used[used >= size].tolist()]
        vectors = np.vstack([self._known_vectors(known), self._unseen_vectors(others)])
        if not self._is_collection:
            _share_weights(weights, rows, vectors)
        meanings, rest = unit(weights @ vectors), np.zeros(len(texts))
        if out.shape[1] > self.dim:
            column_of: np.ndarray = np.full(counts.shape[1], -1)
            column_of[self._columns] = self.dim + np.arange(len(self._columns))
            own /= np.sqrt(np.bincount(rows, own**2)[rows] * _MEANING_SHARE / (1 - _MEANING_SHARE) + 1e-30)
            kept = column_of[ids] >= 0
            rest += np.bincount(rows[kept], own[kept] ** 2, len(texts))
            out[rows[kept], column_of[ids[kept]]] = own[kept] / np.sqrt(1 + rest)[rows[kept]]
        np.multiply(meanings, (1 + rest[:, None].astype(np.float32)) ** -0.5, out=out[:, : self.dim])

    def embed(self, texts: Sequence[Text], max_words: int, meaning_only: bool) -> np.ndarray:
        """Known ids from `max_words` up are skipped. A text without any other gets zeros."""
        out = np.zeros((len(texts), self.dim if meaning_only else self.length), np.float32)
        for span in slices(len(texts), _BATCH_TEXTS):
            self._embed(texts[span], max_words, out[span])
        return out


def _compact(matrix: Csr) -> tuple[Csr, np.ndarray]:
    """A matrix without its empty columns, and the numbers of the others."""
    is_used = np.bincount(matrix.indices, minlength=matrix.shape[1]) > 0
    entries = matrix.data, (np.cumsum(is_used) - 1)[matrix.indices], matrix.indptr
    return type(matrix)(entries, (matrix.shape[0], is_used.sum())), np.flatnonzero(is_used)


def _share_weights(weights: Csr, rows: np.ndarray, vectors: np.ndarray) -> None:
    """Similar words share their weight, so that a text's main topic does not drown out the others."""
    both, along = np.vstack([vectors, weights @ vectors], dtype=np.float32), np.empty(len(rows), np.float32)
    pairs = weights.indices.astype(np.int32), (len(vectors) + rows).astype(np.int32)
    kernels.word_forms.dots(both, np.ones(len(both), np.float32), *pairs, along)
    weights.data *= np.sqrt(weights.data * reciprocal(np.maximum(along, weights.data)))
