"""Word classes as factors of the word-context matrix. Each method returns p(class | word)."""

import numpy as np
from scipy import sparse

from ptcm_scale.errors import import_extra
from ptcm_scale.grammar.learning.features import LEADERS, ClassFeatures
from ptcm_scale.grammar.similarity_measures import indicator, least_divergent, own_log_likelihood
from ptcm_scale.linalg import reciprocal, summing_to_one
from ptcm_scale.runtime import Pool, slices

_MAX_DENSE_CONTEXTS = 4_000
_ROUNDS = 15
_MIN_CLASS_SHARE = 0.05


def _seeded(matrix: sparse.csr_matrix, classes: int) -> np.ndarray:
    """Initial labels. Each class is seeded by the frequent row that the earlier seeds fit worst."""
    rows = ClassFeatures(matrix, 0).commonest(_MAX_DENSE_CONTEXTS)
    common = rows[np.argsort(-np.asarray(rows.sum(1)).ravel(), kind="stable")[: max(classes, LEADERS)]]
    own, losses, seeds = own_log_likelihood(common), np.full(common.shape[0], np.inf), []
    for _ in range(classes):
        chosen = int(losses.argmax())
        seeds.append(common[chosen].toarray().ravel() + 0.5)
        losses = np.minimum(losses, own - common @ np.log(summing_to_one(seeds[-1])))
        losses[chosen] = -np.inf
    return least_divergent(rows, np.array(seeds), fill=True)


def co_clustering(features: ClassFeatures, classes: int) -> sparse.csr_matrix:
    """Eqs. 9 to 11: move the words, then the contexts, to the classes that lose least information."""
    matrices = [features.commonest(200_000)]
    matrices.append(matrices[0].T.tocsr())
    numbers = [min(classes, features.size), min(4 * classes, matrices[1].shape[0])]
    labels = [_seeded(matrix, number) for matrix, number in zip(matrices, numbers, strict=True)]
    for _ in range(_ROUNDS):
        for side in (1, 0):
            rows = matrices[side] @ indicator(labels[1 - side], numbers[1 - side])
            table = (indicator(labels[side], numbers[side]).T @ rows).toarray()  # eq. 11
            labels[side] = least_divergent(rows, table, fill=True)
    return sparse.diags((matrices[0].getnnz(1) > 0) * 1.0) @ indicator(labels[0], numbers[0])


def nmf(features: ClassFeatures, classes: int, pool: Pool) -> sparse.csr_matrix:
    """Eq. 8, fitted to the most frequent words. Every word's shares then follow by EM.

    It starts from the SVD. From hard classes, an ambiguous word would keep a factor to itself.
    """
    matrix = features.commonest(_MAX_DENSE_CONTEXTS)
    top_words = features._replace(matrix=matrix).top_words
    dense, start = matrix[top_words].toarray().astype(np.float32) + 1e-6, dict[str, np.ndarray]()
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
        kept = found >= np.minimum(_MIN_CLASS_SHARE, found.max(1))[:, None]
        return sparse.csr_matrix(summing_to_one(found * kept))

    return sparse.vstack(list(pool.map(shares, slices(features.size, 64))), "csr")
