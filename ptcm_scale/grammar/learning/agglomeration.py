"""Word classes by repeatedly merging the pair with the highest symmetric MI (sections 6.3.3 and 7.2.5).

Unconstrained, that grows one giant class and leaves outliers as the others, so class size is limited.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from ptcm_scale.grammar.learning.features import ClassFeatures
from ptcm_scale.grammar.similarity_measures import indicator, symmetric_information
from ptcm_scale.linalg import Csr, reciprocal
from ptcm_scale.runtime import slices

MAX_SIZE_RATIO = 4.0  # to the mean class size. From 2 up, some pair can always be merged.
_UNRELATED_MI = -1e4  # for classes that share no context, so that they are merged last
_Join = Callable[[int, int, np.ndarray], np.ndarray]


class _Centroids:
    """Class centroids: eq. 13 on 1 + N(w, d), so that a context which a word lacks contributes nothing.

    A class has only its members' contexts, so each value is stored in one member's cell of the matrix.
    """

    def __init__(self, rows: sparse.csr_matrix, totals: np.ndarray) -> None:
        self._totals, self._total = totals, totals @ totals
        self._matrix = (sparse.diags(1 / (rows @ totals)) @ rows).tocsc()
        self._matrix.sort_indices()
        places = np.argsort(self._matrix.indices, kind="stable")
        columns = (rows.indices, np.log1p(rows.data), places)
        self._held = list(zip(*(np.split(column, rows.indptr[1:-1]) for column in columns), strict=True))

    def join(self, a: int, b: int, labels: np.ndarray) -> np.ndarray:
        """Merge b into a, and return the MI of the result with every class. `labels` is already merged."""
        contexts, logs, places = map(np.concatenate, zip(self._held[a], self._held[b], strict=True))
        contexts, firsts, merged = np.unique(contexts, return_index=True, return_inverse=True)
        logs = np.bincount(merged, logs)
        self._held[a] = self._held[b] = (contexts, logs, places[firsts])
        centroid = np.expm1(logs / np.count_nonzero(labels == a))
        centroid /= centroid @ self._totals[contexts]
        self._matrix.data[places], self._matrix.data[places[firsts]] = 0, centroid
        products = np.bincount(labels, self._matrix[:, contexts] @ centroid, len(labels))
        return symmetric_information(products, np.ones(1), np.ones(1), self._total)


def _merge_greedily(mi: np.ndarray, classes: int, largest: float, join: _Join) -> np.ndarray:
    labels, sizes = np.arange(len(mi)), np.ones(len(mi))
    allowed = np.maximum(mi, _UNRELATED_MI).astype(np.float32)
    np.fill_diagonal(allowed, -np.inf)
    for _ in range(len(labels) - classes):
        a, b = divmod(int(allowed.argmax()), len(labels))
        labels[labels == b], sizes[a], sizes[b] = a, sizes[a] + sizes[b], 0
        fits = (sizes > 0) & (sizes + sizes[a] <= largest * len(labels) / classes)
        allowed[a] = allowed[:, a] = np.where(fits, np.maximum(join(a, b, labels), _UNRELATED_MI), -np.inf)
        allowed[b] = allowed[:, b] = allowed[a, a] = -np.inf
    return np.unique(labels, return_inverse=True)[1]


def agglomerate(features: ClassFeatures, classes: int, single: bool, largest: float = MAX_SIZE_RATIO) -> Csr:
    """Cluster the most frequent words. Each other word goes to the centroid with the highest MI, if any.

    Classes are compared by their geometric means, or with `single` by their best pair (single linkage).
    """
    top_words, totals = features.top_words, np.asarray(features.matrix.sum(0), np.float64).ravel()
    if not features.totals[top_words].any():
        return sparse.csr_matrix((features.size, 1))
    rows = features.matrix[top_words].astype(np.float64).sorted_indices()
    margins = rows @ totals
    mi = symmetric_information((rows @ rows.T).toarray(), margins[:, None], margins, float(totals @ totals))

    def single_linkage(a: int, b: int, labels: np.ndarray) -> np.ndarray:
        mi[a] = mi[:, a] = np.maximum(mi[a], mi[b])
        return mi[a]

    join = single_linkage if single else _Centroids(rows, totals).join
    labels = _merge_greedily(mi, classes, largest, join)
    members = indicator(labels, labels.max() + 1).T.tocsr()
    centroids = (sparse.diags(1 / np.bincount(labels)) @ members @ rows.log1p()).expm1()
    centroids = (sparse.diags(reciprocal(centroids @ totals)) @ centroids).T.tocsr()
    scores = ((features.matrix[part] @ centroids).toarray() for part in slices(features.size, 1 << 14))
    found, placed = map(np.concatenate, zip(*((part.argmax(1), part.any(1)) for part in scores), strict=True))
    found[top_words] = labels
    return sparse.diags(placed * 1.0) @ indicator(found, labels.max() + 1)
