"""Each stage's rate beside the machine's limit; threads; the cold start; queries beside gensim's."""

import importlib.util
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import median as middle
from typing import Any

from bench import harness
from bench.harness import PTCM, Bench, Result, median, output_of, print_table, timed


def _seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return middle(once() for _ in range(repeats))


def _machine(bench: Bench) -> Result:
    """Per second on all threads: bytes copied, bytes written to disk, and float32 operations by BLAS."""
    import os

    import numpy as np

    from ptcm_scale.runtime import Pool

    blocks, square = np.ones((bench.threads, 2, 1 << 25), np.float32), np.ones((2000, 2000), np.float32)

    def write() -> None:
        with tempfile.TemporaryFile(dir=bench.work) as file:
            file.write(blocks[0].data)
            os.fsync(file.fileno())

    with Pool(bench.threads) as pool:
        copying = _seconds(lambda: pool.each(lambda pair: np.copyto(*pair), blocks))
        multiplying = _seconds(lambda: pool.each(lambda _: square @ square, range(bench.threads)))
    flops = bench.threads * 2 * len(square) ** 3 / multiplying
    return {"memory": blocks.nbytes / copying, "disk": blocks[0].nbytes / _seconds(write), "flops": flops}


def _second_core() -> float:
    """What a second thread adds to work that shares nothing: 2 on two whole cores, less on shared ones."""
    import numpy as np

    from ptcm_scale.runtime import Pool

    square = np.ones((300, 300), np.float32)

    def seconds(threads: int) -> float:
        with Pool(threads) as pool:
            return _seconds(
                lambda: pool.each(lambda _: sum(len(square @ square) for _ in range(50)), range(40)), 1
            )

    return middle(seconds(1) / seconds(2) for _ in range(5))


def _stages(bench: Bench) -> None:
    from ptcm_scale.corpora import ReadingOptions, TextSource
    from ptcm_scale.counting import read_corpus
    from ptcm_scale.linalg.products import padded
    from ptcm_scale.methods import open_state, recipe, rules_for
    from ptcm_scale.methods.mi.method import weighted_matrix
    from ptcm_scale.runtime import running
    from ptcm_scale.store import folders

    corpus, limit = bench.corpus(), _machine(bench)
    runs = [
        output_of([*PTCM, "bench", corpus, "--json", "--threads", bench.threads])["stages"] for _ in range(3)
    ]
    fitted_model, plan = open_state(folders.read(bench.work / "model", "model")), recipe.RECIPES["default"]
    corpus_info = fitted_model.corpus_info
    plan = plan.grown(corpus_info.tokens)
    with running(bench.threads) as run:
        text = TextSource(corpus, None, ReadingOptions(), run.progress)
        counted = read_corpus(text, rules_for({}, None, run.progress), run)
        information = weighted_matrix(counted, corpus_info.tokens, run).information
        fitted, others = (
            sum(make().rows.entries for make in information.blocks(spans, run))
            for spans in (information.fitted_spans, information.other_spans)
        )
    tokens = corpus_info.tokens
    width = padded(corpus_info.settings.dim)
    vectors = fitted_model.stored_vectors.nbytes
    dense = 3 * width**2 * (plan.passes * plan.fitted + sum(information.widths))
    work = {
        "read": ("memory", corpus.stat().st_size + 4 * tokens),
        "vocabulary": ("memory", 14 * tokens),
        "weight": ("memory", 4 * tokens * (len(corpus_info.drift.weights(tokens)) + 3) + 8 * fitted),
        "factorise": ("flops", 4 * plan.passes * fitted * width + dense),
        "project": ("flops", 2 * (fitted + others) * width),
        "spelling": ("memory", 14 * vectors),
        "save": ("disk", 2 * vectors),
    }
    rows: list[list[Any]] = []
    for stage, (kind, amount) in work.items():
        seconds, unit = middle(run[stage] for run in runs), "GFLOP/s" if kind == "flops" else f"GB/s ({kind})"
        rows.append(
            [stage, f"{seconds:.2f}", f"{amount / seconds / 1e9:.1f}", f"{limit[kind] / 1e9:.1f} {unit}"]
        )
    print_table(["Stage", "Seconds", "Rate", "Limit"], rows)


