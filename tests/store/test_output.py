"""Locks, checkpoints and --resume."""

import os
from pathlib import Path

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.runtime.run import running
from ptcm_scale.store.output import Output
from tests.samples import assert_same_counts, story


@pytest.fixture
def failing(ptcm, monkeypatch):
    """Runs a command that fails after it has counted."""

    def run(*arguments, error=ptcm_scale.PtcmError("trouble"), status=1, **options):  # noqa: B008
        def fail(*_):
            raise error

        with monkeypatch.context() as patch:
            patch.setattr("ptcm_scale.cli.building.fit", fail)
            return ptcm(*arguments, status=status, **options).err

    Path("text").write_text(story(50))
    return run


@pytest.mark.parametrize(
    "error, status", [(MemoryError(), 1), (OSError(28, "Full"), 1), (KeyboardInterrupt(), 130)]
)
@pytest.mark.parametrize("flags", [[], ["--tmp", "scratch"]])
def test_checkpoints_outlast_any_failure(error, status, flags, failing, ptcm, monkeypatch):
    os.mkdir("scratch")
    expected = ptcm_scale.train("text")
    failing("train", "text", "-o", "m", *flags, error=error, status=status)
    assert bool(os.listdir("scratch")) == bool(flags)
    monkeypatch.setattr("ptcm_scale.corpora.Text.tokens", None)
    monkeypatch.setattr("ptcm_scale.counting.matrices.count_shard", None)
    assert ptcm("train", "text", "-o", "m", *flags, "--resume").err.count("resuming") == 1
    assert np.array_equal(ptcm_scale.load("m").vectors, expected.vectors)
    assert sorted(os.listdir()) == ["m", "scratch", "text"] and not os.listdir("scratch")


def test_a_mistaken_run_leaves_them_and_a_fresh_one_does_not_use_them(failing, ptcm, refused):
    failing("train", "text", "-o", "m")
    assert "no word occurs" in refused("train", "text", "-o", "m", "--min-count", 999)
    assert "resuming" in failing("train", "text", "-o", "m", "--resume")
    assert "resuming" not in ptcm("train", "text", "-o", "m").err


def test_a_damaged_checkpoint_is_made_again(failing, ptcm):
    failing("train", "text", "-o", "m")
    (file,) = Path().glob(".m.ptcm-work/*/shard-0/*/drift.data.npy")
    file.write_bytes(file.read_bytes()[:-1] + b"\1")
    ptcm("train", "text", "-o", "m", "--resume")
    assert_same_counts(ptcm_scale.load("m"), ptcm_scale.count("text"), rtol=0)


@pytest.mark.parametrize(
    "flag, first, second",
    [
        ("--stopwords=file:side", "the", "her"),
        ("--word-rho=file:side", "the 0.5", "the 0.9"),
        ("--vocabulary=side", "the", "her"),
        ("side", "the", "her"),
    ],
)
def test_a_changed_file_is_noticed(flag, first, second, failing, refused):
    Path("side").write_text(first)
    failing("train", "text", flag, "-o", "m")
    Path("side").write_text(second)
    os.utime("side", (1, 1))
    assert "other inputs or settings" in refused("train", "text", flag, "-o", "m", "--resume")


def test_a_pipe_leaves_no_checkpoints(failing):
    assert "--resume" not in failing("train", "-", "-o", "m", stdin=story(50).encode())
    assert os.listdir() == ["text"]


def test_a_repeated_update_resumes(failing, ptcm):
    ptcm("train", "text", "-o", "m")
    ptcm("update", "m", "text")
    failing("update", "m", "text")
    assert "resuming" in ptcm("update", "m", "text", "--resume").err
    assert "had finished" in ptcm("update", "m", "text", "--resume").err
    assert ptcm_scale.load("m").info()["tokens"] == 3 * len(story(50).split())
    assert sorted(os.listdir()) == ["m", "text"]


def test_two_updates_of_one_model_cannot_overlap(failing, ptcm, refused, tmp_path):
    ptcm("train", "text", "-o", "m")
    for name in "ab":
        os.mkdir(name)
    os.symlink("m", "link")
    with running(tmp="a") as run, Output("m", "model", True, run):
        for flags in (["--tmp", "b"], []):
            assert "another ptcm command" in refused("update", "link", "text", *flags)
    ptcm("update", "m", "text", "--tmp", "b")


def test_large_counts_are_linked_into_the_model_and_not_written_twice(ptcm, zipf_file, monkeypatch):
    monkeypatch.setattr("ptcm_scale.runtime.spool.IN_MEMORY_BYTES", 1000)
    linked, link = [], os.link
    monkeypatch.setattr(os, "link", lambda old, new: link(old, new) or linked.append(new))
    ptcm("count", zipf_file, "-o", "c")
    assert any(path.name == "drift.data.npy" and "ptcm-work" not in str(path) for path in linked)
