"""What a test compares: which documents, in which groups or at which times, and with what held fixed."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ptcm_scale.errors import PtcmError, option, plural
from ptcm_scale.groups.columns import Column
from ptcm_scale.groups.labels import positions
from ptcm_scale.groups.state import GroupsState
from ptcm_scale.groups.units import MIN_UNITS
from ptcm_scale.runtime import log

Covariates = str | Iterable[str] | None

_MIN_PER_VALUE, _PER_STRATUM = 3, 10  # documents; an ordered covariate with fewer is cut into ranges


class Design(NamedTuple):
    """The arrays have an entry for each document."""

    groups: np.ndarray  # -1 for one that is left out
    strata: np.ndarray | None  # documents are compared only with those that have the same covariates
    predictor: np.ndarray | None  # a number whose slope is tested, in place of all the groups' differences
    testable: bool  # there are enough units

    def takes_part(self, groups: int) -> np.ndarray:
        """Whether each of so many groups is compared."""
        return np.bincount(self.groups[self.groups >= 0], minlength=groups) > 0


def _stratum_codes(column: Column) -> np.ndarray:
    known = column.codes >= 0
    if known.sum() >= _MIN_PER_VALUE * len(column.values) or not (places := positions(column, "covariates")):
        return column.codes
    values = np.array(places)[column.codes]
    edges = np.sort(values[known])[_PER_STRATUM::_PER_STRATUM]
    return np.where(known, np.searchsorted(edges, values, "right"), -1)


def _strata(
    state: GroupsState, covariates: Covariates, groups: np.ndarray, compared: np.ndarray
) -> np.ndarray | None:
    if covariates is None:
        return None
    asked = (
        covariates if isinstance(covariates, Iterable) and not isinstance(covariates, str) else [covariates]
    )
    if not (names := [state.columns.name_of(name, "covariates") for name in asked]):
        return None
    codes = np.array([_stratum_codes(state.columns[name].tidied()) for name in names])
    if missing := int(((codes < 0).any(0) & (groups >= 0)).sum()):
        log.warning(f"left out {plural(missing, 'document')} with nothing in {' or '.join(map(repr, names))}")
    strata = np.where(
        (codes < 0).any(0) | (groups < 0), -1, np.unique(codes, axis=1, return_inverse=True)[1].ravel()
    )
    # A stratum in which nothing varies says nothing about the groups.
    pairs = np.unique(np.stack([strata, compared])[:, strata >= 0], axis=1)
    varies = np.bincount(pairs[0].astype(int), minlength=strata.max() + 2) > 1
    if not varies.any():
        problem = "no two documents of different groups agree in " + " and ".join(map(repr, names))
        raise PtcmError(f"{option('covariates')}: {problem}, so nothing is left to compare")
    return np.where(varies[strata], strata, -1)


def _design(
    state: GroupsState, groups: np.ndarray, predictor: np.ndarray | None, covariates: Covariates
) -> Design:
    if len(state.names) < 2:
        raise PtcmError("there is only one group, so there is nothing to compare")
    strata = _strata(state, covariates, groups, groups if predictor is None else predictor)
    groups = groups if strata is None else np.where(strata < 0, -1, groups)
    counts = state.count_units(np.flatnonzero((groups >= 0) & (state.sizes > 0)))
    return Design(groups, strata, predictor, bool((counts >= MIN_UNITS).sum() > 1))


def all_groups(state: GroupsState, covariates: Covariates = None, every: bool = False) -> Design:
    """The groups that have enough units, unless `every` is asked for or fewer than two have."""
    design = _design(state, state.labels, None, covariates)
    if every or not design.testable:
        return design
    return design._replace(groups=np.where(state.unit_counts[design.groups] >= MIN_UNITS, design.groups, -1))


def two_groups(state: GroupsState, first: int, second: int, covariates: Covariates) -> Design:
    if first == second:
        raise PtcmError(f"a contrast needs two groups, and both are {state.names[first]!r}")
    groups = np.where(np.isin(state.labels, [first, second]), state.labels, -1)
    return _design(state, groups, (groups == second).astype(float), covariates)


def over_time(state: GroupsState, covariates: Covariates) -> Design:
    """The slope is for the whole span of time, from 0 to 1."""
    if state.times is None:
        raise PtcmError(f"a trend needs groups that have an order: give one with {option('order')}")
    span = np.ptp(state.times[state.labels >= 0]) or 1
    design = _design(
        state, state.labels, (state.times - state.times[state.labels >= 0].min()) / span, covariates
    )
    kept = (design.groups >= 0) & (state.sizes > 0)
    if len(np.unique(state.times[kept])) < 3:  # a contrast by another name
        return design
    units = np.unique(state.units[kept])
    return design._replace(testable=len(units) >= 2 * MIN_UNITS)  # a group may well be one document
