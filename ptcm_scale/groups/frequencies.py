"""Which words one group uses more often than others do (keyness), and which only some groups use."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ptcm_scale.groups.change_test import false_discovery_rates
from ptcm_scale.groups.design import Design
from ptcm_scale.groups.findings import Selection, ranking, warn_of_few_units, warn_of_little_power
from ptcm_scale.groups.state import GroupsState, indicators
from ptcm_scale.groups.targets import Target
from ptcm_scale.groups.units import MIN_UNITS, merged
from ptcm_scale.linalg import reciprocal
from ptcm_scale.runtime import slices

if TYPE_CHECKING:
    from scipy.sparse import csc_array

_MAX_UNITS = 1024
_BATCH_CELLS = 1 << 21
_MAX_STEPS = 50
_LEEWAY = 1.5  # where the rates differ, the dispersions may too


class Keyword(NamedTuple):
    word: str
    group: str
    ratio: float  # the binary logarithm of its rate in the group over that in the others
    low: float
    high: float
    p: float
    q: float
    uses: int  # in the group
    per_million: float
    others_per_million: float


class Turnover(NamedTuple):
    word: str
    kind: str  # new or vanished; among groups without an order, only
    group: str  # the first group that has the word, the last, or the only one
    documents: int
    q: float


class PoissonRegression:
    """Counts on a 0/1 predictor, with an intercept for each stratum and documents' lengths as exposure."""

    def __init__(self, sizes: np.ndarray, side: np.ndarray, strata: np.ndarray, units: np.ndarray) -> None:
        """`side` is 1 for a document in the group, 0 for another, and -1 for one that is left out."""
        kept = side >= 0
        self._units = min(len(np.unique(units[side == each])) for each in (0, 1))
        keys = [side[kept], np.unique(strata[kept], return_inverse=True)[1], units[kept]]
        (side, strata, units), cell_of = np.unique(keys, axis=1, return_inverse=True)
        cells = np.full(len(sizes), -1)
        cells[kept], self._strata = cell_of.ravel(), strata.max() + 1
        self._to_cells = indicators(cells, len(side))
        self._sizes, self._halves = self._to_cells @ sizes, side * self._strata + strata
        self._to_halves = indicators(self._halves, 2 * self._strata)  # each side of each stratum
        self._to_units = indicators(blocks := merged(units, _MAX_UNITS), blocks.max() + 1)
        self._unit_sizes = self._to_units @ self._to_halves.T.multiply(self._sizes[:, None])
        self.exposure = (self._to_halves @ self._sizes).reshape(2, -1, 1)
        self.batch = max(1, _BATCH_CELLS // max(2 * self._strata, blocks.max() + 1))

    @property
    def testable(self) -> bool:
        return self._units >= MIN_UNITS

    def _shares(self, log_ratio: np.ndarray) -> np.ndarray:
        """The share of each stratum's uses that the group is expected to have."""
        own = self.exposure[1] * np.exp(log_ratio)
        return own / (own + self.exposure[0] + 1e-300)

    def _log_ratio(self, uses: np.ndarray) -> np.ndarray:
        """By Newton's method. Half a use stands in for none, so that the ratio is finite."""
        totals, found = uses.sum(0), np.zeros(uses.shape[2])
        totals = totals * (self.exposure > 0).all(0)
        own = np.clip((uses[1] * (totals > 0)).sum(0), 0.5, np.maximum(totals.sum(0) - 0.5, 0.5))
        for _ in range(_MAX_STEPS):
            shares = self._shares(found)
            step = (own - (totals * shares).sum(0)) * reciprocal((totals * shares * (1 - shares)).sum(0))
            found += np.clip(step, -1, 1)
            if np.abs(step).max() < 1e-9:
                break
        return found

    def _score(
        self, counts: "csc_array", uses: np.ndarray, log_ratio: np.ndarray, leeway: float = 1
    ) -> tuple[np.ndarray, ...]:
        """The score at this ratio, its cluster-robust variance, and the information."""
        shares, totals = self._shares(log_ratio), uses.sum(0)
        centred, expected = (
            np.concatenate([-shares, 1 - shares]),
            np.concatenate([totals * (1 - shares), totals * shares]),
        )
        rates, entries = expected * reciprocal(self.exposure.reshape(-1, 1)), counts.tocoo()
        entries.data = entries.data * centred[self._halves[entries.row], entries.col]
        scores = (self._to_units @ entries).toarray() - self._unit_sizes @ (centred * rates)
        information = (centred**2 * expected).sum(0)
        # Use is bursty, and a small group that happens to have no burst must not make the noise look small.
        squares = (self._to_halves @ counts.power(2)).toarray() + rates**2 * (
            self._to_halves @ self._sizes**2
        )[:, None]
        squares -= 2 * rates * (self._to_halves.multiply(self._sizes) @ counts).toarray()
        pooled = squares.sum(0) * reciprocal(expected.sum(0))
        weighed = (centred**2 * squares).sum(0) * reciprocal(information)
        variance = (scores**2).sum(0) * np.maximum(1, pooled * reciprocal(weighed) / leeway)
        return scores.sum(0), variance * len(scores) / max(1, len(scores) - 1), information

    def fit(self, by_document: "csc_array", level: float) -> np.ndarray:
        """For each column, rows of: the log ratio, its limits, the score test's p, and each side's uses."""
        from scipy.special import betainc, stdtrit

        counts = self._to_cells @ by_document
        uses = (self._to_halves @ counts).toarray().reshape(2, self._strata, -1)
        log_ratio = self._log_ratio(uses)
        score, variance, informed = self._score(counts, uses, 0 * log_ratio)
        # Student's test that the units' scores have a mean of zero. No p is below that of all signs alike.
        freedom = max(1, self._to_units.shape[0] - 1)
        explained = score**2 / (freedom * variance + 1e-9 * informed + 1e-300)
        p = np.maximum(betainc(freedom / 2, 0.5, np.clip(1 - explained, 0, 1)), 0.5**freedom)
        _, variance, information = self._score(counts, uses, log_ratio, _LEEWAY)
        variance = np.where(uses.sum(1).all(0), variance, np.maximum(variance, information))
        margin = (
            stdtrit(max(1, self._units - 1), (1 + level) / 2) * np.sqrt(variance) * reciprocal(information)
        )
        found = np.array([*(np.array([log_ratio, log_ratio - margin, log_ratio + margin]) / np.log(2)), p])
        found[1:] *= 1 if self.testable else np.nan
        return np.vstack([np.where(informed > 0, found, np.nan), uses.sum(1)])


def _counts_of(state: GroupsState, targets: Sequence[Target]) -> "csc_array":
    from scipy.sparse import csc_array

    documents = [state.documents_at(state.text.find(target)[0]) for target in targets]
    places = np.concatenate(documents), np.repeat(np.arange(len(targets)), list(map(len, documents)))
    return csc_array((np.ones(len(places[0])), places), (len(state.sizes), len(targets)))


def keywords(
    state: GroupsState, design: Design, groups: Sequence[int], wanted: Selection, level: float
) -> Iterator[Keyword]:
    """For each group, a row for each target, or else for each common word that it uses more, surest first."""
    targets, present = wanted.targets, design.takes_part(len(state.names))
    others = present & (state.unit_counts >= MIN_UNITS * design.testable)  # a group of a few is no measure
    groups = [group for group in groups if (present if targets or wanted.describe else others)[group]]
    if not (design.testable and groups) and targets is None and not wanted.describe:
        warn_of_few_units()
        return
    counts = state.counts[:, : state.common] if targets is None else _counts_of(state, targets)
    names = state.words.words if targets is None else [target.name for target in targets]
    strata, found, millions = (
        np.zeros(len(state.sizes), int) if design.strata is None else design.strata,
        [],
        [],
    )
    for group in groups:
        side = np.where(design.groups == group, 1, np.where(others[design.groups], 0, -1))
        side[(design.groups < 0) | (state.sizes == 0)] = -1
        model = PoissonRegression(state.sizes.astype(float), side, strata, state.units)
        parts = [model.fit(counts[:, span], level) for span in slices(counts.shape[1], model.batch)]
        found.append(np.hstack([np.zeros((6, 0)), *parts]))
        millions.append(1e6 * reciprocal(model.exposure.sum(1)))
    rates = false_discovery_rates(np.array([own[3] for own in found]))
    if targets is None and not wanted.describe and not (rates <= wanted.fdr).any():
        warn_of_little_power(state, design)
    for group, own, q, per_million in zip(groups, found, rates, millions, strict=True):
        rows = np.column_stack([own[:4].T, q, own[5], (own[4:] * per_million)[::-1].T])
        order = np.arange(len(rows))
        if targets is None:
            order = ranking(state, np.where(np.isnan(own[1]), own[0], own[1]), own[0], wanted.names)
            order = order[((own[0] > 0) & (wanted.describe | (q <= wanted.fdr)))[order]][: wanted.topn]
        listed = zip(order.tolist(), rows[order].tolist(), strict=True)
        yield from (
            Keyword._make((names[i], state.names[group], *row[:5], int(row[5]), *row[6:]))
            for i, row in listed
        )


def turnover(state: GroupsState, fdr: float) -> list[Turnover]:
    """The common words that are absent before some group or after it, or without an order, outside one."""
    if len(state.names) < 2:
        return []
    if (state.unit_counts >= MIN_UNITS).sum() < 2:
        warn_of_few_units(can_describe=False)
        return []
    size, counts = len(state.names), state.counts[:, : state.common]
    labels = np.where(state.sizes > 0, state.labels, -1)
    documents = (indicators(labels, size) @ (counts > 0)).toarray()
    in_units = indicators(np.where(labels >= 0, state.units, -1), state.units.max() + 1) @ counts
    units, used = (in_units > 0).sum(0), documents > 0
    first, last = used.argmax(0), size - 1 - used[::-1].argmax(0)
    # The probability that all its units lie on one side, whether they are drawn by length or alike.
    masses = np.array(
        [indicators(labels, size) @ state.sizes, state.count_units(np.flatnonzero(labels >= 0))]
    )
    before = np.cumsum(np.pad(masses / masses.sum(1, keepdims=True), ((0, 0), (1, 0))), 1)
    sides = {"new": (first, 1 - before[:, first]), "vanished": (last, before[:, last + 1])}
    if state.times is None:
        sides = {"only": (first, np.where(first == last, before[:, first + 1] - before[:, first], 1))}
    tries = size if state.times is None else 1
    p = np.array([np.minimum(1, tries * shares.max(0) ** units) for _, shares in sides.values()])
    rows = [
        Turnover(
            state.words.words[word],
            kind,
            state.names[groups[word]],
            int(documents[:, word].sum()),
            float(q[word]),
        )
        for (kind, (groups, _)), q in zip(sides.items(), false_discovery_rates(p), strict=True)
        for word in np.flatnonzero(q <= fdr)
    ]
    return sorted(rows, key=lambda row: (row.q, -row.documents))
