"""Groups that mean nothing must give no finding."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bench.groups import speeches
from bench.harness import Bench, print_table
from ptcm_scale.groups import Groups

_DRAWS, _SINCE, _SAMPLE, _COPIES, _EDITED = 20, 2000, 200, 20, 0.05


def _regrouped(groups: int, unit: str | None, bench: Bench, seed: int) -> Groups:
    """Into a first group, and a second that is `groups - 1` times as large."""
    labels = speeches.at_random(speeches.rows(bench, _SINCE), groups, seed, unit) > 0
    return speeches.study(bench, _SINCE).regroup(labels)


def _by_period(bench: Bench, seed: int) -> Groups:
    early = np.array([row["year"] < 2011 for row in speeches.rows(bench, _SINCE)])
    chosen = np.random.default_rng(seed).random(len(early)) < np.where(early, 0.7, 0.3)
    return speeches.study(bench, _SINCE).regroup(chosen)


def _sample(size: int, copies: int, edited: float, bench: Bench, seed: int) -> Groups:
    """Some speeches in two groups, with copies of one. A near copy has a masthead, and some other words."""
    random, every = np.random.default_rng(seed), speeches.rows(bench, _SINCE)
    texts = [every[i]["text"] for i in random.choice(len(every), size, replace=False)]
    words = np.array(texts[0].split(), object)
    for number in range(copies):
        own = np.where(random.random(len(words)) < edited, random.choice(texts[1].split(), len(words)), words)
        texts.append(f"The Herald, page {number}. " * (edited > 0) + " ".join(own))
    return speeches.learned(bench, [{"text": text} for text in texts], [*np.arange(size) % 2, *[0] * copies])


_KINDS: dict[str, Callable[[Bench, int], Groups]] = {
    "Speeches at random": partial(_regrouped, 2, None),
    "Countries at random": partial(_regrouped, 2, "country"),
    "A tenth of the countries against the rest": partial(_regrouped, 10, "country"),
    "Copies": partial(_sample, _SAMPLE, _COPIES, 0),
    "Near copies": partial(_sample, _SAMPLE, _COPIES, _EDITED),
    "Two speeches in each group": partial(_sample, 4, 0, 0),
    "Six speeches in each group": partial(_sample, 12, 0, 0),
    "70/30 by period, with the year held fixed": _by_period,
}


def placebos(bench: Bench) -> None:
    table = []
    for name, draw in _KINDS.items():
        held, found = "year" if draw is _by_period else None, np.zeros(2, int)
        for groups in map(partial(draw, bench), range(_DRAWS)):
            found += bool(groups.changes(1, covariates=held)), bool(groups.keyness(topn=1, covariates=held))
        table.append([name, *found])
        bench.target(f"{name}: of {_DRAWS}, those with a changed word", found[0], most=1)
        bench.target("the same, with a keyword", found[1], most=1)
    print_table(["", "Changes", "Keyness"], table)
