"""One vector for a sentence or a document."""

import zlib
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache, partial

import numpy as np

from ptcm_scale.corpora import encode
from ptcm_scale.linalg import unit
from ptcm_scale.methods import ModelState
from ptcm_scale.model.lookup import WordLookup
from ptcm_scale.model.unseen_words import UnseenWordGuesser

_SENTENCE_WORDS = 10  # a word's weight is about its surprisal in a sentence of this length
_MAX_CACHED_VECTORS = 1 << 14  # of unseen words


def _unseen_vector(guesser: UnseenWordGuesser, dim: int, word: str) -> np.ndarray:
    """A vector guessed from spelling, or else a random one seeded by the word, so that texts still match."""
    guessed = None if any(map(str.isdigit, word)) else guesser.guess(word)
    if guessed is not None:
        return guessed
    return unit(np.random.default_rng(zlib.crc32(encode(word))).standard_normal(dim, np.float32))


class TextEmbedder:
    def __init__(self, state: ModelState, lookup: WordLookup, guesser: UnseenWordGuesser) -> None:
        self._directions, self._lookup = state.directions, lookup
        counts = np.maximum(state.corpus_info.vocabulary.counts, 1)
        self._weights = np.log1p(counts.sum() / (_SENTENCE_WORDS * counts))
        self._stopwords = set(state.corpus_info.stopword_list)
        # With a fixed vocabulary, all other words were left out on purpose.
        self._fixed_vocabulary = state.corpus_info.settings.vocabulary is not None
        dim = state.directions.shape[1]
        self._unseen = lru_cache(_MAX_CACHED_VECTORS)(partial(_unseen_vector, guesser, dim))

    def _includes_unseen(self, word: str) -> bool:
        return not self._fixed_vocabulary and word not in self._stopwords and any(map(str.isalnum, word))

    def embed(self, text: str | Iterable[str], max_words: int) -> np.ndarray:
        """A weighted mean of word vectors. Known ids from `max_words` up are skipped; none left gives 0."""
        known, unseen = Counter[int](), Counter[str]()
        tokens = Counter(token for record in self._lookup.records(text) for token in record)
        for token, times in tokens.items():
            if (found := self._lookup.find(token)) is None:
                if self._includes_unseen(word := self._lookup.spelling(token)):
                    unseen[word] += times
            elif found < max_words:
                known[found] += times
        if not known:
            return np.zeros(self._directions.shape[1])
        vectors = np.vstack([self._directions[list(known)], *map(self._unseen, unseen)])
        term_frequencies = 1 + np.log([*known.values(), *unseen.values()])
        weights = self._weights[[*known, *[-1] * len(unseen)]] * term_frequencies
        # Similar words share their weight, so that the text's main topic does not drown out the others.
        weights *= np.sqrt(weights / np.maximum(vectors @ (weights @ vectors), weights))
        return unit(weights @ vectors)
