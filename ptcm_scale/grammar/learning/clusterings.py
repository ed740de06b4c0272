"""The paper's ways to find word classes. Each gives every word's share in every class."""

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ptcm_scale.errors import import_extra
from ptcm_scale.grammar.learning.features import Features, indicator
from ptcm_scale.linalg import reciprocal, summing_to_one
from ptcm_scale.runtime import Pool, slices

_LEADERS, _CONTEXTS = 2_000, 4_000  # the commonest words and contexts, which dense methods work on
_SMOOTHING = 1e-3  # added to counts, since eq. 13 is minus infinity on unseen pairs
_ROUNDS = 15
_LEAST_SHARE = 0.05


def _leaders(features: Features) -> tuple[sparse.csr_matrix, np.ndarray]:
    matrix = features.commonest(_CONTEXTS)
    totals = np.asarray(matrix.sum(1)).ravel()
    return matrix, np.argsort(-totals, kind="stable")[: max(1, min(_LEADERS, np.count_nonzero(totals)))]


def symmetric_information(first: np.ndarray, second: np.ndarray, context_totals: np.ndarray) -> np.ndarray:
    """Eq. 12 between the rows of two matrices of joint counts."""
    first, second = (rows / (rows @ context_totals)[:, None] for rows in (first, second))
    return np.log2(first @ second.T * (context_totals @ context_totals))


def _join_the_rest(
    matrix: sparse.csr_matrix, leaders: np.ndarray, labels: np.ndarray, totals: np.ndarray
) -> sparse.csr_matrix:
    """Other words go to the centroid (eq. 13) with which they have most information."""
    labels = np.unique(labels, return_inverse=True)[1]
    members = indicator(labels, labels.max() + 1).T.tocsr()
    centroids = np.exp(
        members @ np.log(matrix[leaders].toarray() + _SMOOTHING) / np.bincount(labels)[:, None]
    )
    scaled = (centroids / (centroids @ totals)[:, None]).T
    found = np.concatenate([(matrix[rows] @ scaled).argmax(1) for rows in slices(matrix.shape[0], 1 << 14)])
    found[leaders] = labels
    return indicator(found, len(centroids))


def agglomerative(features: Features, classes: int, pool: Pool) -> sparse.csr_matrix:
    """Section 7.2: join the two clusters whose geometric means have most information, and repeat."""
    matrix, leaders = _leaders(features)
    centroids, totals = matrix[leaders].toarray() + _SMOOTHING, np.asarray(matrix.sum(0)).ravel() + _SMOOTHING
    scaled = centroids / (centroids @ totals)[:, None]
    information = symmetric_information(centroids, centroids, totals)
    labels, sizes = np.arange(len(leaders)), np.ones(len(leaders))
    np.fill_diagonal(information, -np.inf)
    for _ in range(len(leaders) - classes):
        a, b = divmod(int(information.argmax()), len(leaders))
        merged = np.exp(np.average(np.log(scaled[[a, b]]), 0, sizes[[a, b]]))  # eq. 13
        scaled[a], labels[labels == b] = merged / (merged @ totals), a
        sizes[a], sizes[b] = sizes[a] + sizes[b], 0
        row = np.where(sizes > 0, np.log2(scaled @ scaled[a] * (totals @ totals)), -np.inf)
        information[a] = information[:, a] = row
        information[b] = information[:, b] = information[a, a] = -np.inf
    return _join_the_rest(matrix, leaders, labels, totals)


def spanning_tree(features: Features, classes: int, pool: Pool) -> sparse.csr_matrix:
    """Section 6.3.3: cut the weakest edges of the maximum spanning tree, which is single linkage."""
    matrix, leaders = _leaders(features)
    vectors, totals = matrix[leaders].toarray() + _SMOOTHING, np.asarray(matrix.sum(0)).ravel() + _SMOOTHING
    labels = np.arange(len(leaders))
    if classes < len(leaders):
        information = symmetric_information(vectors, vectors, totals)
        tree = hierarchy.linkage(squareform(information.max() - information, checks=False), "single")
        labels = hierarchy.cut_tree(tree, classes).ravel()
    return _join_the_rest(matrix, leaders, labels, totals)


