"""Planted changes must be found, and little else."""

import itertools
from typing import Any

import numpy as np

import ptcm_scale
from bench import peers
from bench.groups import speeches
from bench.harness import Bench, print_table
from ptcm_scale.analysis import comparison
from ptcm_scale.groups.state import GroupsState

_PLANTED, _LEAST_USES, _UNRELATED = 100, 200, 0.2


def _plant(study: GroupsState, later: np.ndarray, seed: int) -> tuple[list[str], set[str]]:
    """Half of some words' uses in the later documents become an unrelated word that is about as common."""
    random, ids, vectors = np.random.default_rng(seed), study.arrays["text"].copy(), study.arrays["vectors"]
    size = int(np.count_nonzero(study.words.counts >= _LEAST_USES))
    adjacent = random.permutation(np.arange(size // 2 * 2).reshape(-1, 2)).tolist()
    pairs = [pair for pair in adjacent if vectors[pair[0]] @ vectors[pair[1]] < _UNRELATED][:_PLANTED]
    for replaced, planted in pairs:
        places = study.text.positions(replaced)
        places = places[later[study.documents_at(places)] > 0]
        ids[places[random.random(len(places)) < 0.5]] = planted
    words = np.array(study.words.words, object)
    texts = [" ".join(words[part[:-1]]) for part in np.split(ids, study.starts[1:-1])]
    return texts, {words[planted] for _, planted in pairs}


def aligned_skip_gram(bench: Bench, name: str, texts: list[str], later: np.ndarray) -> list[ptcm_scale.Model]:
    """A model of the earlier texts, and one of the later."""
    paths = [bench.work / f"{name}-{half}.vec" for half in (0, 1)]
    for half, path in enumerate(paths):
        if not path.exists():
            tokens = path.with_suffix(".tokens")
            tokens.write_text("\n".join(itertools.compress(texts, later == half)), "utf-8")
            peers.train("skip-gram", tokens, path, bench.threads)
    return list(map(ptcm_scale.load_vectors, paths))


def _shares(found: set[str], planted: set[str]) -> list[float]:
    return [len(found & planted) / len(planted), len(found - planted) / max(1, len(found))]


def power(bench: Bench, seed: int = 1) -> None:
    rows, table = speeches.rows(bench), list[list[Any]]()
    for name, unit in (("Speeches at random", None), ("75 countries at random", "country")):
        texts, planted = _plant(
            speeches.study(bench)._state, later := speeches.at_random(rows, 2, seed, unit), seed
        )
        groups = speeches.learned(
            bench, [row | {"text": text} for row, text in zip(rows, texts, strict=True)], later
        )
        table.append([name, *_shares({row.word for row in groups.changes(None)}, planted)])
    print_table(["", "Planted words found", "Findings not planted"], table)
    bench.target("planted words found", table[0][1], 0.85)
    bench.target("findings not planted", table[0][2], most=0.1)


def peer_power(bench: Bench, seed: int = 1) -> None:
    study, later = speeches.study(bench)._state, speeches.at_random(speeches.rows(bench), 2, seed)
    texts, planted = _plant(study, later, seed)
    first, second = aligned_skip_gram(bench, f"planted-{seed}", texts, later)
    ranked = [row.word for row in comparison.compare(first, second, [], len(first), 1)]
    common = [word for word in ranked if study.words.count(word) >= _LEAST_USES]
    row = ["Aligned skip-gram, told how many and how common", *_shares(set(common[: len(planted)]), planted)]
    print_table(["", "Planted words found", "Findings not planted"], [row])
