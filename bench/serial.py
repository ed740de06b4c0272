"""Each stage's serial share, and the speed-up that it allows on more cores (Amdahl's law).

On one thread, time counts as parallel if it is spent in a task that a pool could have given to any thread.
"""

import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

from bench import harness
from bench.harness import Bench, print_table
from bench.scoreboard import text_of
from ptcm_scale.cli.main import main
from ptcm_scale.runtime import Pool, Progress

_CORES = (16, 64)


def measure(bench: Bench) -> None:
    whole, shared, busy = Counter[str](), Counter[str](), list[bool]()
    stages, usual_stage, usual_map, usual_submit = ["other"], Progress.stage, Pool.map, Pool.submit

    def timed(work: Callable[[object], object], item: object) -> object:
        started = time.perf_counter()
        busy.append(True)
        try:
            return work(item)
        finally:
            busy.pop()
            shared[stages[-1]] += 0 if busy else int(1e6 * (time.perf_counter() - started))

    @contextmanager
    def stage(progress: Progress, name: str, *more: int, **named: str) -> Iterator[None]:
        started = time.perf_counter()
        stages.append(name)
        with usual_stage(progress, name, *more, **named):  # type: ignore[arg-type]
            yield
        spent = int(1e6 * (time.perf_counter() - started))
        whole.update({stages.pop(): spent, stages[-1]: -spent})

    def train(corpus: Path) -> None:
        main(["train", str(corpus), "-o", f"{bench.work}/model", "--force", "-q", "--threads", "1"])

    train(bench.corpus(0, harness.SMALL_BYTES))  # start-up: it imports the modules, and loads the kernels
    shutil.rmtree(bench.work / "model")
    corpus, started = text_of(bench, "en"), time.perf_counter()
    with (
        patch.object(Progress, "stage", stage),
        patch.object(Pool, "map", lambda pool, work, items: usual_map(pool, partial(timed, work), items)),
        patch.object(Pool, "submit", lambda pool, work, item: usual_submit(pool, partial(timed, work), item)),
    ):
        train(corpus)
    whole["other"] += int(1e6 * (time.perf_counter() - started))
    rows = []
    for name, total, part in [
        *((n, whole[n], shared[n]) for n in whole),
        ("all", whole.total(), shared.total()),
    ]:
        serial = 1 - part / total
        gains = (f"{1 / (serial + (1 - serial) / cores):.1f}" for cores in _CORES)
        rows.append([name, f"{total / 1e6:.1f}", f"{serial:.0%}", *gains])
    print_table(["Stage", "Seconds", "Serial", *(f"Projected on {cores} cores" for cores in _CORES)], rows)
    bench.target("the serial share, start-up aside", 1 - shared.total() / whole.total(), most=0.06)


if __name__ == "__main__":
    measure(run := Bench(harness.parser(__doc__).parse_args()))
    sys.exit(run.missed > 0)
