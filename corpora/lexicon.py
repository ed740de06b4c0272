"""Words and their frequencies as three flat arrays, which suits tens of millions of them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Self

import numpy as np


def encode(word: str) -> bytes:
    return word.encode("utf-8", "surrogatepass")


def offsets_of(lengths: np.ndarray | list[int]) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


class Lexicon(NamedTuple):
    text: np.ndarray  # UTF-8, end to end
    offsets: np.ndarray  # word i is text[offsets[i] : offsets[i + 1]]
    counts: np.ndarray

    @classmethod
    def of(cls, words: Iterable[str], counts: np.ndarray | None = None) -> Self:
        encoded = [encode(word) for word in words]
        return cls(
            np.frombuffer(b"".join(encoded), np.uint8),
            offsets_of([len(word) for word in encoded]),
            np.zeros(len(encoded), np.int64) if counts is None else counts,
        )

    @classmethod
    def stored(cls, arrays: Mapping[str, np.ndarray], name: str) -> Self:
        return cls(*(arrays[f"{name}.{part}"] for part in cls._fields))

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.{part}": array for part, array in zip(self._fields, self, strict=True)}

    @property
    def size(self) -> int:
        return len(self.counts)

    def words(self) -> list[str]:
        text = self.text[self.offsets[0] : self.offsets[-1]].tobytes()
        offsets = (self.offsets - self.offsets[0]).tolist()
        return [
            text[a:b].decode("utf-8", "surrogatepass") for a, b in zip(offsets, offsets[1:], strict=False)
        ]

    def parts(self, size: int = 1 << 19) -> Iterator[Self]:
        for at in range(0, self.size, size):
            yield type(self)(self.text, self.offsets[at : at + size + 1], self.counts[at : at + size])

    def take(self, chosen: np.ndarray) -> Self:
        from ptcm_scale.kernels.interning import gather_words

        offsets = offsets_of(self.offsets[chosen + 1] - self.offsets[chosen])
        text = np.empty(offsets[-1], np.uint8)
        gather_words(self.text, self.offsets, chosen.astype(np.int64, copy=False), text)
        return type(self)(text, offsets, self.counts[chosen])
