"""Updates against training again, the coordinates across an update, and what `compare` finds."""

import re
import sys
import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

import ptcm_scale
from bench import harness
from bench.harness import SMALL_BYTES, Bench, Result, print_table
from bench.judgements import HALVES, judge
from bench.scoreboard import CORPORA, text_of
from ptcm_scale.linalg import unit
from ptcm_scale.runtime import Pool

_TEXTS = {"en": None, "english": None, "en-10M": 60_000_000, "en-2M": SMALL_BYTES}  # bytes
_PLANS = {"Adds 10%": (10 / 11, 1), "Doubles": (0.5, 1), "20 add 20%": (5 / 6, 20), "20 double": (0.5, 20)}
_COMMON = 1000
_SWAPPED = ("river", "doctor")


def _options(bench: Bench) -> Result:
    return {"threads": bench.threads, "progress": False}


def _scores(bench: Bench, model: ptcm_scale.Model, words: Sequence[str], half: str) -> np.ndarray:
    with Pool(bench.threads) as pool:
        found = judge(bench.data, "en", list(words), model[words], half, pool)
    return np.array([found["similarity"], found["analogies"]])


def _updated(model: ptcm_scale.Model, parts: Sequence[Path], options: Result) -> tuple[float, float]:
    """The common words' mean cosine with their old vectors, and the seconds for each update."""
    words, started = model.words[:_COMMON], time.perf_counter()
    before = unit(model[words])
    for part in parts:
        model.update(part, **options)
    return float((before * unit(model[words])).sum(1).mean()), (time.perf_counter() - started) / len(parts)


def _against_training_again(bench: Bench, name: str, half: str) -> list[list[object]]:
    """Both are scored on the words that the updated model has."""
    corpus, options, rows = name.partition("-")[0], _options(bench), []
    file, size = CORPORA[corpus].file, _TEXTS[name] or text_of(bench, corpus).stat().st_size
    again = ptcm_scale.train(bench.corpus(0, size, file), **options)
    for plan, (share, updates) in _PLANS.items():
        edges = [0, *np.linspace(share * size, size, updates + 1).astype(int).tolist()]
        first, *parts = (bench.corpus(start, stop, file) for start, stop in pairwise(edges))
        model = ptcm_scale.train(first, **options)
        cosine, seconds = _updated(model, parts, options)
        words = [word for word in again.words if word in model.key_to_index]
        gaps = _scores(bench, model, words, half) - _scores(bench, again, words, half)
        shown = [f"{model.vector_size} / {again.vector_size}", f"{len(model) / len(again):.0%}"]
        rows.append([name, plan, *shown, *map("{:+.3f}".format, gaps), cosine, f"{seconds:.1f}"])
        bench.target(f"{name}, {plan}, similarity", gaps[0], -0.015)
        bench.target(f"{name}, {plan}, analogies", gaps[1], -0.03)
        if plan == "Adds 10%":
            bench.target(f"{name}, {plan}, cosine", cosine, 0.98)
        for part in (first, *parts):
            part.unlink()
    return rows


def _from_counts(bench: Bench) -> None:
    kinds: dict[str, Result] = {"ptcm-mi with its counts": {"keep_counts": True}}
    for name, settings in (kinds | {method: {"method": method} for method in ("ptcm-a", "ptcm")}).items():
        model = ptcm_scale.train(bench.corpus(0, 20_000_000), **settings, **_options(bench))
        cosine, _ = _updated(model, [bench.corpus(20_000_000, 22_000_000)], _options(bench))
        bench.target(f"{name}, cosine across an update", cosine, 0.98)


def _compared(bench: Bench) -> None:
    """Random halves of the articles, and then with two words swapped in one half."""
    articles, random = text_of(bench, "en-16M").read_text("utf-8").split("\n\n"), np.random.default_rng(0)
    pattern, false = re.compile(r"\b(?:{}|{})\b".format(*_SWAPPED), re.IGNORECASE), []
    for share in (0.01, 0.01, 0.03, 0.03, 0.1, 0.1, 0.3, 0.3, 1, 1):
        chosen = random.permutation(len(articles))[: int(share * len(articles))]
        halves = [[articles[i] for i in chosen[side::2]] for side in (0, 1)]
        first, second = (ptcm_scale.train(texts=half, **_options(bench)) for half in halves)
        false.append(len(ptcm_scale.compare(first, second)))
    bench.target(f"random halves that list a word, of {len(false)}", sum(map(bool, false)), most=1)
    swapped = [
        pattern.sub(lambda found: _SWAPPED[found[0].lower() == _SWAPPED[0]], text) for text in halves[1]
    ]
    listed = [
        row.word for row in ptcm_scale.compare(first, ptcm_scale.train(texts=swapped, **_options(bench)))
    ]
    print("listed after the swap:", ", ".join(listed))
    bench.target("swapped words that are listed", len(set(listed) & set(_SWAPPED)), 2)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--texts", nargs="*", choices=_TEXTS, default=list(_TEXTS))
    parser.add_argument(
        "--tuning", action="store_true", help="score the halves that settings may be chosen on"
    )
    arguments = parser.parse_args()
    bench, half = Bench(arguments), HALVES[not arguments.tuning]
    rows = [row for name in arguments.texts for row in _against_training_again(bench, name, half)]
    print_table(
        ["Text", "Update", "Dimensions", "Words", "Similarity", "Analogies", "Cosine", "Seconds"], rows
    )
    _from_counts(bench)
    _compared(bench)
    sys.exit(bench.missed > 0)


if __name__ == "__main__":
    main()
