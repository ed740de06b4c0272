"""Arrays that are written piece by piece, and move to disk when they grow."""

import math
import os
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale.errors import PtcmError
from ptcm_scale.runtime.memory_maps import map_file
from ptcm_scale.runtime.pool import Pool

IN_MEMORY_BYTES = 8 << 20
_HEADER_BYTES = 128  # a one-dimensional .npy header has this size whatever the length

_files: dict[int, Path] = {}  # the files of finished, named spools, keyed by their array's id


def file_of(array: object) -> Path | None:
    """The .npy file that holds exactly this array, if a spool wrote one."""
    return _files.get(id(array))


def flush_files(paths: Iterable[Path]) -> None:
    for path in paths:
        with path.open("r+b") as file:
            os.fsync(file.fileno())


def flush_in_background(arrays: Iterable[object]) -> None:
    """Sync the arrays' files on another thread, so that saving need not wait for the disk."""

    def flush() -> None:
        with suppress(OSError):
            flush_files(paths)

    if paths := [path for path in map(file_of, arrays) if path]:
        threading.Thread(target=flush, daemon=True).start()


@contextmanager
def _writing_to(folder: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = folder or tempfile.gettempdir()
        raise PtcmError(f"{place}: cannot write temporary files: {error.strerror}") from None


def disk_array(shape: tuple[int, ...], dtype: DTypeLike, folder: Path | None) -> np.ndarray:
    """A writable array in a temporary file."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    with _writing_to(folder), tempfile.TemporaryFile(dir=folder) as file:
        if hasattr(os, "posix_fallocate"):  # a full disk is then an error here, not a SIGBUS later
            os.posix_fallocate(file.fileno(), 0, size)
        file.truncate(size)
        return map_file(file, dtype, math.prod(shape), 0, writable=True).reshape(shape)


class Spool:
    """An append-only array. On disk it is a .npy file, which has no name unless `path` gives one.

    The pool's threads write it, so an array must not be changed once it is appended.
    """

    def __init__(self, dtype: DTypeLike, folder: Path | None, path: Path | None, pool: Pool) -> None:
        self.dtype, self.path, self.length = np.dtype(dtype), path, 0
        self._folder, self._pool, self._lock, self._written = folder, pool, threading.Lock(), 0
        self._writes: deque[tuple[Future[None], tuple[int, np.ndarray]]] = deque()
        self._pieces: list[np.ndarray] = []
        self._file: IO[bytes] | None = None

    def append(self, values: np.ndarray) -> None:
        values = np.ascontiguousarray(values, self.dtype).ravel()
        self.length += len(values)
        if self._file is None and self.length * self.dtype.itemsize <= IN_MEMORY_BYTES:
            self._pieces.append(values.copy())
            return
        if self._file is None:
            with _writing_to(self._folder):
                self._file = self.path.open("x+b") if self.path else tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        for piece in (*self._pieces, values):
            task, self._written = (_HEADER_BYTES + self._written, piece), self._written + piece.nbytes
            self._writes.append((self._pool.submit(self._write, task), task))
            self._wait(2 * self._pool.threads)  # as many tasks may be ahead of a write
        self._pieces.clear()

    def _write(self, task: tuple[int, np.ndarray]) -> None:
        assert self._file
        with self._lock, _writing_to(self._folder):
            self._file.seek(task[0])
            self._file.write(task[1].data)
            self._file.flush()

    def _wait(self, left: int) -> None:
        """Make here the writes that no thread has taken up, since all may be waiting on this one."""
        while self._writes and (len(self._writes) > left or self._writes[0][0].done()):
            future, task = self._writes.popleft()
            self._write(task) if future.cancel() else future.result()

    def finish(self) -> np.ndarray:
        if self._file is None:
            return np.concatenate([np.empty(0, self.dtype), *self._pieces])
        self._wait(0)
        description = {"descr": self.dtype.str, "fortran_order": False, "shape": (self.length,)}
        with _writing_to(self._folder), self._file as file:
            file.seek(0)
            np.lib.format.write_array_header_1_0(file, description)
            file.flush()
            array = map_file(file, self.dtype, self.length, _HEADER_BYTES)
        if self.path:
            _files[id(array)] = self.path
            weakref.finalize(array, lambda key: _files.pop(key).unlink(missing_ok=True), id(array))
        return array
