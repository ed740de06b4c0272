"""Locks, checkpoints and --resume."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.store import write_lock
from tests.samples import assert_same_counts, story


@pytest.fixture
def failing(ptcm, monkeypatch):
    """Runs a command that fails after it has read its text."""

    def run(*arguments, error=ptcm_scale.PtcmError("trouble"), status=1, **options):  # noqa: B008
        def fail(*_):
            raise error

        with monkeypatch.context() as patch:
            patch.setattr("ptcm_scale.methods.pipeline.fit", fail)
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
    monkeypatch.setattr("ptcm_scale.corpora.TextSource.tokens", None)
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
    (file,) = Path().glob(".m.ptcm-work/*/corpus/*/text.npy")
    file.write_bytes(file.read_bytes()[:-1] + b"\1")
    ptcm("train", "text", "-o", "m", "--resume")
    assert_same_counts(ptcm_scale.load("m"), ptcm_scale.train("text"), rtol=0)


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


def test_an_update_resumes_and_is_not_applied_twice(failing, ptcm):
    Path("more").write_text(story(50, 1))
    ptcm("train", "text", "-o", "m")
    failing("update", "m", "more")
    assert "resuming" in ptcm("update", "m", "more", "--resume").err
    assert "had finished" in ptcm("update", "m", "more", "--resume").err
    assert ptcm_scale.load("m").info()["tokens"] == len((story(50) + story(50, 1)).split())
    assert sorted(os.listdir()) == ["m", "more", "text"]


def test_python_resumes_what_a_command_began(failing, monkeypatch):
    expected = ptcm_scale.train("text", dim=9)
    failing("train", "text", "-o", "m", "--dim", 9)
    monkeypatch.setattr("ptcm_scale.corpora.TextSource.tokens", None)
    for _ in range(2):  # and then finds it finished
        model = ptcm_scale.train("text", dim=9, output="m", resume=True)
        assert np.array_equal(model.vectors, expected.vectors)
    assert np.array_equal(ptcm_scale.load("m").vectors, expected.vectors)
    with pytest.raises(ptcm_scale.PtcmError, match="resume needs output"):
        ptcm_scale.train("text", resume=True)
    with pytest.raises(ptcm_scale.PtcmError, match="already exists; force"):
        ptcm_scale.train(texts=[story(50)], output="m")


def test_counting_is_not_done_again(failing, ptcm, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            "ptcm_scale.store.output.OutputFolder.save", lambda *_: (_ for _ in ()).throw(MemoryError())
        )
        ptcm("count", "text", "-o", "c", status=1)
    expected = ptcm_scale.count("text")
    monkeypatch.setattr("ptcm_scale.counting.cooccurrence_counts.count_pairs", None)
    assert_same_counts(ptcm_scale.count("text", output="c", resume=True), expected, rtol=0)


@pytest.mark.parametrize(
    "command",
    [
        ["update", "link", "-"],
        ["update", "m", "-", "--tmp", "."],
        ["calibrate", "m", "text"],
        ["shrink", "m", "-o", "m", "--force"],
        ["train", "text", "-o", "m", "--force"],
    ],
)
def test_two_writers_of_one_model_cannot_overlap(command, failing, ptcm, refused):
    ptcm("train", "text", "-o", "m")
    os.symlink("m", "link")
    with ThreadPoolExecutor(1) as other, ExitStack() as held:
        other.submit(held.enter_context, write_lock("m")).result()
        assert "another ptcm command" in refused(*command, stdin=b"bread")
        with pytest.raises(ptcm_scale.PtcmError, match="another ptcm command"):
            ptcm_scale.load("m").save("link")
        other.submit(held.close).result()
    ptcm(*command, stdin=b"bread")


@pytest.mark.parametrize(
    "command", [["update", "m", "-"], ["calibrate", "m", "text"], ["shrink", "m", "-o", "m", "--force"]]
)
def test_a_model_is_loaded_under_the_lock(command, failing, ptcm, monkeypatch):
    ptcm("train", "text", "-o", "m")
    model, opened, outcomes = ptcm_scale.load("m"), ptcm_scale.Model.__init__, []

    def racing(*arguments):
        with ThreadPoolExecutor(1) as other:
            outcomes.append(other.submit(model.save, "m").exception())
        opened(*arguments)

    monkeypatch.setattr(ptcm_scale.Model, "__init__", racing)
    ptcm(*command, stdin=b"bread")
    assert outcomes and all("another ptcm command" in str(outcome) for outcome in outcomes)


def test_large_counts_are_linked_into_the_model_and_not_written_twice(ptcm, zipf_file, monkeypatch):
    monkeypatch.setattr("ptcm_scale.runtime.spool.IN_MEMORY_BYTES", 1000)
    linked, link = [], os.link
    monkeypatch.setattr(os, "link", lambda old, new: link(old, new) or linked.append(new))
    ptcm("count", zipf_file, "-o", "c")
    assert any(path.name == "drift.data.npy" and "ptcm-work" not in str(path) for path in linked)
