"""Word classes by any method, over any features."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from ptcm_scale.grammar.learning import clusterings
from ptcm_scale.grammar.learning.exchange import MOST_AUTOMATIC, Exchange
from ptcm_scale.grammar.learning.features import Features, indicator
from ptcm_scale.grammar.lexis import Lexis
from ptcm_scale.runtime import Run

_METHODS = {
    "co-clustering": clusterings.co_clustering,
    "agglomerative": clusterings.agglomerative,
    "spanning-tree": clusterings.spanning_tree,
    "nmf": clusterings.factorisation,
}


class Classes(NamedTuple):
    labels: np.ndarray  # each word's main class. Classes are numbered by falling count.
    shares: sparse.csr_matrix  # of each word in each class

    @classmethod
    def numbered(
        cls, shares: sparse.csr_matrix, known: np.ndarray, marks: np.ndarray, counts: np.ndarray
    ) -> Self:
        """Words of which nothing is `known` go to the class with the most words. Empty classes go."""
        labels = np.asarray(shares.argmax(1)).ravel()
        labels[~known & ~marks] = np.bincount(labels[known & ~marks], minlength=1).argmax()
        known = known | marks
        width = shares.shape[1]
        shares = sparse.diags(known * 1.0) @ shares + sparse.diags(~known * 1.0) @ indicator(labels, width)
        totals = np.bincount(labels, counts + 1e-9, width)
        order = np.argsort(-totals, kind="stable")
        shares = shares.tocsr()[:, order[totals[order] > 0]]
        shares = sparse.diags(1 / np.asarray(shares.sum(1)).ravel()) @ shares
        return cls(np.argsort(order)[labels].astype(np.uint16), shares.tocsr().sorted_indices())

    @property
    def number(self) -> int:
        return self.shares.shape[1]


def find_classes(features: Features, lexis: Lexis, number: int | str, method: str, run: Run) -> Classes:
    """With `number` "auto", the exchange algorithm's AIC chooses it for every method.

    Punctuation has one of the classes to itself.
    """
    marks = lexis.silent & (lexis.counts[lexis.silent].any() and number != 1)
    with run.progress.stage("classes"):
        if isinstance(number, str):
            labels = Exchange(features).automatic(MOST_AUTOMATIC - marks.any())
            number = int(labels.max()) + 1
        else:
            number -= int(marks.any())
            if method == "exchange":
                labels = Exchange(features).classes(number)
        shares = (
            indicator(labels, number)
            if method == "exchange"
            else _METHODS[method](features, number, run.pool)
        )
        known = (features.totals > 0) & (np.diff(shares.indptr) > 0)
        shares = sparse.hstack([sparse.diags(~marks * 1.0) @ shares, marks[:, None] * 1.0], "csr")
        return Classes.numbered(shares, known, marks, lexis.counts)
