"""The joint probability of pairs of classes: the middle factor of eq. 9, and that of linked classes."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.grammar.disjuncts import Disjuncts
from ptcm_scale.grammar.similarity_measures import indicator, least_divergent
from ptcm_scale.linalg import Csr
from ptcm_scale.runtime import Pool, slices

KINDS = ("disjuncts", "links")
_MAX_ROUNDS = 20


def _table(labels: np.ndarray, counts: Csr) -> np.ndarray:
    """Eq. 11, with a row for each class of disjuncts."""
    return (indicator(labels, labels.max() + 1).T.tocsr() @ counts).toarray()


def _clustered(counts: Csr, pool: Pool) -> np.ndarray:
    """Cluster disjuncts with the word classes fixed (section 6.7.7), starting from each one's top class."""
    labels = np.asarray(counts.argmax(1)).ravel()
    parts = [counts[at] for at in slices(counts.shape[0], 1 << 15)]
    for _ in range(_MAX_ROUNDS):
        earlier = np.unique(labels, return_inverse=True)[1]
        reassign = partial(least_divergent, table=_table(earlier, counts))
        labels = np.concatenate(list(pool.map(reassign, parts)))
        if (labels == earlier).all():
            break
    return np.argsort(np.argsort(-_table(labels, counts).sum(1), kind="stable"))[labels]


class ClassPairs(NamedTuple):
    """Joint counts of word classes (rows) with classes of disjuncts, and with linked word classes."""

    labels: np.ndarray  # the class of each disjunct
    disjuncts: np.ndarray
    links: np.ndarray

    @classmethod
    def of(cls, disjuncts: Disjuncts, classes: int, pool: Pool) -> Self:
        counts, kinds = disjuncts.by_class.T.tocsr(), disjuncts.kinds
        counts.resize(kinds.size, classes)
        # Most disjuncts are taken by one word class, and all those of one class go together.
        alone = np.diff(counts.indptr) == 1
        alike = np.where(alone, counts.indices[counts.indptr[:-1]], classes + np.cumsum(~alone))
        alike = np.unique(alike, return_inverse=True)[1]
        labels = _clustered(indicator(alike, alike.max() + 1).T.tocsr() @ counts, pool)[alike]
        values, firsts = kinds.text.view("<u2"), kinds.offsets // 2
        owners = np.repeat(np.arange(kinds.size, dtype=np.int32), np.diff(firsts))
        right = np.arange(len(values)) - firsts[owners] > values[firsts[owners]]
        links = (counts[owners[right]].T @ indicator(values[right], classes)).toarray()
        return cls(labels.astype(np.uint16), _table(labels, counts).T, links)
