"""What each word says about the words round it, in a space where senses stand apart.

A token's surroundings are the ptcm-mi vectors of the word before it, the word after it, and the words
nearby on each side. Most of their variation is the same for every word: with an article or without.
Fisher's discriminant shrinks that, and keeps what tells one word from another, and so one sense too.
"""

import numpy as np
from scipy import linalg, sparse

from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.linalg import margins
from ptcm_scale.methods import (
    LocalExecutor,
    PpmiWeighting,
    StoredContextCounts,
    WeightedMatrix,
    embed,
    recipe,
)
from ptcm_scale.runtime import Run, slices

DIMENSIONS = 64
BY_DISTANCE = np.append(1, 1 / (1 + 0.15 * np.arange(8))).astype(np.float32)  # the first is for adjacency
_COMMON = 1e-3  # nearby, a word with this share of the text counts half
_RIDGE = 0.25  # in a tiny language, directions without any noise would drown the rest
_STRETCH = 0.15  # the exponent on how well an axis tells words apart
_LEAST_VARIANCE = 1e-3
_FULL_THRESHOLD_FROM = 3e7  # pairs
_RECIPE = recipe.Recipe(
    8_000, 12_000, 3_000, 0.6, 1, 0.3, order_weight=0.5, half_trusted=0.3, sigma_power=0.15, evenness=0
)


def _word_vectors(corpus: SentenceCorpus, run: Run) -> np.ndarray:
    """With a last row of zeros for the edge of a sentence."""
    pairs, adjacent = corpus.pairs, corpus.adjacent
    sums = np.array([pairs.as_right, pairs.as_left, *margins(adjacent, adjacent.size, run.pool)])
    plan = _RECIPE._replace(least=_RECIPE.least * min(1.0, pairs.matrix.entries / _FULL_THRESHOLD_FROM))
    matrix = WeightedMatrix(
        LocalExecutor(PpmiWeighting(StoredContextCounts(pairs.matrix, adjacent), sums, plan), run), run
    )
    vectors = embed(matrix, min(DIMENSIONS, corpus.vocabulary.size), 0.0, run)
    return np.pad(vectors, ((0, 1), (0, 0)))


def _surroundings(
    corpus: SentenceCorpus, places: np.ndarray, vectors: np.ndarray, rarity: np.ndarray
) -> np.ndarray:
    """The four parts side by side, in the order of `kernels.senses`."""
    adjacent, nearby, reach = [], [], len(BY_DISTANCE) - 1
    for side in (-1, 1):
        words = corpus.beside(places, side * np.arange(1, reach + 1))
        words[np.cumsum(words < 0, 1) > 0] = len(vectors) - 1
        entries = (
            (BY_DISTANCE[1:] * rarity[words]).ravel(),
            words.ravel(),
            np.arange(len(words) + 1) * reach,
        )
        adjacent.append(vectors[words[:, 0]])
        nearby.append(sparse.csr_matrix(entries, (len(words), len(vectors))) @ vectors)
    return np.hstack([*adjacent, *nearby])


def find_cues(corpus: SentenceCorpus, examples: np.ndarray, run: Run) -> np.ndarray:
    """The cues of `kernels.senses`. `examples` has a row of places in the stream for each of some words."""
    vectors, counts = _word_vectors(corpus, run), corpus.vocabulary.counts
    rarity = (_COMMON / (_COMMON + np.append(counts, 0) / counts.sum())).astype(np.float32)

    def moments(words: slice) -> tuple[np.ndarray, np.ndarray]:
        found = _surroundings(corpus, examples[words].ravel(), vectors, rarity)
        means = found.reshape(-1, examples.shape[1], found.shape[1]).mean(1)
        found -= np.repeat(means, examples.shape[1], 0)
        return means, (found.T @ found).astype(np.float64)

    parts = list(run.pool.map(moments, slices(len(examples), 128)))
    means, within = np.vstack([part[0] for part in parts]), sum(part[1] for part in parts) / examples.size
    centre, dim = means.mean(0), vectors.shape[1]
    between = (means - centre).T.astype(np.float64) @ (means - centre) / len(means)
    ratios, axes = linalg.eigh(between, within + np.diag(_RIDGE * np.diag(within) + _LEAST_VARIANCE / dim))
    axes = (axes * np.maximum(ratios, 0) ** _STRETCH)[:, : -dim - 1 : -1].astype(np.float32)
    cues = run.scratch.empty((len(vectors), 4, dim))

    def fill(rows: slice) -> None:
        for part, block in enumerate(np.split(axes, 4)):
            cues[rows, part] = vectors[rows] @ block * (rarity[rows, None] if part > 1 else 1)
        cues[rows, 0] -= centre @ axes  # every token takes exactly one such cue

    run.pool.each(fill, slices(len(vectors), 1 << 13))
    return cues
