"""Our way to split words into senses: by the words round their tokens."""

from typing import NamedTuple, Self

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.grammar.information import indicator
from ptcm_scale.grammar.learning.corpus import Corpus
from ptcm_scale.grammar.learning.cues import BY_DISTANCE, find_cues
from ptcm_scale.grammar.lexis import Lexis
from ptcm_scale.grammar.senses import Senses
from ptcm_scale.linalg import lengths, offsets_of, summing_to_one, unit
from ptcm_scale.runtime import Pool, Run, balanced_slices, slices

LEAST_TOKENS = 200  # of a word that may be split
_MOST_SAMPLED, _SAMPLED_OF_RARE = 1000, 20
_EXAMPLE_WORDS, _EXAMPLES = 3000, 40
_ROUNDS = 10
LEAST_SHARE = 0.15  # of its word's tokens, for a sense
_LEAST_GAIN = 0.07  # of the tokens' mean cosine with their sense, for each further sense
_CLASS_MARGIN = 0.25  # nats a token, by which another class must beat the word's own


class Sample(NamedTuple):
    """Places in the stream, grouped by word, and in random order within each."""

    places: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, stream: np.ndarray, counts: np.ndarray, pool: Pool) -> Self:
        rates = np.where(counts < LEAST_TOKENS, _SAMPLED_OF_RARE, _MOST_SAMPLED) / np.maximum(counts, 1)

        def chosen(part: slice) -> np.ndarray:
            ids = stream[part]
            draws = np.random.default_rng(part.start).random(len(ids))
            return part.start + np.flatnonzero((ids >= 0) & (draws < rates[ids]))

        places = np.concatenate(list(pool.map(chosen, slices(len(stream), 1 << 20))))
        keys = stream[places].astype(np.int64) << 32 | np.random.default_rng(0).permutation(len(places))
        return cls(places[np.argsort(keys)], offsets_of(np.bincount(keys >> 32, minlength=len(counts))))

    def examples(self) -> np.ndarray:
        """As many places for each of the commonest words."""
        sizes = np.diff(self.starts)
        each = min(_EXAMPLES, sizes.max())
        return self.places[
            self.starts[np.flatnonzero(sizes >= each)[:_EXAMPLE_WORDS], None] + np.arange(each)
        ]


def _sums(tokens: np.ndarray, labels: np.ndarray, rounds: int = 0) -> np.ndarray:
    """Of each group's tokens, after so many rounds of k-means on `labels`, in place."""
    sums = np.empty((labels.max() + 1, tokens.shape[1]), np.float32)
    kernels.senses.regroup(tokens, labels, rounds, sums)
    return sums


def _is_balanced(labels: np.ndarray, number: int) -> bool:
    return bool(np.bincount(labels, minlength=number).min() >= LEAST_SHARE * len(labels))


def _main_axis(spread: np.ndarray) -> np.ndarray:
    """Near enough, from the 32nd power of the covariance, which is cheaper than its eigenvectors."""
    power = spread.T @ spread
    for _ in range(5):
        power /= max(power.trace(), 1e-20)
        power = power @ power
    return power[power.diagonal().argmax()]


def _by_contexts(tokens: np.ndarray, most: int) -> np.ndarray:
    """Spherical k-means. Each further sense starts by halving the loosest along its main axis."""
    labels = np.zeros(len(tokens), np.int64)
    for number in range(2, most + 1):
        fits, trial = lengths(_sums(tokens, labels)), labels.copy()
        members = np.flatnonzero(labels == np.argmax(np.bincount(labels) - fits))
        spread = tokens[members] - tokens[members].mean(0)
        trial[members[spread @ _main_axis(spread) > 0]] = number - 1
        gain = (lengths(_sums(tokens, trial, _ROUNDS)).sum() - fits.sum()) / len(tokens)
        if gain < _LEAST_GAIN or not _is_balanced(trial, number):
            break
        labels = trial
    return labels


