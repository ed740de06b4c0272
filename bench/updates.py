"""Two halves of the benchmark corpus: updated, merged, compared, and counted on a cluster."""

import re
import shutil
import sys
import time

from bench import harness
from bench.harness import PTCM, Bench, output_of, print_table, timed

_SWAPPED = (b"river", b"doctor")


def _difference(first: str, second: str) -> float:
    """The L1 distance between two models' counts on the words they share, over their total."""
    from ptcm_scale.counting import Counted

    a, b = map(Counted.read, (first, second))
    shared = [word for word in a.census.vocabulary.words if word in b.census.vocabulary.index]
    ours, theirs = (
        counted.matrix("drift").to_scipy(counted.census.vocabulary.size)[ids][:, ids]
        for counted in (a, b)
        for ids in [[counted.census.vocabulary.index[word] for word in shared]]
    )
    return float(abs(ours - theirs).sum(dtype=float) / ours.sum(dtype=float))


def _cluster(bench: Bench) -> None:
    from distributed import Client, LocalCluster

    import ptcm_scale

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=bench.threads, **options) as cluster, Client(cluster) as client:
        ptcm_scale.count(bench.corpus(0, 2_000_000), client=client)
        started = time.perf_counter()
        counts = ptcm_scale.count(bench.corpus(), client=client)
        seconds = time.perf_counter() - started
    counts.save(bench.work / "cluster")
    rate = counts.info()["tokens"] / seconds / bench.threads
    print(f"Dask, {bench.threads} workers: {seconds:.1f} s, {rate:,.0f} tokens/s each")
    ptcm_scale.count(bench.corpus()).save(bench.work / "alone")
    bench.target(
        "cluster against one machine", _difference(f"{bench.work}/alone", f"{bench.work}/cluster"), most=1e-6
    )


def _steadiness(bench: Bench) -> None:
    import ptcm_scale
    from ptcm_scale.linalg import unit

    for method in ("ptcm-mi", "ptcm-a", "ptcm"):
        model = ptcm_scale.train(bench.corpus(0, 20_000_000), method=method, threads=bench.threads)
        words = model.words[:1000]
        before = unit(model[words])
        after = unit(model.update(bench.corpus(20_000_000, 22_000_000), threads=bench.threads)[words])
        bench.target(f"{method}, cosine across an update", float((before * after).sum(1).mean()), 0.98)


def measure(bench: Bench) -> None:
    def ptcm(*arguments: object) -> None:
        timed([*PTCM, *arguments, "-q", "--force", "--threads", bench.threads])

    middle = bench.corpus().stat().st_size // 2
    halves = bench.corpus(0, middle), bench.corpus(middle)
    whole, first, second, updated, merged, derived = (bench.work / f"half-{name}" for name in "abcdef")
    rows, scores = [], {}
    for least in (1, 5):
        ptcm("train", *halves, "-o", whole, "--min-count", least)
        for half, model in zip(halves, (first, second), strict=True):
            ptcm("train", half, "-o", model, "--min-count", least)
        ptcm("update", first, halves[1], "-o", updated)
        ptcm("merge", first, second, "-o", merged)
        if least == 1:
            for model, name in ((updated, "updated"), (merged, "merged")):
                bench.target(
                    f"{name} counts at --min-count 1", _difference(str(whole), str(model)), most=1e-6
                )
    ptcm("derive", merged, "-o", derived)
    for name, model in {"one run": whole, "first half": first, "updated": updated, "merged": derived}.items():
        scores[name] = bench.scores(model)
        words = output_of([*PTCM, "info", model, "--json"])["vocabulary"]
        difference = "" if model == first else f"{_difference(str(whole), str(model)):.1%}"
        rows.append([name, f"{words:,}", difference, *scores[name].values()])
    print_table(["Model", "Words", "Counts differ by", "WordSim-353", "SimLex-999", "Analogies"], rows)
    for name, score in scores["one run"].items():
        bench.target(f"updated against one run, {name}", abs(score - scores["updated"][name]), most=0.02)

    swapped = bench.work / "swapped.txt"
    pattern = re.compile(rb"\b(?:%s|%s)\b" % _SWAPPED, re.IGNORECASE)
    swapped.write_bytes(pattern.sub(lambda m: _SWAPPED[m[0].lower() == _SWAPPED[0]], halves[1].read_bytes()))
    ptcm("train", swapped, "-o", second)
    ranked = [
        entry["word"].encode() for entry in output_of([*PTCM, "compare", first, second, "--json", "-n", 500])
    ]
    print("differ most:", b", ".join(ranked[:10]).decode())
    for word in _SWAPPED:
        bench.target(f"rank of the swapped {word.decode()}", [*ranked, word].index(word) + 1, most=10)
    for folder in (whole, first, second, updated, merged, derived):
        shutil.rmtree(folder)
    _steadiness(bench)
    _cluster(bench)


if __name__ == "__main__":
    measure(run := Bench(harness.parser(__doc__).parse_args()))
    sys.exit(run.missed > 0)
