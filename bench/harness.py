"""What the benchmarks share: their data, timing a process, scoring, and tables."""

import argparse
import json
import lzma
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

SMALL_BYTES = 12_000_000  # the start of the benchmark corpus that serves as the 2M-token corpus
PTCM = [sys.executable, "-m", "ptcm_scale"]
Result = dict[str, Any]


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument("data", type=Path, help="the folder with english.txt.xz and the evaluation files")
    made.add_argument(
        "--work", type=Path, default=Path(tempfile.gettempdir(), "ptcm-bench"), help="scratch folder"
    )
    made.add_argument("--threads", type=int, default=2)
    return made


class Bench:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.data, self.work, self.threads = arguments.data, arguments.work, arguments.threads
        self.missed = 0
        if not any((self.data / name).is_file() for name in ("english.txt", "english.txt.xz")):
            sys.exit(f"{self.data}: english.txt.xz is not there; bench/build_english.py makes the corpus")
        self.work.mkdir(parents=True, exist_ok=True)

    def corpus(self, start: int = 0, stop: int | None = None, file: str = "english.txt") -> Path:
        """A corpus, by default the benchmark one, or its lines that begin between two byte offsets."""
        plain = self.data / file
        whole, path = (
            self.work / f"{plain.stem}-{part}{plain.suffix}" for part in ("0-None", f"{start}-{stop}")
        )
        if not whole.exists():
            if not (plain.exists() or Path(f"{plain}.xz").exists()):
                sys.exit(f"{plain}.xz: no such file")
            with (
                plain.open("rb") if plain.exists() else lzma.open(f"{plain}.xz") as source,
                whole.with_suffix(".part").open("wb") as target,
            ):
                shutil.copyfileobj(source, target)
            whole.with_suffix(".part").rename(whole)
        if not path.exists():
            with whole.open("rb") as source:
                if start:
                    source.seek(start - 1)
                    source.readline()
                text = (
                    source.read()
                    if stop is None
                    else source.read(stop - 1 - source.tell()) + source.readline()
                )
            path.write_bytes(text)
        return path

    def _build(self, command: Sequence[object], output: str, flags: Sequence[object]) -> Result:
        """Time the whole command, from raw text to a saved folder."""
        shutil.rmtree(self.work / output, ignore_errors=True)
        return timed([*PTCM, *command, "-o", self.work / output, "-q", "--threads", self.threads, *flags])

    def train(self, corpus: Path, *flags: object, output: str = "model") -> Result:
        return self._build(["train", corpus], output, flags)

    def learn(self, corpus: Path, *flags: object, output: str = "grammar") -> Result:
        return self._build(["grammar", "learn", corpus], output, flags)

    def scores(self, model: Path, *flags: str, analogies: bool = True) -> Result:
        """In another process, so that this one stays too small to count in any child's peak memory."""

        def evaluate(*arguments: object) -> list[float]:
            return [
                entry["score"]
                for entry in output_of([*PTCM, "evaluate", model, *arguments, "--json", *flags])
            ]

        found = evaluate(self.data / "wordsim353.tsv", self.data / "simlex999.txt")
        found += evaluate(self.data / "questions-words.txt", "--restrict-vocab", 30_000) if analogies else []
        return dict(zip(("wordsim", "simlex", "analogies"), found, strict=False))

    def target(self, name: str, value: float, least: float | None = None, most: float | None = None) -> None:
        met = (least is None or value >= least) and (most is None or value <= most)
        self.missed += not met
        bound = f"at least {least:.4g}" if least is not None else f"at most {most:.4g}"
        print(f"{'met   ' if met else 'MISSED'} {name}: {value:.4g} ({bound})", flush=True)


def stored_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def output_of(command: Sequence[object]) -> Any:
    return json.loads(subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout)


def timed(command: Sequence[object], environment: dict[str, str] | None = None) -> Result:
    """Wall and CPU seconds, and peak memory in MB: all that is resident, and the part that no file backs."""
    os.sync()
    started, private, done = time.perf_counter(), [0], threading.Event()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, env=os.environ | (environment or {})
    )

    def watch() -> None:
        with suppress(psutil.Error):
            child = psutil.Process(process.pid)
            while not done.wait(0.05):
                memory = child.memory_info()
                private.append(memory.rss - getattr(memory, "shared", 0))

    threading.Thread(target=watch, daemon=True).start()
    printed = process.stdout.read() if process.stdout else b""
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - started
    done.set()
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    peak = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    found = {
        "wall": wall,
        "cpu": usage.ru_utime + usage.ru_stime,
        "peak": peak,
        "private": max(private) / (1 << 20),
    }
    return found | (json.loads(printed) if printed.startswith(b"{") else {})


def median(runs: Iterable[Result]) -> Result:
    ranked = sorted(runs, key=lambda run: run["wall"])
    return ranked[len(ranked) // 2] | {"walls": [round(run["wall"], 2) for run in ranked]}


def hardware() -> str:
    name = platform.processor()
    with suppress(OSError, IndexError):
        name = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    memory = psutil.virtual_memory().total / (1 << 30)
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{name}, {os.cpu_count()} cores, {memory:.0f} GB, {system}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print(
            "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |"
        )
    print(flush=True)
