"""Words and their frequencies as three flat arrays, which suits tens of millions of them."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.linalg import offsets_of


def encode(word: str) -> bytes:
    return word.encode("utf-8", "surrogatepass")


_KEY_BYTES = 7  # of a word in one sort key; the eighth says how much of the word is left


def _sort_keys(padded: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    windows = np.ndarray(len(padded) - 7, ">u8", padded, strides=1)
    left = np.minimum(stops - starts, _KEY_BYTES + 1).astype(np.uint64)
    unused_bits = 8 * (8 - np.minimum(left, _KEY_BYTES))
    return windows[starts] >> unused_bits << unused_bits | left


class WordFrequencies(NamedTuple):
    text: np.ndarray  # UTF-8, end to end
    offsets: np.ndarray  # word i is text[offsets[i] : offsets[i + 1]]
    counts: np.ndarray

    @classmethod
    def of(cls, words: Iterable[str], counts: np.ndarray | None = None) -> Self:
        words = list(words)
        text = np.frombuffer(encode("".join(words)), np.uint8)
        offsets = offsets_of(np.fromiter(map(len, words), np.int64, len(words)))
        if offsets[-1] < len(text):
            character_starts = np.append(np.flatnonzero(text & 0xC0 != 0x80), len(text))
            offsets = character_starts[offsets]
        return cls(text, offsets, np.zeros(len(words), np.int64) if counts is None else counts)

    @classmethod
    def joined(cls, parts: Iterable["WordFrequencies"]) -> Self:
        pieces = [(part._own_text, np.diff(part.offsets), part.counts) for part in parts]
        text, lengths, counts = map(np.concatenate, zip(*pieces, strict=True))
        return cls(text, offsets_of(lengths), counts)

    @property
    def size(self) -> int:
        return len(self.counts)

    @property
    def _own_text(self) -> np.ndarray:
        return self.text[self.offsets[0] : self.offsets[-1]]

    def find(self, word: str) -> int | None:
        spelled = encode(word)
        candidates = np.flatnonzero(np.diff(self.offsets) == len(spelled))
        for at, byte in enumerate(spelled if len(candidates) else b""):
            candidates = candidates[self.text[self.offsets[candidates] + at] == byte]
        return int(candidates[0]) if len(candidates) else None

    def decoded(self) -> tuple[str, np.ndarray]:
        """The words concatenated into one string, and their offsets in characters."""
        data, offsets = self._own_text, self.offsets - self.offsets[0]
        text = data.tobytes().decode("utf-8", "surrogatepass")
        if len(text) < len(data):
            offsets = offsets - np.searchsorted(np.flatnonzero(data & 0xC0 == 0x80), offsets)
        return text, offsets

    def words(self) -> list[str]:
        text, offsets = self.decoded()
        return [text[start:stop] for start, stop in itertools.pairwise(offsets.tolist())]

    def alphabetical(self) -> np.ndarray:
        """The order in which Python would sort the words, found without making strings of them."""
        padded = np.concatenate([self._own_text, np.zeros(8, np.uint8)])
        starts, stops = self.offsets[:-1] - self.offsets[0], self.offsets[1:] - self.offsets[0]
        order, places, groups = np.arange(self.size), np.arange(self.size), np.zeros(self.size, np.int64)
        for depth in itertools.count(0, _KEY_BYTES):
            tied = order[places]
            keys = _sort_keys(padded, starts[tied] + depth, stops[tied])
            moved = np.lexsort((keys, groups)) if depth else np.argsort(keys)
            order[places], keys = tied[moved], keys[moved]
            same = np.zeros(len(places) + 1, bool)  # whether a word equals the previous one so far
            same[1:-1] = (keys[1:] == keys[:-1]) & (groups[1:] == groups[:-1])
            unsettled = (same[:-1] | same[1:]) & (keys & 0xFF > _KEY_BYTES)
            places, groups = places[unsettled], np.cumsum(~same[:-1])[unsettled]
            if not len(places):
                break
        return order

    def parts(self, size: int = 1 << 19) -> Iterator[Self]:
        for at in range(0, self.size, size):
            yield type(self)(self.text, self.offsets[at : at + size + 1], self.counts[at : at + size])

    def take(self, chosen: np.ndarray) -> Self:
        offsets = offsets_of(self.offsets[chosen + 1] - self.offsets[chosen])
        text = np.empty(offsets[-1], np.uint8)
        kernels.hash_table.gather_words(self.text, self.offsets, chosen.astype(np.int64, copy=False), text)
        return type(self)(text, offsets, self.counts[chosen])
