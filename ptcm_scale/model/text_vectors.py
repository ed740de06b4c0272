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

_SENTENCE = 10  # words: a word weighs about as much as it is surprising in a sentence of this length
_REMEMBERED = 1 << 14  # vectors of unseen words


def _stand_in(guesser: UnseenWordGuesser, dim: int, word: str) -> np.ndarray:
    """A guess. Failing that, a direction of the word's own, so that texts which share it still agree."""
    guessed = None if any(map(str.isdigit, word)) else guesser.guess(word)
    if guessed is not None:
        return guessed
    return unit(np.random.default_rng(zlib.crc32(encode(word))).standard_normal(dim, np.float32))


class TextEmbedder:
    def __init__(self, state: ModelState, lookup: WordLookup, guesser: UnseenWordGuesser) -> None:
        self._directions, self._lookup = state.directions, lookup
        counts = np.maximum(state.corpus_info.vocabulary.counts, 1)
        self._weights = np.log1p(counts.sum() / (_SENTENCE * counts))
        self._stopwords = set(state.corpus_info.stopword_list)
        self._closed = (
            state.corpus_info.settings.vocabulary is not None
        )  # all other words were left out on purpose
        self._unseen = lru_cache(_REMEMBERED)(partial(_stand_in, guesser, state.directions.shape[1]))

    def _counts_unseen(self, word: str) -> bool:
        return not self._closed and word not in self._stopwords and any(map(str.isalnum, word))

    def embed(self, text: str | Iterable[str], most_words: int) -> np.ndarray:
        """Zeros if it has none of the `most_words` commonest words. Rarer known words are left out."""
        known, unseen = Counter[int](), Counter[str]()
        for token, times in Counter(
            token for record in self._lookup.records(text) for token in record
        ).items():
            if (found := self._lookup.find(token)) is None:
                if self._counts_unseen(word := self._lookup.spelling(token)):
                    unseen[word] += times
            elif found < most_words:
                known[found] += times
        if not known:
            return np.zeros(self._directions.shape[1])
        vectors = np.vstack([self._directions[list(known)], *map(self._unseen, unseen)])
        weights = self._weights[[*known, *[-1] * len(unseen)]] * (
            1 + np.log([*known.values(), *unseen.values()])
        )
        # Words that say the same thing share their weight, so that the text's main direction hides no other.
        weights *= np.sqrt(weights / np.maximum(vectors @ (weights @ vectors), weights))
        return unit(weights @ vectors)
