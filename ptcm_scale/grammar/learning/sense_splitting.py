"""Our sense induction: cluster each word's tokens by the words around them."""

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

MIN_SPLIT_TOKENS = 200  # of a word that may be split
_MAX_SAMPLED, _SAMPLED_OF_RARE = 1000, 20
_EXAMPLE_WORDS, _EXAMPLES = 3000, 40
_ROUNDS = 10
_MIN_SENSE_SHARE = 0.15  # of its word's tokens
_MIN_COSINE_GAIN = 0.07  # in the tokens' mean cosine with their sense, for each further sense
_CLASS_MARGIN = 0.25  # nats per token, by which another class must beat the word's own


class TokenSample(NamedTuple):
    """Token positions in the stream, grouped by word, and in random order within each word."""

    places: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, stream: np.ndarray, counts: np.ndarray, pool: Pool) -> Self:
        rates = np.where(counts < MIN_SPLIT_TOKENS, _SAMPLED_OF_RARE, _MAX_SAMPLED) / np.maximum(counts, 1)

        def chosen(part: slice) -> np.ndarray:
            ids = stream[part]
            draws = np.random.default_rng(part.start).random(len(ids))
            return part.start + np.flatnonzero((ids >= 0) & (draws < rates[ids]))

        places = np.concatenate(list(pool.map(chosen, slices(len(stream), 1 << 20))))
        keys = stream[places].astype(np.int64) << 32 | np.random.default_rng(0).permutation(len(places))
        return cls(places[np.argsort(keys)], offsets_of(np.bincount(keys >> 32, minlength=len(counts))))

    def examples(self) -> np.ndarray:
        """A row of token positions for each of the most frequent words, all rows equally long."""
        sizes = np.diff(self.starts)
        each = min(_EXAMPLES, sizes.max())
        words = np.flatnonzero(sizes >= each)[:_EXAMPLE_WORDS]
        return self.places[self.starts[words, None] + np.arange(each)]


def _cluster_sums(tokens: np.ndarray, labels: np.ndarray, rounds: int = 0) -> np.ndarray:
    """The sum of each cluster's vectors, after `rounds` of k-means that update `labels` in place."""
    sums = np.empty((labels.max() + 1, tokens.shape[1]), np.float32)
    kernels.senses.regroup(tokens, labels, rounds, sums)
    return sums


def is_balanced(sense_sizes: np.ndarray) -> bool:
    return bool(sense_sizes.min() >= _MIN_SENSE_SHARE * sense_sizes.sum())


def _main_axis(spread: np.ndarray) -> np.ndarray:
    """The first principal axis, approximated from the 32nd power of the covariance, which is cheaper."""
    power = spread.T @ spread
    for _ in range(5):
        power /= max(power.trace(), 1e-20)
        power = power @ power
    return power[power.diagonal().argmax()]


def _cluster_tokens(tokens: np.ndarray, most: int) -> np.ndarray:
    """Spherical k-means. Each further sense starts by halving the loosest along its main axis."""
    labels = np.zeros(len(tokens), np.int64)
    for number in range(2, most + 1):
        fits, trial = lengths(_cluster_sums(tokens, labels)), labels.copy()
        members = np.flatnonzero(labels == np.argmax(np.bincount(labels) - fits))
        spread = tokens[members] - tokens[members].mean(0)
        trial[members[spread @ _main_axis(spread) > 0]] = number - 1
        gain = (lengths(_cluster_sums(tokens, trial, _ROUNDS)).sum() - fits.sum()) / len(tokens)
        if gain < _MIN_COSINE_GAIN or not is_balanced(np.bincount(trial, minlength=number)):
            break
        labels = trial
    return labels


