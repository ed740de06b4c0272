"""The UN speeches, as rows and as groups."""

import json
from functools import cache

import numpy as np

from bench import scoreboard
from bench.harness import Bench, Result
from ptcm_scale.groups import Groups, learn


@cache
def rows(bench: Bench, since: int = 0) -> list[Result]:
    with scoreboard.text_of(bench, "speeches").open(encoding="utf-8") as lines:
        return [row for row in map(json.loads, lines) if row["year"] >= since]


def learned(bench: Bench, own: list[Result], by: object) -> Groups:
    """With default options. `by` has each row's group."""
    table = [row | {"group": group} for row, group in zip(own, np.asarray(by).tolist(), strict=True)]
    return learn(texts=table, field="text", by="group", threads=bench.threads, progress=False)


@cache
def study(bench: Bench, since: int = 0) -> Groups:
    return learned(bench, rows(bench, since), [row["year"] // 10 for row in rows(bench, since)])


def at_random(own: list[Result], groups: int, seed: int, unit: str | None = None) -> np.ndarray:
    """A group for each row. Rows that agree in the field `unit` get the same."""
    units = np.unique([row[unit] for row in own], return_inverse=True)[1] if unit else np.arange(len(own))
    return (np.random.default_rng([seed, 1]).permutation(units.max() + 1) % groups)[units]
