"""Word classes by any method, over any features."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from ptcm_scale.grammar.learning import agglomeration, factorising
from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.learning.exchange import MOST_AUTOMATIC, ExchangeClustering
from ptcm_scale.grammar.learning.features import ClassFeatures
from ptcm_scale.grammar.similarity_measures import indicator, least_divergent
from ptcm_scale.runtime import Run

_METHODS = {
    "co-clustering": factorising.co_clustering,
    "agglomerative": agglomeration.agglomerative,
    "spanning-tree": agglomeration.spanning_tree,
    "nmf": factorising.factorisation,
}


class Classes(NamedTuple):
    labels: np.ndarray  # each word's main class. Classes are numbered by falling count.
    shares: sparse.csr_matrix  # of each word in each class

    @classmethod
    def of(cls, shares: sparse.csr_matrix, marks: np.ndarray, corpus: SentenceCorpus) -> Self:
        """The `marks` get a class to themselves, and words with no share go by their neighbours."""
        shares = sparse.hstack([sparse.diags(~marks * 1.0) @ shares, marks[:, None] * 1.0], "csr")
        shares.eliminate_zeros()
        labels = np.asarray(shares.argmax(1)).ravel()
        width = shares.shape[1]
        counts = corpus.vocabulary.counts
        if (unplaced := np.diff(shares.indptr) == 0).any():
            labels[unplaced] = _by_neighbours(shares, unplaced, corpus)
            shares += sparse.diags(unplaced * 1.0) @ indicator(labels, width)
        totals = np.bincount(labels, counts + 1e-9, width)
        order = np.argsort(-totals, kind="stable")
        shares = shares.tocsr()[:, order[totals[order] > 0]]
        shares = sparse.diags(1 / np.asarray(shares.sum(1)).ravel()) @ shares
        return cls(np.argsort(order)[labels].astype(np.uint16), shares.tocsr().sorted_indices())

    @property
    def number(self) -> int:
        return self.shares.shape[1]


def _by_neighbours(shares: sparse.csr_matrix, unplaced: np.ndarray, corpus: SentenceCorpus) -> np.ndarray:
    """A rare word often has no disjunct in common with another. The last class is the marks'."""
    beside = corpus.neighbours.matrix @ sparse.block_diag([shares, shares, sparse.eye(2)], "csr")
    sizes = shares.getnnz(0)[:-1]
    used = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]  # a tie goes to the largest
    if not len(used):
        return np.zeros(unplaced.sum(), np.int64)
    return used[least_divergent(beside[unplaced], (shares.T @ beside).toarray()[used])]


def find_classes(
    features: ClassFeatures, corpus: SentenceCorpus, number: int | str, method: str, run: Run
) -> Classes:
    """With `number` "auto", the exchange algorithm's AIC chooses it for every method.

    Punctuation has one of the classes to itself.
    """
    vocabulary = corpus.vocabulary
    features = features._replace(words=len(vocabulary.words))
    marks = vocabulary.silent & (vocabulary.counts[vocabulary.silent].any() and number != 1)
    with run.progress.stage("classes"):
        if isinstance(number, str):
            labels = ExchangeClustering(features).automatic(MOST_AUTOMATIC - marks.any())
            number = int(labels.max()) + 1
        else:
            number -= int(marks.any())
            if method == "exchange":
                labels = ExchangeClustering(features).classes(number)
        shares = (
            indicator(labels, number)
            if method == "exchange"
            else _METHODS[method](features, number, run.pool)
        )
        return Classes.of(sparse.diags((features.totals > 0) * 1.0) @ shares, marks, corpus)
