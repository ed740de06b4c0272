"""What a small model costs in quality, on English Wikipedia."""

import sys
from pathlib import Path

from bench import harness, scoreboard
from bench.harness import Bench, Result, print_table, stored_bytes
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
    measure(run := Bench(harness.parser(__doc__).parse_args()))
    sys.exit(run.missed > 0)
