"""Time and memory beside the peers': the same corpus, tokens and threads. Exits 1 if a target is missed."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import harness, peers
from bench.harness import PTCM, SMALL_BYTES, Bench, Result, median, output_of, print_table
from bench.scoreboard import text_of, vectors_path

OURS = {
    "fast": ["--preset", "fast"],
    "default": [],
    "best": ["--preset", "best"],
    "ptcm-a": ["--method", "ptcm-a"],
    "ptcm": ["--method", "ptcm"],
}
TITLES = {name: f"ptcm-mi, {name}" for name in ("fast", "default", "best")} | peers.TITLES
SIZES = {"whole": "english", "2M": None, "wikipedia": "en"}  # their names on the scoreboard


def run_peer(bench: Bench, name: str, corpus: Path) -> Result:
    tokens = peers.tokens_of(corpus)
    vectors = vectors_path(bench, tokens, name)  # where the scoreboard looks for them
    result = peers.train(name, tokens, vectors, bench.threads)
    return result | bench.scores(vectors)


def run_ours(bench: Bench, name: str, corpus: Path) -> Result:
    bench.train(bench.corpus(0, 200_000), *OURS[name])  # warms the kernel cache
    result = median(bench.train(corpus, *OURS[name]) for _ in range(5))
    info = output_of([*PTCM, "info", bench.work / "model", "--json"])
    return result | bench.scores(bench.work / "model") | {"info": info}


def report(size: str, results: dict[str, Result]) -> None:
    def cells(name: str, row: Result) -> list[object]:
        if "wall" not in row:
            return [TITLES.get(name, name), "missing", *[""] * 5]
        costs = (f"{row['wall']:,.1f}", f"{row['cpu']:,.1f}", f"{row['peak']:,.0f}")
        return [TITLES.get(name, name), *costs, row["wordsim"], row["simlex"], row["analogies"]]

    header = [f"Corpus: {size}", "Wall s", "CPU s", "Peak MB", "WordSim-353", "SimLex-999", "Analogies"]
    print_table(header, (cells(name, results[name]) for name in (*OURS, *peers.TITLES) if name in results))
    for name, row in results.items():
        if "info" in row:
            settings = {
                key: row["info"]["settings"][key] for key in ("rho", "tail", "phi", "dim", "stopwords")
            }
            print(f"{name}: {settings}, runs {row['walls']}")


def check(bench: Bench, results: dict[str, dict[str, Result]]) -> None:
    whole = {name: row for name, row in results.get("whole", {}).items() if "wall" in row}
    ratios = [("default", "skip-gram", 50), ("default", "cbow", 12), ("fast", "skip-gram", 70)]
    for ours, peer, least in [
        *ratios,
        ("best", "cbow", 1),
        ("ptcm-a", "skip-gram", 5),
        ("ptcm", "skip-gram", 15),
    ]:
        if ours in whole and peer in whole:
            bench.target(
                f"{ours}, times faster than {peer}", whole[peer]["wall"] / whole[ours]["wall"], least
            )
    for size, least in {"whole": 100, "wikipedia": 100, "2M": 30}.items():
        walls = [results.get(size, {}).get(name, {}).get("wall", 0) for name in ("skip-gram", "default")]
        if all(walls):
            bench.target(f"default against skip-gram, {size}, the goal", walls[0] / walls[1], least)
    for size in ("whole", "wikipedia"):
        peaks = [results.get(size, {}).get(name, {}).get("peak", 0) for name in ("default", "skip-gram")]
        if all(peaks):
            bench.target(f"peak memory over skip-gram's, {size}", peaks[0] / peaks[1], most=1.5)
    for ours, floors in {"default": (0.72, 0.44, 0.48), "best": (0.74, 0.46, 0.55)}.items():
        for score, floor in zip(("wordsim", "simlex", "analogies"), floors, strict=True):
            if ours in whole:
                bench.target(f"{ours}, {score}", whole[ours][score], floor)
    contests = [(size, "default", peer) for size in results for peer in peers.TITLES]
    for size, ours, peer in [*contests, ("whole", "fast", "skip-gram")]:
        rows = results.get(size, {})
        for score in ("wordsim", "simlex") if ours in rows and "wall" in rows.get(peer, {}) else ():
            bench.target(f"{ours} against {peer}, {score}, {size}", rows[ours][score], rows[peer][score])
    for ours, most in {"default": 1.5e9, "ptcm": 1e9}.items():
        if ours in whole:
            bench.target(f"{ours}, peak MB", whole[ours]["peak"], most=most / (1 << 20))
    if "ptcm" in whole:
        read, learned = (
            whole["ptcm"]["info"][name] / whole["ptcm"]["wall"] for name in ("tokens", "tokens_learned")
        )
        bench.target(f"ptcm, tokens/s ({learned:,.0f} without those dropped)", read, 50_000)
    if "ptcm" in whole and "ptcm-a" in whole:
        gap = abs(whole["ptcm"]["wordsim"] - whole["ptcm-a"]["wordsim"])
        bench.target("ptcm's distance from ptcm-a, wordsim", gap, most=0.05)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=[*OURS, *peers.TITLES], help="measure just these")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["whole", "2M"])
    parser.add_argument(
        "--resume", action="store_true", help="keep the other rows of an earlier run in --work"
    )
    arguments = parser.parse_args()
    bench = Bench(arguments)
    saved = bench.work / "race.json"
    results = json.loads(saved.read_text()) if arguments.resume and saved.exists() else {}
    print(f"{harness.hardware()}; {bench.threads} threads")
    for size in arguments.sizes:
        rows, known = results.setdefault(size, {}), SIZES[size]
        corpus = text_of(bench, known) if known else bench.corpus(0, SMALL_BYTES)
        everyone = [*OURS, "cbow", "skip-gram"]
        for name in arguments.only or [name for name in everyone if name not in rows]:
            run: Callable[[], Result] = partial(run_ours if name in OURS else run_peer, bench, name, corpus)
            rows[name] = run() if name in OURS or peers.is_installed(name) else {}
            saved.write_text(json.dumps(results))
        report(size, rows)
    check(bench, results)
    if not arguments.only:
        from bench import limits, scaling

        scaling.measure(bench)  # before this process grows: a child's peak memory starts at its parent's
        limits.measure(bench)
    sys.exit(bench.missed > 0)


if __name__ == "__main__":
    main()
