"""Word classes by any method, over any features."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from ptcm_scale.grammar.learning import clusterings
from ptcm_scale.grammar.learning.exchange import Exchange
from ptcm_scale.grammar.learning.features import Features, indicator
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
    def numbered(cls, shares: sparse.csr_matrix, known: np.ndarray, counts: np.ndarray) -> Self:
        """Words of which nothing is `known` go to the class with the most words. Empty classes go."""
        labels = np.asarray(shares.argmax(1)).ravel()
        labels[~known] = np.bincount(labels[known], minlength=1).argmax()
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


def find_classes(features: Features, counts: np.ndarray, number: int | str, method: str, run: Run) -> Classes:
    """With `number` "auto", the exchange algorithm's AIC chooses it for every method."""
    with run.progress.stage("classes"):
        if method == "exchange" or isinstance(number, str):
            exchange = Exchange(features)
            labels = exchange.automatic() if isinstance(number, str) else exchange.classes(number)
            number = int(labels.max()) + 1
            shares = indicator(labels, number)
        if method != "exchange":
            shares = _METHODS[method](features, number, run.pool)
        return Classes.numbered(shares, (features.totals > 0) & (np.diff(shares.indptr) > 0), counts)
