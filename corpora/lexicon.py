"""Words and their frequencies as three flat arrays, which suits tens of millions of them."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Self

import numpy as np


def encode(word: str) -> bytes:
    return word.encode("utf-8", "surrogatepass")


def offsets_of(lengths: np.ndarray | list[int]) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def _character_starts(text: np.ndarray) -> np.ndarray:
    return np.append(np.flatnonzero(text & 0xC0 != 0x80), len(text))


class Lexicon(NamedTuple):
    text: np.ndarray  # UTF-8, end to end
    offsets: np.ndarray  # word i is text[offsets[i] : offsets[i + 1]]
    counts: np.ndarray

    @classmethod
    def of(cls, words: Iterable[str], counts: np.ndarray | None = None) -> Self:
        words = list(words)
        text = np.frombuffer(encode("".join(words)), np.uint8)
        offsets = offsets_of(np.fromiter(map(len, words), np.int64, len(words)))
        if offsets[-1] < len(text):
            offsets = _character_starts(text)[offsets]
        return cls(text, offsets, np.zeros(len(words), np.int64) if counts is None else counts)

    @classmethod
    def stored(cls, arrays: Mapping[str, np.ndarray], name: str) -> Self:
        return cls(*(arrays[f"{name}.{part}"] for part in cls._fields))

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.{part}": array for part, array in zip(self._fields, self, strict=True)}

    @property
    def size(self) -> int:
        return len(self.counts)

    def words(self) -> list[str]:
        data, offsets = self.text[self.offsets[0] : self.offsets[-1]], self.offsets - self.offsets[0]
        text = data.tobytes().decode("utf-8", "surrogatepass")
        if len(text) < len(data):
            offsets = np.searchsorted(_character_starts(data), offsets)
        return [text[start:stop] for start, stop in itertools.pairwise(offsets.tolist())]

    def parts(self, size: int = 1 << 19) -> Iterator[Self]:
        for at in range(0, self.size, size):
            yield type(self)(self.text, self.offsets[at : at + size + 1], self.counts[at : at + size])

    def take(self, chosen: np.ndarray) -> Self:
        from ptcm_scale.kernels.interning import gather_words

        offsets = offsets_of(self.offsets[chosen + 1] - self.offsets[chosen])
        text = np.empty(offsets[-1], np.uint8)
        gather_words(self.text, self.offsets, chosen.astype(np.int64, copy=False), text)
        return type(self)(text, offsets, self.counts[chosen])
