"""Classes under which the text is likeliest, by exchange and by merging; and their number."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from ptcm_scale import kernels
from ptcm_scale.grammar.learning.features import DAMPING, ClassFeatures, ExtraFeatures
from ptcm_scale.grammar.similarity_measures import indicator
from ptcm_scale.runtime import balanced_slices

MOST_AUTOMATIC = 256
_FIXED_CONTEXTS = 20_000
_SEEDING = ((2_000, 6), (10_000, 2))  # the commonest so many words, so many times
_PLACING = ((None, 2), (10_000, 2), (None, 1))
_THRIFT = 0.05  # at most: a price on the entropy of the rarer words' classes, or nouns split by topic
_COMMON = 300  # words that are spared it
_SURPLUS = 64  # classes to start from, beyond those that are wanted
_SPREAD_ONE_IN = 4

Schedule = tuple[tuple[int | None, int], ...]


def _f(x: np.ndarray) -> np.ndarray:
    return xlogy(x, np.maximum(x, 1e-300))


class ExchangeClustering:
    """Not `tempered`, it maximises the plain likelihood of the contexts."""

    def __init__(self, features: ClassFeatures, tempered: bool = True) -> None:
        self._features, self._sides, size = features, features.sides, features.size
        contexts = features.matrix if features.sides else features.commonest(_FIXED_CONTEXTS)
        contexts, hints = (contexts.power(DAMPING), features.hints) if tempered else (contexts, ())
        self._fixed = contexts.shape[1] - features.sides * size  # columns, before the hints
        self._order = np.argsort(-features.totals, kind="stable")
        self.usable = max(1, int(np.count_nonzero(features.totals)))
        self._lay_out(contexts, hints)
        if tempered and self.usable > _COMMON:
            prices = self._thrift() * np.asarray(contexts.sum(1))
            prices[self._order[:_COMMON]] = 0
            self.price = ExtraFeatures(sparse.csr_matrix(prices), 0.0)
            self._lay_out(contexts, (*hints, self.price))

    def _lay_out(self, contexts: sparse.csr_matrix, hints: tuple[ExtraFeatures, ...]) -> None:
        self._matrix = sparse.hstack([contexts, *(hint.matrix for hint in hints)], "csr", np.float64)
        sides = np.zeros(contexts.shape[1], np.int64)  # that each column is on
        if self._sides:
            sides = np.r_[np.repeat([0, 1], contexts.shape[0]), np.arange(self._fixed) % 2]
        by_side = (contexts @ indicator(sides, sides.max() + 1)).toarray()
        self._totals = np.column_stack([by_side, *(np.asarray(h.margin * h.matrix.sum(1)) for h in hints)])

    def _thrift(self) -> float:
        """The price of class entropy. Near what rough classes earn from it, all words would join one."""
        table = self.table(self.seeded(64, ((2_000, 1),)))
        table = table[: table.shape[1] if self._sides else self._fixed]
        total, by_class, by_context = _f(table.sum()), _f(table.sum(0)).sum(), _f(table.sum(1)).sum()
        information = _f(table).sum() + total - by_class - by_context
        return float(np.clip(information / max(total - by_class, 1e-9) / 2, 0, _THRIFT))

    def table(self, labels: np.ndarray) -> np.ndarray:
        """As `exchange_words` has it."""
        members = indicator(labels, labels.max() + 1)
        by_class, size = (members.T.tocsr() @ self._matrix).tocsc(), len(labels)
        parts = [by_class[:, side * size : (side + 1) * size] @ members for side in range(self._sides)]
        table = sparse.hstack([*parts, by_class[:, self._sides * size :]]).toarray()
        return np.ascontiguousarray(np.hstack([table, members.T @ self._totals]).T)

    def sweep(self, labels: np.ndarray, schedule: Schedule) -> np.ndarray:
        labels, table, matrix = labels.astype(np.int32), self.table(labels), self._matrix
        sizes = np.bincount(labels[self._order[: self.usable]], minlength=table.shape[1])
        state = (self._sides, labels, sizes, self._totals, table, _f(table))
        for most, times in schedule:
            words = self._order[: self.usable][:most]
            costs = np.minimum(np.diff(matrix.indptr)[words], 2 * table.shape[1]) * table.shape[1]
            for _ in range(times):
                moved = 0
                for part in balanced_slices(costs, 1e7):
                    moved += kernels.exchange.exchange_words(
                        words[part], matrix.indptr, matrix.indices, matrix.data, *state
                    )
                if not moved:
                    break
        return labels

    def seeded(self, classes: int, schedule: Schedule = _SEEDING) -> np.ndarray:
        """The commonest words start a class each, and so do a few from all ranks. The rest share the last."""
        classes = min(classes, self.usable)
        common, pool = classes - classes // _SPREAD_ONE_IN, min(self.usable, _SEEDING[-1][0])
        ranks = np.r_[:common, np.linspace(common, pool, classes - common, endpoint=False).astype(np.int64)]
        labels = np.full(len(self._order), classes - 1)
        labels[self._order[ranks]] = np.arange(classes)
        return self.sweep(labels, schedule)

    def aic(self, labels: np.ndarray) -> float:
        """Section 6.7.4. Which class each word is in was chosen too, so its code length is added."""
        table, sizes = self.table(labels), np.bincount(labels[self._order[: self.usable]])
        margins = self._totals.shape[1]
        likelihood = _f(table[len(sizes) * (self._sides > 0) : -margins]).sum() - _f(table[-margins:]).sum()
        parameters = len(sizes) * (len(sizes) * (self._sides > 0) + self._fixed)
        return 2 * (parameters - xlogy(sizes, sizes / sizes.sum()).sum() - likelihood)

    def mergers(self, labels: np.ndarray) -> Iterator[np.ndarray]:
        """The labels with ever fewer classes, each time joining the two that lose least."""
        table, n = self.table(labels), labels.max() + 1
        signs = np.where(np.arange(len(table)) < len(table) - self._totals.shape[1], 1.0, -1.0)

        def losses(a: int) -> np.ndarray:
            rows = table[table[:, a] > 0]
            return signs[table[:, a] > 0] @ (_f(rows) + _f(rows[:, [a]]) - _f(rows + rows[:, [a]]))

        def row_losses(row: int) -> np.ndarray:
            return np.add.outer(_f(table[row]), _f(table[row])) - _f(np.add.outer(table[row], table[row]))

        loss, alive = np.array([losses(a) for a in range(n)]), np.ones(n, bool)
        while True:
            yield (np.cumsum(alive) - 1)[labels]
            if alive.sum() == 1:
                return
            total = loss + _within_the_pair(table[:n]) if self._sides else loss.copy()
            total[~np.triu(np.outer(alive, alive), 1)] = np.inf
            a, b = divmod(int(total.argmin()), n)
            for kept, gone in [(a, b), (n + a, n + b)][: self._sides]:
                loss -= row_losses(kept) + row_losses(gone)
                table[kept], table[gone] = table[kept] + table[gone], 0
                loss += row_losses(kept)
            table[:, a], table[:, b], alive[b] = table[:, a] + table[:, b], 0, False
            loss[a] = loss[:, a] = losses(a)
            labels = np.where(labels == b, a, labels)

    def _merged(self, classes: int) -> Iterator[np.ndarray]:
        """Merging from a surplus escapes the optima where one class holds two and two hold one."""
        return self.mergers(self.sweep(self.seeded(classes + _SURPLUS), _PLACING))

    def classes(self, number: int) -> np.ndarray:
        return next(labels for labels in self._merged(number) if labels.max() < number)

    def automatic(self, most: int) -> np.ndarray:
        choices = (labels for labels in self._merged(most) if labels.max() < most)
        return min(choices, key=ExchangeClustering(self._features, tempered=False).aic)


def _within_the_pair(pairs: np.ndarray) -> np.ndarray:
    """The four counts among two classes become one, where rows and columns alone would count them twice."""
    aa, bb, ab, ba = np.diag(pairs)[:, None], np.diag(pairs)[None], pairs, pairs.T
    apart = _f(aa) + _f(ab) + _f(ba) + _f(bb)
    return _f(aa + ab) + _f(ba + bb) + _f(aa + ba) + _f(ab + bb) - apart - _f(aa + ab + ba + bb)
