"""Estimators of the next word's probability. The first is the paper's; calibration mixes in the rest."""

from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np

from ptcm_scale.counting import ADJACENT, ContextDrift, CooccurrenceCounts
from ptcm_scale.linalg import Csr, CsrRows, one_hot, reciprocal, summing_to_one
from ptcm_scale.methods import ModelState
from ptcm_scale.model.prediction.contexts import direct_contexts
from ptcm_scale.runtime import slices

_MAX_BATCH_ENTRIES = 1 << 22  # in one batch of dense vectors
_SLOW_RATES, _SLOW_TAIL = (0.95, 0.99), 0.05


class ProbabilitySource(Protocol):
    drift: ContextDrift

    def probabilities(self, contexts: Csr, words: np.ndarray) -> np.ndarray:
        """The probability of each word in its context."""

    def all_probabilities(self, context: Csr) -> np.ndarray: ...


def _frequencies(state: ModelState) -> np.ndarray:
    return summing_to_one(state.corpus_info.vocabulary.counts.astype(np.float64))


def _column_totals(matrix: CsrRows) -> tuple[np.ndarray, np.ndarray]:
    """Each column's sum, and its number of entries."""
    totals = np.zeros((2, matrix.size))
    for block in (matrix.block(rows).trimmed() for rows in matrix.slices(1 << 22)):
        totals += [np.bincount(block.indices, weights, matrix.size) for weights in (block.data, None)]
    return totals[0], totals[1]


def _pair_scores(matrix: CsrRows, contexts: Csr, words: np.ndarray) -> np.ndarray:
    cells = contexts.tocoo()
    return np.bincount(cells.row, cells.data * matrix.entries_at(words[cells.row], cells.col), len(words))


class _Pairs:
    """A co-occurrence matrix. Its pruned pairs are approximated by the outer product of their margins."""

    def __init__(self, cooccurrences: CooccurrenceCounts, name: str) -> None:
        self._matrix, (self._rows, pruned) = cooccurrences.matrix(name), cooccurrences.pruned_margins(name)
        self._columns, (sums, followers) = summing_to_one(pruned), _column_totals(self._matrix)
        mean_weight = cooccurrences.corpus_info.drifts[name].weights(cooccurrences.corpus_info.tokens).mean()
        # Most pruned pairs occurred once, so their total weight estimates their number.
        self.column_sums, self.followers = sums + pruned, followers + pruned / mean_weight

    def scores(self, contexts: Csr, words: np.ndarray) -> np.ndarray:
        return _pair_scores(self._matrix, contexts, words) + self._rows[words] * (contexts @ self._columns)

    def all_scores(self, context: np.ndarray) -> np.ndarray:
        return self._matrix.to_scipy(len(context)) @ context + self._rows * (context @ self._columns)