def _best_possible(rows: sparse.csr_matrix) -> np.ndarray:
    """The log likelihood of each row of counts under its own distribution."""
    owners = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    shares = rows.data / np.bincount(owners, rows.data)[owners]
    return np.bincount(owners, rows.data * np.log(shares), rows.shape[0])


def _nearest(rows: sparse.csr_matrix, table: np.ndarray) -> np.ndarray:
    """For each row of counts, the row of `table` from whose distribution it diverges least.

    A class that nobody chose goes to a row that is served worst.
    """
    logs = np.log(summing_to_one(table + _SMOOTHING)).T
    scores = (rows[part] @ logs for part in slices(rows.shape[0], 1 << 14))
    labels, best = map(np.concatenate, zip(*((part.argmax(1), part.max(1)) for part in scores), strict=True))
    if len(empty := np.setdiff1d(np.arange(len(table)), labels)):
        labels[np.argsort(best - _best_possible(rows), kind="stable")[: len(empty)]] = empty
    return labels


def _seeded(matrix: sparse.csr_matrix, classes: int) -> np.ndarray:
    """Each class starts from the common row that the earlier ones serve worst."""
    rows = Features(matrix, 0).commonest(_CONTEXTS)
    common = rows[np.argsort(-np.asarray(rows.sum(1)).ravel(), kind="stable")[: max(classes, _LEADERS)]]
    own, losses, seeds = _best_possible(common), np.full(common.shape[0], np.inf), []
    for _ in range(classes):
        seeds.append(common[chosen := int(losses.argmax())].toarray().ravel() + 0.5)
        losses = np.minimum(losses, own - common @ np.log(summing_to_one(seeds[-1])))
        losses[chosen] = -np.inf
    return _nearest(rows, np.array(seeds))


def co_clustering(features: Features, classes: int, pool: Pool) -> sparse.csr_matrix:
    """Eqs. 9 to 11: move the words, then the contexts, to the classes that lose least information."""
    matrices = [features.commonest(200_000)]
    matrices.append(matrices[0].T.tocsr())
    numbers = [min(classes, features.size), min(4 * classes, matrices[1].shape[0])]
    labels = [_seeded(matrix, number) for matrix, number in zip(matrices, numbers, strict=True)]
    for _ in range(_ROUNDS):
        for side in (1, 0):
            rows = matrices[side] @ indicator(labels[1 - side], numbers[1 - side])
            table = (indicator(labels[side], numbers[side]).T @ rows).toarray()  # eq. 11
            labels[side] = _nearest(rows, table)
    return indicator(labels[0], numbers[0])


def factorisation(features: Features, classes: int, pool: Pool) -> sparse.csr_matrix:
    """Eq. 8, fitted to the commonest words. Every word's shares then follow by EM.

    It starts from the SVD. From hard classes, an ambiguous word would keep a factor to itself.
    """
    matrix, leaders = _leaders(features)
    dense, start = matrix[leaders].toarray().astype(np.float32) + 1e-6, dict[str, np.ndarray]()
    classes = min(classes, *dense.shape)
    model = import_extra("sklearn.decomposition", "nmf").NMF(
        classes, init="nndsvda", solver="mu", beta_loss="kullback-leibler", max_iter=5, tol=0, random_state=0
    )
    for _ in range(_ROUNDS):  # in steps, so that Ctrl-C is seen
        start = {"W": model.fit_transform(dense, **start), "H": model.components_}
        model.init = "custom"
    contexts = summing_to_one(model.components_ + 1e-9).T

    def shares(rows: slice) -> sparse.csr_matrix:
        ratios = matrix[rows].astype(np.float32)
        block = ratios.tocoo()
        found, explaining = np.ones((block.shape[0], classes), np.float32), contexts[block.col]
        for _ in range(2 * _ROUNDS):
            ratios.data = block.data * reciprocal(np.einsum("ij,ij->i", found[block.row], explaining))
            found = summing_to_one(found * (ratios @ contexts)).astype(np.float32)
        return sparse.csr_matrix(
            summing_to_one(found * (found >= np.minimum(_LEAST_SHARE, found.max(1))[:, None]))
        )

    return sparse.vstack(list(pool.map(shares, slices(features.size, 64))), "csr")
