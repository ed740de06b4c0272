"""A growing hash table of words, and exact sums of word counts that do not fit in memory."""

from collections.abc import Sequence

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora.tokenize.word_frequencies import WordFrequencies
from ptcm_scale.runtime import Pool, Scratch

_ANY_LENGTH = (1 << 31) - 1
_MAX_SHARDS = 8  # unless memory needs more: each shard hashes every word
BYTES_PER_WORD = 160  # at worst, while the table doubles and both copies exist


def _edges(offsets: np.ndarray) -> np.ndarray:
    return np.repeat(offsets, 2)[1:-1]


class WordTable:
    def __init__(self, room: int = 1 << 12) -> None:
        self._allocate(room, 16 * room)

    def _allocate(self, words: int, text: int) -> None:
        self.size = 0
        self._slots = np.zeros(4 << int(words - 1).bit_length(), np.uint64)
        self._text = np.empty(text + 8, np.uint8)
        self._offsets = np.zeros(len(self._slots) // 4 + 1, np.int64)
        self._counts = np.zeros(len(self._slots) // 4, np.int64)

    @classmethod
    def of(cls, frequencies: WordFrequencies) -> "WordTable":
        table = cls(frequencies.size + 1)
        table.add(frequencies)
        return table

    @property
    def footprint(self) -> int:
        return self.size * BYTES_PER_WORD + 4 * int(self._offsets[self.size])

    def frequencies(self) -> WordFrequencies:
        offsets = self._offsets[: self.size + 1]
        return WordFrequencies(self._text[: offsets[-1]], offsets, self._counts[: self.size])

    def intern(
        self, text: np.ndarray, edges: np.ndarray, longest: int = _ANY_LENGTH, adding: bool = True
    ) -> np.ndarray:
        """The ids of the words that `edges` marks in `text`."""
        ids, done = np.empty(len(edges) // 2, np.int32), 0
        batch, intern_words = kernels.hash_table.BATCH, kernels.hash_table.intern_words
        scratch = np.empty((2, batch), np.uint64), np.empty(batch, np.int64)
        while True:
            table = (*scratch, self._slots, self._text, self._offsets, self._counts, self.size)
            more, self.size = intern_words(text, edges[2 * done :], ids[done:], longest, adding, *table)
            done += more
            if done == len(ids):
                return ids
            old, waiting = self.frequencies(), int(edges[2 * done + 1] - edges[2 * done])
            self._allocate(max(2 * old.size, 16), 3 * len(old.text) + 2 * waiting)
            for part in old.parts():
                self.add(part)

    def add(self, frequencies: WordFrequencies) -> None:
        """Add words and their counts. A word may occur more than once in `frequencies`."""
        ids = self.intern(frequencies.text, _edges(frequencies.offsets))
        np.add.at(self._counts, ids, frequencies.counts - 1)

    def find(self, frequencies: WordFrequencies) -> np.ndarray:
        """Each word's id, or a negative number."""
        found = [self.intern(part.text, _edges(part.offsets), adding=False) for part in frequencies.parts()]
        return np.concatenate([np.empty(0, np.int32), *found])


def _hashes(frequencies: WordFrequencies) -> np.ndarray:
    hashes = np.empty(frequencies.size, np.uint64)
    kernels.hash_table.hash_words(frequencies.text, frequencies.offsets, hashes)
    return hashes


def combine(frequency_tables: Sequence[WordFrequencies], pool: Pool, scratch: Scratch) -> WordFrequencies:
    """Sum the tables' counts. Words come out in hash order, however the text was partitioned.

    The words are sharded by the top bits of their hashes, so that each shard fits in a thread's memory.
    """
    footprint = sum(BYTES_PER_WORD * table.size + 4 * len(table.text) for table in frequency_tables)
    room = min(scratch.working_memory // (2 * pool.threads), 1 << 29)
    shards = max(1 + footprint // room, min(pool.threads, _MAX_SHARDS))
    expected = 1 + sum(frequencies.size for frequencies in frequency_tables) // shards

    def sum_shard(shard: int) -> WordFrequencies:
        table = WordTable(min(1 << 19, expected))
        for part in (part for frequencies in frequency_tables for part in frequencies.parts()):
            if shards > 1:
                part = part.take(np.flatnonzero((_hashes(part) >> 32) * shards >> 32 == shard))
            table.add(part)
        found = table.frequencies()
        del table
        order = np.argsort(_hashes(found))
        return found.take(order[found.counts[order] > 0])

    text, offsets, counts = (scratch.spool(dtype, lasting=True) for dtype in (np.uint8, np.int64, np.int64))
    offsets.append(np.zeros(1))
    for found in pool.map(sum_shard, range(shards)):
        offsets.append(found.offsets[1:] + text.length)
        text.append(found.text)
        counts.append(found.counts)
    return WordFrequencies(text.finish(), offsets.finish(), counts.finish())
