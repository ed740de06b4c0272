"""Whether the error bars of groups are honest, on the UN speeches: placebo, power, coverage and time."""

import itertools
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import ptcm_scale
from bench import harness, peers, scoreboard
from bench.harness import PTCM, Bench, median, print_table, timed
from ptcm_scale.analysis import comparison
from ptcm_scale.groups import Groups, change_test
from ptcm_scale.groups.state import GroupsState
from ptcm_scale.runtime import running

_PERIODS = "1946,1960,1970,1980,1990,2000,2008,2015"
_ASSIGNMENTS, _PLANTED, _LEAST_USES, _UNRELATED = 20, 100, 200, 0.2
_MEASURED, _AXIS = 150, [("war", "peace"), ("poverty", "prosperity"), ("fear", "hope")]


def _regrouped(study: GroupsState, labels: np.ndarray) -> GroupsState:
    meta = study.meta | {"groups": [str(group) for group in range(labels.max() + 1)]}
    return GroupsState(meta, study.arrays | {"documents.groups": labels.astype(np.int16)})


def _at_random(study: GroupsState, groups: int, seed: int) -> np.ndarray:
    return np.random.default_rng([seed, 1]).permutation(len(study.meta["sources"])) % groups


def _documents(study: GroupsState, ids: np.ndarray) -> list[str]:
    words = np.array(study.words.words, object)
    return [" ".join(words[part[:-1]]) for part in np.split(ids, np.flatnonzero(ids < 0)[:-1] + 1)]


def placebo(bench: Bench, study: GroupsState) -> None:
    clean = np.zeros(2)
    with running(bench.threads) as run:
        for seed in range(_ASSIGNMENTS):
            halves = _regrouped(study, _at_random(study, 2, seed))
            groups = Groups(halves.with_arrays(change_test.permutation_test(halves, run)))
            clean += not groups.changes(), not groups.changes(least=0)
    bench.target(f"placebo, clean of {_ASSIGNMENTS}", clean[0], 17)
    bench.target("the same with no least change", clean[1], 17)


