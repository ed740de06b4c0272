"""The joint probability of pairs of classes: the middle factor of eq. 9, and that of linked classes."""

from functools import cached_property

import numpy as np

from ptcm_scale.grammar.disjuncts import Disjuncts
from ptcm_scale.grammar.information import indicator, least_divergent
from ptcm_scale.grammar.query.profiles import Disjunct

KINDS = ("disjuncts", "links")
_ROUNDS = 20


class ClassPairs:
    def __init__(self, disjuncts: Disjuncts, classes: int) -> None:
        self._disjuncts, self._classes = disjuncts, classes
        self._counts = disjuncts.by_class.T.tocsr()
        self._counts.resize(disjuncts.kinds.size, classes)

    def _table(self, labels: np.ndarray) -> np.ndarray:
        """Eq. 11, with a row for each class of disjuncts."""
        return (indicator(labels, labels.max() + 1).T @ self._counts).toarray()

    @cached_property
    def _labels(self) -> np.ndarray:
        """Section 6.7.7 with the word classes held still, from the word class that takes each most often."""
        labels = np.asarray(self._counts.argmax(1)).ravel()
        for _ in range(_ROUNDS):
            labels = np.unique(labels, return_inverse=True)[1]
            earlier, labels = labels, least_divergent(self._counts, self._table(labels))
            if (labels == earlier).all():
                break
        return np.argsort(np.argsort(-self._table(labels).sum(1), kind="stable"))[labels]

    def joint(self, kind: str) -> np.ndarray:
        if kind == "disjuncts":
            table = self._table(self._labels).T
        else:
            kinds = self._disjuncts.kinds
            values, firsts = kinds.text.view("<u2"), kinds.offsets // 2
            owners = np.repeat(np.arange(kinds.size), np.diff(firsts))
            right = np.arange(len(values)) - firsts[owners] > values[firsts[owners]]
            table = (self._counts[owners[right]].T @ indicator(values[right], self._classes)).toarray()
        return table / max(table.sum(), 1)

    def members(self, topn: int) -> list[list[Disjunct]]:
        """`mi` is that of a disjunct with its class."""
        counts, found = self._disjuncts.kinds.counts, []
        order = np.lexsort((-counts, self._labels))
        for own in np.split(order, np.cumsum(np.bincount(self._labels))[:-1]):
            mi = float(np.log2(counts.sum() / counts[own].sum()))
            found.append(
                [Disjunct(*self._disjuncts.connectors(kind), mi, int(counts[kind])) for kind in own[:topn]]
            )
        return found
