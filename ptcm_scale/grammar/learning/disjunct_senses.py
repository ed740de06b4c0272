"""The paper's sense induction: divide each word's disjunct vector among the word classes.

Connectors name classes here. A word's own counts are subtracted from its class, or a class of one word
would always take it whole. Both methods get the word's disjunct counts and a (disjunct, class) table of
counts, and return the class that each disjunct goes to.
"""

import numpy as np
from scipy import sparse

from ptcm_scale.grammar import disjuncts
from ptcm_scale.grammar.learning.context_vectors import BY_DISTANCE
from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.learning.sense_splitting import TokenContexts, is_balanced, splittable
from ptcm_scale.grammar.parsing import Parses
from ptcm_scale.grammar.senses import Senses
from ptcm_scale.grammar.settings import GrammarSettings
from ptcm_scale.linalg import Csr, CsrRows, offsets_of, reciprocal, summing_to_one
from ptcm_scale.runtime import Run, slices

_MIN_COMPONENT = 0.15  # of a word's unit vector along a further class
_MIN_GAIN_BITS = 0.15  # per token, from a further class
_MIN_OVERLAP = 0.75  # with other classes, before a word that dominates its own class may leave it
_PRIOR_TOKENS = 20.0  # smooths a class's disjuncts towards the overall distribution
_EM_STEPS, _ROUNDS = 15, 4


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
        if sizes[-1] < _MIN_COMPONENT or not is_balanced(np.bincount(parts, counts, number)):
            break
        rest, found = np.maximum(rest - sizes[-1] * directions[:, chosen[-1]], 0), np.take(chosen, parts)
    return found


def _mixture(counts: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """p(g, d | w) under the likeliest p(g | w), by EM."""
    shares = np.full(probabilities.shape[1], 1 / probabilities.shape[1])
    for _ in range(_EM_STEPS):
        shares = summing_to_one(shares * (counts / (probabilities @ shares) @ probabilities))
    return probabilities * shares


def by_likelihood(counts: np.ndarray, classes: np.ndarray, totals: np.ndarray, most: int) -> np.ndarray:
    """Section 6.7.8: the few classes under which the word's disjuncts lose least information (eq. 10)."""
    chance = (classes.sum(1) + counts) / (totals.sum() + counts.sum())
    probabilities = (classes + _PRIOR_TOKENS * chance[:, None]) / (totals + _PRIOR_TOKENS)
    probabilities[:, totals == 0] = 1e-30
    weights = _mixture(counts, probabilities).sum(0) * reciprocal(probabilities.sum(0))
    order = np.argsort(-weights, kind="stable")
    best, found = (counts @ np.log2(probabilities)).max(), np.zeros(len(counts), np.int64)
    for number in range(2, min(most, len(order)) + 1):
        joint = _mixture(counts, probabilities[:, order[:number]])
        bits, parts = counts @ np.log2(joint.sum(1)), joint.argmax(1)
        if bits < best + _MIN_GAIN_BITS * counts.sum() or not is_balanced(np.bincount(parts, counts, number)):
            break
        best, found = bits, order[parts]
    return found


def _overlap(counts: np.ndarray, probabilities: np.ndarray, found: np.ndarray) -> float:
    """The overlap, from 0 to 1, of a word's disjunct distribution with that of its assigned classes."""
    shares = summing_to_one(counts)
    return float(np.minimum(shares, probabilities @ np.bincount(found, shares, probabilities.shape[1])).sum())


def share_out(matrix: Csr, labels: np.ndarray, words: list[int], how: str, most: int, run: Run) -> np.ndarray:
    """The class of each entry of N(w, d). The "joint" method recounts the classes after each round."""
    whole, width = np.repeat(labels, np.diff(matrix.indptr)), int(labels.max()) + 1
    method, power, rounds = (by_likelihood, 1, _ROUNDS) if how == "joint" else (by_projection, 2, 1)

    def split(word: int) -> np.ndarray:
        own = slice(*matrix.indptr[word : word + 2])
        counts, classes = matrix.data[own], table[matrix.indices[own]].toarray()
        held = np.bincount(assigned[own], counts, width)
        outside = sizes - (classes**power).sum(0)
        classes[np.arange(len(counts)), assigned[own]] -= counts
        found = method(counts, classes, outside + (classes**power).sum(0), most)
        leaves = labels[word] not in found and alone[word]
        unlike = leaves and _overlap(counts, classes * reciprocal(totals - held), found) < _MIN_OVERLAP
        return found if np.ptp(found) and not unlike else whole[own]

    tokens = np.asarray(matrix.sum(1)).ravel()
    assigned, alone = whole, 2 * tokens > np.bincount(labels, tokens)[labels]
    for _ in range(rounds):
        table = sparse.csr_matrix((matrix.data, (matrix.indices, assigned)), (matrix.shape[1], width))
        totals = np.bincount(assigned, matrix.data, width)
        sizes, moved = np.asarray(table.power(power).sum(0)).ravel(), whole.copy()
        splits = run.progress.track("senses", run.pool.map(split, words), len(words))
        for word, found in zip(words, splits, strict=True):
            moved[matrix.indptr[word] : matrix.indptr[word + 1]] = found
        assigned = moved
    return assigned


def find_senses(
    corpus: SentenceCorpus, parses: Parses, labels: np.ndarray, settings: GrammarSettings, run: Run
) -> tuple[Senses, np.ndarray]:
    """The senses, and the sense of every token, which is decided by the token's disjunct."""
    parts, words = slices(len(corpus.stream), 1 << 20), splittable(corpus.vocabulary, settings.senses)
    named = run.scratch.joined((labels[parses.words[part]] for part in parts), np.uint16)
    numbers = disjuncts.intern(named, parses, run)[1]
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
        own = slice(done, done + linked.sum())
        done = own.stop
        tags[part] = np.where(ids < 0, ids, first[ids])
        tags[part][linked] += chooser.entries_at(ids[linked], numbers[own]).astype(np.int32)
    contexts = TokenContexts(corpus, run)
    centroids = contexts.centroids(first, tags, [], run)
    sense_classes = np.concatenate(classes).astype(np.uint16)
    return Senses(first, sense_classes, centroids, contexts.cues, BY_DISTANCE), tags
