"""A vector for an unseen word, from the known words that are spelled like it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from ptcm_scale.corpora import Vocabulary
from ptcm_scale.linalg import unit

_NGRAM_LENGTHS = (3, 4, 5, 6, 8)  # counting a mark at each end of the word
_MAX_WORD_LETTERS = 60
_MAX_WORDS = 1 << 19  # only the commonest words' n-grams are indexed
_MAX_WORDS_PER_NGRAM = 3000  # commonest first
_MAX_SIMILAR_WORDS = 100
_MAX_LETTERS = 80  # the commonest letters, which a typo may have replaced or left out
_TYPO_WEIGHT = 1.3  # for the words that are one edit away
_MIN_TYPO_EVIDENCE = 12  # letters plus log count. Below it the weight falls, as it may be a real word
_HAN_FROM, _HAN_TO = 0x3400, 0x9FFF  # a Han character is an n-gram by itself


def _ngram_keys(words: Sequence[str]) -> np.ndarray:
    """Sorted keys, each with a character n-gram's hash in the high bits and its word's id in the low."""
    marked = [f"\2{word[:_MAX_WORD_LETTERS]}\3" for word in words]
    letters = np.frombuffer("".join(marked).encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    owners = np.repeat(np.arange(len(words), dtype=np.uint64), list(map(len, marked)))
    keys, hashes = [], np.zeros_like(letters)
    for length in range(1, min(max(_NGRAM_LENGTHS), len(letters)) + 1):
        starts = len(letters) - length + 1
        mixed = hashes[:starts] ^ hashes[:starts] >> 32 ^ letters[length - 1 :]
        hashes = mixed * np.uint64(0x9E3779B97F4A7C15)
        if length in _NGRAM_LENGTHS or length == 1:
            inside = owners[:starts] == owners[length - 1 :]
            wanted = inside if length > 1 else (letters >= _HAN_FROM) & (letters <= _HAN_TO)
            keys.append((hashes // _MAX_WORDS * _MAX_WORDS + owners[:starts])[wanted])
    found = np.sort(np.concatenate(keys))
    return found[np.diff(found, append=np.uint64(0)) != 0]


class UnseenWordGuesser:
    def __init__(self, words: Vocabulary, directions: np.ndarray) -> None:
        self._words, self._directions = words, directions

    @cached_property
    def _keys(self) -> np.ndarray:
        return _ngram_keys(self._words.words[:_MAX_WORDS])

    @cached_property
    def _alphabet(self) -> list[str]:
        letters = Counter("".join(self._words.words[:20_000]))
        return [letter for letter, _ in letters.most_common(_MAX_LETTERS)]

    def _from_ngrams(self, word: str) -> np.ndarray:
        """The mean direction of words that share n-grams. Each n-gram splits one vote among its words."""
        ngrams = _ngram_keys([word])
        starts, stops = (np.searchsorted(self._keys, ngrams + np.uint64(past)) for past in (0, _MAX_WORDS))
        taken = np.minimum(stops - starts, _MAX_WORDS_PER_NGRAM)
        places = np.repeat(starts + taken - np.cumsum(taken), taken) + np.arange(taken.sum())
        sharers, inverse = np.unique(self._keys[places] % _MAX_WORDS, return_inverse=True)
        votes = np.bincount(inverse, np.repeat(1 / np.maximum(taken, 1), taken))
        best = np.argsort(-votes, kind="stable")[:_MAX_SIMILAR_WORDS]
        return unit(votes[best] @ self._directions[sharers[best]])

    def _single_edits(self, word: str) -> Iterator[str]:
        for at in range(len(word) + 1):
            head, tail = word[:at], word[at:]
            yield from (head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:])
            yield from (head + letter + rest for letter in self._alphabet for rest in (tail, tail[1:]))

    def guess(self, word: str) -> np.ndarray | None:
        """A unit vector, or None if no known word shares an n-gram with `word` or is one edit away."""
        total, index = self._from_ngrams(word), self._words.index
        edits = set(self._single_edits(word)) if 3 <= len(word) <= _MAX_WORD_LETTERS else set()
        meant = sorted(index[w] for w in index.keys() & edits)
        if meant:
            odds = 1.0 + self._words.counts[meant]
            confidence = min(1, (len(word) + np.log(odds.sum())) / _MIN_TYPO_EVIDENCE) ** 2
            total = total + _TYPO_WEIGHT * confidence * odds / odds.sum() @ self._directions[meant]
        return unit(total).astype(np.float32) if total.any() else None
