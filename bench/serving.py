"""What a query costs in time, and a small model in quality, on English Wikipedia."""

import sys
from pathlib import Path

from bench import harness, scoreboard
from bench.harness import PTCM, Bench, Result, median, output_of, print_table, stored_bytes, timed
from bench.judgements import judge
from ptcm_scale.runtime import Pool

_SMALL: dict[str, Result] = {
    "`--dtype float16`": {"dtype": "float16"},
    "`--dtype int8`": {"dtype": "int8"},
    "The defaults": {},
    "`--dtype int8 --dim 256`": {"dtype": "int8", "dim": 256},
    "`--dim 128`": {"dim": 128},
    "`--words 50000`": {"words": 50_000},
}


def _megabytes(folder: Path) -> float:
    return stored_bytes(folder) / 1e6


def neighbours(bench: Bench) -> None:
    """A query from the command line, beside a Python that only imports NumPy and SciPy."""
    bench.train(scoreboard.text_of(bench, "en"))
    commands = (
        [*PTCM, "neighbours", bench.work / "model", "bread"],
        [sys.executable, "-c", "import numpy, scipy.sparse"],
    )
    ours, floor = map(median, zip(*(list(map(timed, commands)) for _ in range(15)), strict=True))
    info = output_of([*PTCM, "info", bench.work / "model", "--json"])
    vectors = info["vocabulary"] * info["settings"]["dim"] / 2**20
    print(f"neighbours: {ours['wall']:.2f} s and {ours['peak']:.0f} MB")
    bench.target("neighbours, time over the imports'", ours["wall"] / floor["wall"], most=1)
    bench.target("neighbours, peak MB", ours["peak"], most=floor["peak"] + vectors)


def measure(bench: Bench) -> None:
    whole, rows = scoreboard.trained(bench, "en"), {}
    with Pool(bench.threads) as pool:
        for name, options in ({"Not shrunk": None} | _SMALL).items():
            model = whole if options is None else whole.shrink(**options)
            model.save(bench.work / "served", force=True)
            scores = judge(bench.data, "en", model.words, model.vectors, "reported", pool)
            pairs = sum(scores["covered"].values()) - scores["covered"]["analogies"]
            rows[name] = [_megabytes(bench.work / "served"), scores["similarity"], pairs, scores["analogies"]]
    header = ["`shrink` with", "MB", "Mean similarity", "Pairs covered", "Analogies"]
    print_table(header, [[name, f"{size:,.0f}", *rest] for name, (size, *rest) in rows.items()])
    bench.target("serving model, MB", rows["The defaults"][0], most=40)
    bench.target("its loss in similarity", rows["Not shrunk"][1] - rows["The defaults"][1], most=0.01)
    text = scoreboard.text_of(bench, "en").stat().st_size / 1e6
    bench.target("updatable model, MB", rows["Not shrunk"][0], most=text)


if __name__ == "__main__":
    neighbours(
        run := Bench(harness.parser(__doc__).parse_args())
    )  # first: a child's peak starts at its parent's
    measure(run)
    sys.exit(run.missed > 0)
