"""One text gives one model: English Wikipedia on one thread, under the smallest budget, and on a cluster."""

import re
import sys
import time
from typing import Any

import ptcm_scale
from bench import harness
from bench.harness import Bench, Result
from bench.scoreboard import text_of
from ptcm_scale.store.folders import peek


def _arrays(bench: Bench, **options: Any) -> Result:
    """The type, shape and checksum of each."""
    started, folder = time.perf_counter(), bench.work / "model"
    ptcm_scale.train(text_of(bench, "en"), output=folder, force=True, progress=False, **options)
    print(f"{options}: {time.perf_counter() - started:.0f} s")
    return peek(folder)["arrays"]


def _under_the_smallest_budget(bench: Bench, memory: str = "1M") -> Result:
    try:
        return _arrays(bench, threads=1, memory=memory)
    except ptcm_scale.PtcmError as refusal:
        if not (smallest := re.search(r"the smallest that works is (\w+)", str(refusal))):
            raise
        return _under_the_smallest_budget(bench, smallest[1])


def measure(bench: Bench) -> None:
    from distributed import Client, LocalCluster

    usual = _arrays(bench, threads=2)
    others = {"one thread": _arrays(bench, threads=1), "smallest budget": _under_the_smallest_budget(bench)}
    with (
        LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        others["cluster"] = _arrays(bench, client=client)
    for name, found in others.items():
        differing = sum(usual.get(array) != found.get(array) for array in usual | found)
        bench.target(f"{name}, arrays of {len(usual)} that differ", differing, most=0)


if __name__ == "__main__":
    measure(run := Bench(harness.parser(__doc__).parse_args()))
    sys.exit(run.missed > 0)
