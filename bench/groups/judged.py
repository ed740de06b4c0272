"""The ranking of changes against people's judgements, in SemEval-2020 Task 1."""

import json

import numpy as np
from scipy import stats

import ptcm_scale
from bench.groups.power import aligned_skip_gram
from bench.harness import Bench, print_table
from ptcm_scale.linalg import unit


def _correlation(ours: list[float], theirs: list[float]) -> str:
    """Spearman's, with a 95% interval from resampling the words. A word without a score is last."""

    def rho(first: np.ndarray, second: np.ndarray) -> float:
        return stats.spearmanr(first, second).statistic

    both = np.nan_to_num(ours, nan=-1e9), np.array(theirs)
    low, high = stats.bootstrap(
        both, rho, paired=True, n_resamples=2000, method="percentile", random_state=0
    ).confidence_interval
    return f"{rho(*both):.2f} ({low:.2f} to {high:.2f})"


def _procrustes_distances(first: ptcm_scale.Model, second: ptcm_scale.Model, words: list[str]) -> list[float]:
    shared = [word for word in first.words if word in second]
    a, b = (unit(vectors - vectors.mean(0)) for vectors in (unit(first[shared]), unit(second[shared])))
    left, _, right = np.linalg.svd(a.T @ b)
    distances = dict(zip(shared, 1 - (a @ left @ right * b).sum(1), strict=True))
    return [distances.get(word, np.nan) for word in words]


def judged(bench: Bench) -> None:
    table = []
    for language in ("en", "de"):
        path = bench.corpus(file=f"change/{language}.jsonl").rename(bench.work / f"change-{language}.jsonl")
        lines = (bench.data / "change" / f"{language}-graded.tsv").read_text("utf-8").splitlines()
        graded = {word.lower(): float(score) for word, score in map(str.split, lines)}
        words, scores = list(graded), list(graded.values())
        groups = ptcm_scale.groups.learn(path, by="period", threads=bench.threads)
        found = groups.changes(None, describe=True)
        places, sizes = (
            {row.word: -place for place, row in enumerate(found)},
            {row.word: row.change for row in found},
        )
        rows = list(map(json.loads, path.read_text("utf-8").splitlines()))
        later = np.array([row["period"] != rows[0]["period"] for row in rows])
        first, second = aligned_skip_gram(bench, path.stem, [row["text"].lower() for row in rows], later)
        ours = ([own.get(word, np.nan) for word in words] for own in (places, sizes))
        table.append(
            [
                language,
                len(words),
                *(_correlation(own, scores) for own in (*ours, _procrustes_distances(first, second, words))),
            ]
        )
    print_table(["", "Words", "The ranking", "`change` alone", "Aligned skip-gram"], table)
