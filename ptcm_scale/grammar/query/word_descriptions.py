"""What a grammar knows about a word, in readable form."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ptcm_scale.grammar.state import GrammarState
from ptcm_scale.model import top

_MAX_NEAREST_CANDIDATES = 10_000  # the most frequent words
_TOKENS_PER_REQUIRED_COUNT = 5e5  # `pairs` raises its default minimum count by one for this many tokens


class Pair(NamedTuple):
    left: str
    right: str
    mi: float
    times: int


class Disjunct(NamedTuple):
    left: list[int]  # classes, nearest first
    right: list[int]
    mi: float
    times: int


class Sense(NamedTuple):
    name: str
    share: float
    word_class: int
    nearest: list[str]
    before: list[str]
    after: list[str]


def _sense_name(state: GrammarState, sense: int) -> str:
    word, letter = state.vocabulary.names[state.sense_words[sense]], state.letter(sense)
    return f"{word}.{letter}" if letter else word


def membership(state: GrammarState, word: int) -> dict[int, float]:
    classes, shares = state.shares.row(word)
    if state.settings.method != "nmf":
        own = state.senses.of(word)
        classes, shares = state.senses.classes[own], state.sense_counts[own] / state.vocabulary.counts[word]
    found = np.bincount(classes, shares)
    return {int(n): float(found[n]) for n in np.argsort(-found, kind="stable") if found[n]}


def _contexts(state: GrammarState, sense: int, topn: int) -> list[list[str]]:
    """The typical words before and after a sense, ranked by sqrt(count) times MI."""
    matrix, as_left, as_right = state.sense_pairs
    senses, vocabulary, total = np.arange(matrix.size), state.vocabulary, max(as_left.sum(), 1)
    before, (columns, counts) = np.zeros(matrix.size), matrix.row(sense)
    before[columns] = counts
    after, found = matrix.entries_at(senses, np.full(matrix.size, sense)), []
    for seen, chance in ((before, as_left * as_right[sense]), (after, as_right * as_left[sense])):
        seen, chance = (np.bincount(state.sense_words, values) for values in (seen, chance / total))
        scores = np.sqrt(seen) * np.log2((seen + 1) / (chance + 1))
        ranking = top(np.where(vocabulary.is_word & (scores > 0), scores, -np.inf), vocabulary.names, topn)
        found.append([word for word, _ in ranking])
    return found


def senses(state: GrammarState, word: int, topn: int) -> list[Sense]:
    vocabulary, found, centroids = state.vocabulary, [], state.senses.centroids
    first = state.senses.first[: min(len(vocabulary.words), _MAX_NEAREST_CANDIDATES) + 1]
    for sense in state.senses.of(word):
        likeness = np.maximum.reduceat(centroids[: first[-1]] @ centroids[sense], first[:-1])
        likeness[~vocabulary.is_word[: len(likeness)]] = -np.inf
        nearest = [other for other, _ in top(likeness, vocabulary.words, topn, [word])]
        share, number = state.sense_counts[sense] / vocabulary.counts[word], state.senses.classes[sense]
        name = _sense_name(state, sense)
        found.append(Sense(name, float(share), int(number), nearest, *_contexts(state, sense, topn)))
    return found


def pairs(state: GrammarState, word: int | None, topn: int, least: int | None, of_senses: bool) -> list[Pair]:
    """The pairs with the highest MI. MI favours rare pairs, so the default `least` grows with the text."""
    vocabulary = state.vocabulary
    if least is None:
        tokens = state.meta["tokens"] if word is None else 1000 * int(vocabulary.counts[word])
        least = int(min(state.meta["tokens"], tokens) / _TOKENS_PER_REQUIRED_COUNT) + 2
    allowed = vocabulary.is_word.copy()
    allowed[[] if word is None else word] = True
    if not of_senses:
        best = state.pairs.best(topn, least, allowed, None if word is None else range(word, word + 1))
        return [Pair(vocabulary.words[left], vocabulary.words[right], mi, n) for left, right, mi, n in best]
    among = None if word is None else state.senses.of(word)
    best = state.sense_pairs.best(topn, least, allowed[state.sense_words], among)
    return [Pair(_sense_name(state, a), _sense_name(state, b), mi, n) for a, b, mi, n in best]


def disjuncts(state: GrammarState, word: int, topn: int) -> list[Disjunct]:
    table, counts = state.disjuncts, Counter[int]()
    for sense in state.senses.of(word):
        counts.update(dict(zip(*(column.tolist() for column in table.matrix.row(sense)), strict=True)))
    scale = table.kinds.counts.sum() / max(counts.total(), 1)
    found = [(kind, n, np.log2(n * scale / table.kinds.counts[kind])) for kind, n in counts.most_common(topn)]
    return [Disjunct(*table.connectors(kind), float(mi), int(times)) for kind, times, mi in found]


def disjunct_classes(state: GrammarState, topn: int) -> list[list[Disjunct]]:
    """The most frequent disjuncts of each class of disjuncts, with their MI with that class."""
    table, labels, found = state.disjuncts, state.class_pairs.labels, []
    counts = table.kinds.counts
    for own in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
        mi = float(np.log2(counts.sum() / counts[own].sum()))
        best = own[np.argsort(-counts[own], kind="stable")[:topn]]
        found.append([Disjunct(*table.connectors(kind), mi, int(counts[kind])) for kind in best])
    return found
