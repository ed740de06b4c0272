"""Next-word prediction by eqs. 2, 27 and 44, with learning switched off."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from ptcm_scale.errors import PtcmError
from ptcm_scale.linalg import Operator, as_scipy, one_hot, reciprocal, scaled, summing_to_one
from ptcm_scale.methods import CALIBRATION, ModelState
from ptcm_scale.model.lookup import WordLookup
from ptcm_scale.model.prediction.contexts import EncodedPassages, Passage, append_word, direct_contexts
from ptcm_scale.model.prediction.probabilities import (
    PaperPrediction,
    ProbabilitySource,
    all_sources,
    mixing_weights,
)
from ptcm_scale.runtime import log, slices
from ptcm_scale.tables import Table

_MAX_BATCH_ENTRIES = 1 << 22  # in one batch of sparse contexts


class Surprisal(NamedTuple):
    token: str
    bits: float  # NaN if dropped
    dropped: bool  # not in the vocabulary, so it does not enter the context


class Step(NamedTuple):
    token: str
    context: np.ndarray  # t, just before the token
    prediction: np.ndarray  # p = M t
    dropped: bool


class Predictor:
    def __init__(self, state: ModelState, lookup: WordLookup) -> None:
        state.cooccurrences.require_not_slim()
        self._state, self._lookup, self._size = state, lookup, state.size
        self._parts, self._words = list(map(PaperPrediction, state.parts)), state.corpus_info.vocabulary
        self.frequencies = self._words.counts / self._words.counts.sum()

    @cached_property
    def sources(self) -> dict[str, ProbabilitySource]:
        return all_sources(self._state, self._parts)

    @cached_property
    def _mixture(self) -> list[tuple[float, ProbabilitySource]]:
        if weights := self._state.report.get(CALIBRATION):
            return [(weight, self.sources[name]) for name, weight in weights.items()]
        return [(1 / len(self._parts), part) for part in self._parts]

    def _next_word(self, stream: np.ndarray) -> np.ndarray:
        if CALIBRATION in self._state.report:
            end = np.array([len(stream)])
            contexts = partial(direct_contexts, stream, end, size=self._size)
            terms = (weight * each.all_probabilities(contexts(each.drift)) for weight, each in self._mixture)
            return summing_to_one(reduce(add, terms))
        # W M t, for each drift rate.
        scores = (p.state.weights * p.prediction(p.context(stream, len(stream))) for p in self._parts)
        return np.mean([summing_to_one(own) if own.any() else self.frequencies for own in scores], 0)

    def _prompt(self, text: Passage) -> np.ndarray:
        tokens, _, stream, _ = EncodedPassages.of([text], self._lookup)
        if tokens and stream.max() < 0:
            log.warning("no word of the prompt is in the vocabulary, so word frequencies stand in")
        return stream

    def next_word(self, text: Passage) -> np.ndarray:
        return self._next_word(self._prompt(text))

    def generate(self, n: int, prompt: Passage, seed: int | None) -> list[str]:
        random, stream = np.random.default_rng(seed), self._prompt(prompt)
        lags, words = max(source.drift.lags(len(stream) + n) for _, source in self._mixture), []
        for _ in range(n):
            word = random.choice(self._size, p=self._next_word(stream))
            stream = append_word(stream, word, lags)
            words.append(self._words.words[word])
        return words

    def meanings(self, contexts: Sequence[Passage]) -> list[np.ndarray]:
        """The column of each S that a new word would get after these contexts (eq. 11)."""
        streams = [EncodedPassages.of([text], self._lookup).stream for text in contexts]
        totals = [sum((p.context(s, len(s)) for s in streams), np.zeros(self._size)) for p in self._parts]
        if not np.any(totals):
            raise PtcmError("no word of the context is in the vocabulary")
        return [summing_to_one(p.prediction(total)) for p, total in zip(self._parts, totals, strict=True)]

    def associates(self, word: int) -> np.ndarray:
        cue = one_hot(self._size, [word])[:, 0]
        return np.mean([summing_to_one(p.prediction(p.state.context_input(cue))) for p in self._parts], 0)

    def trace(self, text: Passage) -> Iterator[Step]:
        tokens, ids, stream, places = EncodedPassages.of([text], self._lookup)
        for token, word, place in zip(tokens, ids, places, strict=True):
            contexts = [part.context(stream, place) for part in self._parts]
            predictions = list(map(PaperPrediction.prediction, self._parts, contexts))
            yield Step(token, np.mean(contexts, 0), np.mean(predictions, 0), bool(word < 0))

    def probabilities(self, passages: EncodedPassages, source: ProbabilitySource) -> np.ndarray:
        """The probability that `source` gives to each token that is in the vocabulary."""
        _, ids, stream, places = passages
        words, places, found = ids[ids >= 0], places[ids >= 0], [np.zeros(0)]
        for batch in slices(len(words), max(1, _MAX_BATCH_ENTRIES // source.drift.lags(len(stream)))):
            contexts = direct_contexts(stream, places[batch], source.drift, self._size)
            found.append(source.probabilities(contexts, words[batch]))
        return np.concatenate(found)

    def calibration(self, texts: Iterable[Passage]) -> dict[str, float]:
        passages = EncodedPassages.of(texts, self._lookup)
        if passages.stream.max() < 0:
            raise PtcmError("no word of the text is in the vocabulary")
        by_source = np.array([self.probabilities(passages, source) for source in self.sources.values()])
        return dict(zip(self.sources, mixing_weights(by_source).tolist(), strict=True))

    def surprisal(self, texts: Iterable[Passage]) -> Table[Surprisal]:
        passages = EncodedPassages.of(texts, self._lookup)
        probabilities = np.full(len(passages.ids), np.nan)
        terms = (weight * self.probabilities(passages, source) for weight, source in self._mixture)
        probabilities[passages.ids >= 0] = sum(terms)
        bits = np.maximum(-np.log2(probabilities), 0.0) + 0.0  # adding zero turns -0.0 into 0.0
        rows = map(Surprisal, passages.tokens, bits.tolist(), (passages.ids < 0).tolist())
        return Table(rows, Surprisal._fields)


def transitions(state: ModelState) -> Operator:
    """The transition matrix of eq. 45, as an operator, averaged over the drift rates."""
    if state.parts != [state]:
        return reduce(add, map(transitions, state.parts)) * (1 / len(state.parts))
    m, rho = state.m, state.corpus_info.drift.table(state.size).mean(0)

    def unscaled_transposed(x: np.ndarray) -> np.ndarray:
        cue = m.transposed_dot(scaled(state.weights, x))
        return scaled(rho, m.dot(cue)) + scaled(1 - rho, state.context_input_transposed(cue))

    scales = reciprocal(unscaled_transposed(np.ones(state.size)))

    def dot(x: np.ndarray) -> np.ndarray:
        x = scaled(scales, x)
        context = m.transposed_dot(scaled(rho, x)) + state.context_input(scaled(1 - rho, x))
        return scaled(state.weights, m.dot(context))

    return as_scipy(state.size, dot, lambda x: scaled(scales, unscaled_transposed(x)))


def perplexity(rows: Iterable[Surprisal]) -> float | None:
    """2 ** (mean bits) over the tokens in the vocabulary, or None if there are none."""
    bits = [row.bits for row in rows if not row.dropped]
    return float(2 ** np.mean(bits)) if bits else None
