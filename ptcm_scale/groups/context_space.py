"""A space in which a set of a word's uses has a vector: its mean context (Khodak and others 2018).

That is a sum over documents, so resampling them needs no new training.
"""

from functools import cached_property

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.counting import CooccurrenceCounts, InvertedIndex
from ptcm_scale.groups.targets import Target
from ptcm_scale.linalg import products, reciprocal, summing_to_one
from ptcm_scale.methods import ModelState, fit
from ptcm_scale.runtime import SERIAL, Run, Scratch

_SIF_FREQUENCY = 1e-3  # a context word of this frequency has half the weight of the rarest
_MAX_FITTED_WORDS = 10_000
_MIN_RIDGE = 1e-3


class Concordance:
    """A corpus with an index of each word's positions."""

    def __init__(self, corpus: EncodedCorpus) -> None:
        self.ids, self._corpus = corpus.ids, corpus

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray]:
        index = InvertedIndex(self._corpus, SERIAL)
        return index.positions(slice(0, len(index.counts)), SERIAL, Scratch()).view(np.int32), index.starts

    def positions(self, word: int) -> np.ndarray:
        positions, starts = self._index
        return positions[starts[word] : starts[word + 1]]

    def find(self, target: Target) -> tuple[np.ndarray, np.ndarray]:
        """The rising positions of a target's uses, and their lengths. Of two in one place, the longer."""
        found = []
        for phrase in (phrases := sorted(target.phrases, key=len, reverse=True)):
            places = self.positions(phrase[0])
            for lag, word in enumerate(phrase[1:], 1):  # the text ends with a boundary
                places = places[self.ids[places + lag] == word]
            found.append(places)
        lengths = np.repeat(np.array(list(map(len, phrases)), np.int32), list(map(len, found)))
        if len(found) == 1:
            return found[0], lengths
        positions, first = np.unique(np.concatenate(found), return_index=True)
        return positions, lengths[first]


class ContextSpace:
    def __init__(self, contexts: np.ndarray, weights: np.ndarray) -> None:
        """`contexts` stacks three blocks: what each word adds when nearby, just before, and just after."""
        self._panels, self.width = products.panels_of(contexts, SERIAL, Scratch()), contexts.shape[1]
        self._weights = (weights / weights[0]).astype(np.float32)

    def sums(
        self, ids: np.ndarray, positions: np.ndarray, lengths: np.ndarray, rows: np.ndarray, cap: float = 0
    ) -> np.ndarray:
        """The sum of the contexts of each row's uses, padded with zero columns to a whole panel."""
        out = np.zeros((rows.max(initial=-1) + 1, len(self._panels) * kernels.PANEL), np.float32)
        where = positions.astype(np.int32), lengths.astype(np.int32), rows.astype(np.int64)
        kernels.context_sums.add_contexts(ids, *where, self._weights, self._panels, float(cap), out)
        return out


def fit_shared_model(cooccurrences: CooccurrenceCounts, run: Run) -> tuple[ModelState, np.ndarray]:
    """A model, and `contexts` for a ContextSpace: a ridge regression from mean contexts to its vectors."""
    model, (pool, scratch, progress, _) = fit(cooccurrences, run), run
    with progress.stage("contexts"):
        size = model.size
        shares = summing_to_one(model.weights)
        newest = cooccurrences.corpus_info.drift.newest_weight
        nearby = model.directions * (_SIF_FREQUENCY / (_SIF_FREQUENCY + shares))[:, None]
        parts = [(part - shares @ part).astype(np.float32) for part in (nearby, model.directions)]
        fitted = slice(0, min(size, _MAX_FITTED_WORDS))

        def both_sides(name: str, vectors: np.ndarray) -> list[np.ndarray]:
            """The sums of the vectors of the words before each of the commonest, and of those after."""
            matrix = model.cooccurrences.matrix(name)
            later = next(products.strips(matrix, [fitted])).transposed()
            own = matrix.entries_at(*[np.arange(fitted.stop)] * 2)[:, None] * vectors[fitted]
            sides = matrix.block(fitted), later
            return [products.multiply(side, vectors, pool, scratch) - own for side in sides]

        uses = model.cooccurrences.matrix("adjacent").to_scipy(size)[fitted].sum(1).A1
        nearby_sums = np.add(*both_sides("drift", parts[0])) / newest
        means = np.hstack([nearby_sums, *both_sides("adjacent", parts[1])])
        means = means * reciprocal(uses.astype(np.float64))[:, None]
        weighted = means.T * np.log1p(uses)
        gram = weighted @ means
        # With few words for many dimensions, a weak ridge would fit the noise.
        ridge = max(_MIN_RIDGE, (len(gram) / len(means)) ** 2 / 4)
        gram += np.eye(len(gram)) * (ridge * np.trace(gram) / len(gram) + 1e-12)
        maps = np.split(np.linalg.solve(gram, weighted @ model.directions[fitted]).astype(np.float32), 3)
        return model, np.vstack([parts[min(i, 1)] @ mapping for i, mapping in enumerate(maps)])


def fit_contexts(ids: np.ndarray, cooccurrences: CooccurrenceCounts, run: Run) -> np.ndarray:
    """The context vectors that training on only the tokens `ids` gives."""
    corpus = EncodedCorpus(ids, cooccurrences.corpus_info.vocabulary.size)
    _, contexts = fit_shared_model(cooccurrences.reading(corpus, run), run)
    return contexts
