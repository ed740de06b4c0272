"""Our time from 1M to 170M tokens, and the memory budget."""

import shutil
import sys
from pathlib import Path

from bench import harness
from bench.harness import PTCM, SMALL_BYTES, Bench, median, output_of, print_table, timed

_ZIPF_TOKENS, _ZIPF_WORDS, _ONE_OFFS = 170_000_000, 500_000, 25_000_000


def write_zipf(path: str) -> None:
    """Independent draws with probability 1 / rank. With no structure, they give the most distinct pairs."""
    import numpy as np

    random, shares = np.random.default_rng(0), np.cumsum(1 / np.arange(1, _ZIPF_WORDS + 1))
    words = np.array([np.base_repr(rank + 36, 36).lower() + " " for rank in range(_ZIPF_WORDS)], "S5")
    with open(path, "wb") as out:
        for _ in range(_ZIPF_TOKENS // 10**6):
            ranks = np.searchsorted(shares, random.random(10**6) * shares[-1])
            out.write(words[ranks].tobytes().replace(b"\0", b"") + b"\n")


def write_one_offs(path: str) -> None:
    with open(path, "w") as out:
        for start in range(0, _ONE_OFFS, 10**5):
            out.write("".join(f"x{number} " for number in range(start, start + 10**5)) + "a common phrase\n")


def _generated(bench: Bench, name: str) -> Path:
    path = bench.work / f"{name}.txt"
    if not path.exists():
        timed([sys.executable, "-c", f"from bench import scaling; scaling.write_{name}({f'{path}.part'!r})"])
        Path(f"{path}.part").rename(path)
    return path


def _count_checksums(model: Path) -> dict[str, int]:
    from ptcm_scale.store.folders import peek

    arrays = peek(model)["arrays"]
    return {
        name: arrays[name]["checksum"] for name in arrays if name.startswith(("drift", "adjacent", "words"))
    }


def measure(bench: Bench) -> None:
    rows = []

    def run(title: str, corpus: Path, *flags: str, repeats: int = 3) -> harness.Result:
        result = median(bench.train(corpus, *flags) for _ in range(repeats))
        info = output_of([*PTCM, "info", bench.work / "model", "--json"])
        stored = sum(file.stat().st_size for file in (bench.work / "model").rglob("*.npy")) / (1 << 20)
        sizes = [f"{value:,.0f}" for value in (result["peak"], result["private"], stored)]
        size = [f"{info['tokens'] / 1e6:.0f}M", f"{info['vocabulary']:,}", info["settings"]["phi"]]
        rows.append([" ".join([title, *flags]), *size, f"{result['wall']:.1f}", *sizes])
        return result | {"counts": _count_checksums(bench.work / "model")}

    for stop in (SMALL_BYTES // 2, SMALL_BYTES, 3 * SMALL_BYTES):
        run(f"first {stop // 10**6} MB", bench.corpus(0, stop))
    whole, tight = run("whole", bench.corpus()), run("whole", bench.corpus(), "--memory", "1G", repeats=1)
    large = run("Zipfian", _generated(bench, "zipf"), "--memory", "6G", repeats=1)
    rare = run("25M one-off words", _generated(bench, "one_offs"), "--memory", "600M", repeats=1)
    shutil.rmtree(bench.work / "model")
    print_table(["Corpus", "Tokens", "Words", "φ", "Wall s", "Peak MB", "Private MB", "Model MB"], rows)
    bench.target("170M tokens, times the benchmark corpus's time", large["wall"] / whole["wall"], most=12)
    bench.target("170M tokens under 6G, private MB", large["private"], most=6 << 10)
    bench.target("one-off words under 600M, private MB", rare["private"], most=600)
    bench.target("under 1G, private MB", tight["private"], most=1 << 10)
    bench.target(
        "under 1G, count arrays that differ", len(whole["counts"].items() ^ tight["counts"].items()), most=0
    )


if __name__ == "__main__":
    measure(run := Bench(harness.parser(__doc__).parse_args()))
    sys.exit(run.missed > 0)
