"""What a grammar knows about a word, in readable form."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ptcm_scale.grammar.learned import Learned
from ptcm_scale.model import top

_COMMON = 10_000  # nearest words are sought among so many
_TOKENS_PER_SIGHTING = 5e5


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


def _sense_name(learned: Learned, sense: int) -> str:
    word, letter = learned.lexis.names[learned.sense_words[sense]], learned.letter(sense)
    return f"{word}.{letter}" if letter else word


def membership(learned: Learned, word: int) -> dict[int, float]:
    classes, shares = learned.shares.row(word)
    if learned.settings.method != "nmf":
        own = learned.senses.of(word)
        classes, shares = learned.senses.classes[own], learned.sense_counts[own] / learned.lexis.counts[word]
    found = np.bincount(classes, shares)
    return {int(n): float(found[n]) for n in np.argsort(-found, kind="stable") if found[n]}


def _contexts(learned: Learned, sense: int, topn: int) -> list[list[str]]:
    """The words before and after a sense, by their count times their MI with it."""
    matrix, as_left, as_right = learned.sense_pairs
    senses, lexis, total = np.arange(matrix.size), learned.lexis, max(as_left.sum(), 1)
    before, (columns, counts) = np.zeros(matrix.size), matrix.row(sense)
    before[columns] = counts
    after, found = matrix.entries_at(senses, np.full(matrix.size, sense)), []
    for seen, chance in ((before, as_left * as_right[sense]), (after, as_right * as_left[sense])):
        seen, chance = (np.bincount(learned.sense_words, values) for values in (seen, chance / total))
        scores = np.sqrt(seen) * np.log2((seen + 1) / (chance + 1))
        ranking = top(np.where(lexis.real & (scores > 0), scores, -np.inf), lexis.names, topn)
        found.append([word for word, _ in ranking])
    return found


def senses(learned: Learned, word: int, topn: int) -> list[Sense]:
    lexis, found, centroids = learned.lexis, [], learned.senses.centroids
    first = learned.senses.first[: min(len(lexis.words), _COMMON) + 1]
    for sense in learned.senses.of(word):
        likeness = np.maximum.reduceat(centroids[: first[-1]] @ centroids[sense], first[:-1])
        likeness[~lexis.real[: len(likeness)]] = -np.inf
        nearest = [other for other, _ in top(likeness, lexis.words, topn, [word])]
        share, number = learned.sense_counts[sense] / lexis.counts[word], learned.senses.classes[sense]
        name = _sense_name(learned, sense)
        found.append(Sense(name, float(share), int(number), nearest, *_contexts(learned, sense, topn)))
    return found


def pairs(learned: Learned, word: int | None, topn: int, least: int | None, of_senses: bool) -> list[Pair]:
    """MI favours the rarest pairs, so by default a larger text must show a pair more often."""
    lexis = learned.lexis
    if least is None:
        tokens = learned.meta["tokens"] if word is None else 1000 * int(lexis.counts[word])
        least = int(min(learned.meta["tokens"], tokens) / _TOKENS_PER_SIGHTING) + 2
    allowed = lexis.real.copy()
    allowed[[] if word is None else word] = True
    if not of_senses:
        best = learned.pairs.best(topn, least, allowed, None if word is None else range(word, word + 1))
        return [Pair(lexis.words[left], lexis.words[right], mi, n) for left, right, mi, n in best]
    among = None if word is None else learned.senses.of(word)
    best = learned.sense_pairs.best(topn, least, allowed[learned.sense_words], among)
    return [Pair(_sense_name(learned, a), _sense_name(learned, b), mi, n) for a, b, mi, n in best]


def disjuncts(learned: Learned, word: int, topn: int) -> list[Disjunct]:
    table, counts = learned.disjuncts, Counter[int]()
    for sense in learned.senses.of(word):
        counts.update(dict(zip(*(column.tolist() for column in table.matrix.row(sense)), strict=True)))
    scale = table.kinds.counts.sum() / max(counts.total(), 1)
    found = [(kind, n, np.log2(n * scale / table.kinds.counts[kind])) for kind, n in counts.most_common(topn)]
    return [Disjunct(*table.connectors(kind), float(mi), int(times)) for kind, times, mi in found]


def disjunct_classes(learned: Learned, topn: int) -> list[list[Disjunct]]:
    """`mi` is that of a disjunct with its class."""
    table, labels, found = learned.disjuncts, learned.class_pairs.labels, []
    counts = table.kinds.counts
    for own in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
        mi, best = (
            float(np.log2(counts.sum() / counts[own].sum())),
            own[np.argsort(-counts[own], kind="stable")[:topn]],
        )
        found.append([Disjunct(*table.connectors(kind), mi, int(counts[kind])) for kind in best])
    return found
