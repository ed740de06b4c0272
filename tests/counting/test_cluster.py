import gzip
import os
import signal

import pytest
from distributed import Client, LocalCluster

import ptcm_scale
from ptcm_scale.counting.counted import Counted
from ptcm_scale.runtime.progress import Progress
from tests.samples import assert_same_counts, story

pytestmark = pytest.mark.processes


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


def test_a_cluster_counts_as_one_machine_does(client, ptcm, zipf_file, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(story(200).encode()))
    (tmp_path / "b.txt").write_bytes(("café " + story(20_000)).encode("cp1252"))
    inputs = ["a.gz", zipf_file, "b.txt"]
    result = ptcm("count", *inputs, "-o", "c", "--scheduler", client.scheduler.address, "--boundary", "none")
    assert_same_counts(ptcm_scale.Counts(Counted.read("c")), ptcm_scale.count(inputs, boundary="none"))
    assert "Windows-1252" in result.err


def test_a_worker_s_error_reaches_the_user(client, tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4")
    with pytest.raises(ptcm_scale.PtcmError, match="a.pdf: this is a PDF"):
        ptcm_scale.train(tmp_path / "a.pdf", client=client)


def test_a_worker_may_be_killed_halfway(client, zipf_file, monkeypatch):
    expected, advance, killed = ptcm_scale.count(zipf_file), Progress.advance, []

    def kill_after_the_first_wave(progress, amount=1):
        if amount > 1 and not killed:
            killed.append(min(client.run(os.getpid).values()))
            os.kill(killed[0], signal.SIGKILL)
        advance(progress, amount)

    monkeypatch.setattr(Progress, "advance", kill_after_the_first_wave)
    assert_same_counts(ptcm_scale.train(zipf_file, client=client, dim=5), expected)
    assert killed
