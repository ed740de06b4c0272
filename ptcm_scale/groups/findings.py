"""Rank the results of the test of change, and make rows of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ptcm_scale.errors import option
from ptcm_scale.groups import change_test
from ptcm_scale.groups.design import Design
from ptcm_scale.groups.neighbours import Neighbours
from ptcm_scale.groups.regression import Fit
from ptcm_scale.groups.state import MIN_USES, GroupsState
from ptcm_scale.groups.targets import Target
from ptcm_scale.groups.units import MIN_UNITS
from ptcm_scale.runtime import log, running
from ptcm_scale.tables import Table

MIN_CHANGE = 0.04
_HALF_ATTESTED = 6e-5  # a word with this share of the tokens ranks as if it differed half as much
_MIN_TESTED_UNITS = 2  # on the side that has fewer
_UNITS_FOR_POWER = 40


class _Change(NamedTuple):
    word: str
    change: float
    q: float
    uses: int
    lost: tuple[str, ...]  # these two are empty unless the groups have an order
    gained: tuple[str, ...]


class Change(_Change):
    group: str | None  # that stands apart, if the groups have no order
    nearer: tuple[str, ...]  # neighbours in that group, against the others
    further: tuple[str, ...]


class Effect(NamedTuple):
    word: str
    effect: float
    low: float
    high: float
    p: float
    q: float
    uses: int
    further: tuple[str, ...]  # neighbours in the second group, or at the end, against the first
    nearer: tuple[str, ...]


class Selection(NamedTuple):
    """Which findings the user wants."""

    targets: Sequence[Target] | None = None  # these, found or not; otherwise of all common words
    topn: int | None = None
    fdr: float = 0.05
    least: float = MIN_CHANGE
    candidates: int = 1 << 62  # only so many of the commonest
    names: bool = False
    describe: bool = False


def warn_of_few_units(can_describe: bool = True) -> None:
    advice = f"; {option('describe')} ranks the differences without one" * can_describe
    log.warning(f"too few independent units for a test, which needs {MIN_UNITS} in two groups{advice}")


def warn_of_little_power(state: GroupsState, design: Design) -> None:
    """For a search of all words that found none."""
    if design.testable and (units := len(np.unique(state.units[design.groups >= 0]))) < _UNITS_FOR_POWER:
        advice = f"ask about a few by name, or rank them all with {option('describe')}"
        log.warning(f"with {units} independent units, a test of all words misses most differences: {advice}")


def fit_words(state: GroupsState, design: Design, targets: Sequence[Target] | None) -> Fit:
    is_stored = design.strata is None and design.predictor is None and "test.squares" in state.arrays
    if is_stored and targets is None:
        return state.arrays.group("test", Fit)
    with running() as run:
        return change_test.fit_targets(state, targets or state.common_words(), design, run)


def p_values(fit: Fit, design: Design, least: float) -> np.ndarray:
    return np.where(design.testable & (fit.units >= _MIN_TESTED_UNITS), fit.p(least), np.nan)


def ranking(state: GroupsState, sizes: np.ndarray, ties: np.ndarray, names: bool) -> np.ndarray:
    """The common words, with large and well-attested differences first. Unless `names`, names are last."""
    uses, half = state.words.counts[: state.common], max(MIN_USES, _HALF_ATTESTED * state.sizes.sum())
    return np.lexsort((-ties, -sizes * uses / (uses + half), state.is_name[: state.common] & (not names)))


def selected(
    state: GroupsState, fit: Fit, q: np.ndarray, design: Design, wanted: Selection
) -> list[tuple[int, Target]]:
    """The places in `fit` of the rows to show, in order."""
    if wanted.targets is not None:
        return list(enumerate(wanted.targets))
    if not design.testable and not wanted.describe:
        warn_of_few_units()
    elif not state.common:
        log.warning(f"no word has the {MIN_USES} uses that a test needs")
    ranked = ranking(state, np.where(np.isnan(q), fit.effect(), fit.effect(-3)), fit.effect(), wanted.names)
    shown = fit.units >= 0 if wanted.describe else q <= wanted.fdr
    if not shown.any():
        warn_of_little_power(state, design)
    ranked = ranked[shown[ranked] & (ranked < wanted.candidates)][: wanted.topn]
    return [(word, state.word(word)) for word in ranked.tolist()]


def changes(
    state: GroupsState, neighbours: Neighbours, design: Design, fit: Fit, wanted: Selection
) -> Table[Change]:
    q, rows = change_test.false_discovery_rates(p_values(fit, design, wanted.least)), []
    effects, is_ordered = np.where(fit.units < 0, np.nan, fit.effect()), state.times is not None
    compared = design.takes_part(len(state.names))
    for i, target in selected(state, fit, q, design, wanted):
        group, further, nearer = neighbours.shift(target, compared)
        figures = float(effects[i]), float(q[i]), int(neighbours.by_group(target)[0][compared].sum())
        rows.append(row := Change(target.name, *figures, *((further, nearer) if is_ordered else ((), ()))))
        row.group, row.nearer, row.further = None if group is None else state.names[group], nearer, further
    return Table(rows, Change._fields if is_ordered else (*Change._fields[:4], "group", "nearer", "further"))


def effects(
    state: GroupsState,
    neighbours: Neighbours,
    design: Design,
    pair: tuple[int, int] | None,
    wanted: Selection,
    level: float,
) -> Table[Effect]:
    """Of a contrast between a pair of groups, or else of a trend."""
    from scipy.special import stdtrit

    fit = fit_words(state, design, wanted.targets)
    p = p_values(fit, design, wanted.least)
    errors = np.where(
        np.isnan(p) | (fit.units < MIN_UNITS), np.nan, stdtrit(np.maximum(fit.units - 1, 1), (1 + level) / 2)
    )
    q, rows = change_test.false_discovery_rates(p), []
    figures = np.column_stack(
        [np.where(fit.units < 0, np.nan, fit.effect()), fit.effect(-errors), fit.effect(errors), p, q]
    )
    for i, target in selected(state, fit, q, design, wanted):
        sides = neighbours.between(target, pair[:1], pair[1:]) if pair else neighbours.shift(target)[1:]
        uses = neighbours.by_group(target)[0][list(pair) if pair else ...].sum()
        rows.append(Effect._make((target.name, *figures[i].tolist(), int(uses), *sides)))
    return Table(rows, Effect._fields)
