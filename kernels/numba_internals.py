"""Every use of Numba's private interfaces. pyproject.toml caps Numba at the last version that was tested.

They are used to load precompiled kernels from `built/`, to invalidate the cache when a helper in another file
changes, and to load a cached kernel without initialising the compiler. Only our own kernels are affected.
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

Dispatcher = Any  # Numba's annotations omit its private attributes
Wrapper = Callable[..., object]

_HERE = Path(__file__).parent
_BUILT = _HERE / "built"

# For a function that only kernels call: no Python wrapper, and no reference counts.
HELPER_OPTIONS = {"no_cpython_wrapper": True, "_nrt": False}


@functools.cache
def _source_hash(file: str) -> str:
    """A hash of a kernel's file and of the shared helper files, whose changes Numba would overlook."""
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
    default_folder = numba.config.CACHE_DIR
    try:
        numba.config.CACHE_DIR = _private_folder()
        return numba.njit(cache=True, **options)(function)
    except (RuntimeError, OSError):
        return numba.njit(**options)(function)
    finally:
        numba.config.CACHE_DIR = default_folder


def _patch_cache(dispatcher: Dispatcher, source_hash: str) -> None:
    own = dispatcher._cache
    built = copy.copy(own)
    default_load = own.load_overload
    index_file, name = type(own._cache_file), own._impl.filename_base
    own._cache_file = index_file(str(own.cache_path), name, source_hash)
    built._cache_file = index_file(str(_BUILT), name, source_hash)
    if "PTCM_BUILDING_KERNELS" in os.environ:  # set by setup.py
        _BUILT.mkdir(exist_ok=True)
        own._cache_file = built._cache_file

    def load(signature: object, context: object) -> object:
        """Load with only Numba's runtime initialised: setting up its compiler takes half a second."""
        for cache in (own,) if numba.config.BOUNDSCHECK else (built, own):
            with suppress(Exception):
                from numba.core.runtime import rtsys

                rtsys.initialize(context)
                if found := cache._load_overload(signature, context):
                    return found
        return default_load(signature, context)

    own.load_overload = load


def cached(function: Callable[..., object], options: Mapping[str, object], wrapper: Wrapper) -> Dispatcher:
    """A caching dispatcher that calls `wrapper(compile, signature)` to load or compile the function."""
    dispatcher = _dispatcher(function, options)
    with suppress(AttributeError, TypeError, OSError):
        _patch_cache(dispatcher, _source_hash(function.__code__.co_filename))
    dispatcher.compile = functools.partial(wrapper, dispatcher.compile)
    return dispatcher
