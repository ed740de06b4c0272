"""Memory-mapped arrays that hold no file descriptor. With `mmap.mmap`, the descriptors would run out."""

import ctypes
import mmap
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale.runtime.resources import resident_memory

_MIN_MAPPED_BYTES = 1 << 16  # smaller files are read instead, since the number of mappings is limited too

_mappings: "weakref.WeakSet[_Mapping]" = weakref.WeakSet()
_lock = threading.RLock()


@cache
def _libc() -> ctypes.CDLL:
    libc, span = ctypes.CDLL(None, use_errno=True), (ctypes.c_void_p, ctypes.c_size_t)
    libc.mmap.restype, libc.mmap.argtypes = ctypes.c_ssize_t, (*span, *(ctypes.c_int,) * 3, ctypes.c_long)
    libc.munmap.argtypes, libc.madvise.argtypes = span, (*span, ctypes.c_int)
    return libc


class _Mapping:
    """A file mapping, unmapped when the last array that views it is freed."""

    def __init__(self, file: IO[bytes], size: int, writable: bool) -> None:
        protection = mmap.PROT_READ | mmap.PROT_WRITE * writable
        address = _libc().mmap(None, size, protection, mmap.MAP_SHARED, file.fileno(), 0)
        if address == -1:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        self.range = address, size
        data = (address, not writable)
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (size,), "data": data}
        weakref.finalize(self, _libc().munmap, address, size).atexit = False
        with _lock:
            _mappings.add(self)


def map_file(
    file: IO[bytes], dtype: DTypeLike, length: int, offset: int, writable: bool = False
) -> np.ndarray:
    size = offset + length * np.dtype(dtype).itemsize
    if size < _MIN_MAPPED_BYTES and not writable:
        file.seek(offset)
        return np.frombuffer(file.read(size - offset), dtype)
    if os.name != "posix":
        access = mmap.ACCESS_WRITE if writable else mmap.ACCESS_READ
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=access), dtype, length, offset)
    return np.asarray(_Mapping(file, size, writable))[offset:].view(dtype)


def release_pages(*arrays: np.ndarray) -> None:
    """Take contiguous arrays out of the resident set, if they are mapped from files."""
    with _lock:
        ranges = [mapping.range for mapping in _mappings]
    for array in arrays:
        start = array.ctypes.data // mmap.PAGESIZE * mmap.PAGESIZE
        if any(address <= start < address + size for address, size in ranges):
            _libc().madvise(start, array.ctypes.data + array.nbytes - start, mmap.MADV_DONTNEED)


def release_mapped_pages(above: float) -> None:
    """Drop all mapped pages if the resident set exceeds `above` bytes. They are read again when needed."""
    if resident_memory() > above:
        with _lock:
            mappings = list(_mappings)
        for mapping in mappings:
            _libc().madvise(*mapping.range, mmap.MADV_DONTNEED)
        if hasattr(_libc(), "malloc_trim"):  # glibc keeps what threads have freed
            _libc().malloc_trim(0)


@contextmanager
def releasing_pages(above: float) -> Iterator[None]:
    """Within the block, drop mapped pages whenever the resident set exceeds `above` bytes."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.01):
            release_mapped_pages(above)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
