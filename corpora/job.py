"""One piece of work's threads, memory budget, temporary files and progress reports."""

import logging
import math
import numbers
import os
import sys
import threading
import time
import uuid
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale.corpora.errors import PtcmError, option
from ptcm_scale.corpora.resources import (
    MB,
    available_cores,
    available_memory,
    format_size,
    parse_size,
    resident_memory,
)
from ptcm_scale.corpora.spool import Spool, disk_array, flush_files, release_mapped_pages
from ptcm_scale.corpora.workers import Item, Result, Workers

MOST_THREADS = 1024
_INTERPRETER = 256 * MB  # Python, NumPy, and Numba while it compiles
_PER_THREAD = 48 * MB  # the blocks that a thread has in flight
_LEAST_WORKING = 96 * MB
_LARGE = 1536 * MB

log = logging.getLogger("ptcm_scale")


class Job:
    """Use it as a context manager: the threads live as long as the `with` block."""

    def __init__(
        self,
        threads: int | None = None,
        memory: int | str | None = None,
        tmp: str | os.PathLike[str] | None = None,
        progress: bool = False,
    ) -> None:
        if threads is not None and (
            isinstance(threads, bool)
            or not isinstance(threads, numbers.Integral)
            or not 1 <= threads <= MOST_THREADS
        ):
            raise PtcmError(
                f"{option('threads')} must be a whole number from 1 to {MOST_THREADS}, not {threads!r}"
            )
        self.folder = None if tmp is None else Path(tmp)
        if self.folder and not (self.folder.is_dir() and os.access(self.folder, os.W_OK)):
            raise PtcmError(f"{option('tmp')} {tmp}: not a folder that can be written to")
        self.budget = int(0.8 * available_memory()) if memory is None else parse_size(memory)
        # The default thread count shrinks to leave most of a small budget to the data.
        self.threads = int(threads or min(available_cores(), max(1, self.budget // (8 * _PER_THREAD))))
        overhead = _INTERPRETER + self.threads * _PER_THREAD
        if memory is None:  # no budget was asked for, so try even on a crowded machine
            self.budget = max(self.budget, overhead + _LEAST_WORKING)
        self.working_memory = self.budget - overhead
        self.require(_LEAST_WORKING, f"{self.threads} thread{'s' * (self.threads > 1)}")
        self.progress = progress and sys.stderr is not None and sys.stderr.isatty()
        self.name_files = False  # named files in `folder` can be linked into a model, not copied
        self._files: list[tuple[weakref.ref[np.ndarray], Path]] = []
        self.seconds: dict[str, float] = {}
        self.notes: list[str] = []
        self._arrays: weakref.WeakValueDictionary[int, np.ndarray] = weakref.WeakValueDictionary()
        self._bar: Any = None
        self._exits = ExitStack()
        self._checked = time.monotonic()

    def __enter__(self) -> Self:
        from threadpoolctl import threadpool_limits

        # Our threads each call BLAS on blocks of fixed size, so their number can't change a sum.
        self._exits.enter_context(threadpool_limits(1, "blas"))
        self.workers = Workers(self.threads)
        self._exits.callback(self.workers.close)
        return self

    def __exit__(self, *error: object) -> None:
        self._exits.close()

    def again(self) -> "Job":
        """A quiet job with the same limits, for work that may outlive this one."""
        return Job(self.threads, self.budget, None if self.name_files else self.folder)

    def require(self, size: float, purpose: str) -> None:
        """Refuse to go on unless `size` bytes fit beside the interpreter and the threads' blocks."""
        if size > self.working_memory:
            least = format_size(self.budget - self.working_memory + size)
            raise PtcmError(
                f"{option('memory')} {format_size(self.budget)} is too small for {purpose}: "
                f"the smallest that works is {least}"
            )

    def note(self, message: str) -> None:
        """Tell the user, once, of something that was guessed, skipped or dropped."""
        if message not in self.notes:
            self.notes.append(message)
            if self._bar is not None:
                self._bar.clear()
            log.warning(message)

    @contextmanager
    def stage(self, name: str, total: int | None = None, unit: str = "") -> Iterator[None]:
        """Time a stage. On a terminal, show a bar that `advance` moves."""
        started, outer = time.perf_counter(), self._bar
        if self.progress:
            from tqdm import tqdm

            plain = None if unit else "{l_bar}{bar}| {elapsed}" if total else "{desc}: {elapsed}"
            self._bar = tqdm(
                desc=name, total=total, unit=unit, unit_scale=True, leave=False, bar_format=plain
            )
        try:
            yield
        finally:
            if self.progress:
                self._bar.close()
            self._bar = outer
            if resident_memory() > _LARGE:  # the next stage seldom needs the same pages
                release_mapped_pages()
            self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - started

    def advance(self, amount: int = 1) -> None:
        if self._bar is not None and amount:
            self._bar.update(amount)
        if time.monotonic() - self._checked > 0.02:
            if resident_memory() > 0.9 * self.budget:
                release_mapped_pages()
            self._checked = time.monotonic()

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item], advancing: bool = False
    ) -> Iterator[Result]:
        """Results in order, from all threads."""
        for result in self.workers.map(work, items):
            yield result
            self.advance(advancing)

    def each(self, work: Callable[[Item], object], items: Iterable[Item], advancing: bool = False) -> None:
        deque(self.map(work, items, advancing), maxlen=0)

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> np.ndarray:
        """A large array: in memory while such arrays fill under half of it, and on disk after that."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if size > MB and size + sum(a.nbytes for a in self._arrays.values()) > self.working_memory / 2:
            return disk_array(shape, dtype, self.folder)
        array = np.empty(shape, dtype)
        self._arrays[id(array)] = array
        return array

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> np.ndarray:
        array = self.empty(shape, dtype)
        array[...] = 0
        return array

    def spool(self, dtype: DTypeLike, lasting: bool = False) -> Spool:
        """A growing array. A `lasting` one is likely to be saved."""
        named = lasting and self.name_files and self.folder
        return Spool(dtype, self.folder, named / f"{uuid.uuid4().hex}.npy" if named else None)

    def finish(self, spool: Spool) -> np.ndarray:
        array = spool.finish()
        if spool.path:
            self._files.append((weakref.ref(array), spool.path))
            weakref.finalize(array, spool.path.unlink, missing_ok=True)
        return array

    def file_of(self, array: np.ndarray) -> Path | None:
        """The .npy file that holds exactly this array, if this job wrote one."""
        return next((path for owner, path in self._files if owner() is array), None)

    def flush_in_background(self, arrays: Iterable[Any]) -> None:
        """Let the disk catch up while we compute, so that saving need not wait for it."""

        def flush(paths: list[Path]) -> None:
            with suppress(OSError):
                flush_files(paths)

        if paths := [path for path in map(self.file_of, arrays) if path]:
            threading.Thread(target=flush, args=(paths,), daemon=True).start()

    def spill(self, *arrays: np.ndarray) -> list[np.ndarray]:
        """The same flat arrays. Many may pile up, so unless they are tiny they move to one file."""
        if sum(array.nbytes for array in arrays) < MB // 4:
            return [array.copy() for array in arrays]
        ends = np.cumsum([-(-array.nbytes // 8) * 8 for array in arrays])
        parts = np.split(disk_array((int(ends[-1]),), np.uint8, self.folder), ends[:-1])
        moved = [part[: array.nbytes].view(array.dtype) for part, array in zip(parts, arrays, strict=True)]
        for target, array in zip(moved, arrays, strict=True):
            target[:] = array
        return moved


def slices(length: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def balanced_slices(costs: np.ndarray, cost: float) -> list[slice]:
    """Consecutive ranges that each cost about `cost`. They don't depend on the thread count."""
    before = np.cumsum(costs) - costs
    edges = [0, *(np.flatnonzero(np.diff(before // cost)) + 1).tolist(), len(costs)]
    return [slice(start, stop) for start, stop in zip(edges, edges[1:], strict=False) if stop > start]
