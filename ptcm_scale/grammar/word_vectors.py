"""The vectors of words (section 2), whose connectors name words.

A section is a word with one of its disjuncts. A disjunct vector counts the disjuncts that a word had. A
connector vector counts the sections in which it was a connector, with its own slot left open.

There are too many to compare, so they are hashed. With 64 bits, the odds that any two of 100 million share
a key are 1 in 3,700.
"""

from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.grammar import disjuncts
from ptcm_scale.grammar.parsing import Parses
from ptcm_scale.grammar.similarity_measures import symmetric_information
from ptcm_scale.linalg import offsets_of
from ptcm_scale.runtime import Run, slices

KINDS = ("disjunct", "connector")
_GERM, _OPEN = np.uint64(1 << 62), np.uint64(1 << 31)
_SORTED_AT_ONCE, _HASHED_AT_ONCE = 1 << 21, 1 << 18


class Section(NamedTuple):
    """A word with a disjunct. Connectors are nearest first, and None is the open slot."""

    word: str
    left: list[str | None]
    right: list[str | None]
    times: int


class Similarity(NamedTuple):
    cosine: float
    mi: float


def _hashed(values: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values = (values ^ values >> np.uint64(shift)) * np.uint64(factor)
    return values ^ values >> np.uint64(31)


def _slot_term(slots: np.ndarray, values: np.ndarray | np.uint64) -> np.ndarray:
    return _hashed(slots.astype(np.uint64) + np.uint64(1) << np.uint64(32) | values)


class _Contexts(NamedTuple):
    """The entries of words' vectors."""

    words: np.ndarray
    keys: np.ndarray
    sections: np.ndarray  # the section that each entry comes from
    slots: np.ndarray  # the open slot, from 1, or 0 for none


class Sections(NamedTuple):
    germs: np.ndarray  # each section's word (the paper's germ)
    counts: np.ndarray
    offsets: np.ndarray  # of each section's disjunct in `connectors`
    connectors: np.ndarray  # the number of those on the left, and then their words, left and right

    @classmethod
    def of_tokens(cls, parses: Parses, span: slice, starts: np.ndarray) -> Self:
        words = parses.words[span]
        text, edges = disjuncts.encode(words, parses.steps[span], starts)
        offsets = np.append(0, edges[1::2] // words.itemsize)
        return cls(words, np.ones(len(words), np.int64), offsets, text.view(np.int32)[: offsets[-1]])

    @classmethod
    def from_parses(cls, parses: Parses, least: int, run: Run) -> Self:
        """Count the sections, and keep those that occur at least `least` times, sorted by word."""
        parts, shards = list(parses.parts()), len(parses.words) // _SORTED_AT_ONCE + 1
        keys_by_part = run.pool.map(lambda part: cls.of_tokens(parses, *part)._keys(), parts)
        keys = run.scratch.joined(keys_by_part, np.uint64)
        times = run.scratch.empty(keys.shape, np.int64)  # a section's count at its first token, else 0
        times[:] = 0

        def count(shard: int) -> None:
            blocks = slices(len(keys), 1 << 20)
            found = (at.start + np.flatnonzero(keys[at] % shards == shard) for at in blocks)
            places = np.concatenate([np.zeros(0, np.int64), *found])
            places = places[np.argsort(keys[places])]
            firsts = np.flatnonzero(np.diff(keys[places], prepend=~keys[places[:1]]))
            times[np.minimum.reduceat(places, firsts)] = np.diff(firsts, append=len(places))

        def frequent(part: tuple[slice, np.ndarray]) -> Sections:
            own = cls.of_tokens(parses, *part)._replace(counts=times[part[0]])
            return own.take(np.flatnonzero(own.counts >= least))

        run.pool.each(count, range(shards))
        kept = run.pool.map(frequent, parts)
        pieces = [(part.germs, part.counts, np.diff(part.offsets), part.connectors) for part in kept]
        germs, counts, lengths, connectors = map(np.concatenate, zip(*pieces, strict=True))
        return cls(germs, counts, offsets_of(lengths), connectors).take(np.argsort(germs, kind="stable"))

    def take(self, chosen: np.ndarray) -> Self:
        lengths = self.offsets[chosen + 1] - self.offsets[chosen]
        connectors = self.connectors[disjuncts.ranges(self.offsets[chosen], lengths)]
        return type(self)(self.germs[chosen], self.counts[chosen], offsets_of(lengths), connectors)

    def _terms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The section, the slot and the term of the disjunct's hash, for each element of `connectors`."""
        owners = np.repeat(np.arange(len(self.germs)), np.diff(self.offsets))
        slots = np.arange(len(owners)) - self.offsets[owners]
        return owners, slots, _slot_term(slots, self.connectors.astype(np.uint64))

    def _keys(self) -> np.ndarray:
        disjunct_keys = np.add.reduceat(self._terms()[2], self.offsets[:-1])
        return disjunct_keys + _hashed(_GERM | self.germs.astype(np.uint64))

    def _contexts(self, kind: str) -> _Contexts:
        owners, slots, terms = self._terms()
        if kind == "disjunct":
            own = np.arange(len(self.germs))
            return _Contexts(self.germs, np.add.reduceat(terms, self.offsets[:-1]), own, np.zeros_like(own))
        keys, linked = self._keys()[owners] - terms + _slot_term(slots, _OPEN), slots > 0
        return _Contexts(self.connectors[linked], keys[linked], owners[linked], slots[linked])

    def _vector(self, word: int, kind: str) -> tuple[Self, _Contexts]:
        """The sections that have the word, and its entries in them."""
        if kind == "disjunct":
            own = self.take(np.flatnonzero(self.germs == word))
        else:
            places = np.flatnonzero(self.connectors == word)
            own = self.take(np.unique(np.searchsorted(self.offsets, places, "right") - 1))
        contexts = own._contexts(kind)
        return own, _Contexts(*(part[contexts.words == word] for part in contexts))

    def listed(self, word: int, kind: str, names: list[str], topn: int | None) -> list[Section]:
        """A word's vector, by falling count."""
        (own, contexts), found = self._vector(word, kind), []
        for entry in np.argsort(-own.counts[contexts.sections], kind="stable")[:topn]:
            section, open_slot = contexts.sections[entry], contexts.slots[entry]
            lefts, *linked = own.connectors[own.offsets[section] : own.offsets[section + 1]].tolist()
            words = [None if slot == open_slot else names[each] for slot, each in enumerate(linked, 1)]
            germ = names[own.germs[section]]
            found.append(Section(germ, words[:lefts], words[lefts:], int(own.counts[section])))
        return found

    def margins(self, kind: str, size: int) -> np.ndarray:
        """S(w, *) of eq. 12: each word's dot product with the sum of all the vectors."""
        parts = [(np.zeros(0, np.int32), np.zeros(0, np.uint64), np.zeros(0))]
        for span in slices(len(self.germs), _HASHED_AT_ONCE):
            some = self.take(np.arange(span.start, span.stop))
            contexts = some._contexts(kind)
            parts.append((contexts.words, contexts.keys, some.counts[contexts.sections]))
        words, keys, counts = map(np.concatenate, zip(*parts, strict=True))
        columns = np.unique(keys, return_inverse=True)[1]
        return np.bincount(words, counts * np.bincount(columns, counts)[columns], size).astype(np.float64)

    def similarity(self, words: tuple[int, int], kind: str, margins: np.ndarray) -> Similarity:
        vectors = [self._vector(word, kind) for word in words]
        first, second = (own.counts[contexts.sections].astype(np.float64) for own, contexts in vectors)
        _, ours, theirs = np.intersect1d(vectors[0][1].keys, vectors[1][1].keys, return_indices=True)
        if not (product := first[ours] @ second[theirs]):
            return Similarity(0.0, -np.inf)
        information = symmetric_information(product, margins[words[0]], margins[words[1]], margins.sum())
        return Similarity(float(product / np.sqrt((first @ first) * (second @ second))), float(information))
