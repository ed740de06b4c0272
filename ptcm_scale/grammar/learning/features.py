"""The word-by-context matrices that word classes are found from."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from ptcm_scale.grammar.similarity_measures import indicator
from ptcm_scale.grammar.vocabulary import GrammarVocabulary, kind_of
from ptcm_scale.linalg import reciprocal

DAMPING = 0.8  # the exponent on counts, so that a few set phrases don't decide a word's class
_ENDING_WEIGHT = 3.0  # in tokens, for each word
_MAX_PUNCTUATION_CONTEXTS = 12
LEADERS = 2_000  # the costlier methods are fitted to this many of the most frequent words


class ExtraFeatures(NamedTuple):
    """More columns for the exchange algorithm. A `margin` below 1 keeps strays out of small classes."""

    matrix: sparse.csr_matrix
    margin: float


class ClassFeatures(NamedTuple):
    """Context counts, a row for each word. With `sides` 2, the columns are the words before, then after.

    Any further columns alternate between a context before the word and one after it.
    """

    matrix: sparse.csr_matrix
    sides: int
    hints: tuple[ExtraFeatures, ...] = ()
    words: int | None = None  # the rows after these are shapes

    @classmethod
    def of_pairs(cls, before: sparse.csr_matrix, counts: np.ndarray | None = None) -> Self:
        """Given the words' counts, two more columns count the sentences that each starts and ends."""
        parts = [before, before.T.tocsr()]
        if counts is not None:
            edges = [counts - np.asarray(part.sum(1, np.float64)).ravel() for part in parts]
            parts.append(sparse.csr_matrix(np.maximum(np.column_stack(edges), 0)))
        return cls(sparse.hstack(parts, "csr", np.float64), 2)

    @property
    def size(self) -> int:
        return self.matrix.shape[0]

    @property
    def totals(self) -> np.ndarray:
        return np.asarray(self.matrix.sum(1)).ravel()

    @property
    def top_words(self) -> np.ndarray:
        totals = self.totals[: self.words]
        return np.argsort(-totals, kind="stable")[: max(1, min(LEADERS, np.count_nonzero(totals)))]

    def without_punctuation(self, is_punct: np.ndarray) -> Self:
        """Empty the rows of punctuation. Its most frequent marks stay as contexts, which need no class."""
        words, marks = sparse.diags(~is_punct * 1.0), np.flatnonzero(is_punct)[:_MAX_PUNCTUATION_CONTEXTS]
        columns = np.r_[~is_punct, ~is_punct, np.ones(self.matrix.shape[1] - 2 * self.size)]
        fixed = self.matrix[:, np.column_stack([marks, marks + self.size]).ravel()]
        matrix = words @ sparse.hstack([self.matrix @ sparse.diags(columns), fixed], "csr")
        matrix.eliminate_zeros()
        return self._replace(matrix=matrix)

    def commonest(self, contexts: int) -> sparse.csr_matrix:
        """The matrix without its rarer columns."""
        totals = np.asarray(self.matrix.sum(0)).ravel()
        order = np.argsort(-totals, kind="stable")[: max(1, min(contexts, np.count_nonzero(totals)))]
        return self.matrix[:, order]


def case_counts(vocabulary: GrammarVocabulary, neighbours: ClassFeatures) -> np.ndarray:
    """Two columns: how often each word is capitalised inside a sentence, and how often it is not."""
    inside = vocabulary.counts - neighbours.matrix[:, 2 * vocabulary.size].toarray().ravel()
    capitals = np.append(vocabulary.arrays["capitals"], [shape == "capital" for shape in vocabulary.shapes])
    capitals[len(vocabulary.words) :] *= vocabulary.counts[len(vocabulary.words) :]
    capitals = np.clip(capitals - (vocabulary.counts - inside), 0, inside)
    return np.column_stack([capitals, inside - capitals])


def spelling_hints(
    vocabulary: GrammarVocabulary, cases: np.ndarray, neighbours: ClassFeatures
) -> tuple[ExtraFeatures, ...]:
    """Each word's ending and its capitalisation as extra features. The latter is damped like neighbours."""
    words = [word[-2:] if word[-1:].isalpha() else kind_of(word) for word in vocabulary.words]
    shapes = [shape.partition(":")[2][-2:] or shape for shape in vocabulary.shapes]
    _, endings = np.unique(np.array(words + shapes, object), return_inverse=True)
    damped = np.asarray(neighbours.matrix.power(DAMPING).sum(1)).ravel() * reciprocal(2.0 * vocabulary.counts)
    by_ending = ExtraFeatures(_ENDING_WEIGHT * indicator(endings, endings.max() + 1), 0.5)
    return by_ending, ExtraFeatures(sparse.csr_matrix(damped[:, None] * cases), 1.0)
