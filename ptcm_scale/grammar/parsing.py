"""Maximum spanning trees over the words of sentences (section 4.5)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.grammar.pairs import PairStatistics
from ptcm_scale.grammar.settings import MAX_PARSE_WORDS
from ptcm_scale.linalg import offsets_of

_BATCH_TOKENS, _PART_SENTENCES = 1 << 15, 1 << 11
_NO_SCORES = np.zeros(0, np.int32)


class SentenceBatch(NamedTuple):
    """Sentences without their punctuation."""

    places: np.ndarray  # each word's position among the tokens
    words: np.ndarray
    pauses: np.ndarray  # the running count of punctuation and boundaries
    starts: np.ndarray  # of each sentence or piece of one, and the end of the last
    long_sentences: int = 0

    @classmethod
    def of(cls, ids: np.ndarray, is_punct: np.ndarray) -> Self:
        skipped = np.where(ids < 0, True, is_punct[ids])
        places = np.flatnonzero(~skipped)
        firsts = np.flatnonzero(np.diff(np.cumsum(ids < 0)[places], prepend=-1))
        lengths = np.diff(firsts, append=len(places))
        pieces = -(-lengths // MAX_PARSE_WORDS)
        owner = np.repeat(np.arange(len(firsts)), pieces)
        within = np.arange(len(owner)) - offsets_of(pieces)[owner]
        starts = np.append(firsts[owner] + lengths[owner] * within // pieces[owner], len(places))
        return cls(places, ids[places], np.cumsum(skipped)[places], starts, int((pieces > 1).sum()))

    def only(self, sentences: np.ndarray) -> Self:
        """The batch with only the sentences that the mask selects."""
        lengths = np.diff(self.starts)
        places, words, pauses = (column[np.repeat(sentences, lengths)] for column in self[:3])
        return type(self)(places, words, pauses, offsets_of(lengths[sentences]))


class Parses(NamedTuple):
    """The dependency trees of a whole text, without its punctuation."""

    words: np.ndarray
    steps: np.ndarray  # the offset from each word to its head, and 0 for a root
    starts: np.ndarray

    def parts(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield slices of whole sentences, each with the sentence starts relative to it."""
        for first in range(0, len(self.starts) - 1, _PART_SENTENCES):
            starts = self.starts[first : first + _PART_SENTENCES + 1]
            yield slice(starts[0], starts[-1]), starts - starts[0]


def spans(stream: np.ndarray) -> Iterator[slice]:
    """Yield slices of the stream that end at a sentence boundary, unless the sentence is far too long."""
    start = 0
    while start < len(stream):
        stop = start + _BATCH_TOKENS
        ends = np.flatnonzero(stream[stop : stop + 4096] < 0)
        stop = min(len(stream), stop + (int(ends[0]) if len(ends) else 4096))
        yield slice(start, stop)
        start = stop


class LinkScores(NamedTuple):
    """The terms of a link's score, which `kernels.trees.score_links` adds up."""

    weights: np.ndarray  # MI's weight, floor and maximum distance; the cost of crossing punctuation
    groups: np.ndarray  # each word's class, among the parser's own classes
    by_group: np.ndarray
    by_distance: np.ndarray
    roots: np.ndarray


class RoleScores(NamedTuple):
    """The terms for syntactic roles, which `kernels.roles.add_roles` adds to the link scores."""

    shares: np.ndarray  # of each group, in each of the five roles
    cues: np.ndarray  # its factor on the odds that a noun follows, and how far it carries on a phrase
    table: np.ndarray
    weights: np.ndarray


class ValenceScores(NamedTuple):
    """A class's disjuncts as a product over their connectors, in bits: see `kernels.valence`."""

    classes: np.ndarray  # each word's class
    links: np.ndarray
    roots: np.ndarray

    def added(self, batch: SentenceBatch, scores: np.ndarray) -> np.ndarray:
        """Add the valence terms to `scores`, and return the extra scores of nearest dependents."""
        nearest, tables = np.empty_like(scores), (self.links, self.roots, kernels.trees.UNIT)
        kernels.valence.add_valence(self.classes[batch.words], batch.starts, *tables, scores, nearest)
        return nearest


def best_trees(
    scores: np.ndarray, starts: np.ndarray, crossing: bool, nearest: np.ndarray = _NO_SCORES
) -> np.ndarray:
    """Each word's step to its head, and 0 for a root. Crossing trees leave `nearest` out."""
    heads = np.empty(starts[-1], np.int8)
    if crossing:
        kernels.trees.crossing_trees(scores, starts, MAX_PARSE_WORDS, heads)
    else:
        kernels.trees.projective_trees(scores, nearest, starts, MAX_PARSE_WORDS, heads)
    return heads


@dataclass(frozen=True)
class Parser:
    pairs: PairStatistics
    links: LinkScores
    crossing: bool = False
    roles: RoleScores | None = None
    valence: ValenceScores | None = None

    @cached_property
    def _margins(self) -> tuple[np.ndarray, np.ndarray]:
        _, as_left, as_right = self.pairs
        return np.log2(np.maximum(as_left, 1) / max(as_left.sum(), 1)), np.log2(np.maximum(as_right, 1))

    def scores(self, batch: SentenceBatch) -> tuple[np.ndarray, np.ndarray]:
        """The score of every possible link, and its extra score as its head's nearest dependent."""
        links, scores = self.links, np.empty((np.diff(batch.starts) ** 2).sum(), np.int32)
        words = (links.groups[batch.words], batch.pauses, batch.starts)
        tables = (links.weights, links.by_group, links.by_distance, links.roots)
        kernels.trees.score_links(batch.words, *words, *self.pairs.matrix, *self._margins, *tables, scores)
        if self.roles:
            kernels.roles.add_roles(*words, *self.roles, kernels.trees.UNIT, scores)
        return scores, self.valence.added(batch, scores) if self.valence else _NO_SCORES

    def heads(self, batch: SentenceBatch) -> np.ndarray:
        scores, nearest = self.scores(batch)
        return best_trees(scores, batch.starts, self.crossing, nearest)

    def alternatives(self, batch: SentenceBatch) -> np.ndarray:
        """The best tree of one sentence, and the best without each of its links."""
        n, (scores, nearest) = len(batch.words), self.scores(batch)
        words = np.arange(n)
        best = words + best_trees(scores, batch.starts, self.crossing, nearest)
        variants = np.repeat(scores.reshape(1, n, n), n, axis=0)
        linked = np.flatnonzero(best != words)  # the root's own variant stays the best tree
        variants[linked, linked, best[linked]] = kernels.trees.FORBIDDEN
        variants[linked, best[linked], linked] = kernels.trees.FORBIDDEN
        starts = np.arange(n + 1) * n
        heads = best_trees(variants.ravel(), starts, self.crossing, np.tile(nearest, n)).reshape(n, n)
        return np.unique(heads, axis=0) if n > 2 else heads[best == words]


def token_heads(length: int, places: np.ndarray, steps: np.ndarray) -> list[int]:
    """A sentence's heads as CoNLL-U has them: from 1, with 0 for the root.

    Punctuation attaches to the word before it, or else the first word; later pieces, to the first root.
    """
    if not len(places):
        return [0, *[1] * (length - 1)][:length]
    heads = places[np.maximum(np.searchsorted(places, np.arange(length)) - 1, 0)] + 1
    roots = places[steps == 0]
    heads[places] = places[np.arange(len(places)) + steps] + 1
    heads[roots] = roots[0] + 1
    heads[roots[0]] = 0
    return heads.tolist()
