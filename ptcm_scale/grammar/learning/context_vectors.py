"""Context vectors for sense induction: what each word adds to the vector of a token near it.

A token's context is the ptcm-mi vectors of the word before it, the word after it, and the words nearby on
each side. Most of their variance is common to all words, such as whether an article precedes. Fisher's
discriminant shrinks that, and keeps the directions that separate words, and therefore senses too.
"""

import numpy as np
from scipy import linalg, sparse

from ptcm_scale import methods
from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.linalg import margins, unit
from ptcm_scale.runtime import Run, slices

DIMENSIONS = 64
BY_DISTANCE = np.append(1, 1 / (1 + 0.15 * np.arange(8))).astype(np.float32)  # the first is for adjacency
_HALF_WEIGHT_FREQUENCY = 1e-3  # a nearby word with this share of the text counts half
_RIDGE = 0.25  # in a tiny language, directions without any noise would drown the rest
_AXIS_EXPONENT = 0.15  # on an axis's ratio of between-word to within-word variance
_MIN_VARIANCE = 1e-3
_PAIRS_FOR_FULL_THRESHOLD = 3e7
_RECIPE = methods.recipe.Recipe(
    8_000, 12_000, 3_000, 0.6, 1, 0.3, order_weight=0.5, half_trusted=0.3, sigma_power=0.15, evenness=0
)


def _word_vectors(corpus: SentenceCorpus, run: Run) -> np.ndarray:
    """The ptcm-mi vectors, with a last row of zeros for the sentence boundary."""
    pairs, adjacent = corpus.pairs, corpus.adjacent
    sums = np.array([pairs.as_right, pairs.as_left, *margins(adjacent, adjacent.size, run.pool)])
    threshold = _RECIPE.least * min(1.0, pairs.matrix.entries / _PAIRS_FOR_FULL_THRESHOLD)
    counts = methods.StoredContextCounts(pairs.matrix, adjacent)
    weighting = methods.PpmiWeighting(counts, sums, _RECIPE._replace(least=threshold))
    matrix = methods.WeightedMatrix(methods.LocalExecutor(weighting, run), run)
    vectors = unit(
        methods.embed(matrix, min(DIMENSIONS, corpus.vocabulary.size), 0.0, run).astype(np.float32)
    )
    return np.pad(vectors, ((0, 1), (0, 0)))


def _embed(corpus: SentenceCorpus, places: np.ndarray, vectors: np.ndarray, rarity: np.ndarray) -> np.ndarray:
    """A row for each token: the vectors just before, just after, nearby before and nearby after it."""
    adjacent, nearby, reach = [], [], len(BY_DISTANCE) - 1
    for side in (-1, 1):
        words = corpus.ids_around(places, side * np.arange(1, reach + 1))
        words[np.cumsum(words < 0, 1) > 0] = len(vectors) - 1
        weights = BY_DISTANCE[1:] * rarity[words]
        entries = (weights.ravel(), words.ravel(), np.arange(len(words) + 1) * reach)
        adjacent.append(vectors[words[:, 0]])
        nearby.append(sparse.csr_matrix(entries, (len(words), len(vectors))) @ vectors)
    return np.hstack([*adjacent, *nearby])


def find_cues(corpus: SentenceCorpus, examples: np.ndarray, run: Run) -> np.ndarray:
    """The `Senses.cues` array. `examples` has a row of token positions for each of some frequent words."""
    vectors, counts = _word_vectors(corpus, run), corpus.vocabulary.counts
    frequencies = np.append(counts, 0) / counts.sum()
    rarity = (_HALF_WEIGHT_FREQUENCY / (_HALF_WEIGHT_FREQUENCY + frequencies)).astype(np.float32)

    def moments(words: slice) -> tuple[np.ndarray, np.ndarray]:
        found = _embed(corpus, examples[words].ravel(), vectors, rarity)
        means = found.reshape(-1, examples.shape[1], found.shape[1]).mean(1)
        found -= np.repeat(means, examples.shape[1], 0)
        return means, (found.T @ found).astype(np.float64)

    parts = list(run.pool.map(moments, slices(len(examples), 128)))
    means, within = np.vstack([part[0] for part in parts]), sum(part[1] for part in parts) / examples.size
    centre, dim = means.mean(0), vectors.shape[1]
    between = (means - centre).T.astype(np.float64) @ (means - centre) / len(means)
    ratios, axes = linalg.eigh(between, within + np.diag(_RIDGE * np.diag(within) + _MIN_VARIANCE / dim))
    axes = (axes * np.maximum(ratios, 0) ** _AXIS_EXPONENT)[:, : -dim - 1 : -1].astype(np.float32)
    cues = run.scratch.empty((len(vectors), 4, dim))

    def fill(rows: slice) -> None:
        for part, block in enumerate(np.split(axes, 4)):
            cues[rows, part] = vectors[rows] @ block * (rarity[rows, None] if part > 1 else 1)
        cues[rows, 0] -= centre @ axes  # every token takes exactly one such cue

    run.pool.each(fill, slices(len(vectors), 1 << 13))
    return cues
