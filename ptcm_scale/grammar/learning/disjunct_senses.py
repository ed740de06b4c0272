"""The paper's ways to split words into senses: share out each word's disjunct vector among the classes.

Connectors name classes here. A word is compared with its own class less itself, or a class of one would
always take the whole word. A method gets the word's counts and the classes' counts of the same disjuncts
(rows), and gives the class that each disjunct goes to.
"""

import numpy as np
from scipy import sparse

from ptcm_scale.grammar import disjuncts
from ptcm_scale.grammar.learning.context_vectors import BY_DISTANCE
from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.learning.sense_splitting import LEAST_SHARE, TokenContexts, splittable
from ptcm_scale.grammar.parsing import Parses
from ptcm_scale.grammar.senses import Senses
from ptcm_scale.grammar.settings import GrammarSettings
from ptcm_scale.linalg import CsrRows, offsets_of, reciprocal, summing_to_one
from ptcm_scale.runtime import Run, slices

_LEAST_COMPONENT = 0.15  # of a word's unit vector, along a further class
_LEAST_GAIN = 0.15  # bits a token, from a further class
_LEAST_OVERLAP = 0.75  # with other classes, for a word that is most of its own to leave it
_PRIOR = 20.0  # tokens, by which a class leans on chance
_STEPS, _ROUNDS = 15, 4


def _is_balanced(counts: np.ndarray, parts: np.ndarray, number: int) -> bool:
    return bool(np.bincount(parts, counts, number).min() >= LEAST_SHARE * counts.sum())


def by_projection(counts: np.ndarray, classes: np.ndarray, squares: np.ndarray, most: int) -> np.ndarray:
    """Section 6.3.1: the nearest class takes the parallel part, and what is left goes on to the next.

    `squares` has each class's squared length. A disjunct goes to the part that holds most of it.
    """
    directions, rest = classes * reciprocal(np.sqrt(squares)), counts / np.linalg.norm(counts)
    chosen, sizes, found = list[int](), list[float](), np.zeros(len(counts), np.int64)
    for number in range(1, most + 1):
        components = rest @ directions
        components[chosen] = 0
        chosen.append(int(components.argmax()))
        sizes.append(components.max())
        parts = (directions[:, chosen] * sizes).argmax(1)
        if sizes[-1] < _LEAST_COMPONENT or not _is_balanced(counts, parts, number):
            break
        rest, found = np.maximum(rest - sizes[-1] * directions[:, chosen[-1]], 0), np.take(chosen, parts)
    return found


