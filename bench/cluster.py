"""Four workers, each capped at less than the word ids, and one killed on the way, against one machine."""

import os
import signal
import sys
import time
from typing import Any
from unittest.mock import patch

import ptcm_scale
from bench import harness
from bench.generated import generated
from bench.harness import Bench
from ptcm_scale.linalg import DistributedRowBlocks
from ptcm_scale.runtime import peak_memory

_WORKERS, _TOKENS = 4, 25 * 10**7
_CAP = int(0.95 * 4 * _TOKENS)


def measure(bench: Bench) -> None:
    from distributed import Client, LocalCluster

    corpus, transposed = generated(bench, "growing", _TOKENS), DistributedRowBlocks.transposed
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "memory_limit": _CAP}
    with LocalCluster(n_workers=_WORKERS, **options) as cluster, Client(cluster) as client:

        def losing_a_worker(*arguments: Any) -> DistributedRowBlocks:
            os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
            return transposed(*arguments)

        before, started = set(client.nthreads()), time.perf_counter()
        with patch.object(DistributedRowBlocks, "transposed", losing_a_worker):
            spread = ptcm_scale.train(corpus, client=client, threads=bench.threads)
        seconds, peaks = time.perf_counter() - started, client.run(peak_memory)
    print(f"{_WORKERS} workers: {seconds:.0f} s; this process's peak: {peak_memory() >> 20} MB")
    bench.target("workers that were lost", len(before - peaks.keys()), most=1)
    bench.target("the largest worker's peak, MB", max(peaks.values()) / 2**20, most=_CAP / 2**20)
    started, alone = time.perf_counter(), ptcm_scale.train(corpus, threads=bench.threads)
    print(f"one machine: {time.perf_counter() - started:.0f} s, {len(alone):,} words")
    bench.target(
        "numbers that differ from one machine's", int((spread.vectors != alone.vectors).sum()), most=0
    )


if __name__ == "__main__":
    measure(run := Bench(harness.parser(__doc__).parse_args()))
    sys.exit(run.missed > 0)
