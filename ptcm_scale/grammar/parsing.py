"""Maximum spanning trees over the words of sentences (section 4.5)."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.grammar.pairs import Pairs
from ptcm_scale.grammar.settings import LONGEST_SENTENCE
from ptcm_scale.linalg import offsets_of

_BATCH_TOKENS = 1 << 15


class Batch(NamedTuple):
    """Sentences without their punctuation."""

    places: np.ndarray  # of the words, among the tokens
    words: np.ndarray
    pauses: np.ndarray  # punctuation so far
    starts: np.ndarray  # of each sentence or piece of one, and the end of the last
    long_sentences: int = 0

    @classmethod
    def of(cls, ids: np.ndarray, silent: np.ndarray) -> Self:
        skipped = np.where(ids < 0, True, silent[ids])
        places = np.flatnonzero(~skipped)
        firsts = np.flatnonzero(np.diff(np.cumsum(ids < 0)[places], prepend=-1))
        lengths = np.diff(firsts, append=len(places))
        pieces = -(-lengths // LONGEST_SENTENCE)
        owner = np.repeat(np.arange(len(firsts)), pieces)
        within = np.arange(len(owner)) - offsets_of(pieces)[owner]
        starts = np.append(firsts[owner] + lengths[owner] * within // pieces[owner], len(places))
        return cls(places, ids[places], np.cumsum(skipped)[places], starts, int((pieces > 1).sum()))


def spans(stream: np.ndarray) -> Iterator[slice]:
    """Stretches of the stream that end where a sentence does, unless it is far too long."""
    start = 0
    while start < len(stream):
        stop = start + _BATCH_TOKENS
        ends = np.flatnonzero(stream[stop : stop + 4096] < 0)
        stop = min(len(stream), stop + (int(ends[0]) if len(ends) else 4096))
        yield slice(start, stop)
        start = stop


class LinkScores(NamedTuple):
    """What `kernels.trees.score_links` adds up."""

    weights: np.ndarray  # of MI; its floor; the farthest distance at which it counts; the cost of a pause
    groups: np.ndarray  # each word's
    by_group: np.ndarray
    by_distance: np.ndarray
    roots: np.ndarray


def best_trees(scores: np.ndarray, starts: np.ndarray, crossing: bool) -> np.ndarray:
    """Each word's step to its head, and 0 for a root."""
    heads = np.empty(starts[-1], np.int8)
    search = kernels.trees.crossing_trees if crossing else kernels.trees.projective_trees
    search(scores, starts, LONGEST_SENTENCE, heads)
    return heads


class Parser:
    def __init__(self, pairs: Pairs, links: LinkScores, crossing: bool = False) -> None:
        self.pairs, self.links, self.crossing = pairs, links, crossing
        self._as_left = np.log2(np.maximum(pairs.as_left, 1) / max(pairs.as_left.sum(), 1))
        self._as_right = np.log2(np.maximum(pairs.as_right, 1))

    def scores(self, batch: Batch) -> np.ndarray:
        links, scores = self.links, np.empty((np.diff(batch.starts) ** 2).sum(), np.int32)
        words = (batch.words, links.groups[batch.words], batch.pauses, batch.starts)
        tables = (links.weights, links.by_group, links.by_distance, links.roots)
        kernels.trees.score_links(*words, *self.pairs.matrix, self._as_left, self._as_right, *tables, scores)
        return scores

    def heads(self, batch: Batch) -> np.ndarray:
        return best_trees(self.scores(batch), batch.starts, self.crossing)

    def rivals(self, batch: Batch) -> np.ndarray:
        """The best tree of one sentence, and the best without each of its links."""
        n = len(batch.words)
        scores, words = self.scores(batch).reshape(n, n), np.arange(n)
        best = words + best_trees(scores.ravel(), batch.starts, self.crossing)
        variants = np.repeat(scores[None], n, axis=0)
        linked = np.flatnonzero(best != words)  # the root's own variant stays the best tree
        variants[linked, linked, best[linked]] = kernels.trees.FORBIDDEN
        variants[linked, best[linked], linked] = kernels.trees.FORBIDDEN
        heads = best_trees(variants.ravel(), np.arange(n + 1) * n, self.crossing).reshape(n, n)
        return np.unique(heads, axis=0) if n > 2 else heads[best == words]


def token_heads(length: int, places: np.ndarray, steps: np.ndarray) -> list[int]:
    """A sentence's heads as CoNLL-U has them: from 1, with 0 for the root.

    Punctuation hangs on the word before it, or else the first word. Later pieces hang on the first's root.
    """
    if not len(places):
        return [0, *[1] * (length - 1)][:length]
    heads = places[np.maximum(np.searchsorted(places, np.arange(length)) - 1, 0)] + 1
    roots = places[steps == 0]
    heads[places] = places[np.arange(len(places)) + steps] + 1
    heads[roots] = roots[0] + 1
    heads[roots[0]] = 0
    return heads.tolist()
