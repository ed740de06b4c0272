"""A memory budget, and the temporary files that take what does not fit in it."""

import math
import os
import threading
import uuid
import weakref
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale.errors import PtcmError, option, plural
from ptcm_scale.runtime.pool import SERIAL
from ptcm_scale.runtime.resources import MB, default_budget, format_size
from ptcm_scale.runtime.spool import Spool, disk_array

PathLike = str | os.PathLike[str]

_INTERPRETER_BYTES = 256 * MB  # Python, NumPy, and Numba while it compiles
BYTES_PER_THREAD = 48 * MB  # the blocks that a thread has in flight
_MIN_WORKING_BYTES = 96 * MB


class Scratch:
    def __init__(self, budget: int | None = None, threads: int = 1, folder: PathLike | None = None) -> None:
        self.folder = None if folder is None else Path(folder)
        if self.folder and not (self.folder.is_dir() and os.access(self.folder, os.W_OK)):
            raise PtcmError(f"{option('tmp')} {folder}: not a folder that can be written to")
        overhead = _INTERPRETER_BYTES + threads * BYTES_PER_THREAD
        # If no budget was asked for, try even on a crowded machine.
        self.budget = max(default_budget(), overhead + _MIN_WORKING_BYTES) if budget is None else budget
        self.working_memory = self.budget - overhead
        self.require(_MIN_WORKING_BYTES, plural(threads, "thread"))
        self._lock = threading.Lock()
        self.pool = SERIAL  # writes the spools
        self.name_files = False  # named files in `folder` can be linked into a model, not copied
        self._arrays: weakref.WeakValueDictionary[int, np.ndarray] = weakref.WeakValueDictionary()

    def require(self, size: float, purpose: str) -> None:
        """Raise unless `size` bytes fit in the budget beside the interpreter and the threads' blocks."""
        if size > self.working_memory:
            minimum = format_size(self.budget - self.working_memory + size)
            raise PtcmError(
                f"{option('memory')} {format_size(self.budget)} is too small for {purpose}: "
                f"the smallest that works is {minimum}"
            )

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> np.ndarray:
        """An uninitialised array: in memory until such arrays fill half the working memory, then on disk."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        with self._lock:
            if size <= MB or size + sum(a.nbytes for a in self._arrays.values()) <= self.working_memory / 2:
                array = np.empty(shape, dtype)
                self._arrays[id(array)] = array
                return array
        return disk_array(shape, dtype, self.folder)

    def spool(self, dtype: DTypeLike, lasting: bool = False) -> Spool:
        """An append-only array. `lasting` means that it is likely to be saved."""
        named = lasting and self.name_files and self.folder
        return Spool(dtype, self.folder, named / f"{uuid.uuid4().hex}.npy" if named else None, self.pool)

    def joined(self, pieces: Iterable[np.ndarray], dtype: DTypeLike, lasting: bool = False) -> np.ndarray:
        """Concatenate the pieces, on disk if they are large."""
        spool = self.spool(dtype, lasting)
        for piece in pieces:
            spool.append(piece)
        return spool.finish()

    def spill(self, *arrays: np.ndarray) -> list[np.ndarray]:
        """Copies of 1-D arrays. Unless they are tiny, the copies share one temporary file."""
        if sum(array.nbytes for array in arrays) < MB // 4:
            return [array.copy() for array in arrays]
        ends = np.cumsum([-(-array.nbytes // 8) * 8 for array in arrays])
        parts = np.split(disk_array((int(ends[-1]),), np.uint8, self.folder), ends[:-1])
        moved = [part[: array.nbytes].view(array.dtype) for part, array in zip(parts, arrays, strict=True)]
        for target, array in zip(moved, arrays, strict=True):
            target[:] = array
        return moved
