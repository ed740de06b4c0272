"""Split words into senses, and give each sense a class (sections 6.2.1 and 6.3.1)."""

from typing import NamedTuple, Self

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.grammar.learning.corpus import Corpus
from ptcm_scale.grammar.learning.cues import BY_DISTANCE, find_cues
from ptcm_scale.grammar.learning.features import indicator
from ptcm_scale.grammar.senses import Senses
from ptcm_scale.grammar.settings import GrammarSettings
from ptcm_scale.linalg import lengths, offsets_of, summing_to_one, unit
from ptcm_scale.runtime import Pool, Run, balanced_slices, slices

LEAST_TOKENS = 200  # of a word that may be split
_MOST_SAMPLED, _SAMPLED_OF_RARE = 1000, 20
_EXAMPLE_WORDS, _EXAMPLES = 3000, 40
_ROUNDS = 10
_LEAST_SHARE = 0.15
_LEAST_GAIN = 0.07  # of the tokens' mean cosine with their sense, for each further sense
_LEAST_COMPONENT = 0.3  # of a word's unit vector, along a further class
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
    return bool(np.bincount(labels, minlength=number).min() >= _LEAST_SHARE * len(labels))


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


def _by_projection(tokens: np.ndarray, most: int, directions: np.ndarray) -> np.ndarray:
    """The word's vector gives its parallel part to the nearest class, and what is left goes on."""
    rest, chosen, labels = unit(tokens.sum(0)), [], np.zeros(len(tokens), np.int64)
    for number in range(1, most + 1):
        components = directions @ rest
        chosen.append(int(components.argmax()))
        trial = (tokens @ directions[chosen].T).argmax(1)
        if components.max() < _LEAST_COMPONENT or not _is_balanced(trial, number):
            break
        rest, labels = rest - components.max() * directions[chosen[-1]], trial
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


def find_senses(corpus: Corpus, labels: np.ndarray, settings: GrammarSettings, run: Run) -> Senses:
    counts, sample = corpus.lexis.counts, Sample.of(corpus.stream, corpus.lexis.counts, run.pool)
    cues, sizes = find_cues(corpus, sample.examples(), run), np.diff(sample.starts)
    splittable = corpus.lexis.real & (counts >= LEAST_TOKENS) & (settings.senses > 1)

    def described(places: np.ndarray) -> np.ndarray:
        tokens = np.empty((len(places), cues.shape[2]), np.float32)
        kernels.senses.describe(corpus.stream, places, cues, BY_DISTANCE, tokens)
        return unit(tokens)

    def whole_words(words: slice) -> np.ndarray:
        tokens = described(sample.places[sample.starts[words.start] : sample.starts[words.stop]])
        owners = np.repeat(np.arange(words.stop - words.start), sizes[words])
        return unit(indicator(owners, words.stop - words.start).T @ tokens).astype(np.float32)

    def split(word: int) -> tuple[np.ndarray, list[int]]:
        places = sample.places[sample.starts[word] : sample.starts[word + 1]]
        tokens = described(places)
        if settings.sense_method == "projection":
            others = by_class.copy()  # a class of one would take the whole word
            others[labels[word]] -= centroids[word] * np.float64(sizes[word])
            found = _by_projection(tokens, settings.senses, unit(others * (lengths(others) > 1e-3)[:, None]))
        else:
            found = _by_contexts(tokens, settings.senses)
        order = np.argsort(-np.bincount(found), kind="stable")
        classes = [chooser.choose(word, places[found == sense]) for sense in order if len(order) > 1]
        return unit(_sums(tokens, found))[order], classes

    parts, words = balanced_slices(sizes, 1 << 16), np.flatnonzero(splittable).tolist()
    centroids = np.vstack(list(run.progress.track("senses", run.pool.map(whole_words, parts), len(parts))))
    by_class = indicator(labels, labels.max() + 1).T @ (centroids * sizes[:, None])
    chooser = _ClassChooser(corpus, labels)
    splits = run.progress.track("senses", run.pool.map(split, words), len(words))
    found = {word: parted for word, parted in zip(words, splits, strict=True) if parted[1]}
    numbers = np.ones(len(counts), np.int64)
    numbers[list(found)] = [len(classes) for _, classes in found.values()]
    repeated = (np.repeat(part, numbers, 0) for part in (labels, centroids))
    senses = Senses(offsets_of(numbers), next(repeated), next(repeated), cues, BY_DISTANCE)
    for word, (own_centroids, classes) in found.items():
        senses.centroids[senses.of(word)], senses.classes[senses.of(word)] = own_centroids, classes
    return senses
