import subprocess
import sys

import pytest

# The first training ends while the second is under way.
SCRIPT = """
import csv, signal, sys, threading, warnings
from concurrent.futures import ThreadPoolExecutor
import numba, scipy.linalg, scipy.sparse, threadpoolctl
from numba.experimental import jitclass
import ptcm_scale

def state():
    blas = [pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"]
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return blas, handlers, list(warnings.filters), numba.config.CACHE_DIR, csv.field_size_limit()

reading, may_end = [threading.Event(), threading.Event()], [threading.Event(), threading.Event()]

def text(number):
    reading[number].set()
    may_end[number].wait()
    yield "the cat sat on the mat " * 9

setter = threading.Thread(target=threadpoolctl.threadpool_limits, args=(3, "blas"))
setter.start()
setter.join()
before, pool, runs = state(), ThreadPoolExecutor(2), []
try:
    for number in (0, 1):
        runs.append(pool.submit(ptcm_scale.train, texts=text(number)))
        reading[number].wait()
    for run, end in zip(runs, may_end):
        assert set(state()[0]) == {1}
        end.set()
        assert "cat" in run.result()
finally:
    for end in may_end:
        end.set()
assert state() == before
ptcm_scale.train(sys.argv[1], min_count=1)
assert state() == before and set(before[0]) == {3}, (before, state())

@jitclass([("value", numba.int64)])
class Box:
    def __init__(self, value):
        self.value = value
    def twice(self):
        return 2 * self.value

assert Box(21).twice() == 42
"""


@pytest.mark.processes
def test_training_changes_nothing_in_the_process(model, tmp_path):
    """`model` fills the kernel cache: loading from it is what differs from an ordinary use of Numba."""
    (tmp_path / "a.csv").write_text("id,text\n1,the cat sat\n")
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, tmp_path / "a.csv"], capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
