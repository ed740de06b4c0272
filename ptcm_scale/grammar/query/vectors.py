"""The vectors of words (section 2), read from the stored parses. Their connectors name words.

A disjunct vector counts the disjuncts that a word had. A connector vector counts the other words and
their disjuncts in which it was a connector, with its own slot left open.
"""

from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.grammar import disjuncts
from ptcm_scale.grammar.information import symmetric_information
from ptcm_scale.grammar.parsing import Parses
from ptcm_scale.linalg import offsets_of
from ptcm_scale.runtime import slices

KINDS = ("disjunct", "connector")
_GERM, _OPEN = np.uint64(1 << 62), np.uint64(1 << 31)


class Section(NamedTuple):
    """A word with a disjunct. Connectors are nearest first, and None is the open slot."""

    word: str
    left: list[str | None]
    right: list[str | None]
    times: int


class Similarity(NamedTuple):
    cosine: float
    mi: float


def _scrambled(values: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values = (values ^ values >> np.uint64(shift)) * np.uint64(factor)
    return values ^ values >> np.uint64(31)


class Contexts(NamedTuple):
    """An entry for each time that a word had a context. There are too many to list, so they are hashed.

    With 64 bits, the odds that any two of 100 million share a key are 1 in 3,700.
    """

    words: np.ndarray
    keys: np.ndarray
    germs: np.ndarray  # the place of the word whose disjunct it is
    slots: np.ndarray  # the open one, from 1; or 0

    @classmethod
    def of(cls, words: np.ndarray, steps: np.ndarray, starts: np.ndarray, kind: str) -> Self:
        text, edges = disjuncts.cut(words, steps, starts)
        firsts, stops = edges.reshape(-1, 2).T // words.itemsize
        germs = np.repeat(np.arange(len(words)), stops - firsts)
        values, slots = text.view(np.int32)[: len(germs)], np.arange(len(germs)) - firsts[germs]
        places = slots.astype(np.uint64) + np.uint64(1) << np.uint64(32)
        terms = _scrambled(places | values.astype(np.uint64))
        keys = np.add.reduceat(terms, firsts)
        if kind == "disjunct":
            return cls(words, keys, np.arange(len(words)), np.zeros(len(words), np.int64))
        keys += _scrambled(_GERM | words.astype(np.uint64))
        keys, linked = keys[germs] - terms + _scrambled(places | _OPEN), slots > 0
        return cls(values[linked], keys[linked], germs[linked], slots[linked])


class Vector(NamedTuple):
    """By rising key. Each entry has the place of one sighting."""

    keys: np.ndarray
    counts: np.ndarray
    germs: np.ndarray
    slots: np.ndarray

    @classmethod
    def of(cls, parses: Parses, word: int, kind: str) -> Self:
        holding = np.unique(np.searchsorted(parses.starts, np.flatnonzero(parses.words == word), "right") - 1)
        found = [np.zeros((3, 0), np.int64)]
        for part in slices(len(holding), 1 << 11):
            lengths = parses.starts[holding[part] + 1] - parses.starts[holding[part]]
            starts = offsets_of(lengths)
            places = np.arange(starts[-1]) + np.repeat(parses.starts[holding[part]] - starts[:-1], lengths)
            words, keys, germs, slots = Contexts.of(parses.words[places], parses.steps[places], starts, kind)
            found.append(np.stack([keys.view(np.int64), places[germs], slots])[:, words == word])
        keys, germs, slots = np.hstack(found)
        keys, firsts, counts = np.unique(keys.view(np.uint64), return_index=True, return_counts=True)
        return cls(keys, counts.astype(np.float64), germs[firsts], slots[firsts])

    def sections(self, parses: Parses, names: list[str], topn: int | None) -> list[Section]:
        """By falling count, and then in the order of the text."""
        found = []
        for entry in np.lexsort((self.slots, self.germs, -self.counts))[:topn]:
            germ, sentence = self.germs[entry], np.searchsorted(parses.starts, self.germs[entry], "right")
            start, stop = parses.starts[sentence - 1 : sentence + 1]
            text, edges = disjuncts.cut(
                parses.words[start:stop], parses.steps[start:stop], np.array([0, stop - start])
            )
            lefts, *linked = text[slice(*edges.reshape(-1, 2)[germ - start])].view(np.int32).tolist()
            words = [
                None if slot == self.slots[entry] else names[word] for slot, word in enumerate(linked, 1)
            ]
            found.append(
                Section(names[parses.words[germ]], words[:lefts], words[lefts:], int(self.counts[entry]))
            )
        return found


class Space:
    """How often every context of one kind occurs, which eq. 12 needs."""

    def __init__(self, parses: Parses, kind: str) -> None:
        self._parses, self._kind = parses, kind
        parts = (
            Contexts.of(parses.words[span], parses.steps[span], starts, kind)
            for span, starts in parses.parts()
        )
        keys = np.concatenate([contexts.keys for contexts in parts])
        self._keys, counts = np.unique(keys, return_counts=True)
        self._totals = counts.astype(np.float64)

    def similarity(self, words: tuple[int, int]) -> Similarity:
        first, second = vectors = [Vector.of(self._parses, word, self._kind) for word in words]
        _, ours, theirs = np.intersect1d(first.keys, second.keys, assume_unique=True, return_indices=True)
        if not (product := first.counts[ours] @ second.counts[theirs]):
            return Similarity(0.0, -np.inf)
        a, b = (vector.counts @ self._totals[np.searchsorted(self._keys, vector.keys)] for vector in vectors)
        cosine = product / np.sqrt((first.counts @ first.counts) * (second.counts @ second.counts))
        return Similarity(
            float(cosine), float(symmetric_information(product, a, b, float(self._totals @ self._totals)))
        )
