"""The paper's two ways to compare rows of counts: symmetric MI (eq. 12) and divergence (eq. 10)."""

import numpy as np

from ptcm_scale.linalg import Csr, summing_to_one
from ptcm_scale.runtime import slices

_SMOOTHING = 1e-3  # added to counts, since the divergence is infinite on unseen pairs


def symmetric_information(
    products: np.ndarray, first: np.ndarray, second: np.ndarray, total: float
) -> np.ndarray:
    """From S(a, b), S(a, *), S(*, b) and S(*, *). It is minus infinity where they share no context."""
    with np.errstate(divide="ignore"):
        return np.log2(products * total / (first * second))


def best_possible(rows: Csr) -> np.ndarray:
    """The log likelihood of each row of counts under its own distribution."""
    owners = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    shares = rows.data / np.bincount(owners, rows.data)[owners]
    return np.bincount(owners, rows.data * np.log(shares), rows.shape[0])


def least_divergent(rows: Csr, table: np.ndarray, fill: bool = False) -> np.ndarray:
    """For each row of counts, the row of `table` from whose distribution it diverges least.

    To `fill`, a class that nobody chose goes to a row that is served worst.
    """
    logs = np.log(summing_to_one(table + _SMOOTHING)).T
    scores = (rows[part] @ logs for part in slices(rows.shape[0], 1 << 14))
    labels, best = map(np.concatenate, zip(*((part.argmax(1), part.max(1)) for part in scores), strict=True))
    if fill and len(empty := np.setdiff1d(np.arange(len(table)), labels)):
        labels[np.argsort(best - best_possible(rows), kind="stable")[: len(empty)]] = empty
    return labels


def indicator(labels: np.ndarray, width: int) -> Csr:
    """A row for each label, with a one in that column."""
    from scipy.sparse import csr_matrix

    return csr_matrix((np.ones(len(labels)), labels, np.arange(len(labels) + 1)), (len(labels), width))
