"""Maximum-likelihood word classes by the exchange algorithm and by merging, and their number by AIC."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from ptcm_scale import kernels
from ptcm_scale.grammar.learning.features import DAMPING, ClassFeatures, ExtraFeatures
from ptcm_scale.grammar.similarity_measures import indicator
from ptcm_scale.runtime import balanced_slices

MAX_AUTO_CLASSES = 256
_MAX_FIXED_CONTEXTS = 20_000
_SEEDING = ((2_000, 6), (10_000, 2))
_PLACING = ((None, 2), (10_000, 2), (None, 1))
_MAX_ENTROPY_PENALTY = 0.05  # on the rarer words' classes; without it, nouns split by topic
_UNPENALISED_WORDS = 300
_SURPLUS_CLASSES = 64  # to start from, beyond those that are wanted
_SPREAD_ONE_IN = 4  # the share of seed words that come from all frequency ranks

Schedule = tuple[tuple[int | None, int], ...]  # (how many of the most frequent words, passes over them)


def _xlogx(x: np.ndarray) -> np.ndarray:
    return xlogy(x, np.maximum(x, 1e-300))


class ExchangeClustering:
    """With `tempered`, counts are damped, and hints and an entropy penalty join the plain likelihood."""

    def __init__(self, features: ClassFeatures, tempered: bool = True) -> None:
        self._features, self._sides, size = features, features.sides, features.size
        contexts = features.matrix if features.sides else features.commonest(_MAX_FIXED_CONTEXTS)
        contexts, hints = (contexts.power(DAMPING), features.hints) if tempered else (contexts, ())
        self._fixed = contexts.shape[1] - features.sides * size  # columns, before the hints
        self._order = np.argsort(-features.totals, kind="stable")
        self.usable = max(1, int(np.count_nonzero(features.totals)))
        self._lay_out(contexts, hints)
        if tempered and self.usable > _UNPENALISED_WORDS:
            penalties = self._entropy_penalty() * np.asarray(contexts.sum(1))
            penalties[self._order[:_UNPENALISED_WORDS]] = 0
            self._lay_out(contexts, (*hints, ExtraFeatures(sparse.csr_matrix(penalties), 0.0)))

    def _lay_out(self, contexts: sparse.csr_matrix, hints: tuple[ExtraFeatures, ...]) -> None:
        self._matrix = sparse.hstack([contexts, *(hint.matrix for hint in hints)], "csr", np.float64)
        sides = np.zeros(contexts.shape[1], np.int64)  # of each column: 0 before the word, 1 after it
        if self._sides:
            sides = np.r_[np.repeat([0, 1], contexts.shape[0]), np.arange(self._fixed) % 2]
        by_side = (contexts @ indicator(sides, sides.max() + 1)).toarray()
        self._totals = np.column_stack([by_side, *(np.asarray(h.margin * h.matrix.sum(1)) for h in hints)])

    def _entropy_penalty(self) -> float:
        """At most half of rough classes' MI per unit of entropy: near all of it, the classes collapse."""
        table = self.table(self.seeded(64, ((2_000, 1),)))
        table = table[: table.shape[1] if self._sides else self._fixed]
        total = _xlogx(table.sum())
        by_class, by_context = _xlogx(table.sum(0)).sum(), _xlogx(table.sum(1)).sum()
        information = _xlogx(table).sum() + total - by_class - by_context
        return float(np.clip(information / max(total - by_class, 1e-9) / 2, 0, _MAX_ENTROPY_PENALTY))

    def table(self, labels: np.ndarray) -> np.ndarray:
        """Counts by context (row) and class (column), then the margins, as `exchange_words` takes them."""
        members = indicator(labels, labels.max() + 1)
        by_class, size = (members.T.tocsr() @ self._matrix).tocsc(), len(labels)
        parts = [by_class[:, side * size : (side + 1) * size] @ members for side in range(self._sides)]
        table = sparse.hstack([*parts, by_class[:, self._sides * size :]]).toarray()
        return np.ascontiguousarray(np.hstack([table, members.T @ self._totals]).T)

    def sweep(self, labels: np.ndarray, schedule: Schedule) -> np.ndarray:
        labels, table, matrix = labels.astype(np.int32), self.table(labels), self._matrix
        sizes = np.bincount(labels[self._order[: self.usable]], minlength=table.shape[1])
        indptr, indices, data = matrix.indptr, matrix.indices, matrix.data
        state = (self._sides, labels, sizes, self._totals, table, _xlogx(table))
        for most, times in schedule:
            words = self._order[: self.usable][:most]
            costs = np.minimum(np.diff(indptr)[words], 2 * table.shape[1]) * table.shape[1]
            for _ in range(times):
                moved = 0
                for part in balanced_slices(costs, 1e7):
                    moved += kernels.exchange.exchange_words(words[part], indptr, indices, data, *state)
                if not moved:
                    break
        return labels

    def seeded(self, classes: int, schedule: Schedule = _SEEDING) -> np.ndarray:
        """Labels seeded by the most frequent words and a few of all ranks; the rest start in the last."""
        classes = min(classes, self.usable)
        common, pool = classes - classes // _SPREAD_ONE_IN, min(self.usable, _SEEDING[-1][0])
        ranks = np.r_[:common, np.linspace(common, pool, classes - common, endpoint=False).astype(np.int64)]
        labels = np.full(len(self._order), classes - 1)
        labels[self._order[ranks]] = np.arange(classes)
        return self.sweep(labels, schedule)

    def aic(self, labels: np.ndarray) -> float:
        """The AIC of section 6.7.4, plus the code length of the assignment of words to classes."""
        table, sizes = self.table(labels), np.bincount(labels[self._order[: self.usable]])
        margins = self._totals.shape[1]
        context_classes = len(sizes) if self._sides else 0
        likelihood = _xlogx(table[context_classes:-margins]).sum() - _xlogx(table[-margins:]).sum()
        parameters = len(sizes) * (context_classes + self._fixed)
        return 2 * (parameters - xlogy(sizes, sizes / sizes.sum()).sum() - likelihood)

    def mergers(self, labels: np.ndarray) -> Iterator[np.ndarray]:
        """Yield labels with ever fewer classes, merging the pair that loses the least likelihood."""
        table, n = self.table(labels), labels.max() + 1
        signs = np.where(np.arange(len(table)) < len(table) - self._totals.shape[1], 1.0, -1.0)

        def losses(a: int) -> np.ndarray:
            used = table[:, a] > 0
            rows = table[used]
            return signs[used] @ (_xlogx(rows) + _xlogx(rows[:, [a]]) - _xlogx(rows + rows[:, [a]]))

        def row_losses(row: int) -> np.ndarray:
            terms = _xlogx(table[row])
            return np.add.outer(terms, terms) - _xlogx(np.add.outer(table[row], table[row]))

        loss, alive = np.array([losses(a) for a in range(n)]), np.ones(n, bool)
        while True:
            yield (np.cumsum(alive) - 1)[labels]
            if alive.sum() == 1:
                return
            total = loss + _pair_correction(table[:n]) if self._sides else loss.copy()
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
        """Merging down from too many classes escapes local optima with one class split and two fused."""
        return self.mergers(self.sweep(self.seeded(classes + _SURPLUS_CLASSES), _PLACING))

    def classes(self, number: int) -> np.ndarray:
        return next(labels for labels in self._merged(number) if labels.max() < number)

    def automatic(self, most: int) -> np.ndarray:
        choices = (labels for labels in self._merged(most) if labels.max() < most)
        return min(choices, key=ExchangeClustering(self._features, tempered=False).aic)


def _pair_correction(pairs: np.ndarray) -> np.ndarray:
    """The correction to a merger's loss for the four counts among the two classes, which become one."""
    aa, bb, ab, ba = np.diag(pairs)[:, None], np.diag(pairs)[None], pairs, pairs.T
    apart = _xlogx(aa) + _xlogx(ab) + _xlogx(ba) + _xlogx(bb)
    half_merged = _xlogx(aa + ab) + _xlogx(ba + bb) + _xlogx(aa + ba) + _xlogx(ab + bb)
    return half_merged - apart - _xlogx(aa + ab + ba + bb)
