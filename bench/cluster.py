"""Four workers, each capped at half the size of the counts, against one machine."""

import shutil
import sys
import time

import ptcm_scale
from bench import harness
from bench.generated import generated
from bench.harness import Bench, stored_bytes
from ptcm_scale.runtime import peak_memory

_WORKERS, _TOKENS = 4, 10**8


def measure(bench: Bench) -> None:
    from distributed import Client, LocalCluster

    corpus, folder = generated(bench, "growing", _TOKENS), bench.work / "counts"
    ptcm_scale.count(corpus, threads=bench.threads).save(folder)
    cap = stored_bytes(folder) // 2
    shutil.rmtree(folder)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "memory_limit": cap}
    with LocalCluster(n_workers=_WORKERS, **options) as cluster, Client(cluster) as client:
        before, started = set(client.nthreads()), time.perf_counter()
        spread = ptcm_scale.train(corpus, client=client, threads=bench.threads)
        seconds, peaks = time.perf_counter() - started, client.run(peak_memory)
    print(f"{_WORKERS} workers: {seconds:.0f} s")
    bench.target("workers that were restarted", len(before - peaks.keys()), most=0)
    bench.target("the largest worker's peak, MB", max(peaks.values()) / 2**20, most=cap / 2**20)
    alone = ptcm_scale.train(corpus, threads=bench.threads)
    bench.target(
        "numbers that differ from one machine's", int((spread.vectors != alone.vectors).sum()), most=0
    )


if __name__ == "__main__":
    measure(run := Bench(harness.parser(__doc__).parse_args()))
    sys.exit(run.missed > 0)
