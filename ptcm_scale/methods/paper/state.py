"""What both of the paper's methods share: the read-outs of M and S."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.linalg import (
    Operator,
    SparsePlusLowRank,
    as_scipy,
    one_hot,
    reciprocal,
    scaled,
    summing_to_one,
)
from ptcm_scale.methods.paper.semantic_profiles import SemanticProfiles, cosines, landmarks, likeness
from ptcm_scale.methods.state import ModelState, Report
from ptcm_scale.runtime import Pool, slices
from ptcm_scale.settings import Settings
from ptcm_scale.store import Lazy, StoredData, flattened

DEFAULTS = {"rho": 0.7, "tail": 0.01, "phi": 0.4}
PAPER_PRESET = {"rho": 0.0, "phi": 0.0, "tail": 0.0, "keep": "all", "min_count": 1, "stopwords": "none"}
BATCH = 64  # dense columns at a time


class MatrixState(ModelState):
    """A model whose similarities are read from M and S."""

    measures = ("mi", "s", "semantic", "association", "cosine")
    not_in_slim: tuple[str, ...] = ("adjacent",)
    association_exponents = (6.0, 2.0)
    likeness = "semantic"

    def pair_score(self, first: int, second: int, measure: str) -> float:
        return float(self.among(np.array([first, second]), measure)[0, 1])


class PaperModelState(MatrixState):
    """A model with an S, which here follows from M by eq. 18."""

    def __init__(self, counts: CooccurrenceCounts, arrays: Mapping[str, Lazy], report: Report) -> None:
        super().__init__(counts, arrays, report)
        self.phi = report.get("phi_now", counts.settings.phi)
        self.predicts_from_counts = not self.phi and "m.cut" not in arrays

    @property
    def _gram_sums(self) -> np.ndarray:
        return self.arrays["gram.sums"]

    def gram(self, x: np.ndarray) -> np.ndarray:
        return self.m.dot(self.m.transposed_dot(x))

    def s(self, x: np.ndarray) -> np.ndarray:
        return self.gram(scaled(reciprocal(self._gram_sums), x))

    def s_transposed(self, x: np.ndarray) -> np.ndarray:
        return scaled(reciprocal(self._gram_sums), self.gram(x))

    def s_among(self, words: np.ndarray) -> np.ndarray:
        return self._gram_among(words) * reciprocal(self._gram_sums[words])

    def _gram_among(self, words: np.ndarray) -> np.ndarray:
        cues = (one_hot(self.size, words[batch]) for batch in slices(len(words), BATCH))
        return np.hstack([self.m.rows_dot(words, self.m.transposed_dot(batch)) for batch in cues])

    def s_rows(self, words: np.ndarray) -> np.ndarray:
        """The rows of S for these words, transposed."""
        cues = (one_hot(self.size, words[batch]) for batch in slices(len(words), BATCH))
        return np.hstack([self.s_transposed(batch).astype(np.float32) for batch in cues])

    def _mutual(self, words: Sequence[int]) -> np.ndarray:
        """S[a, b] + S[b, a], for every a and each b of `words`."""
        scales = reciprocal(self._gram_sums)
        return self.gram(one_hot(self.size, words)) * (scales[:, None] + scales[words])

    def background(self) -> np.ndarray:
        """The mean of the columns of S, by their mass in S-bar."""
        return summing_to_one(self._gram_sums)

    @property
    def landmarks(self) -> np.ndarray:
        """The words at which the profiles sample S. They are stored if an update has kept earlier ones."""
        words = self.arrays.get("landmarks", landmarks(self.size))
        self.arrays.require(0 <= words.min() <= words.max() < self.size, "landmarks")
        return words

    @cached_property
    def profiles(self) -> SemanticProfiles:
        if "profiles.means" not in self.arrays:
            return SemanticProfiles.of(self.s_rows(landmarks(self.size)), self.background())
        return self.arrays.group("profiles", SemanticProfiles)

    def extended(self, arrays: Mapping[str, Lazy], report: Report | None = None) -> Self:
        """A copy with more arrays, and more entries in its report."""
        return type(self)(self.cooccurrences, self.arrays | arrays, {**self.report, **(report or {})})

    def with_profiles(self, landmark_rows: np.ndarray, background: np.ndarray) -> Self:
        return self.extended(flattened(profiles=SemanticProfiles.of(landmark_rows, background)))

    def semantic_cosines(self, words: Sequence[int]) -> np.ndarray:
        return cosines(self.profiles, self.profiles.take(np.array(words)))

    def likeness_to(self, meaning: np.ndarray) -> np.ndarray:
        new = self.profiles.with_words(meaning[None, self.landmarks], self.landmarks)
        new = new._replace(background=np.zeros(1))
        return likeness(self.profiles, new, meaning[:, None])[:, 0]

    def operator(self, name: str) -> Operator:
        pair = (self.m.dot, self.m.transposed_dot) if name == "M" else (self.s, self.s_transposed)
        return as_scipy(self.size, *pair)

    @cached_property
    def _direct_share(self) -> np.ndarray:
        return 1 - self.phi * (self.arrays.get("s.sums", self.weights) > 0)

    def context_input(self, x: np.ndarray) -> np.ndarray:
        """(1 - phi) f + phi S f, or f where S f is zero (eq. 27)."""
        return scaled(self._direct_share, x) + self.phi * self.s(x) if self.phi else x

    def context_input_transposed(self, x: np.ndarray) -> np.ndarray:
        return scaled(self._direct_share, x) + self.phi * self.s_transposed(x) if self.phi else x

    def _symmetric_mi(self, overlap: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Vepstas's eq. 12, in bits: minus infinity for words that share no context."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(overlap > 0, np.log2(overlap * self._gram_sums.sum() / expected), -np.inf)

    def scores(self, words: Sequence[int], measure: str) -> np.ndarray:
        if measure == "s":
            return self.s(one_hot(self.size, words))
        if measure == "semantic":
            found = likeness(self.profiles, self.profiles.take(np.array(words)), self._mutual(words))
            found[words, np.arange(len(words))] = 1
            return found
        expected = self._gram_sums[:, None] * self._gram_sums[words]
        return self._symmetric_mi(self.gram(one_hot(self.size, words)), expected)

    def among(self, words: np.ndarray, measure: str) -> np.ndarray:
        if measure == "cosine":
            return super().among(words, measure)
        if measure == "mi":
            sums = self._gram_sums[words]
            return self._symmetric_mi(self._gram_among(words), sums[:, None] * sums)
        entries = self.s_among(words)
        if measure == "s":
            return entries.T
        own = self.profiles.take(words)
        return np.where(words[:, None] == words, 1.0, likeness(own, own, entries + entries.T))


class OnlineState(PaperModelState):
    """A model that learned its S."""

    def stored(self, slim: bool = False) -> StoredData:
        """A slim copy also drops the text, which a model of format 2 may still have."""
        kind, meta, arrays = super().stored(slim)
        return StoredData(kind, meta, arrays.without(["text"]) if slim else arrays)

    def _s_cues(self, words: Sequence[int] | np.ndarray) -> np.ndarray:
        return one_hot(self.size, words)

    def s_among(self, words: np.ndarray) -> np.ndarray:
        return np.vstack([self.s_rows(words[at])[words].T for at in slices(len(words), 4 * BATCH)])

    def s_rows(self, words: np.ndarray) -> np.ndarray:
        return np.hstack([self.s_transposed(self._s_cues(words[at])) for at in slices(len(words), BATCH)])

    def _mutual(self, words: Sequence[int]) -> np.ndarray:
        return self.s(cues := self._s_cues(words)) + self.s_transposed(cues)

    def background(self) -> np.ndarray:
        return self.s(summing_to_one(self.arrays["s.sums"]))


def gram_sums(m: SparsePlusLowRank, pool: Pool) -> np.ndarray:
    """The column sums of M M'."""
    return m.dot(m.transposed_dot(np.ones(len(m.row_scales)), pool), pool)


def phi_after(settings: Settings, learned: np.ndarray | int) -> np.ndarray:
    """phi / (1 + learned / phi_decay): the weight of feedback after `learned` tokens."""
    return np.float64(settings.phi) / np.asarray(1 + learned / (settings.phi_decay or np.inf))
