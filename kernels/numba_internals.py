"""Every use of Numba's private interfaces. pyproject.toml caps Numba at the last version that was tested.

They load machine code from `built/`, where it is put when the package is built; notice an edit to a helper in
another file; and load a cached kernel without setting up the compiler. Only our own kernels are affected.
"""

import copy
import functools
import hashlib
import os
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

Dispatcher = Any  # Numba's annotations leave out the insides

_HERE = Path(__file__).parent
_BUILT = _HERE / "built"
_BUILDING = "PTCM_BUILDING_KERNELS"  # set by setup.py

# For a function that only kernels call: no Python wrapper, and no reference counts.
HELPER_OPTIONS = {"no_cpython_wrapper": True, "_nrt": False}


@functools.cache
def _stamp(file: str) -> str:
    """Of a kernel's file, and of those that any kernel may take helpers from, which Numba would overlook."""
    sources = [Path(file), *sorted(_HERE.glob("*.py")), _HERE / "text" / "characters.py"]
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


def _private_folder() -> str:
    """A temporary folder that only this user can write to: cached kernels are code."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    folder = os.path.join(tempfile.gettempdir(), f"ptcm-scale-kernels-{user}")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    status = os.lstat(folder)
    if user != status.st_uid or (os.name == "posix" and status.st_mode & 0o077):
        raise PermissionError(folder)
    return folder


def _dispatcher(function: Callable[..., object], options: Mapping[str, object]) -> Dispatcher:
    with suppress(RuntimeError):  # neither the install nor the home folder is writable
        return numba.njit(cache=True, **options)(function)
    usual = numba.config.CACHE_DIR
    try:
        numba.config.CACHE_DIR = _private_folder()
        return numba.njit(cache=True, **options)(function)
    except (RuntimeError, OSError):
        return numba.njit(**options)(function)
    finally:
        numba.config.CACHE_DIR = usual


def _adopt(dispatcher: Dispatcher, stamp: str) -> None:
    own, built, usual = dispatcher._cache, copy.copy(dispatcher._cache), dispatcher._cache.load_overload
    index, name = type(own._cache_file), own._impl.filename_base
    own._cache_file, built._cache_file = (index(str(home), name, stamp) for home in (own.cache_path, _BUILT))
    if _BUILDING in os.environ:
        _BUILT.mkdir(exist_ok=True)
        own._cache_file = built._cache_file

    def load(signature: object, context: object) -> object:
        """Numba would first set up its whole compiler, which takes half a second. Its runtime is enough."""
        for cache in (own,) if numba.config.BOUNDSCHECK else (built, own):
            with suppress(Exception):
                from numba.core.runtime import rtsys

                rtsys.initialize(context)
                if found := cache._load_overload(signature, context):
                    return found
        return usual(signature, context)

    own.load_overload = load


def cached(function: Callable[..., object], options: Mapping[str, object]) -> Dispatcher:
    dispatcher = _dispatcher(function, options)
    with suppress(AttributeError, TypeError, OSError):
        _adopt(dispatcher, _stamp(function.__code__.co_filename))
    return dispatcher


def wrap_compilation(dispatcher: Dispatcher, wrapper: Callable[..., object]) -> None:
    """Make Numba call `wrapper(compile, signature)` wherever it would load or compile the kernel."""
    dispatcher.compile = functools.partial(wrapper, dispatcher.compile)
