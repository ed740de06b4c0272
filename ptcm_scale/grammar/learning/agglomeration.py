"""Word classes by joining the pair with most symmetric MI, again and again (sections 6.3.3 and 7.2.5).

Left to itself that grows one giant class, and leaves outliers as the others. So we limit a class's size.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from ptcm_scale.grammar.learning.features import ClassFeatures
from ptcm_scale.grammar.similarity_measures import indicator, symmetric_information
from ptcm_scale.linalg import reciprocal
from ptcm_scale.runtime import Pool, slices

LARGEST = 4.0  # times the mean size. From 2 up, some pair can always be joined.
_UNRELATED = -1e4  # the MI of classes that share no context, which are joined last


class _Centroids:
    """Eq. 13 on 1 + N(w, d), so that a context which a word lacks contributes nothing.

    A class has just the contexts of its members. It keeps each in one member's place in their matrix.
    """

    def __init__(self, rows: sparse.csr_matrix, totals: np.ndarray) -> None:
        self._totals, self._total = totals, totals @ totals
        self._matrix = (sparse.diags(1 / (rows @ totals)) @ rows).tocsc()
        self._matrix.sort_indices()
        places = np.argsort(self._matrix.indices, kind="stable")
        columns = (rows.indices, np.log1p(rows.data), places)
        self._held = list(zip(*(np.split(column, rows.indptr[1:-1]) for column in columns), strict=True))

    def join(self, a: int, b: int, labels: np.ndarray) -> np.ndarray:
        """The MI of the joined class with every other. `labels` already has them as one."""
        contexts, logs, places = map(np.concatenate, zip(self._held[a], self._held[b], strict=True))
        contexts, firsts, merged = np.unique(contexts, return_index=True, return_inverse=True)
        logs = np.bincount(merged, logs)
        self._held[a] = self._held[b] = (contexts, logs, places[firsts])
        centroid = np.expm1(logs / np.count_nonzero(labels == a))
        centroid /= centroid @ self._totals[contexts]
        self._matrix.data[places], self._matrix.data[places[firsts]] = 0, centroid
        products = np.bincount(labels, self._matrix[:, contexts] @ centroid, len(labels))
        return symmetric_information(products, np.ones(1), np.ones(1), self._total)


def _joined(
    information: np.ndarray, classes: int, largest: float, join: Callable[[int, int, np.ndarray], np.ndarray]
) -> np.ndarray:
    labels, sizes = np.arange(len(information)), np.ones(len(information))
    allowed = np.maximum(information, _UNRELATED).astype(np.float32)
    np.fill_diagonal(allowed, -np.inf)
    for _ in range(len(labels) - classes):
        a, b = divmod(int(allowed.argmax()), len(labels))
        labels[labels == b], sizes[a], sizes[b] = a, sizes[a] + sizes[b], 0
        fits = (sizes > 0) & (sizes + sizes[a] <= largest * len(labels) / classes)
        allowed[a] = allowed[:, a] = np.where(fits, np.maximum(join(a, b, labels), _UNRELATED), -np.inf)
        allowed[b] = allowed[:, b] = allowed[a, a] = -np.inf
    return np.unique(labels, return_inverse=True)[1]


def agglomerate(
    features: ClassFeatures, classes: int, single: bool, largest: float = LARGEST
) -> sparse.csr_matrix:
    """Of the commonest words, on all their contexts. The others go to the centroid with most MI, if any."""
    leaders, totals = features.leaders, np.asarray(features.matrix.sum(0), np.float64).ravel()
    if not features.totals[leaders].any():
        return sparse.csr_matrix((features.size, 1))
    rows = features.matrix[leaders].astype(np.float64).sorted_indices()
    margins = rows @ totals
    information = symmetric_information(
        (rows @ rows.T).toarray(), margins[:, None], margins, float(totals @ totals)
    )

    def best_of_either(a: int, b: int, labels: np.ndarray) -> np.ndarray:
        information[a] = information[:, a] = np.maximum(information[a], information[b])
        return information[a]

    labels = _joined(
        information, classes, largest, best_of_either if single else _Centroids(rows, totals).join
    )
    members = indicator(labels, labels.max() + 1).T.tocsr()
    centroids = (sparse.diags(1 / np.bincount(labels)) @ members @ rows.log1p()).expm1()
    centroids = (sparse.diags(reciprocal(centroids @ totals)) @ centroids).T.tocsr()
    scores = ((features.matrix[part] @ centroids).toarray() for part in slices(features.size, 1 << 14))
    found, placed = map(np.concatenate, zip(*((part.argmax(1), part.any(1)) for part in scores), strict=True))
    found[leaders] = labels
    return sparse.diags(placed * 1.0) @ indicator(found, labels.max() + 1)


def agglomerative(features: ClassFeatures, classes: int, pool: Pool) -> sparse.csr_matrix:
    """Classes are compared by their geometric means."""
    return agglomerate(features, classes, single=False)


def spanning_tree(features: ClassFeatures, classes: int, pool: Pool) -> sparse.csr_matrix:
    """Classes are compared by their best pair, as when a maximum spanning tree loses its weakest edges."""
    return agglomerate(features, classes, single=True)
