"""ModelState: the arrays that a method produces. The base class has only vectors, and predicts from M0."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from ptcm_scale.counting import CONTEXTS, CooccurrenceCounts
from ptcm_scale.linalg import Csr, Operator, SparsePlusLowRank, reciprocal, summing_to_one, unit
from ptcm_scale.methods.vector_packing import PACKED, cosines, packed_rows, unpack, widened
from ptcm_scale.store import Arrays, Json, Lazy, StoredData

SIDES = ("nearby", "before", "after")  # where a context stands, seen from its word
Report = Mapping[str, Json]  # what a method records of its fit, which `info` shows
IMPORTED = "imported"  # in place of a method, for another tool's vectors
CALIBRATION = "calibration"  # in a report: the weights that make a prediction a probability
DOCUMENT_FREQUENCIES = "document_frequencies"  # an array: each word's, and last the number of documents
TEXT_COLUMNS = "text_columns"  # an array: the words that have an entry of their own in a text's vector
_MAX_SCANS = 4


class ModelState:
    """A trained model. As in the paper, rows of M and columns of S belong to words and sum to one."""

    measures: tuple[str, ...] = ("cosine", "association")  # of similarity; the first is the default
    likeness = "cosine"  # the measure from -1 to 1 that best reflects meaning
    not_in_slim: tuple[str, ...] = CONTEXTS
    phi = 0.0  # the weight of feedback in the context
    predicts_from_counts = True  # M is M0
    association_exponents = (9.0, 1.0)  # of the cosine of meaning, and of contiguity
    sums_own_drift = False  # it keeps M-bar-0 in a form of its own, and adds to it in an update
    keeps_coordinates = False  # the update that made it left the axes of the vectors as they were

    def __init__(
        self, counts: CooccurrenceCounts, arrays: Mapping[str, Lazy], report: Report | None = None
    ) -> None:
        """`arrays` holds at least "vectors", or PACKED."""
        self.cooccurrences, self.corpus_info = replace(counts, index=None), counts.corpus_info
        self.report = dict(report or {})
        self.arrays = Arrays(arrays, counts.arrays.origin)
        self.settings, self.vocabulary = counts.settings, counts.vocabulary
        self.size = counts.size
        self._scans = 0
        if PACKED in self.arrays:
            self.arrays |= {"vectors": partial(unpack, self.arrays, self.size, self.settings.dim)}

    @property
    def stored_vectors(self) -> np.ndarray:
        """The vectors as stored, without unpacking. Their directions are right unless it was shrunk."""
        return self.arrays[PACKED if PACKED in self.arrays else "vectors"]

    def stored(self, slim: bool = False) -> StoredData:
        """All that is ever saved or pickled of a model."""
        slim = slim or self.cooccurrences.slim
        _, meta, arrays = replace(self.cooccurrences, slim=slim).stored()
        arrays |= self.arrays.without(["vectors"]) if PACKED in self.arrays else self.arrays
        if slim:
            meta |= {"notes": []}
            arrays = arrays.without(("seen", "files", "drift.meetings", *self.not_in_slim))
        return StoredData("model", meta | {"fit": self.report}, arrays)

    @property
    def parts(self) -> list["ModelState"]:
        """The models that this one averages: one for each rate that has its own matrices."""
        return [self]

    @cached_property
    def directions(self) -> np.ndarray:
        """The vectors at unit length."""
        return unit(self.arrays["vectors"])

    def _unexpanded(self) -> np.ndarray | None:
        if PACKED in self.arrays and callable(self.arrays.sources["vectors"]) and self._scans < _MAX_SCANS:
            return packed_rows(self.arrays, self.size, self.settings.dim)
        return None

    def directions_of(self, words: Sequence[int] | np.ndarray) -> np.ndarray:
        packed = self._unexpanded()
        return self.directions[words] if packed is None else unit(widened(packed[words], self.settings.dim))

    def cosines_with(self, query: np.ndarray, size: int) -> np.ndarray:
        """Of the `size` commonest words. For the first few queries, a scan is quicker than unpacking."""
        packed, self._scans = self._unexpanded(), self._scans + 1
        return self.directions[:size] @ query if packed is None else cosines(packed[:size], query)

    @cached_property
    def weights(self) -> np.ndarray:
        """W: the row sums of M-bar."""
        if "m.sums" in self.arrays:
            return self.arrays["m.sums"]
        return self.cooccurrences.margins("drift")[0]

    @cached_property
    def m(self) -> SparsePlusLowRank:
        factors = [self.arrays.get(f"m.{side}", np.zeros((self.size, 0))) for side in ("left", "right")]
        if "drift" in self.corpus_info.pruned:  # what was pruned stands as a background with the same margins
            rows, columns = self.cooccurrences.pruned_margins("drift")
            factors = [(rows * reciprocal(self.weights))[:, None], summing_to_one(columns)[:, None]]
        direct = 1 - self.phi * (self.weights > 0)  # a word with no column in S feeds back itself
        direct = self.arrays.get("m.direct", direct)
        drift = self.cooccurrences.matrix("drift")
        return SparsePlusLowRank(reciprocal(self.weights), [drift], direct, *factors)

    def context_input(self, x: np.ndarray) -> np.ndarray:
        """What words add to the context (eq. 27)."""
        return x

    def context_input_transposed(self, x: np.ndarray) -> np.ndarray:
        return x

    def directions_under(self, measure: str | None) -> np.ndarray:
        return self.directions

    def scores(self, words: Sequence[int], measure: str) -> np.ndarray:
        """Every word's score (row) against each of `words` (column), by one of `measures`."""
        directions = self.directions_under(measure)
        return directions @ directions[words].T

    def pair_score(self, first: int, second: int, measure: str) -> float:
        directions = self.directions_under(measure)
        return float(directions[first] @ directions[second])

    def among(self, words: np.ndarray, measure: str) -> np.ndarray:
        """`pair_score` of each of `words` (row) with each (column)."""
        directions = self.directions_under(measure)[words].astype(np.float64)
        return directions @ directions.T

    def likeness_to(self, meaning: np.ndarray) -> np.ndarray:
        """Every word's `likeness` to a new word whose column of S is `meaning`."""
        raise AttributeError(f"S belongs to method ptcm-a or ptcm, not {self.settings.method}")

    def contributions(self, words: Sequence[int]) -> np.ndarray:
        """What each context (column) on each of SIDES (row) adds to one word, or to the likeness of two."""
        cues = np.zeros((self.size, 2))
        cues[words[0], 0] = 1
        cues[:, 1] = np.arange(self.size) == words[1] if len(words) > 1 else summing_to_one(self.weights)
        own, other = np.maximum(self.m.transposed_dot(cues), 0).T
        # Two words: the terms of G[a, b]. One: those of its row's divergence from the mean context.
        terms = own * other if len(words) > 1 else own * np.log(np.maximum(own * reciprocal(other), 1))
        return np.array([np.zeros(self.size), terms])

    def semantic_cosines(self, words: Sequence[int]) -> np.ndarray:
        """The cosine of meaning between every word (row) and each of `words` (column)."""
        return self.scores(words, self.likeness)

    def symmetric_counts(self, cues: Sequence[int]) -> np.ndarray:
        """The cues' columns of M-bar-0 plus its transpose."""
        matrix, everyone = self.cooccurrences.matrix("drift"), np.arange(self.size)
        together = np.empty((self.size, len(cues)))
        for place, cue in enumerate(cues):
            contexts, weights = matrix.row(cue)
            together[:, place] = matrix.entries_at(everyone, np.full(self.size, cue))
            together[contexts, place] += weights
        return together

    def operator(self, name: str) -> Operator:
        """M or S."""
        raise AttributeError(f"{name} belongs to method ptcm-a or ptcm, not {self.settings.method}")

    def accumulator(self, name: str) -> Csr:
        """M_bar or S_bar."""
        raise AttributeError(f"{name} belongs to method ptcm, not {self.settings.method}")