def _mixed(counts: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """p(g, d | w) under the likeliest p(g | w), by EM."""
    shares = np.full(probabilities.shape[1], 1 / probabilities.shape[1])
    for _ in range(_STEPS):
        shares = summing_to_one(shares * (counts / (probabilities @ shares) @ probabilities))
    return probabilities * shares


def by_likelihood(counts: np.ndarray, classes: np.ndarray, totals: np.ndarray, most: int) -> np.ndarray:
    """Section 6.7.8: the few classes under which the word's disjuncts lose least information (eq. 10)."""
    chance = (classes.sum(1) + counts) / (totals.sum() + counts.sum())
    probabilities = (classes + _PRIOR * chance[:, None]) / (totals + _PRIOR)
    probabilities[:, totals == 0] = 1e-30
    order = np.argsort(
        -_mixed(counts, probabilities).sum(0) * reciprocal(probabilities.sum(0)), kind="stable"
    )
    best, found = (counts @ np.log2(probabilities)).max(), np.zeros(len(counts), np.int64)
    for number in range(2, min(most, len(order)) + 1):
        joint = _mixed(counts, probabilities[:, order[:number]])
        bits, parts = counts @ np.log2(joint.sum(1)), joint.argmax(1)
        if bits < best + _LEAST_GAIN * counts.sum() or not _is_balanced(counts, parts, number):
            break
        best, found = bits, order[parts]
    return found


def _overlap(counts: np.ndarray, probabilities: np.ndarray, found: np.ndarray) -> float:
    """Of a word's disjuncts with those of the classes that they went to, from 0 to 1."""
    shares = summing_to_one(counts)
    return float(np.minimum(shares, probabilities @ np.bincount(found, shares, probabilities.shape[1])).sum())


def share_out(
    matrix: sparse.csr_matrix, labels: np.ndarray, words: list[int], name: str, most: int, run: Run
) -> np.ndarray:
    """The class of each entry of N(w, d). Jointly, the classes are counted again after each round."""
    whole, width = np.repeat(labels, np.diff(matrix.indptr)), int(labels.max()) + 1
    method, power, rounds = (by_likelihood, 1, _ROUNDS) if name == "joint" else (by_projection, 2, 1)

    def split(word: int) -> np.ndarray:
        own = slice(*matrix.indptr[word : word + 2])
        counts, classes = matrix.data[own], table[matrix.indices[own]].toarray()
        held = np.bincount(assigned[own], counts, width)
        outside = sizes - (classes**power).sum(0)
        classes[np.arange(len(counts)), assigned[own]] -= counts
        found = method(counts, classes, outside + (classes**power).sum(0), most)
        leaves = labels[word] not in found and alone[word]
        unlike = leaves and _overlap(counts, classes * reciprocal(totals - held), found) < _LEAST_OVERLAP
        return found if np.ptp(found) and not unlike else whole[own]

    tokens = np.asarray(matrix.sum(1)).ravel()
    assigned, alone = whole, 2 * tokens > np.bincount(labels, tokens)[labels]
    for _ in range(rounds):
        table = sparse.csr_matrix((matrix.data, (matrix.indices, assigned)), (matrix.shape[1], width))
        totals = np.bincount(assigned, matrix.data, width)
        sizes, moved = np.asarray(table.power(power).sum(0)).ravel(), whole.copy()
        for word, found in zip(
            words, run.progress.track("senses", run.pool.map(split, words), len(words)), strict=True
        ):
            moved[matrix.indptr[word] : matrix.indptr[word + 1]] = found
        assigned = moved
    return assigned


def find_senses(
    corpus: SentenceCorpus, parses: Parses, labels: np.ndarray, settings: GrammarSettings, run: Run
) -> tuple[Senses, np.ndarray]:
    """With the sense of every token, which is that of its disjunct."""
    parts, words = slices(len(corpus.stream), 1 << 20), splittable(corpus.vocabulary, settings.senses)
    named = run.scratch.joined((labels[parses.words[part]] for part in parts), np.uint16)
    numbers = disjuncts.numbered(named, parses, run)[1]
    matrix = disjuncts.count(parses.words, numbers, len(labels)).astype(np.float64).sorted_indices()
    assigned = share_out(matrix, labels, words, settings.sense_method, settings.senses, run)
    classes, ranks = [[label] for label in labels.tolist()], np.zeros(matrix.nnz, np.float32)
    for word in words:
        own = slice(*matrix.indptr[word : word + 2])
        sizes = np.bincount(assigned[own], matrix.data[own])
        order = np.argsort(-sizes, kind="stable")
        classes[word], ranks[own] = order[sizes[order] > 0].tolist(), np.argsort(order)[assigned[own]]
    first, chooser = offsets_of(list(map(len, classes))), CsrRows(matrix.indptr, matrix.indices, ranks)
    tags, done = run.scratch.empty(corpus.stream.shape, np.int32), 0
    for part in parts:
        ids, linked = corpus.stream[part], corpus.linked(part)
        own = slice(done, done := done + linked.sum())
        tags[part] = np.where(ids < 0, ids, first[ids])
        tags[part][linked] += chooser.entries_at(ids[linked], numbers[own]).astype(np.int32)
    surroundings = TokenContexts(corpus, run)
    centroids = surroundings.centroids(first, tags, run)
    return Senses(
        first, np.concatenate(classes).astype(np.uint16), centroids, surroundings.cues, BY_DISTANCE
    ), tags
