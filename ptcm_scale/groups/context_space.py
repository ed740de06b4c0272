"""A space in which some uses of a word have a vector: the mean of their contexts (Khodak and others 2018).

That is a sum over documents, so resampling them needs no new training.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.counting import CooccurrenceCounts, InvertedIndex
from ptcm_scale.linalg import products, reciprocal, summing_to_one
from ptcm_scale.methods import ModelState, fit
from ptcm_scale.runtime import SERIAL, Run, Scratch

_RARE = 1e-3  # a context word of this frequency has half the weight of the rarest
_FITTED_WORDS = 10_000
_LEAST_RIDGE = 1e-3


class Concordance:
    """A corpus, and where each word is."""

    def __init__(self, corpus: EncodedCorpus) -> None:
        self.ids, self._corpus = corpus.ids, corpus

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray]:
        index = InvertedIndex(self._corpus, SERIAL)
        return index.positions(slice(0, len(index.counts)), SERIAL, Scratch()).view(np.int32), index.starts

    def positions(self, word: int) -> np.ndarray:
        positions, starts = self._index
        return positions[starts[word] : starts[word + 1]]


class ContextSpace:
    def __init__(self, contexts: np.ndarray, weights: np.ndarray) -> None:
        """`contexts` has what each word adds when nearby, then just before, then just after."""
        self._panels, self.width = products.panels_of(contexts, SERIAL, Scratch()), contexts.shape[1]
        self._weights = (weights / weights[0]).astype(np.float32)

    def sums(self, ids: np.ndarray, positions: np.ndarray, rows: np.ndarray, cap: float = 0) -> np.ndarray:
        """Of the contexts at the positions of each row, with columns of zeros up to a whole panel."""
        out = np.zeros((rows.max(initial=-1) + 1, len(self._panels) * kernels.PANEL), np.float32)
        where = positions.astype(np.int32), rows.astype(np.int64)
        kernels.context_sums.add_contexts(ids, *where, self._weights, self._panels, float(cap), out)
        return out


def lag_weights(cooccurrences: CooccurrenceCounts) -> np.ndarray:
    return cooccurrences.corpus_info.drift.weights(1 << 10)


class SharedModel(NamedTuple):
    model: ModelState
    contexts: np.ndarray  # for a Space, in which a word's mean context is near to its vector in the model


def trained(cooccurrences: CooccurrenceCounts, run: Run) -> SharedModel:
    model, (pool, scratch, progress, _) = fit(cooccurrences, run), run
    with progress.stage("contexts"):
        size = model.size
        shares = summing_to_one(model.weights)
        newest = cooccurrences.corpus_info.drift.newest_weight
        nearby = model.directions * (_RARE / (_RARE + shares))[:, None]
        parts = [(part - shares @ part).astype(np.float32) for part in (nearby, model.directions)]
        state = slice(0, min(size, _FITTED_WORDS))

        def both_sides(name: str, vectors: np.ndarray) -> list[np.ndarray]:
            """The sums of the vectors of the words before each of the commonest, and of those after."""
            matrix = model.cooccurrences.matrix(name)
            later = next(products.strips(matrix, [state])).transposed()
            own = matrix.entries_at(*[np.arange(state.stop)] * 2)[:, None] * vectors[state]
            return [
                products.multiply(side, vectors, pool, scratch) - own for side in (matrix.block(state), later)
            ]

        uses = model.cooccurrences.matrix("adjacent").to_scipy(size)[state].sum(1).A1
        means = np.hstack(
            [np.add(*both_sides("drift", parts[0])) / newest, *both_sides("adjacent", parts[1])]
        )
        means = means * reciprocal(uses.astype(np.float64))[:, None]
        weighted = means.T * np.log1p(uses)
        gram = weighted @ means
        ridge = max(
            _LEAST_RIDGE, (len(gram) / len(means)) ** 2 / 4
        )  # few words would be fitted, noise and all
        gram += np.eye(len(gram)) * (ridge * np.trace(gram) / len(gram) + 1e-12)
        maps = np.split(np.linalg.solve(gram, weighted @ model.directions[state]).astype(np.float32), 3)
        return SharedModel(model, np.vstack([parts[min(i, 1)] @ mapping for i, mapping in enumerate(maps)]))


def trained_on(ids: np.ndarray, cooccurrences: CooccurrenceCounts, run: Run) -> np.ndarray:
    """The contexts that a part of the text would have given."""
    return trained(
        cooccurrences.reading(EncodedCorpus(ids, cooccurrences.corpus_info.vocabulary.size), run), run
    ).contexts