def _tokenizing(bench: Bench) -> None:
    from ptcm_scale.corpora import ReadingOptions, TextSource, Tokenizer
    from ptcm_scale.runtime import running

    with running(1) as run:
        text = TextSource(bench.corpus(), None, ReadingOptions(), run.progress)
        seconds = _seconds(lambda: text.tokens(Tokenizer(), run), 5)
    bench.target("tokenizing, MB/s on one core", bench.corpus().stat().st_size / 1e6 / seconds, 100)


def _queries(bench: Bench) -> None:
    from threadpoolctl import threadpool_limits

    import ptcm_scale

    answering = median(timed([*PTCM, "neighbours", bench.work / "model", "bread"]) for _ in range(3))
    bench.target("ptcm neighbours, seconds", answering["wall"], most=1)
    if not importlib.util.find_spec("gensim"):
        print("gensim: missing")
        return
    model = ptcm_scale.load(bench.work / "model")
    peer, words, spent = model.to_gensim(), model.words[:: len(model) // 1000], ([], [])  # type: ignore[var-annotated]
    with threadpool_limits(bench.threads):
        for word in words:  # in turns, so that both meet the same state of the machine
            for system, times in zip((model, peer), spent, strict=True):
                times.append(_seconds(lambda: system.most_similar(word), 1))  # noqa: B023
    ours, theirs = map(middle, spent)
    graph = _seconds(lambda: model.neighbour_graph(10, threads=bench.threads), 1)
    print(f"most_similar: {1e3 * ours:.2f} ms, gensim {1e3 * theirs:.2f} ms; neighbour_graph: {graph:.1f} s")
    many = _seconds(lambda: model.neighbours(words)) / len(words)
    bench.target(f"neighbours, at {1e3 * many:.2f} ms a word, times faster than gensim", theirs / many, 5)
    bench.target("most_similar, times faster than gensim's", theirs / ours, 1)
    bench.target(
        f"neighbour_graph, times faster than a gensim loop (of {len(words)})", theirs * len(model) / graph, 5
    )


def _cold_start(bench: Bench) -> None:
    """With only the kernels that installing compiled."""

    def extra_seconds() -> float:
        with tempfile.TemporaryDirectory() as cache:
            command = [*PTCM, "train", bench.corpus(), "-o", bench.work / "model", "-q", "--force"]
            first, second = (timed(command, {"NUMBA_CACHE_DIR": cache})["wall"] for _ in range(2))
        return first - second

    bench.target("first run less the second, seconds", middle(extra_seconds() for _ in range(5)), most=5)
    with tempfile.TemporaryDirectory() as cache:
        demo = timed([*PTCM, "demo"], {"NUMBA_CACHE_DIR": cache})
    bench.target("demo with an empty cache, seconds", demo["wall"], most=30)


def measure(bench: Bench) -> None:
    bench.train(bench.corpus())
    pairs = [
        (bench.train(bench.corpus(), "--threads", 1), bench.train(bench.corpus(), "--threads", 2))
        for _ in range(3)
    ]
    one, two = (median(runs) for runs in zip(*pairs, strict=True))
    print(f"one thread: {one['walls']} s; two: {two['walls']} s")
    print(f"in-cache BLAS, two threads against one: {_second_core():.2f}")
    bench.target("two threads, times faster than one", one["wall"] / two["wall"], 1.7)
    _cold_start(bench)
    _tokenizing(bench)
    _stages(bench)
    _queries(bench)


if __name__ == "__main__":
    measure(run := Bench(harness.parser(__doc__).parse_args()))
    sys.exit(run.missed > 0)
