"""The paper's two ways to compare rows of counts: symmetric MI (eq. 12) and divergence (eq. 10)."""

import numpy as np

from ptcm_scale.linalg import Csr, summing_to_one
from ptcm_scale.runtime import slices

_SMOOTHING = 1e-3  # added to counts, since the divergence is infinite on unseen pairs


def symmetric_information(dots: np.ndarray, left: np.ndarray, right: np.ndarray, total: float) -> np.ndarray:
    """log2(S(a, b) S(*, *) / (S(a, *) S(*, b))), which is minus infinity where no context is shared."""
    with np.errstate(divide="ignore"):
        return np.log2(dots * total / (left * right))


def own_log_likelihood(rows: Csr) -> np.ndarray:
    """The log likelihood of each row of counts under its own distribution."""
    owners = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    shares = rows.data / np.bincount(owners, rows.data)[owners]
    return np.bincount(owners, rows.data * np.log(shares), rows.shape[0])


def least_divergent(rows: Csr, table: np.ndarray, fill: bool = False) -> np.ndarray:
    """The index of the row of `table` with the least KL divergence from each row of counts.

    With `fill`, each class that no row chose is given to one of the worst-fitting rows.
    """
    logs = np.log(summing_to_one(table + _SMOOTHING)).T
    scores = (rows[part] @ logs for part in slices(rows.shape[0], 1 << 14))
    labels, best = map(np.concatenate, zip(*((part.argmax(1), part.max(1)) for part in scores), strict=True))
    if fill and len(empty := np.setdiff1d(np.arange(len(table)), labels)):
        labels[np.argsort(best - own_log_likelihood(rows), kind="stable")[: len(empty)]] = empty
    return labels


def indicator(labels: np.ndarray, width: int) -> Csr:
    """The one-hot matrix of the labels."""
    from scipy.sparse import csr_matrix

    return csr_matrix((np.ones(len(labels)), labels, np.arange(len(labels) + 1)), (len(labels), width))
