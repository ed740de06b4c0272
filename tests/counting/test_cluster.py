import gzip
import subprocess
import sys

import numpy as np
import pytest
from distributed import Client

import ptcm_scale
from ptcm_scale.counting.cooccurrence_counts import CooccurrenceCounts
from ptcm_scale.linalg import DistributedRowBlocks
from ptcm_scale.methods import recipe
from tests.samples import assert_same_counts, story

pytestmark = pytest.mark.processes


def dask(*arguments):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(
        [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"], **quiet
    )


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """It and its workers are processes of their own, and no client is the default one."""
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    with dask(
        "scheduler", "--port", 0, "--scheduler-file", file, "--dashboard-address", "127.0.0.1:0"
    ) as process:
        with Client(scheduler_file=str(file), set_as_default=False, timeout=60) as client:
            yield client
        process.kill()


@pytest.fixture(scope="module")
def started():
    yield (workers := [])
    for worker in workers:
        worker.kill()
        worker.wait()


@pytest.fixture
def workers(scheduler, started):
    started[:] = [worker for worker in started if worker.poll() is None]
    address = scheduler.scheduler.address
    options = ("--nthreads", 1, "--no-nanny", "--dashboard-address", "127.0.0.1:0")
    started += [dask("worker", address, *options) for _ in range(2 - len(started))]
    scheduler.wait_for_workers(2, timeout=60)
    return started


@pytest.fixture
def client(scheduler, workers):
    return scheduler


def test_a_cluster_counts_as_one_machine_does(client, ptcm, zipf_file, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(story(200).encode()))
    (tmp_path / "b.txt").write_bytes(
        ("café " + story(20_000).replace(" the ", ' <a href="x y">the</a> ').replace("ing", "-\ning")).encode(
            "cp1252"
        )
    )
    inputs = ["a.gz", zipf_file, "b.txt"]
    result = ptcm("count", *inputs, "-o", "c", "--scheduler", client.scheduler.address, "--boundary", "none")
    assert_same_counts(
        ptcm_scale.Counts(CooccurrenceCounts.read("c")), ptcm_scale.count(inputs, boundary="none"), rtol=0
    )
    assert "Windows-1252" in result.err


@pytest.mark.parametrize("shared", [True, False])
def test_a_cluster_carries_context_over_boundaries(shared, client, story_file, monkeypatch):
    if not shared:  # the workers don't see our temporary files
        monkeypatch.setattr("ptcm_scale.runtime.DaskWorkers.can_read", lambda *_: False)
    options = {"carry": 0.5, "boundary": "sentence", "dim": 9}
    ours, theirs = (ptcm_scale.train(story_file, client=each, **options) for each in (None, client))
    assert_same_counts(ours, theirs, rtol=0)
    assert np.array_equal(ours.vectors, theirs.vectors)


def test_a_worker_s_error_reaches_the_user(client, tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4")
    with pytest.raises(ptcm_scale.PtcmError, match="a.pdf: this PDF is damaged"):
        ptcm_scale.train(tmp_path / "a.pdf", client=client)


def kill_halfway(doomed, monkeypatch):
    """Once the text is read."""
    reading = CooccurrenceCounts.reading

    def killing(*arguments):
        for worker in doomed:
            worker.kill()
            worker.wait()
        return reading(*arguments)

    monkeypatch.setattr(CooccurrenceCounts, "reading", killing)


def test_a_worker_may_be_killed_halfway(client, workers, ptcm, zipf_file, monkeypatch):
    expected = ptcm_scale.train(zipf_file, dim=5)
    kill_halfway(workers[:1], monkeypatch)
    ptcm("train", zipf_file, "-o", "m", "--dim", 5, "--scheduler", client.scheduler.address)
    assert_same_counts(ptcm_scale.load("m"), expected, rtol=0)
    assert np.array_equal(ptcm_scale.load("m").vectors, expected.vectors) and workers[0].poll()


def test_workers_factorise_as_one_machine_does(client, workers, zipf_file, monkeypatch):
    monkeypatch.setitem(recipe.RECIPES, "default", recipe.Recipe(1500, 2500, 900, 0.5, 1, 0.45))
    monkeypatch.setattr("ptcm_scale.methods.mi.weighting.BLOCK_ENTRIES", 100_000)
    expected, each = ptcm_scale.train(zipf_file, dim=400, phi=0), DistributedRowBlocks.each

    def losing_a_worker(matrix, work):
        workers[0].kill()
        return each(matrix, work)

    monkeypatch.setattr(DistributedRowBlocks, "each", losing_a_worker)
    model = ptcm_scale.train(zipf_file, dim=400, phi=0, client=client)
    assert np.array_equal(model.vectors, expected.vectors) and workers[0].wait(5)
    assert_same_counts(model, expected, rtol=0)
    (more := zipf_file.with_name("more.txt")).write_text(zipf_file.read_text()[-200_000:])
    assert np.array_equal(*(m.update(more, client=c).vectors for m, c in [(model, client), (expected, None)]))


def test_without_workers_it_gives_up(client, workers, refused, zipf_file, monkeypatch):
    kill_halfway(workers, monkeypatch)
    monkeypatch.setattr("ptcm_scale.runtime.workers._MAX_WAIT_SECONDS", 2)
    assert "none came back within 2 s" in refused(
        "count", zipf_file, "-o", "c", "--scheduler", client.scheduler.address
    )
