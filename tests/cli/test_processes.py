"""What shows only in a real process: signals, pipes, terminals, imports and the kernel cache."""

import os
import pty
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.methods.paper.online import exact_loop
from tests.conftest import COMMAND, run_process
from tests.samples import assert_same_counts, full, story

pytestmark = pytest.mark.processes

# Dies at its nth change to the file system, so that the moments fall inside saving as well.
DYING = """
import os, re, sys
from ptcm_scale.cli.main import run
left = int(sys.argv.pop(1))
def audit(event, arguments):
    global left
    changing = event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir") or event == "open"
    if changing and re.search(r"ptcm-work|arrays-|\\.npy", str(arguments[0])) and arguments[1] != "r":
        left -= 1
        if not left:
            os.kill(os.getpid(), 9)
sys.addaudithook(audit)
run()
"""


def test_a_kill_at_any_moment_leaves_the_old_model_or_the_new(story_file, tmp_path):
    path, old = tmp_path / "m", ptcm_scale.train(story_file, dim=5)
    (more := tmp_path / "more").write_text(story(300, 1))
    commands = {
        ("update", path, more): ptcm_scale.train(story_file, dim=5).update(more),
        ("train", story_file, "-o", path, "--force", "--dim", 6): ptcm_scale.train(story_file, dim=6),
    }
    outcomes = set()
    for command, new in commands.items():
        for moment in range(2, 160, 14):
            old.save(path)
            status = subprocess.run([sys.executable, "-c", DYING, *map(str, (moment, *command))]).returncode
            found = ptcm_scale.load(path)
            is_new = np.array_equal(found.vectors, new.vectors)
            assert is_new or (status and np.array_equal(found.vectors, old.vectors))
            assert_same_counts(found, new if is_new else old)
            outcomes.add((status, is_new))
    assert {(-9, False), (-9, True)} <= outcomes


@pytest.mark.parametrize("stop, status", [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_resumes(stop, status, zipf_file, tmp_path):
    command = ["train", str(zipf_file), "-o", "m", "--preset", "best"]
    with subprocess.Popen([*COMMAND, *command], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(tmp_path.glob(".m.ptcm-work/*/corpus")):
            time.sleep(0.005)
        process.send_signal(stop)
        assert process.wait() == status and b"Traceback" not in process.stderr.read()
    stale_lock = [".m.ptcm-writer"] * (stop == signal.SIGKILL)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".m.ptcm-work", *stale_lock]
    assert "other inputs or settings" in run_process(*command, "--resume", "--rho", 0.5, cwd=tmp_path).stderr
    assert "resuming" in run_process(*command, "--resume", cwd=tmp_path).stderr
    assert "had finished" in run_process(*command, "--resume", cwd=tmp_path).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
    expected = ptcm_scale.train(zipf_file, preset="best")
    np.testing.assert_array_equal(ptcm_scale.load(tmp_path / "m").vectors, expected.vectors)


def test_the_online_loop_resumes_in_the_middle_of_a_text(ptcm, story_file, monkeypatch):
    command, learn = ["train", story_file, "-o", "m", "--method", "ptcm"], exact_loop.ExactLoop._learn

    def interrupted(self, most_tokens):
        if self.learned > 500:
            raise KeyboardInterrupt
        learn(self, 200)

    with monkeypatch.context() as patch:
        patch.setattr(exact_loop, "_CHECKPOINT_SECONDS", 0)
        patch.setattr(exact_loop.ExactLoop, "_learn", interrupted)
        ptcm(*command, status=130)
        patch.setattr(
            exact_loop.ExactLoop, "_learn", lambda self, most: learn(self, most) if self.at else 1 / 0
        )
        ptcm(*command, "--resume")
    expected = ptcm_scale.train(story_file, method="ptcm")
    np.testing.assert_allclose(full(ptcm_scale.load("m").S), full(expected.S), atol=1e-12)


def test_queries_import_nothing_heavy(saved):
    script = (
        "import sys; from ptcm_scale.cli.main import main; assert main(sys.argv[1:]) == 0; "
        "assert not {'numba', 'nltk', 'matplotlib', 'scipy'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, "neighbours", saved, "bread"]).returncode == 0


def test_output_into_a_closed_pipe_ends_quietly(saved, story_file):
    with subprocess.Popen([*COMMAND, "surprisal", saved, story_file], stdout=-1, stderr=-1) as process:
        assert process.stdout.readline() == b"token\tbits\tdropped\n"
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")


def on_a_terminal(*arguments, typed=b""):
    ours, theirs = pty.openpty()
    pytest.importorskip("termios").tcsetwinsize(theirs, (24, 80))
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        os.write(ours, typed)
        shown = b""
        try:
            while block := os.read(ours, 4096):
                shown += block
        except OSError:  # how Linux ends a terminal
            pass
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_bars_and_a_prompt(saved, story_file, tmp_path):
    assert "count:" in on_a_terminal("train", story_file, "-o", tmp_path / "m")
    assert on_a_terminal("train", story_file, "-o", tmp_path / "n", "--quiet") == ""
    shown = on_a_terminal("neighbours", saved, typed=b"braed\ncat\n\n")
    assert shown.count("word> ") == 3 and "did you mean" in shown and "dog" in shown


def test_kernels_compile_once_even_with_no_usual_place_for_their_cache(tmp_path):
    # A file where a folder must go stops even root from writing there.
    copy, blocked = tmp_path / "ptcm_scale", tmp_path / "ptcm_scale/kernels/text/__pycache__"
    shutil.copytree(ptcm_scale.__path__[0], copy, ignore=shutil.ignore_patterns("__pycache__"))
    blocked.touch()
    script = "import ptcm_scale; ptcm_scale.sample_bigrams(*ptcm_scale.toy_language(), 5)"
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"TMPDIR": str(tmp_path), "HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    options = {"env": environment, "cwd": tmp_path, "capture_output": True, "check": True}
    runs = [subprocess.run([sys.executable, "-c", script], **options).stderr for _ in range(2)]
    assert [run.count(b"compiling kernels") for run in runs] == [1, 0]


# The signal comes from inside LLVM's call back into Python, or from a finalizer: there it would be lost.
INTERRUPTED = """
import os, signal, sys, time
from ptcm_scale.cli.main import run
from llvmlite.binding import executionengine as engine
from ptcm_scale.methods import pipeline

def interrupt():
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(0.2)

class Doomed:
    __del__ = lambda self: interrupt()

if sys.argv.pop(1) == "loading":
    find = engine.ExecutionEngine._find_module_ptr
    engine.ExecutionEngine._find_module_ptr = lambda *given: interrupt() or find(*given)
else:
    pipeline.fit = lambda *given: (Doomed() and None, time.sleep(5))
run()
"""


@pytest.mark.parametrize("moment", ["loading", "finalizing"])
def test_ctrl_c_is_never_lost(moment, model, story_file, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", INTERRUPTED, moment, "train", story_file, "-o", tmp_path / "m"],
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (130, b"")


def test_the_shell_completes_commands_and_options():
    for typed, expected in (("ptcm neig", "neighbours"), ("ptcm groups learn --bi", "--bins")):
        asked = {"_PTCM_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
        assert run_process(env=os.environ | asked).stdout == f"plain,{expected}\n"


def test_ctrl_c_during_start_up_is_quiet():
    script = """
import os, runpy, sys
sys.addaudithook(lambda event, names: event == "import" and names[0] == "numpy" and os.kill(os.getpid(), 2))
runpy.run_module("ptcm_scale", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")
