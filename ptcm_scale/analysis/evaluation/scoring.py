"""Scores with their coverage and bootstrap intervals."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Self, cast

import numpy as np

from ptcm_scale.analysis.evaluation.datasets import Dataset
from ptcm_scale.corpora import Tokenizer
from ptcm_scale.linalg import nearest, unit
from ptcm_scale.methods import IMPORTED
from ptcm_scale.model import Model, choose_measure
from ptcm_scale.runtime import Pool
from ptcm_scale.store import Json

RESTRICT_VOCAB = 300_000  # as in gensim
_RESAMPLES = 1000


def _folded(word: str) -> str:
    return unicodedata.normalize("NFC", word).lower()  # casefold would confuse Maße with Masse


class ScoredVectors:
    """The commonest words' vectors. A word that is missing in its own case takes its commonest casing."""

    def __init__(
        self,
        words: list[str],
        vectors: np.ndarray,
        restrict_vocab: int = RESTRICT_VOCAB,
        model: Model | None = None,
        measure: str | None = None,
    ) -> None:
        self.words = words[:restrict_vocab]
        self.directions = unit(np.asarray(vectors[:restrict_vocab], np.float32))
        self._model, self._measure = model, measure
        self._ids = {_folded(word): i for i, word in reversed(list(enumerate(self.words)))}
        self._exact = {word: i for i, word in reversed(list(enumerate(self.words)))}

    @classmethod
    def of(cls, model: Model, restrict_vocab: int = RESTRICT_VOCAB, measure: str | None = None) -> Self:
        vectors = model._state.directions_under(choose_measure(model._state.measures, measure))
        own = None if model._state.corpus_info.settings.method == IMPORTED else model
        return cls(model._vocabulary.words, vectors, restrict_vocab, own, measure)

    def find(self, word: str) -> int | None:
        found = self._exact.get(unicodedata.normalize("NFC", word), self._ids.get(_folded(word)))
        if found is None and self._model is not None:  # its stemmer or its phrases may know the word
            found = self._model._lookup.find(word)
        return found if found is not None and found < len(self.words) else None

    def similarities(self, first: Sequence[int], second: Sequence[int]) -> np.ndarray:
        if self._model is None:
            return (self.directions[list(first)] * self.directions[list(second)]).sum(1)
        words = ([self.words[i] for i in ids] for ids in (first, second))
        return self._model.similarity(next(words), next(words), measure=self._measure)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Text vectors as from `Model.embed`. A vector file has no counts, so its words weigh equally."""
        if self._model is not None:
            return self._model._embedder.embed(texts, len(self.words), meaning_only=False)
        found = ([self.find(token) for token in Tokenizer().split(text)] for text in texts)
        return unit(np.array([self.directions[[i for i in ids if i is not None]].sum(0) for ids in found]))

    def solve(self, questions: np.ndarray, pool: Pool) -> np.ndarray:
        """Whether 3CosAdd answers each analogy."""
        a, b, c, answers = questions.T
        queries = self.directions[b] - self.directions[a] + self.directions[c]
        found = nearest(queries, self.directions, 8, pool)[0]
        caseless = np.array([self._ids[_folded(word)] for word in self.words])
        found, questions, answers = caseless[found], caseless[questions], caseless[answers]
        fresh = (found[:, :, None] != questions[:, None, :3]).all(2)
        return fresh.any(1) & (found[np.arange(len(found)), fresh.argmax(1)] == answers)


def _ranks(values: np.ndarray) -> np.ndarray:
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(ties) - (ties - 1) / 2)[places]


def spearman(pairs: np.ndarray) -> float:
    """Spearman's correlation between two columns. NaN if either is constant."""
    first, second = (ranks - ranks.mean() for ranks in map(_ranks, pairs.T))
    spread = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / spread) if spread else np.nan


def _with_interval(rows: np.ndarray, statistic: Callable[[np.ndarray], float]) -> dict[str, Json]:
    if not len(rows) or np.isnan(score := float(statistic(rows))):
        return {"score": None, "interval": None}
    random = np.random.default_rng(0)
    resampled = [statistic(rows[random.integers(len(rows), size=len(rows))]) for _ in range(_RESAMPLES)]
    return {"score": score, "interval": np.nanpercentile(resampled, [2.5, 97.5]).tolist()}


def _credit(space: ScoredVectors, word: int, choices: list[int]) -> float:
    """1 if the first choice is the nearest, shared among ties."""
    scores = space.similarities([word] * len(choices), choices).tolist()
    return (scores[0] == max(scores)) / scores.count(max(scores))


def outcomes(space: ScoredVectors, dataset: Dataset, pool: Pool) -> np.ndarray:
    """A row for each covered item: all its words are known, or each of its sentences has a known word."""
    if dataset.kind == "sentences":
        first, second = (space.embed(texts) for texts in zip(*dataset.items, strict=True))
        return np.column_stack([(first * second).sum(1), dataset.ratings])[first.any(1) & second.any(1)]
    found = ([space.find(word) for word in item] for item in dataset.items)
    covered = {i: cast(list[int], ids) for i, ids in enumerate(found) if None not in ids}
    if dataset.kind == "similarity":
        scores = space.similarities(*([ids[side] for ids in covered.values()] for side in (0, 1)))
        return np.column_stack([scores, [dataset.ratings[i] for i in covered]])
    if dataset.kind == "choice":
        return np.array([_credit(space, word, choices) for word, *choices in covered.values()])
    return space.solve(np.array(list(covered.values())), pool) if covered else np.zeros(0)


def score(space: ScoredVectors, dataset: Dataset, pool: Pool) -> dict[str, Json]:
    rows, total, rated = outcomes(space, dataset, pool), len(dataset.items), dataset.column is not None
    result = {"kind": dataset.kind, "metric": "spearman" if rated else "accuracy", "column": dataset.column}
    coverage = {"covered": len(rows), "total": total, "coverage": len(rows) / max(1, total)}
    return result | _with_interval(rows, spearman if rated else np.mean) | coverage