class PaperPrediction:
    """W M t (eq. 44), with Witten-Bell smoothing towards the word frequencies."""

    def __init__(self, state: ModelState) -> None:
        self.state, self.drift, self._frequencies = state, state.corpus_info.drift, _frequencies(state)

    def context(self, stream: np.ndarray, end: int) -> np.ndarray:
        direct = direct_contexts(stream, np.array([end]), self.drift, self.state.size)
        return self.state.context_input(direct.toarray()[0])

    def prediction(self, context: np.ndarray) -> np.ndarray:
        return np.maximum(self.state.m.dot(context), 0)  # low rank can leave entries just below zero

    @cached_property
    def _pairs(self) -> _Pairs:
        return _Pairs(self.state.cooccurrences, "drift")

    @cached_property
    def _evidence(self) -> tuple[np.ndarray, np.ndarray]:
        """The total of W M t, and the number of distinct followers, with each word as the context."""
        state = self.state
        mass = state.context_input_transposed(state.m.transposed_dot(state.weights))
        return mass, self._pairs.followers

    def _scores(self, contexts: Csr, words: np.ndarray) -> np.ndarray:
        state, size = self.state, self.state.size
        if state.predicts_from_counts:
            return self._pairs.scores(contexts, words)
        scores, distinct = np.zeros(len(words)), np.unique(words)
        for batch in slices(len(distinct), max(1, _MAX_BATCH_ENTRIES // size)):
            cues = one_hot(size, distinct[batch]) * state.weights[distinct[batch]]
            rows = state.context_input_transposed(state.m.transposed_dot(cues))
            places = np.flatnonzero(np.isin(words, distinct[batch]))
            cells = contexts[places].tocoo()
            found = rows[cells.col, np.searchsorted(distinct[batch], words[places])[cells.row]]
            scores[places] = np.bincount(cells.row, cells.data * found, len(places))
        return np.maximum(scores, 0)

    def _all_scores(self, context: np.ndarray) -> np.ndarray:
        return self.state.weights * self.prediction(self.state.context_input(context))

    def _smoothed(self, scores: np.ndarray, contexts: Csr, frequencies: np.ndarray) -> np.ndarray:
        mass, followers = self._evidence
        novelty = np.maximum(contexts @ followers, 1e-9)
        return (scores + novelty * frequencies) * reciprocal(contexts @ mass + novelty)

    def probabilities(self, contexts: Csr, words: np.ndarray) -> np.ndarray:
        return self._smoothed(self._scores(contexts, words), contexts, self._frequencies[words])

    def all_probabilities(self, context: Csr) -> np.ndarray:
        return self._smoothed(self._all_scores(context.toarray()[0]), context, self._frequencies)


class _Adjacent(PaperPrediction):
    """The paper's prediction at rho = phi = 0: a bigram model."""

    def __init__(self, state: ModelState) -> None:
        super().__init__(state)
        self.drift, self._pairs = ADJACENT, _Pairs(state.cooccurrences, "adjacent")
        self._evidence = self._pairs.column_sums, self._pairs.followers

    def _scores(self, contexts: Csr, words: np.ndarray) -> np.ndarray:
        return self._pairs.scores(contexts, words)

    def _all_scores(self, context: np.ndarray) -> np.ndarray:
        return self._pairs.all_scores(context)


class _Votes:
    """Each context word votes for the words that have followed it, weighted by 1 / sqrt(its total)."""

    def __init__(
        self, matrix: CsrRows, sums: np.ndarray, drift: ContextDrift, frequencies: np.ndarray
    ) -> None:
        self._matrix, self.drift, self._frequencies = matrix, drift, frequencies
        self._weights, self._scales = reciprocal(np.sqrt(sums)), reciprocal(sums**1.5)

    def probabilities(self, contexts: Csr, words: np.ndarray) -> np.ndarray:
        votes = _pair_scores(self._matrix, contexts.multiply(self._scales), words)
        totals = contexts @ self._weights
        return np.where(totals > 0, votes * reciprocal(totals), self._frequencies[words])

    def all_probabilities(self, context: Csr) -> np.ndarray:
        scaled_context = (context.toarray()[0] * self._scales).astype(np.float32)
        votes = self._matrix.to_scipy(self._matrix.size) @ scaled_context
        return summing_to_one(votes.astype(np.float64)) if votes.any() else self._frequencies


class _Recency:
    """A cache model: the context itself is the prediction, as recent words tend to recur."""

    def __init__(self, drift: ContextDrift, frequencies: np.ndarray) -> None:
        self.drift, self._frequencies = drift, frequencies

    def probabilities(self, contexts: Csr, words: np.ndarray) -> np.ndarray:
        own, totals = CsrRows.of(contexts).entries_at(np.arange(len(words)), words), contexts.sum(1).A1
        return np.where(totals > 0, own * reciprocal(totals), self._frequencies[words])

    def all_probabilities(self, context: Csr) -> np.ndarray:
        return summing_to_one(context.toarray()[0]) if context.nnz else self._frequencies


def all_sources(state: ModelState, predictions: list[PaperPrediction]) -> dict[str, ProbabilitySource]:
    matrix = state.cooccurrences.matrix("drift")
    own = state.corpus_info.drift
    frequencies = _frequencies(state)
    slow = {rho: replace(own, rates=(rho,), tail=_SLOW_TAIL, by_word=np.zeros(0)) for rho in _SLOW_RATES}
    sums = _column_totals(matrix)[0]
    names = ["prediction", *(f"prediction {i + 1}" for i in range(1, len(predictions)))]
    sources: dict[str, ProbabilitySource] = dict(zip(names, predictions, strict=True))
    sources |= {"adjacent": _Adjacent(state), "votes": _Votes(matrix, sums, own, frequencies)}
    sources |= {f"votes {rho}": _Votes(matrix, sums, drift, frequencies) for rho, drift in slow.items()}
    return sources | {"recency": _Recency(slow[_SLOW_RATES[-1]], frequencies)}


def mixing_weights(probabilities: np.ndarray) -> np.ndarray:
    """The mixture weights of the sources (rows) that make the tokens (columns) likeliest, by EM."""
    weights = np.full(len(probabilities), 1 / len(probabilities))
    for _ in range(200):
        shares = (weights[:, None] * probabilities * reciprocal(weights @ probabilities)).sum(1)
        weights = summing_to_one(shares + 0.5)  # so that no source is ruled out by a short text
    return weights
