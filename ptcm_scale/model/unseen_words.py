"""Vectors for unseen words, from the known words that are spelled like them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.corpora import Vocabulary
from ptcm_scale.linalg import Csr, offsets_of, reciprocal, unit

_NGRAM_LENGTHS = (4, 5, 6, 8)  # counting a mark at each end of the word
_MAX_WORD_LETTERS = 60
_MAX_WORDS = 1 << 19  # only the commonest words are indexed
_MAX_WORDS_PER_KEY = 40  # commonest first
_MIN_TYPO_LETTERS = 4
_TYPO_WEIGHT = 2.2  # for the words that are one slip away
_MIN_TYPO_EVIDENCE = 12  # letters plus log count. Below it the weight falls, as it may be a real word
_MIN_EXPLAINED = 0.7  # the share of its letters that must lie in known n-grams, unless a long one is known
_LONG_NGRAM = 6
_HAN_FROM, _HAN_TO = 0x3400, 0x9FFF  # a Han character is an n-gram by itself
_BASE = 0x9E3779B97F4A7C15


class _Keys(NamedTuple):
    """Hashes of parts of words, with room for a word's id in their low bits."""

    hashes: np.ndarray
    owners: np.ndarray
    starts: np.ndarray  # in the letters of all the words
    lengths: np.ndarray


