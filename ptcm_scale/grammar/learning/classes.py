"""Find word classes with any of the clustering methods, from any kind of features."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from ptcm_scale.grammar.learning import agglomeration, factorising
from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.learning.exchange import MAX_AUTO_CLASSES, ExchangeClustering
from ptcm_scale.grammar.learning.features import ClassFeatures
from ptcm_scale.grammar.similarity_measures import indicator, least_divergent
from ptcm_scale.runtime import Run


class Classes(NamedTuple):
    labels: np.ndarray  # each word's main class. Classes are numbered by falling count.
    shares: sparse.csr_matrix  # p(class | word), with a row for each word

    @classmethod
    def of(cls, shares: sparse.csr_matrix, marks: np.ndarray, corpus: SentenceCorpus) -> Self:
        """Give the punctuation `marks` their own class, and place unclassified words by their neighbours."""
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
    """The class that best fits each unplaced word's neighbours. The last class, punctuation, is excluded."""
    adjacent = corpus.neighbours.matrix @ sparse.block_diag([shares, shares, sparse.eye(2)], "csr")
    sizes = shares.getnnz(0)[:-1]
    used = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]  # a tie goes to the largest
    if not len(used):
        return np.zeros(unplaced.sum(), np.int64)
    return used[least_divergent(adjacent[unplaced], (shares.T @ adjacent).toarray()[used])]


def find_classes(
    features: ClassFeatures, corpus: SentenceCorpus, number: int | str, method: str, run: Run
) -> Classes:
    """Cluster the words, with one class kept for punctuation. "auto" takes the number from exchange's AIC."""
    vocabulary = corpus.vocabulary
    features = features._replace(words=len(vocabulary.words))
    marks = vocabulary.is_punct & (vocabulary.counts[vocabulary.is_punct].any() and number != 1)
    with run.progress.stage("classes"):
        if isinstance(number, str):
            labels = ExchangeClustering(features).automatic(MAX_AUTO_CLASSES - marks.any())
            number = int(labels.max()) + 1
        else:
            number -= int(marks.any())
            if method == "exchange":
                labels = ExchangeClustering(features).classes(number)
        if method == "exchange":
            shares = indicator(labels, number)
        elif method == "co-clustering":
            shares = factorising.co_clustering(features, number)
        elif method == "nmf":
            shares = factorising.nmf(features, number, run.pool)
        else:
            shares = agglomeration.agglomerate(features, number, single=method == "spanning-tree")
        return Classes.of(sparse.diags((features.totals > 0) * 1.0) @ shares, marks, corpus)
