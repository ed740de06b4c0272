"""Time, memory and size on disk, from a million tokens to a billion."""

import shlex
import shutil
import sys
from pathlib import Path

from bench import harness
from bench.generated import generated
from bench.harness import (
    PTCM,
    SMALL_BYTES,
    Bench,
    Result,
    median,
    output_of,
    print_table,
    stored_bytes,
    timed,
)
from bench.scoreboard import text_of
from ptcm_scale.store.folders import peek


def _streamed(bench: Bench, corpus: Path, *flags: str) -> Result:
    command = [*PTCM, "train", "-", "-o", bench.work / "model", "-q", "--force", "--threads", bench.threads]
    line = shlex.join(map(str, [*command, *flags]))
    return timed(["bash", "-c", f"exec {line} < <(cat {shlex.quote(str(corpus))})"])


def measure(bench: Bench, repeats: int = 5) -> None:
    rows, model = [], bench.work / "model"

    def run(title: str, corpus: Path, *flags: str, repeats: int = repeats, piped: bool = False) -> Result:
        result = median((_streamed if piped else Bench.train)(bench, corpus, *flags) for _ in range(repeats))
        info = output_of([*PTCM, "info", model, "--json"])
        megabytes = (
            corpus.stat().st_size / 2**20,
            stored_bytes(model) / 2**20,
            result["peak"],
            result["private"],
        )
        size = [f"{info['tokens'] / 1e6:,.0f}M", f"{info['vocabulary']:,}", f"{result['wall']:.1f}"]
        rows.append([" ".join([title, *flags]), *size, *(f"{value:,.0f}" for value in megabytes)])
        return result | {"stored": stored_bytes(model), "arrays": peek(model)["arrays"]}

    for stop in (SMALL_BYTES // 2, SMALL_BYTES, 3 * SMALL_BYTES):
        run(f"first {stop // 10**6} MB", bench.corpus(0, stop))
    whole, tight = run("whole", bench.corpus()), run("whole", bench.corpus(), "--memory", "1G", repeats=1)
    wikipedia = run("English Wikipedia", text_of(bench, "en"))
    large, huge = (
        run("generated", generated(bench, "growing", tokens), "--memory", "3500M", repeats=times, piped=True)
        for tokens, times in ((10**8, min(3, repeats)), (10**9, 1))
    )
    rare = run("one-off words", generated(bench, "one_offs", 25 * 10**6), "--memory", "600M", repeats=1)
    shutil.rmtree(model)
    print_table(["Corpus", "Tokens", "Words", "Wall s", "Text MB", "Model MB", "Peak MB", "Private MB"], rows)
    bench.target("benchmark corpus, peak MB", whole["peak"], most=500e6 / 2**20)
    bench.target(
        "Wikipedia, model over text", wikipedia["stored"] / text_of(bench, "en").stat().st_size, most=1
    )
    bench.target("a billion tokens, peak MB", huge["peak"], most=4e9 / 2**20)
    bench.target("a billion tokens, time per token over 100M's", huge["wall"] / 10 / large["wall"], most=1.3)
    bench.target("100M tokens, times the benchmark corpus's time", large["wall"] / whole["wall"], most=7)
    bench.target("one-off words under 600M, private MB", rare["private"], most=600)
    bench.target("under 1G, private MB", tight["private"], most=1 << 10)
    differing = sum(entry != tight["arrays"].get(name) for name, entry in whole["arrays"].items())
    bench.target("under 1G, arrays that differ", differing, most=0)


if __name__ == "__main__":
    (parser := harness.parser(__doc__)).add_argument("--repeats", type=int, default=5)
    measure(run := Bench(arguments := parser.parse_args()), arguments.repeats)
    sys.exit(run.missed > 0)
