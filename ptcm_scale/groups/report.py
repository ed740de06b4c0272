"""One web page, with its data inside, for exploring how the groups differ."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ptcm_scale.analysis.pictures.page import write_page
from ptcm_scale.groups import findings
from ptcm_scale.groups.change_test import false_discovery_rates
from ptcm_scale.groups.design import Covariates, all_groups
from ptcm_scale.groups.neighbours import MIN_GROUP_USES
from ptcm_scale.groups.resampling import cosines
from ptcm_scale.groups.targets import Target
from ptcm_scale.linalg import reciprocal, unit
from ptcm_scale.runtime import Run
from ptcm_scale.store import Json, read_head

if TYPE_CHECKING:
    from ptcm_scale.groups.api import Groups

_MAX_QUOTED_GROUPS, _MAX_COLUMNS, _NEIGHBOURS, _KEYWORDS = 10, 6, 6, 12


def is_report(path: Path) -> bool:
    return b"<title>How the groups differ</title>" in read_head(path, 512)


def _rounded(value: float) -> float | None:
    return None if np.isnan(value) else float(f"{value:.3g}")


def _entry(groups: "Groups", tokens: np.ndarray, compared: np.ndarray, target: Target) -> dict[str, Json]:
    """A word's rate, place and neighbours in each group, and sentences from some."""
    state, neighbours = groups._state, groups._neighbours
    times, (group, further, nearer) = neighbours.by_group(target)[0], neighbours.shift(target, compared)
    entry: dict[str, Json] = {
        "word": target.name,
        "uses": int(times.sum()),
        "group": group,
        "further": further,
        "nearer": nearer,
    }
    entry["rates"] = list(map(_rounded, 1e6 * times * reciprocal(tokens)))
    if further and nearer:
        low, high = (
            neighbours.candidates[[state.words.index[word] for word in end]].mean(0)
            for end in (further, nearer)
        )
        rows = groups._resampler.estimates(
            [target], lambda own, _: cosines(own(target), unit(high - low)), 0.95
        )
        entry["axis"] = [list(map(_rounded, row[1:4])) for row in rows]
    using = np.flatnonzero(times)
    spread = using[np.linspace(0, len(using) - 1, min(len(using), _MAX_QUOTED_GROUPS)).astype(int)]
    shown = sorted({*spread.tolist(), *([] if group is None else [group])})
    entry["neighbours"] = {
        g: list(dict(neighbours.nearest(target, [g], _NEIGHBOURS)))
        for g in shown
        if times[g] >= MIN_GROUP_USES
    }
    entry["quotes"] = {}
    for row in groups._quoter.sentences([target], shown, 1):
        (start, stop), columns = row.span, list(row.columns.items())[:_MAX_COLUMNS]
        source = " · ".join(f"{name}: {value[:80]}" for name, value in columns) or Path(row.source).name
        entry["quotes"][state.names.index(row.group)] = (
            row.text[:start],
            row.text[start:stop],
            row.text[stop:],
            source,
        )
    return entry


def _summary(groups: "Groups", covariates: Covariates) -> str:
    state, unit_name = groups._state, groups.info()["unit"]
    size = f"{int((state.labels >= 0).sum()):,} documents in {len(state.names):,} groups."
    held = ", ".join([covariates] if isinstance(covariates, str) else covariates or ())
    method = (
        "The false discovery rate is 5%, and intervals are 95%."
        + f" The tests hold fixed: {held}." * bool(held)
    )
    return f"{size} The independent unit is the {unit_name}. {method}"


def write_report(
    groups: "Groups",
    path: Path,
    chosen: Sequence[Target],
    topn: int,
    common: int,
    covariates: Covariates,
    run: Run,
) -> None:
    state, design = groups._state, all_groups(groups._state, covariates)
    changes = groups.changes(topn, covariates=covariates, describe=not design.testable)
    keywords = groups.keyness(topn=_KEYWORDS, covariates=covariates) if design.testable else []
    turnover = groups.turnover()[:topn] if design.testable else []
    listed = [groups._target(str(row[0])) for row in (*changes, *keywords, *turnover)]
    targets = list(dict.fromkeys([*chosen, *listed, *map(state.word, range(min(common, state.common)))]))
    fit = groups._fit(design, None, covariates)
    q = false_discovery_rates(findings.p_values(fit, design, findings.MIN_CHANGE))
    tests = {
        state.words.words[i]: (change, q[i]) for i, change in enumerate(fit.effect()) if fit.units[i] >= 0
    }
    if own := [target.name for target in chosen if target.name not in tests]:
        tests |= {row.word: row[1:3] for row in groups.changes(words=own, covariates=covariates)}
    tokens = np.bincount(state.labels + 1, state.sizes, len(state.names) + 1)[1:]
    entry_of = partial(_entry, groups, tokens, design.takes_part(len(state.names)))
    entries = list(run.progress.track("report", run.pool.map(entry_of, targets), len(targets)))
    for entry in entries:
        entry["change"], entry["q"] = map(_rounded, tests.get(entry["word"], (np.nan, np.nan)))
    data: dict[str, Json] = {
        "summary": _summary(groups, covariates),
        "groups": state.names,
        "entries": entries,
    }
    data |= {"ordered": state.times is not None, "testable": design.testable}
    data |= {"chosen": [target.name for target in chosen], "changes": [row.word for row in changes]}
    data |= {"keywords": [row[:2] for row in keywords], "turnover": [row[:3] for row in turnover]}
    write_page(__package__, data, path)