class _ClassChooser:
    """The class under which the classes beside a sense's tokens are likeliest."""

    def __init__(self, corpus: Corpus, labels: np.ndarray) -> None:
        self._corpus, self._labels, edge = corpus, labels, int(labels.max()) + 1
        self._width = edge + 1
        columns = np.r_[labels, labels.astype(np.int64) + self._width, edge, edge + self._width]
        table = (
            indicator(labels, edge).T.tocsr() @ corpus.neighbours.matrix @ indicator(columns, 2 * self._width)
        )
        self._logs = np.log(summing_to_one(table.toarray() + 0.5))
        self._barred = np.bincount(labels, corpus.lexis.counts * np.where(corpus.lexis.silent, -1, 1)) <= 0

    def choose(self, word: int, places: np.ndarray) -> int:
        words = self._corpus.beside(places, np.array([-1, 1]))
        columns = np.where(words < 0, self._width - 1, self._labels[words]) + [0, self._width]
        scores = self._logs @ np.bincount(columns.ravel(), minlength=2 * self._width) / len(places)
        own = scores[self._labels[word]] + _CLASS_MARGIN
        scores[self._barred], scores[self._labels[word]] = -np.inf, own
        return int(scores.argmax())


class Surroundings:
    """Some tokens of every word, as the vectors of `kernels.senses`."""

    def __init__(self, corpus: Corpus, run: Run) -> None:
        self._stream, self.sample = corpus.stream, Sample.of(corpus.stream, corpus.lexis.counts, run.pool)
        self.cues = find_cues(corpus, self.sample.examples(), run)

    def described(self, places: np.ndarray) -> np.ndarray:
        tokens = np.empty((len(places), self.cues.shape[2]), np.float32)
        kernels.senses.describe(self._stream, places, self.cues, BY_DISTANCE, tokens)
        return unit(tokens)

    def centroids(self, first: np.ndarray, tags: np.ndarray, run: Run) -> np.ndarray:
        """Of each sense, given that of every token."""
        places, starts = self.sample

        def of_words(words: slice) -> np.ndarray:
            own, (start, stop) = (
                places[starts[words.start] : starts[words.stop]],
                first[[words.start, words.stop]],
            )
            return unit(indicator(tags[own] - start, stop - start).T @ self.described(own)).astype(np.float32)

        parts = balanced_slices(np.diff(starts), 1 << 16)
        return np.vstack(list(run.progress.track("senses", run.pool.map(of_words, parts), len(parts))))


def splittable(lexis: Lexis, most: int) -> list[int]:
    return np.flatnonzero(lexis.real & (lexis.counts >= LEAST_TOKENS) & (most > 1)).tolist()


def find_senses(corpus: Corpus, labels: np.ndarray, most: int, run: Run) -> Senses:
    surroundings, chooser = Surroundings(corpus, run), _ClassChooser(corpus, labels)
    sample, words = surroundings.sample, splittable(corpus.lexis, most)

    def split(word: int) -> tuple[np.ndarray, list[int]]:
        places = sample.places[sample.starts[word] : sample.starts[word + 1]]
        tokens = surroundings.described(places)
        found = _by_contexts(tokens, most)
        order = np.argsort(-np.bincount(found), kind="stable")
        classes = [chooser.choose(word, places[found == sense]) for sense in order if len(order) > 1]
        return unit(_sums(tokens, found))[order], classes

    centroids = surroundings.centroids(np.arange(len(labels) + 1), corpus.stream, run)
    splits = run.progress.track("senses", run.pool.map(split, words), len(words))
    found = {word: parted for word, parted in zip(words, splits, strict=True) if parted[1]}
    numbers = np.ones(len(labels), np.int64)
    numbers[list(found)] = [len(classes) for _, classes in found.values()]
    repeated = (np.repeat(part, numbers, 0) for part in (labels, centroids))
    senses = Senses(offsets_of(numbers), next(repeated), next(repeated), surroundings.cues, BY_DISTANCE)
    for word, (own_centroids, classes) in found.items():
        senses.centroids[senses.of(word)], senses.classes[senses.of(word)] = own_centroids, classes
    return senses