class _ClassChooser:
    """Chooses a sense's class: the one under which the classes next to its tokens are likeliest."""

    def __init__(self, corpus: SentenceCorpus, labels: np.ndarray) -> None:
        self._corpus, self._labels, edge = corpus, labels, int(labels.max()) + 1
        self._width = edge + 1
        columns = np.r_[labels, labels.astype(np.int64) + self._width, edge, edge + self._width]
        members = indicator(labels, edge).T.tocsr()
        table = members @ corpus.neighbours.matrix @ indicator(columns, 2 * self._width)
        self._logs = np.log(summing_to_one(table.toarray() + 0.5))
        signs = np.where(corpus.vocabulary.is_punct, -1, 1)
        self._barred = np.bincount(labels, corpus.vocabulary.counts * signs) <= 0  # mostly punctuation

    def choose(self, word: int, places: np.ndarray) -> int:
        words = self._corpus.ids_around(places, np.array([-1, 1]))
        columns = np.where(words < 0, self._width - 1, self._labels[words]) + [0, self._width]
        scores = self._logs @ np.bincount(columns.ravel(), minlength=2 * self._width) / len(places)
        own = scores[self._labels[word]] + _CLASS_MARGIN
        scores[self._barred], scores[self._labels[word]] = -np.inf, own
        return int(scores.argmax())


class TokenContexts:
    """A sample of every word's tokens, and their context vectors."""

    def __init__(self, corpus: SentenceCorpus, run: Run) -> None:
        self._stream = corpus.stream
        self.sample = TokenSample.of(corpus.stream, corpus.vocabulary.counts, run.pool)
        self.cues = find_cues(corpus, self.sample.examples(), run)

    def vectors_at(self, places: np.ndarray) -> np.ndarray:
        tokens = np.empty((len(places), self.cues.shape[2]), np.float32)
        kernels.senses.describe(self._stream, places, self.cues, BY_DISTANCE, tokens)
        return unit(tokens)

    def centroids(self, first: np.ndarray, tags: np.ndarray, skip: list[int], run: Run) -> np.ndarray:
        """Each sense's mean context vector, given every token's sense. It is zero for words in `skip`."""
        places, starts = self.sample
        wanted = np.isin(np.arange(len(first)), skip, invert=True)

        def of_words(words: slice) -> np.ndarray:
            own = places[starts[words.start] : starts[words.stop]]
            start, stop = first[[words.start, words.stop]]
            own = own[np.repeat(wanted[words], np.diff(starts[words.start : words.stop + 1]))]
            sums = indicator(tags[own] - start, stop - start).T @ self.vectors_at(own)
            return unit(sums).astype(np.float32)

        parts = balanced_slices(np.diff(starts), 1 << 16)
        return np.vstack(list(run.progress.track("senses", run.pool.map(of_words, parts), len(parts))))


def splittable(vocabulary: GrammarVocabulary, most: int) -> list[int]:
    return np.flatnonzero(vocabulary.is_word & (vocabulary.counts >= MIN_SPLIT_TOKENS) & (most > 1)).tolist()


class SenseSplitter:
    """Starts clustering tokens at once on spare threads, since finding word classes uses only one."""

    def __init__(self, corpus: SentenceCorpus, most: int, run: Run) -> None:
        self._corpus, self._most, self._run = corpus, most, run
        self._contexts, self._words = TokenContexts(corpus, run), splittable(corpus.vocabulary, most)
        self._grouped = run.pool.begin(self._group, self._words)

    def _group(self, word: int) -> tuple[np.ndarray, list[np.ndarray]]:
        """Each sense's centroid and token positions, the most frequent sense first."""
        places, starts = self._contexts.sample
        places = places[starts[word] : starts[word + 1]]
        tokens = self._contexts.vectors_at(places)
        found = _cluster_tokens(tokens, self._most)
        order = np.argsort(-np.bincount(found), kind="stable")
        sense_places = [places[found == sense] for sense in order if len(order) > 1]
        return unit(_cluster_sums(tokens, found))[order], sense_places

    def senses(self, labels: np.ndarray) -> Senses:
        corpus, words, run = self._corpus, self._words, self._run
        grouped = list(run.progress.track("senses", self._grouped, len(words)))
        chooser = _ClassChooser(corpus, labels)
        centroids = self._contexts.centroids(np.arange(len(labels) + 1), corpus.stream, words, run)
        numbers = np.ones(len(labels), np.int64)
        numbers[words] = [len(own) for own, _ in grouped]
        classes, centroids = np.repeat(labels, numbers), np.repeat(centroids, numbers, 0)
        senses = Senses(offsets_of(numbers), classes, centroids, self._contexts.cues, BY_DISTANCE)
        for word, (own, groups) in zip(words, grouped, strict=True):
            senses.centroids[senses.of(word)] = own
            if groups:
                senses.classes[senses.of(word)] = [chooser.choose(word, places) for places in groups]
        return senses