class _Letters(NamedTuple):
    """Words end to end, with a polynomial hash of any run of their letters."""

    points: np.ndarray
    offsets: np.ndarray
    owners: np.ndarray
    sums: np.ndarray
    inverse_powers: np.ndarray

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        marked = [f"\2{word[:_MAX_WORD_LETTERS]}\3" for word in words]
        points = np.frombuffer("".join(marked).encode("utf-32-le", "surrogatepass"), "<u4")
        offsets = offsets_of(list(map(len, marked)))
        powers, inverses = (
            np.full(len(points), base, np.uint64).cumprod() for base in (_BASE, pow(_BASE, -1, 1 << 64))
        )
        sums = np.append(np.uint64(0), (points * powers).cumsum())
        return cls(points, offsets, np.repeat(np.arange(len(words)), np.diff(offsets)), sums, inverses)

    def _keys(self, hashes: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> _Keys:
        mixed = (hashes ^ hashes >> 32) * np.uint64(_BASE) // _MAX_WORDS * _MAX_WORDS
        return _Keys(mixed, self.owners[starts], starts, lengths)

    def ngrams(self) -> _Keys:
        found = [np.flatnonzero((self.points >= _HAN_FROM) & (self.points <= _HAN_TO))]
        found += [np.flatnonzero(self.owners[: 1 - n] == self.owners[n - 1 :]) for n in _NGRAM_LENGTHS]
        starts, lengths = np.concatenate(found), np.repeat([1, *_NGRAM_LENGTHS], list(map(len, found)))
        return self._keys(
            (self.sums[starts + lengths] - self.sums[starts]) * self.inverse_powers[starts], starts, lengths
        )

    def deletions(self) -> _Keys:
        """Each word whole, and without each letter. Two words that are one slip apart share one of these."""
        starts, stops, places = (
            self.offsets[self.owners],
            self.offsets[self.owners + 1],
            np.arange(len(self.points)),
        )
        rest = (self.sums[stops] - self.sums[places + 1]) * self.inverse_powers[0]
        rest[stops - 1 == places] = 0
        hashes = (self.sums[places + (stops - 1 == places)] - self.sums[starts] + rest) * self.inverse_powers[
            starts
        ]
        kept = (places > starts) & (stops - starts > _MIN_TYPO_LETTERS)
        return self._keys(hashes[kept], places[kept], places[kept])


def _index(keys: _Keys) -> np.ndarray:
    found = np.sort(keys.hashes + keys.owners.astype(np.uint64))
    return found[np.diff(found, append=np.uint64(0)) != 0]


def _votes(index: np.ndarray, keys: _Keys, shape: tuple[int, int]) -> tuple[Csr, np.ndarray]:
    """A matrix in which each key of a word (row) splits a vote among the known words; and the keys found."""
    from scipy.sparse import csr_matrix

    order = np.argsort(keys.hashes)  # a search in order stays in the cache
    starts = np.searchsorted(index, hashes := keys.hashes[order])
    found = index.take(starts, mode="clip") - hashes < _MAX_WORDS if len(index) else starts < 0
    order, starts = order[found], starts[found]
    sizes = np.searchsorted(index, hashes[found] + np.uint64(_MAX_WORDS)) - starts
    taken = np.minimum(sizes, _MAX_WORDS_PER_KEY)
    places = np.repeat(starts + taken - np.cumsum(taken), taken) + np.arange(taken.sum())
    sharers = (
        np.repeat(1 / sizes.astype(np.float32), taken),
        (index[places] % _MAX_WORDS).astype(np.int32),
        offsets_of(taken),
    )
    owners = csr_matrix(
        (np.ones(len(order), np.float32), (keys.owners[order], np.arange(len(order)))), (shape[0], len(order))
    )
    return owners @ csr_matrix(sharers, (len(order), shape[1])), order


def _row_values(matrix: Csr, values: np.ndarray) -> np.ndarray:
    return np.repeat(values, np.diff(matrix.indptr))


class UnseenWordGuesser:
    def __init__(self, words: Vocabulary, directions: np.ndarray) -> None:
        self._words, self._directions = words, directions

    @cached_property
    def _indexes(self) -> tuple[np.ndarray, np.ndarray]:
        letters = _Letters.of(self._words.words[:_MAX_WORDS])
        return _index(letters.ngrams()), _index(letters.deletions())

    def _by_ngrams(self, letters: _Letters, shape: tuple[int, int]) -> tuple[Csr, np.ndarray]:
        """Rows of unit length, and whether known words explain enough of each word."""
        votes, found = _votes(self._indexes[0], keys := letters.ngrams(), shape)
        starts, lengths, size = keys.starts[found], keys.lengths[found], len(letters.points) + 1
        is_known = (
            np.cumsum(np.bincount(starts, minlength=size) - np.bincount(starts + lengths, minlength=size))[
                :-1
            ]
            > 0
        )
        explained = np.bincount(letters.owners, is_known & (letters.points > 3), shape[0]) / np.maximum(
            np.diff(letters.offsets) - 2, 1
        )
        is_explained = explained >= _MIN_EXPLAINED
        is_explained[keys.owners[found][(lengths >= _LONG_NGRAM) | (lengths == 1)]] = True
        norms = np.sqrt(np.bincount(_row_values(votes, np.arange(shape[0])), votes.data**2, shape[0]))
        votes.data *= _row_values(votes, reciprocal(norms))
        return votes, is_explained

    def _by_slips(self, letters: _Letters, shape: tuple[int, int]) -> Csr:
        votes, lengths = _votes(self._indexes[1], letters.deletions(), shape)[0], np.diff(letters.offsets) - 2
        odds = (1.0 + self._words.counts[votes.indices]) * np.minimum(votes.data, 2)
        totals = np.bincount(_row_values(votes, np.arange(shape[0])), odds, shape[0])
        confidence = np.minimum(1, (lengths + np.log(np.maximum(totals, 1))) / _MIN_TYPO_EVIDENCE) ** 2
        votes.data[:] = odds * _row_values(
            votes, _TYPO_WEIGHT * confidence * (lengths >= _MIN_TYPO_LETTERS) * reciprocal(totals)
        )
        return votes

    def weights(self, words: Sequence[str], least: float = 0.05) -> Csr:
        """A row for each word, over the known words, without weights up to `least`. No guess is no entry."""
        letters, shape = _Letters.of(words), (len(words), self._words.size)
        (votes, is_explained), slips = self._by_ngrams(letters, shape), self._by_slips(letters, shape)
        is_explained[_row_values(slips, np.arange(len(words)))[slips.data > 0]] = True
        total = votes + slips
        total.data *= (total.data > least) & _row_values(total, is_explained)
        total.eliminate_zeros()
        return total

    def guess(self, word: str) -> np.ndarray | None:
        """A unit vector, or None if there is too little to go on."""
        weights = self.weights([word])
        return (
            unit(weights.data @ self._directions[weights.indices]).astype(np.float32) if weights.nnz else None
        )
