import io
import subprocess
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

import ptcm_scale
from ptcm_scale.cli.main import main
from tests.samples import story, zipf_tokens

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

COMMAND = [sys.executable, "-m", "ptcm_scale"]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def run_process(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


@pytest.fixture
def ptcm(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b"", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        found = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        err = "".join(line for line in err.splitlines(True) if "compiling kernels" not in line)
        assert found == status or (status is None and found), err
        return Outcome(found, out, err)

    return run


@pytest.fixture
def refused(ptcm):
    """Runs a command that must fail in one line, and returns that line."""

    def run(*arguments, **options):
        (line,) = ptcm(*arguments, status=None, **options).err.splitlines()
        return line

    return run


@pytest.fixture(scope="session")
def story_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("story") / "story.txt"
    path.write_text(story())
    return path


@pytest.fixture(scope="session")
def model(story_file):
    return ptcm_scale.train(story_file, dim=30)


@pytest.fixture(scope="session")
def saved(model, story_file):
    model.save(story_file.with_name("model"))
    return story_file.with_name("model")


@pytest.fixture(scope="session")
def zipf_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("zipf") / "zipf.txt"
    path.write_text(" ".join(zipf_tokens(400_000, 3000)))
    return path
