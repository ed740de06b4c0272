"""Internal. What a grammar knows about a word, in readable form."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ptcm_scale.grammar.contents import Contents
from ptcm_scale.similarity import top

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


def _sense_name(contents: Contents, sense: int) -> str:
    word, letter = contents.lexis.names[contents.sense_words[sense]], contents.letter(sense)
    return f"{word}.{letter}" if letter else word


def membership(contents: Contents, word: int) -> dict[int, float]:
    classes, shares = contents.shares.row(word)
    if contents.settings.method != "nmf":
        own = contents.senses.of(word)
        classes, shares = (
            contents.senses.classes[own],
            contents.sense_counts[own] / contents.lexis.counts[word],
        )
    found = np.bincount(classes, shares)
    return {
        int(number): float(found[number]) for number in np.argsort(-found, kind="stable") if found[number]
    }


def _contexts(contents: Contents, sense: int, topn: int) -> list[list[str]]:
    """The words before and after a sense, by their count times their MI with it."""
    matrix, as_left, as_right = contents.sense_pairs
    senses, lexis, total = np.arange(matrix.size), contents.lexis, max(as_left.sum(), 1)
    before, (columns, counts) = np.zeros(matrix.size), matrix.row(sense)
    before[columns] = counts
    after, found = matrix.entries_at(senses, np.full(matrix.size, sense)), []
    for seen, chance in ((before, as_left * as_right[sense]), (after, as_right * as_left[sense])):
        seen, chance = (np.bincount(contents.sense_words, values) for values in (seen, chance / total))
        scores = np.sqrt(seen) * np.log2((seen + 1) / (chance + 1))
        ranking = top(np.where(lexis.real & (scores > 0), scores, -np.inf), lexis.names, topn)
        found.append([word for word, _ in ranking])
    return found


def senses(contents: Contents, word: int, topn: int) -> list[Sense]:
    lexis, found, centroids = contents.lexis, [], contents.senses.centroids
    first = contents.senses.first[: min(len(lexis.words), _COMMON) + 1]
    for sense in contents.senses.of(word):
        likeness = np.maximum.reduceat(centroids[: first[-1]] @ centroids[sense], first[:-1])
        likeness[~lexis.real[: len(likeness)]] = -np.inf
        nearest = [other for other, _ in top(likeness, lexis.words, topn, [word])]
        share, number = contents.sense_counts[sense] / lexis.counts[word], contents.senses.classes[sense]
        name = _sense_name(contents, sense)
        found.append(Sense(name, float(share), int(number), nearest, *_contexts(contents, sense, topn)))
    return found


def pairs(contents: Contents, word: int | None, topn: int, least: int | None, of_senses: bool) -> list[Pair]:
    """MI favours the rarest pairs, so by default a larger text must show a pair more often."""
    lexis = contents.lexis
    if least is None:
        tokens = contents.meta["tokens"] if word is None else 1000 * int(lexis.counts[word])
        least = int(min(contents.meta["tokens"], tokens) / _TOKENS_PER_SIGHTING) + 2
    allowed = lexis.real.copy()
    allowed[[] if word is None else word] = True
    if not of_senses:
        best = contents.pairs.best(topn, least, allowed, None if word is None else range(word, word + 1))
        return [Pair(lexis.words[left], lexis.words[right], mi, n) for left, right, mi, n in best]
    among = None if word is None else contents.senses.of(word)
    best = contents.sense_pairs.best(topn, least, allowed[contents.sense_words], among)
    return [
        Pair(_sense_name(contents, left), _sense_name(contents, right), mi, n) for left, right, mi, n in best
    ]


def disjuncts(contents: Contents, word: int, topn: int) -> list[Disjunct]:
    table, counts = contents.disjuncts, Counter[int]()
    for sense in contents.senses.of(word):
        counts.update(dict(zip(*(column.tolist() for column in table.matrix.row(sense)), strict=True)))
    scale = table.kinds.counts.sum() / max(counts.total(), 1)
    return [
        Disjunct(
            *table.connectors(kind), float(np.log2(times * scale / table.kinds.counts[kind])), int(times)
        )
        for kind, times in counts.most_common(topn)
    ]
