"""What word classes are found from."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from ptcm_scale.grammar.similarity_measures import indicator
from ptcm_scale.grammar.vocabulary import GrammarVocabulary, endings_of
from ptcm_scale.linalg import reciprocal

DAMPING = 0.8  # the exponent on counts, so that a few set phrases don't decide a word's class
_ENDING_WEIGHT = 3.0  # in tokens, for each word
_MARKS = 12
LEADERS = 2_000  # the commonest words, which the costlier methods are fitted to


class ExtraFeatures(NamedTuple):
    """More columns for the exchange algorithm. A `margin` below 1 keeps strays out of small classes."""

    matrix: sparse.csr_matrix
    margin: float


class ClassFeatures(NamedTuple):
    """A row for each word. With `sides` 2, the first columns are the words before it and after it.

    Any further columns then take turns: something before it, and something after it.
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
    def leaders(self) -> np.ndarray:
        totals = self.totals[: self.words]
        return np.argsort(-totals, kind="stable")[: max(1, min(LEADERS, np.count_nonzero(totals)))]

    def with_marks_apart(self, silent: np.ndarray) -> Self:
        """Punctuation gets no row. Its commonest marks stay as contexts, which need no class."""
        words, marks = sparse.diags(~silent * 1.0), np.flatnonzero(silent)[:_MARKS]
        columns = np.r_[~silent, ~silent, np.ones(self.matrix.shape[1] - 2 * self.size)]
        fixed = self.matrix[:, np.column_stack([marks, marks + self.size]).ravel()]
        matrix = words @ sparse.hstack([self.matrix @ sparse.diags(columns), fixed], "csr")
        matrix.eliminate_zeros()
        return self._replace(matrix=matrix)

    def commonest(self, contexts: int) -> sparse.csr_matrix:
        """The matrix without its rarer columns."""
        totals = np.asarray(self.matrix.sum(0)).ravel()
        order = np.argsort(-totals, kind="stable")[: max(1, min(contexts, np.count_nonzero(totals)))]
        return self.matrix[:, order]


def cases_of(vocabulary: GrammarVocabulary, neighbours: ClassFeatures) -> np.ndarray:
    """How often each word has a capital where no sentence starts, and how often none."""
    inside = vocabulary.counts - neighbours.matrix[:, 2 * vocabulary.size].toarray().ravel()
    capitals = np.append(vocabulary.arrays["capitals"], [shape == "capital" for shape in vocabulary.shapes])
    capitals[len(vocabulary.words) :] *= vocabulary.counts[len(vocabulary.words) :]
    capitals = np.clip(capitals - (vocabulary.counts - inside), 0, inside)
    return np.column_stack([capitals, inside - capitals])


def spelling_hints(
    vocabulary: GrammarVocabulary, cases: np.ndarray, neighbours: ClassFeatures
) -> tuple[ExtraFeatures, ...]:
    """Each word's ending, and its cases, which are damped as its neighbours are."""
    shapes = [shape.partition(":")[2][-2:] or shape for shape in vocabulary.shapes]
    _, endings = np.unique(np.array([*endings_of(vocabulary.words), *shapes], object), return_inverse=True)
    damped = np.asarray(neighbours.matrix.power(DAMPING).sum(1)).ravel() * reciprocal(2.0 * vocabulary.counts)
    return (
        ExtraFeatures(_ENDING_WEIGHT * indicator(endings, endings.max() + 1), 0.5),
        ExtraFeatures(sparse.csr_matrix(damped[:, None] * cases), 1.0),
    )
