"""What a model expects next: eqs. 2, 27 and 44, with learning switched off."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ptcm_scale.errors import PtcmError
from ptcm_scale.linalg import Csr, Operator, as_scipy, reciprocal, scaled, summing_to_one
from ptcm_scale.methods import Fitted
from ptcm_scale.model.lookup import Lookup
from ptcm_scale.runtime import log, slices

Passage = str | Iterable[str]

_DENSE_ENTRIES = 1 << 22  # of one batch of dense vectors
_CONTEXT_ENTRIES = 1 << 22  # of one batch of sparse contexts


class Surprisal(NamedTuple):
    token: str
    bits: float
    dropped: bool  # not in the vocabulary, so it does not enter the context


class Step(NamedTuple):
    token: str
    context: np.ndarray  # t, just before the token
    prediction: np.ndarray  # p = M t
    dropped: bool


class Predictor:
    def __init__(self, fitted: Fitted, lookup: Lookup) -> None:
        fitted.counted.require_full()
        self._fitted, self._lookup, self._size = fitted, lookup, fitted.size
        self._drift, self._words = fitted.census.drift, fitted.census.vocabulary
        self._rates = self._drift.table(fitted.size)
        self.frequencies = self._words.counts / self._words.counts.sum()

    def _direct_contexts(self, stream: np.ndarray, ends: np.ndarray) -> Csr:
        """Eq. 28: a row for the context just before each of `ends`. In `stream`, -1 is a reset."""
        from scipy.sparse import csr_matrix

        parts = [(np.zeros(0), np.zeros(0, int), np.zeros(0, int))]
        for rates in self._rates:
            rows, at, remaining = np.arange(len(ends)), ends - 1, np.ones(len(ends))
            while len(rows):
                live = (stream[at] >= 0) & (remaining >= self._drift.tail)
                rows, at, remaining = rows[live], at[live], remaining[live]
                parts.append((remaining * (1 - rates[stream[at]]) / len(self._rates), rows, stream[at]))
                at, remaining = at - 1, remaining * rates[stream[at]]
        weights, rows, words = map(np.concatenate, zip(*parts, strict=True))
        return csr_matrix((weights, (rows, words)), (len(ends), self._size))

    def _read(self, *texts: Passage) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
        """The tokens, their ids, the stream of those that are kept, and each token's place in it."""
        tokens, ids, stream, places, length = [], [], [], [], 0
        for record in self._lookup.all_records(texts):
            found = self._lookup.ids(record)
            tokens += record
            ids.append(found)
            places.append(length + 1 + np.cumsum(found >= 0) - (found >= 0))
            stream += [np.array([-1]), found[found >= 0]]
            length += 1 + len(stream[-1])
        return tokens, np.concatenate(ids), np.concatenate(stream), np.concatenate(places)

    def _context(self, stream: np.ndarray, end: int) -> np.ndarray:
        return self._fitted.context_input(self._direct_contexts(stream, np.array([end])).toarray()[0])

    def _prediction(self, context: np.ndarray) -> np.ndarray:
        return np.maximum(self._fitted.m.dot(context), 0)  # low rank can leave entries just below zero

    def _next_word(self, stream: np.ndarray) -> np.ndarray:
        scores = self._fitted.weights * self._prediction(self._context(stream, len(stream)))  # W M t
        return summing_to_one(scores) if scores.any() else self.frequencies

    def _prompt(self, text: Passage) -> np.ndarray:
        tokens, _, stream, _ = self._read(text)
        if tokens and stream.max() < 0:
            log.warning("no word of the prompt is in the vocabulary, so word frequencies stand in")
        return stream

    def next_word(self, text: Passage) -> np.ndarray:
        return self._next_word(self._prompt(text))

    def generate(self, n: int, prompt: Passage, seed: int | None) -> list[str]:
        random, stream = np.random.default_rng(seed), self._prompt(prompt)
        lags, words = self._drift.lags(len(stream) + n), []
        for _ in range(n):
            word = random.choice(self._size, p=self._next_word(stream))
            stream = np.concatenate([[-1], stream[-lags:], [word]])
            words.append(self._words.words[word])
        return words

    def meaning(self, contexts: Sequence[Passage]) -> np.ndarray:
        """The column of S that a new word would get from these places (eq. 11)."""
        streams = [self._read(text)[2] for text in contexts]
        total = sum((self._context(stream, len(stream)) for stream in streams), np.zeros(self._size))
        if not total.any():
            raise PtcmError("no word of the context is in the vocabulary")
        return summing_to_one(self._prediction(total))

    def associates(self, word: int) -> np.ndarray:
        cue = np.zeros(self._size)
        cue[word] = 1
        return summing_to_one(self._prediction(self._fitted.context_input(cue)))

    def trace(self, text: Passage) -> Iterator[Step]:
        tokens, ids, stream, places = self._read(text)
        for token, word, place in zip(tokens, ids, places, strict=True):
            context = self._context(stream, place)
            yield Step(token, context, self._prediction(context), bool(word < 0))

    @cached_property
    def _evidence(self) -> tuple[np.ndarray, np.ndarray]:
        """For each word as a context: the mass of W M t, and how many different words followed it."""
        fitted, counted = self._fitted, self._fitted.counted.matrix("drift")
        followers = np.zeros(self._size)
        for rows in counted.slices():
            followers += np.bincount(counted.block(rows).trimmed().indices, minlength=len(followers))
        mass = fitted.context_input_transposed(fitted.m.transposed_dot(fitted.weights))
        return mass, followers

    def _scores(self, contexts: Csr, words: np.ndarray) -> np.ndarray:
        """(W M t)[word] for each word and its context."""
        fitted, size = self._fitted, self._size
        if fitted.predicts_from_counts:
            counted, cells = self._fitted.counted.matrix("drift"), contexts.tocoo()
            found = counted.entries_at(words[cells.row], cells.col)
            return np.bincount(cells.row, cells.data * found, len(words))
        scores, distinct = np.zeros(len(words)), np.unique(words)
        for batch in slices(len(distinct), max(1, _DENSE_ENTRIES // size)):
            cues = np.zeros((size, batch.stop - batch.start))
            cues[distinct[batch], range(cues.shape[1])] = fitted.weights[distinct[batch]]
            rows = fitted.context_input_transposed(fitted.m.transposed_dot(cues))
            places = np.flatnonzero(np.isin(words, distinct[batch]))
            cells = contexts[places].tocoo()
            found = rows[cells.col, np.searchsorted(distinct[batch], words[places])[cells.row]]
            scores[places] = np.bincount(cells.row, cells.data * found, len(places))
        return np.maximum(scores, 0)

    def surprisal(self, texts: Iterable[Passage]) -> list[Surprisal]:
        tokens, ids, stream, places = self._read(*texts)
        # A dropped token gets the chance of being dropped, with one added to each side.
        total = self._fitted.census.tokens
        chances = np.full(len(ids), (total - self._words.counts.sum() + 1) / (total + 2))
        kept, (mass, followers) = np.flatnonzero(ids >= 0), self._evidence
        for batch in slices(len(kept), max(1, _CONTEXT_ENTRIES // self._drift.lags(len(stream)))):
            words, contexts = ids[kept[batch]], self._direct_contexts(stream, places[kept[batch]])
            novelty = np.maximum(contexts @ followers, 1e-9)  # Witten-Bell: the weight of word frequency
            smoothed = self._scores(contexts, words) + novelty * self.frequencies[words]
            chances[kept[batch]] = smoothed * reciprocal(contexts @ mass + novelty)
        bits = np.maximum(-np.log2(chances), 0.0) + 0.0
        return list(map(Surprisal, tokens, bits.tolist(), (ids < 0).tolist()))


def transitions(fitted: Fitted) -> Operator:
    """Eq. 45."""
    m, rho = fitted.m, fitted.census.drift.table(fitted.size).mean(0)

    def unscaled_transposed(x: np.ndarray) -> np.ndarray:
        cue = m.transposed_dot(scaled(fitted.weights, x))
        return scaled(rho, m.dot(cue)) + scaled(1 - rho, fitted.context_input_transposed(cue))

    scales = reciprocal(unscaled_transposed(np.ones(fitted.size)))

    def dot(x: np.ndarray) -> np.ndarray:
        x = scaled(scales, x)
        context = m.transposed_dot(scaled(rho, x)) + fitted.context_input(scaled(1 - rho, x))
        return scaled(fitted.weights, m.dot(context))

    return as_scipy(fitted.size, dot, lambda x: scaled(scales, unscaled_transposed(x)))


def perplexity(rows: Iterable[Surprisal]) -> float | None:
    """Over the tokens in the vocabulary."""
    bits = [row.bits for row in rows if not row.dropped]
    return float(2 ** np.mean(bits)) if bits else None