def _plant(study: GroupsState, later: np.ndarray, seed: int) -> tuple[np.ndarray, set[str]]:
    """Half of some words' uses in the later documents become an unrelated word that is about as common."""
    random, ids, vectors = np.random.default_rng(seed), study.arrays["text"].copy(), study.arrays["vectors"]
    size = int(np.count_nonzero(study.words.counts >= _LEAST_USES))
    adjacent = random.permutation(np.arange(size // 2 * 2).reshape(-1, 2))
    pairs = [pair for pair in adjacent.tolist() if vectors[pair[0]] @ vectors[pair[1]] < _UNRELATED][
        :_PLANTED
    ]
    for replaced, planted in pairs:
        places = study.text.positions(replaced)
        places = places[later[study.arrays["units.documents"][study.units_at(places)]] > 0]
        ids[places[random.random(len(places)) < 0.5]] = planted
    return ids, {study.words.words[planted] for _, planted in pairs}


def _aligned_skip_gram(
    bench: Bench, texts: list[str], later: np.ndarray, seed: int
) -> list[ptcm_scale.Model]:
    paths = [bench.work / f"planted-{seed}-{half}.vec" for half in (0, 1)]
    for half, path in enumerate(paths):
        if not path.exists():
            path.with_suffix(".tokens").write_text(
                "\n".join(itertools.compress(texts, later == half)), "utf-8"
            )
            peers.train("skip-gram", path.with_suffix(".tokens"), path, bench.threads)
    return list(map(ptcm_scale.load_vectors, paths))


def power(bench: Bench, study: GroupsState, seed: int = 1) -> None:
    ids, planted = _plant(study, later := _at_random(study, 2, seed), seed)
    groups = ptcm_scale.groups.learn(texts=(texts := _documents(study, ids)), by=later, threads=bench.threads)
    found = {"Groups": {row.word for row in groups.changes(None)}}
    found["Groups, no least change"] = {row.word for row in groups.changes(None, least=0)}
    first, second = _aligned_skip_gram(bench, texts, later, seed)
    ranked = [row.word for row in comparison.compare(first, second, [], len(first), 1)]
    common = [word for word in ranked if study.words.count(word) >= _LEAST_USES]
    found["Aligned skip-gram, told how many and how common"] = set(common[: len(planted)])
    shares = {
        name: (len(own & planted) / len(planted), len(own - planted) / max(1, len(own)))
        for name, own in found.items()
    }
    print_table(
        ["", "Planted words found", "Findings not planted"], [[name, *row] for name, row in shares.items()]
    )
    bench.target("planted words found", shares["Groups"][0], 0.9)
    bench.target("findings not planted", shares["Groups"][1], most=0.1)


def _covered(estimates: list[list[tuple]]) -> float:
    """How often two samples differ by no more than their intervals together allow."""
    pairs = [pair for rows in estimates for pair in itertools.combinations(rows, 2)]
    (first, second) = np.array([[row[1:3] for row in pair] for pair in pairs]).transpose(1, 2, 0)
    apart, allowed = np.abs(first[0] - second[0]), np.hypot(first[0] - first[1], second[0] - second[1])
    return float(np.mean((apart <= allowed)[np.isfinite(apart)]))


def coverage(bench: Bench, study: GroupsState) -> None:
    random = np.random.default_rng(0)
    texts = _documents(study, study.arrays["text"])
    quarter = _at_random(study, 4, 0)
    words = random.choice(
        study.words.words[50 : int((study.words.counts >= _LEAST_USES).sum())], (_MEASURED, 2)
    ).tolist()
    whole = Groups(study)
    for pair in words[::2]:  # half of the pairs are related
        pair[1] = whole.most_similar(pair[0], topn=5)[-1][0]
    designs = {"four samples in one space": [Groups(_regrouped(study, quarter))]}
    designs["four samples, each learned alone"] = [
        ptcm_scale.groups.learn(texts=list(itertools.compress(texts, quarter == i)), threads=bench.threads)
        for i in range(4)
    ]
    measures: dict[str, Callable[[Groups, str, str], list]] = {
        "similarity": Groups.similarity,
        "axis": lambda groups, word, _: groups.axis(word, _AXIS),
    }
    for (design, samples), (name, measure) in itertools.product(designs.items(), measures.items()):
        known = [pair for pair in words if all(word in groups for word in pair for groups in samples)]
        share = _covered([[row for groups in samples for row in measure(groups, *pair)] for pair in known])
        bench.target(f"coverage, {design}, {name}", share, 0.9)
        bench.target("the same", share, most=0.98)


def _learn(bench: Bench, speeches: Path) -> harness.Result:
    options = ["--by", "year", "--bins", _PERIODS, "-q", "--force", "--threads", bench.threads]
    return timed([*PTCM, "groups", "learn", speeches, "-o", bench.work / "periods", *options])


def speed(bench: Bench, study: GroupsState) -> None:
    speeches = scoreboard.text_of(bench, "speeches")
    ours, plain = (median(run(bench, speeches) for _ in range(3))["wall"] for run in (_learn, Bench.train))
    theirs = peers.train(
        "skip-gram", scoreboard.tokens_of(bench, "speeches"), bench.work / "peer.vec", bench.threads
    )
    print(f"eight periods {ours:.1f} s, one training {plain:.1f} s, skip-gram {theirs['wall']:.0f} s")
    bench.target("eight periods, over one training", ours / plain, most=5)
    bench.target("eight periods, over skip-gram", ours / theirs["wall"], most=1)


def main() -> None:
    parts = {part.__name__: part for part in (placebo, power, coverage, speed)}
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    bench = Bench(arguments := parser.parse_args())
    _learn(bench, scoreboard.text_of(bench, "speeches"))
    study = ptcm_scale.groups.load(bench.work / "periods")._state
    for name in arguments.only:
        parts[name](bench, study)  # type: ignore[operator]
    sys.exit(bench.missed > 0)


if __name__ == "__main__":
    main()
