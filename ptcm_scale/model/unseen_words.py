"""A vector for an unseen word, from the known words that are spelled like it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from ptcm_scale.corpora import Vocabulary
from ptcm_scale.linalg import unit

_LENGTHS = (3, 4, 5, 6, 8)  # of the pieces compared, with a mark at each end of the word
_LONGEST = 60  # letters of a word that are looked at
_MOST_WORDS = 1 << 19  # the commonest, whose pieces are indexed
_MOST_SHARERS = 3000  # of a piece, commonest first
_ALIKE = 100  # words that count
_ALPHABET = 80  # the commonest letters, which a slip may have replaced or left out
_SLIP = 1.3  # the weight of the words one slip away
_SURE_FROM = 12  # letters plus log count. Below it, a slip may well be a word of its own
_HAN_FROM, _HAN_TO = 0x3400, 0x9FFF  # one such character is a piece by itself


def _pieces(words: Sequence[str]) -> np.ndarray:
    """Sorted keys: the hash of a piece, above the number of a word that has it."""
    marked = [f"\2{word[:_LONGEST]}\3" for word in words]
    letters = np.frombuffer("".join(marked).encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    owners = np.repeat(np.arange(len(words), dtype=np.uint64), list(map(len, marked)))
    keys, hashes = [], np.zeros_like(letters)
    for length in range(1, min(max(_LENGTHS), len(letters)) + 1):
        starts = len(letters) - length + 1
        hashes = (hashes[:starts] ^ hashes[:starts] >> 32 ^ letters[length - 1 :]) * np.uint64(
            0x9E3779B97F4A7C15
        )
        if length in _LENGTHS or length == 1:
            inside = owners[:starts] == owners[length - 1 :]
            wanted = inside if length > 1 else (letters >= _HAN_FROM) & (letters <= _HAN_TO)
            keys.append((hashes // _MOST_WORDS * _MOST_WORDS + owners[:starts])[wanted])
    found = np.sort(np.concatenate(keys))
    return found[np.diff(found, append=np.uint64(0)) != 0]


class UnseenWordGuesser:
    def __init__(self, words: Vocabulary, directions: np.ndarray) -> None:
        self._words, self._directions = words, directions

    @cached_property
    def _keys(self) -> np.ndarray:
        return _pieces(self._words.words[:_MOST_WORDS])

    @cached_property
    def _alphabet(self) -> list[str]:
        return [letter for letter, _ in Counter("".join(self._words.words[:20_000])).most_common(_ALPHABET)]

    def _alike(self, word: str) -> np.ndarray:
        """The direction of its forms and compounds. Each piece splits one vote among its words."""
        pieces = _pieces([word])
        starts, stops = (np.searchsorted(self._keys, pieces + np.uint64(past)) for past in (0, _MOST_WORDS))
        taken = np.minimum(stops - starts, _MOST_SHARERS)
        places = np.repeat(starts + taken - np.cumsum(taken), taken) + np.arange(taken.sum())
        sharers, inverse = np.unique(self._keys[places] % _MOST_WORDS, return_inverse=True)
        votes = np.bincount(inverse, np.repeat(1 / np.maximum(taken, 1), taken))
        best = np.argsort(-votes, kind="stable")[:_ALIKE]
        return unit(votes[best] @ self._directions[sharers[best]])

    def _slips(self, word: str) -> Iterator[str]:
        for at in range(len(word) + 1):
            head, tail = word[:at], word[at:]
            yield from (head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:])
            yield from (head + letter + rest for letter in self._alphabet for rest in (tail, tail[1:]))

    def guess(self, word: str) -> np.ndarray | None:
        """A unit vector, or None if no known word shares a piece with it or is one slip away."""
        total, index = self._alike(word), self._words.index
        if 3 <= len(word) <= _LONGEST and (
            meant := sorted(index[w] for w in index.keys() & set(self._slips(word)))
        ):
            odds = 1.0 + self._words.counts[meant]
            sure = min(1, (len(word) + np.log(odds.sum())) / _SURE_FROM) ** 2
            total = total + _SLIP * sure * odds / odds.sum() @ self._directions[meant]
        return unit(total).astype(np.float32) if total.any() else None
