"""Human judgements, each set cut into a half for tuning and a half that is only reported."""

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean

import numpy as np

from bench.harness import Result
from ptcm_scale.analysis.evaluation.datasets import Dataset, read_dataset
from ptcm_scale.analysis.evaluation.scoring import ScoredVectors, outcomes, spearman
from ptcm_scale.runtime import Pool

HALVES = ("tuning", "reported")
SIMILARITY = {
    "en": {
        "WordSim": "wordsim353.tsv",
        "SimLex": "simlex999.txt",
        "MEN": "judgements/en/EN-MEN-TR-3k.txt",
        "SemEval": "judgements/en/semeval17.csv",
    },
    "de": {"WordSim": "judgements/de/wordsim353-german.txt", "SimLex": "judgements/de/simlex-german.txt"},
    "zh": {"WordSim": "judgements/zh/240.txt"},
}
_ANALOGIES = {
    "en": ["questions-words.txt"],
    "de": [f"judgements/de/{name}.questions" for name in ("semantic_bm", "semantic_op", "syntactic")],
    "zh": ["judgements/zh/analogy.txt"],
}
_ANALOGY_WORDS, _RESAMPLES = 30_000, 1000


def half_of(item: Sequence[str]) -> str:
    """By its words alone, so that an item which two sets share is never on both sides."""
    return HALVES[zlib.crc32(" ".join(sorted(word.lower() for word in item)).encode()) % 2]


def read_half(path: Path, half: str) -> Dataset:
    whole = read_dataset(str(path))
    chosen = [i for i, item in enumerate(whole.items) if half_of(item) == half]
    ratings = [whole.ratings[i] for i in chosen] if whole.ratings else []
    return whole._replace(items=[whole.items[i] for i in chosen], ratings=ratings)


def _outcomes(
    data: Path, language: str, words: list[str], vectors: np.ndarray, half: str, pool: Pool
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each set's cosines beside its ratings, and whether each analogy is solved."""
    space, common = ScoredVectors(words, vectors), ScoredVectors(words, vectors, _ANALOGY_WORDS)
    rated = {
        name: outcomes(space, read_half(data / file, half), pool)
        for name, file in SIMILARITY[language].items()
    }
    return rated, np.concatenate(
        [outcomes(common, read_half(data / f, half), pool) for f in _ANALOGIES[language]]
    )


def judge(data: Path, language: str, words: list[str], vectors: np.ndarray, half: str, pool: Pool) -> Result:
    """The score of each set, the mean of the similarity sets, and how many items each covers."""
    rated, solved = _outcomes(data, language, words, vectors, half, pool)
    scores = {name: spearman(pairs) for name, pairs in rated.items()}
    scores |= {"similarity": mean(scores.values()), "analogies": float(solved.mean())}
    covered = {name: len(rows) for name, rows in (rated | {"analogies": solved}).items()}
    return {name: round(score, 4) for name, score in scores.items()} | {"covered": covered}


def leads(
    data: Path, language: str, words: list[str], systems: Sequence[np.ndarray], half: str, pool: Pool
) -> list[str]:
    """The first system's lead over the second in similarity and analogies, with paired 95% intervals."""
    (ours, solved), (theirs, rivals) = (_outcomes(data, language, words, own, half, pool) for own in systems)
    random, gains = np.random.default_rng(0), 1.0 * solved - rivals

    def lead(draw: Callable[[int], np.ndarray]) -> tuple[float, float]:
        drawn = {name: draw(len(rows)) for name, rows in ours.items()}
        similarity = mean(spearman(ours[name][at]) - spearman(theirs[name][at]) for name, at in drawn.items())
        return similarity, gains[draw(len(gains))].mean()

    resampled = [lead(lambda size: random.integers(size, size=size)) for _ in range(_RESAMPLES)]
    figures = zip(lead(np.arange), *np.percentile(resampled, [2.5, 97.5], 0), strict=True)
    return ["{:+.3f} ({:+.3f} to {:+.3f})".format(*each) for each in figures]
