"""Our way to split words into senses: by the words round their tokens."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.grammar.learning.context_vectors import BY_DISTANCE, find_cues
from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.senses import Senses
from ptcm_scale.grammar.similarity_measures import indicator
from ptcm_scale.grammar.vocabulary import GrammarVocabulary
from ptcm_scale.linalg import lengths, offsets_of, summing_to_one, unit
from ptcm_scale.runtime import Pool, Run, balanced_slices, slices

LEAST_TOKENS = 200  # of a word that may be split
_MOST_SAMPLED, _SAMPLED_OF_RARE = 1000, 20
_EXAMPLE_WORDS, _EXAMPLES = 3000, 40
_ROUNDS = 10
LEAST_SHARE = 0.15  # of its word's tokens, for a sense
_LEAST_GAIN = 0.07  # of the tokens' mean cosine with their sense, for each further sense
_CLASS_MARGIN = 0.25  # nats a token, by which another class must beat the word's own


class TokenSample(NamedTuple):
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

    def __init__(self, corpus: SentenceCorpus, labels: np.ndarray) -> None:
        self._corpus, self._labels, edge = corpus, labels, int(labels.max()) + 1
        self._width = edge + 1
        columns = np.r_[labels, labels.astype(np.int64) + self._width, edge, edge + self._width]
        table = (
            indicator(labels, edge).T.tocsr() @ corpus.neighbours.matrix @ indicator(columns, 2 * self._width)
        )
        self._logs = np.log(summing_to_one(table.toarray() + 0.5))
        self._barred = (
            np.bincount(labels, corpus.vocabulary.counts * np.where(corpus.vocabulary.silent, -1, 1)) <= 0
        )

    def choose(self, word: int, places: np.ndarray) -> int:
        words = self._corpus.beside(places, np.array([-1, 1]))
        columns = np.where(words < 0, self._width - 1, self._labels[words]) + [0, self._width]
        scores = self._logs @ np.bincount(columns.ravel(), minlength=2 * self._width) / len(places)
        own = scores[self._labels[word]] + _CLASS_MARGIN
        scores[self._barred], scores[self._labels[word]] = -np.inf, own
        return int(scores.argmax())


class TokenContexts:
    """Some tokens of every word, as the vectors of `kernels.senses`."""

    def __init__(self, corpus: SentenceCorpus, run: Run) -> None:
        self._stream = corpus.stream
        self.sample = TokenSample.of(corpus.stream, corpus.vocabulary.counts, run.pool)
        self.cues = find_cues(corpus, self.sample.examples(), run)

    def described(self, places: np.ndarray) -> np.ndarray:
        tokens = np.empty((len(places), self.cues.shape[2]), np.float32)
        kernels.senses.describe(self._stream, places, self.cues, BY_DISTANCE, tokens)
        return unit(tokens)

    def centroids(
        self, first: np.ndarray, tags: np.ndarray, run: Run, skipped: Sequence[int] = ()
    ) -> np.ndarray:
        """Of each sense, given that of every token. Those of `skipped` words are left at zero."""
        (places, starts), wanted = self.sample, np.isin(np.arange(len(first)), skipped, invert=True)

        def of_words(words: slice) -> np.ndarray:
            own = places[starts[words.start] : starts[words.stop]]
            (start, stop) = first[[words.start, words.stop]]
            own = own[np.repeat(wanted[words], np.diff(starts[words.start : words.stop + 1]))]
            return unit(indicator(tags[own] - start, stop - start).T @ self.described(own)).astype(np.float32)

        parts = balanced_slices(np.diff(starts), 1 << 16)
        return np.vstack(list(run.progress.track("senses", run.pool.map(of_words, parts), len(parts))))


def splittable(vocabulary: GrammarVocabulary, most: int) -> list[int]:
    return np.flatnonzero(vocabulary.real & (vocabulary.counts >= LEAST_TOKENS) & (most > 1)).tolist()


class SenseSplitter:
    """Spare threads group each word's tokens from the start: that needs no classes, which take one thread."""

    def __init__(self, corpus: SentenceCorpus, most: int, run: Run) -> None:
        self._corpus, self._most, self._run = corpus, most, run
        self._surroundings, self._words = TokenContexts(corpus, run), splittable(corpus.vocabulary, most)
        self._grouped = run.pool.begin(self._group, self._words)

    def _group(self, word: int) -> tuple[np.ndarray, list[np.ndarray]]:
        """Each sense's centroid and places, commonest first."""
        places, starts = self._surroundings.sample
        places = places[starts[word] : starts[word + 1]]
        tokens = self._surroundings.described(places)
        found = _by_contexts(tokens, self._most)
        order = np.argsort(-np.bincount(found), kind="stable")
        return unit(_sums(tokens, found))[order], [
            places[found == sense] for sense in order if len(order) > 1
        ]

    def senses(self, labels: np.ndarray) -> Senses:
        corpus, words, run = self._corpus, self._words, self._run
        grouped = list(run.progress.track("senses", self._grouped, len(words)))
        chooser = _ClassChooser(corpus, labels)
        centroids = self._surroundings.centroids(np.arange(len(labels) + 1), corpus.stream, run, words)
        numbers = np.ones(len(labels), np.int64)
        numbers[words] = [len(own) for own, _ in grouped]
        repeated = (np.repeat(part, numbers, 0) for part in (labels, centroids))
        senses = Senses(
            offsets_of(numbers), next(repeated), next(repeated), self._surroundings.cues, BY_DISTANCE
        )
        for word, (own, groups) in zip(words, grouped, strict=True):
            senses.centroids[senses.of(word)] = own
            senses.classes[senses.of(word)] = [chooser.choose(word, places) for places in groups] or labels[
                word
            ]
        return senses
