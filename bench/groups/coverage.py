"""Disjoint samples must differ by no more than their 95% intervals allow, 95% of the time."""

import itertools
from collections.abc import Callable

import numpy as np

import ptcm_scale
from bench.groups import speeches
from bench.harness import Bench
from ptcm_scale.groups import Groups

_MEASURED, _LEAST_USES, _DRAWS = 150, 200, 4
_AXIS = [("war", "peace"), ("poverty", "prosperity"), ("fear", "hope")]
_MEASURES: dict[str, Callable[[Groups, str, str], list]] = {
    "similarity": Groups.similarity,
    "axis": lambda groups, word, _: groups.axis(word, _AXIS),
}


def _covered(estimates: list[list[tuple]]) -> float:
    """How often two samples' difference lies within the margins that face it, added in squares."""
    pairs = [
        sorted(pair, key=lambda row: row[1]) for rows in estimates for pair in itertools.combinations(rows, 2)
    ]
    lower, upper = np.array([[row[1:4] for row in pair] for pair in pairs]).transpose(1, 2, 0)
    allowed = np.hypot(lower[2] - lower[0], upper[0] - upper[1])
    return float(np.mean((upper[0] - lower[0] <= allowed)[np.isfinite(allowed)]))


def _check(bench: Bench, name: str, draws: list[list[Groups]], words: list[list[str]], least: float) -> None:
    known = [
        pair for pair in words if all(word in groups for word in pair for draw in draws for groups in draw)
    ]
    for kind, measure in _MEASURES.items():
        share = _covered(
            [[row for groups in draw for row in measure(groups, *pair)] for draw in draws for pair in known]
        )
        bench.target(f"coverage, {name}, {kind}", share, least)
        bench.target("the same", share, most=0.97)


def coverage(bench: Bench) -> None:
    whole, rows = speeches.study(bench), speeches.rows(bench)
    vocabulary = whole._state.words
    common = vocabulary.words[50 : int((vocabulary.counts >= _LEAST_USES).sum())]
    words = np.random.default_rng(0).choice(common, (_MEASURED, 2)).tolist()
    for pair in words[::2]:  # half of the pairs are related
        pair[1] = whole.most_similar(pair[0], topn=5)[-1][0]
    for name, groups, unit in (("speeches", 4, None), ("countries", 3, "country")):
        draws = [[whole.regroup(speeches.at_random(rows, groups, seed, unit))] for seed in range(_DRAWS)]
        _check(bench, f"{name} in one space", draws, words, 0.93)
    quarter = speeches.at_random(rows, 4, 0)
    samples = ([row["text"] for row in itertools.compress(rows, quarter == i)] for i in range(4))
    alone = [ptcm_scale.groups.learn(texts=texts, threads=bench.threads) for texts in samples]
    _check(bench, "each sample learned alone", [alone], words, 0.92)
