"""How kernels are compiled and cached.

Numba's cache notices edits to a kernel's own file only. So a kernel calls helpers from its own
file, or from intrinsics.py; after editing that one, delete kernels/__pycache__.
"""

import functools
import logging
import os
import tempfile
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Array = np.ndarray
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _CompileNotice(event.Listener):
    """Says once why the first run is slow."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.said = True
            logging.getLogger(__package__).warning("compiling kernels for the first time; they are cached")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def _private_cache_folder() -> str:
    """A temporary folder that only this user can write to: cached kernels are code."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    folder = os.path.join(tempfile.gettempdir(), f"ptcm-scale-kernels-{user}")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    status = os.lstat(folder)
    if user != status.st_uid or (os.name == "posix" and status.st_mode & 0o077):
        raise PermissionError(folder)
    return folder


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Callable[..., Any]:
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the home folder is writable
        pass
    usual = numba.config.CACHE_DIR
    try:
        numba.config.CACHE_DIR = _private_cache_folder()
        return numba.njit(cache=True, **options)(function)
    except (RuntimeError, OSError):
        return numba.njit(**options)(function)
    finally:
        numba.config.CACHE_DIR = usual


def _load_without_the_compiler(dispatcher: Any) -> None:
    """Numba sets up its whole compiler before it reads the cache, which takes half a second.

    Cached kernels need only its runtime. Should Numba's insides change, the usual way is taken.
    """
    cache = getattr(dispatcher, "_cache", None)
    if cache is None or not hasattr(cache, "_load_overload"):
        return
    usual = cache.load_overload

    def load(signature: Any, context: Any) -> Any:
        try:
            from numba.core.runtime import rtsys

            rtsys.initialize(context)
            return cache._load_overload(signature, context)
        except Exception:
            return usual(signature, context)

    cache.load_overload = load


def _one_type(value: Any) -> Any:
    """Hide an array's read-only flag, for which Numba would compile each kernel a second time."""
    if not isinstance(value, np.ndarray) or value.flags.writeable:
        return value
    interface = value.__array_interface__ | {"data": (value.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=value))


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache the machine code."""
    compiled = _cached(function, _OPTIONS)
    _load_without_the_compiler(compiled)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled(*map(_one_type, arguments))

    return cast(Function, call)


def reordering_helper(function: Function) -> Function:
    """A helper whose sums may be reordered, and so vectorised. The order is fixed once compiled."""
    return cast(
        Function,
        numba.njit(no_cpython_wrapper=True, _nrt=False, fastmath={"reassoc", "contract"}, **_OPTIONS)(
            function
        ),
    )


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It can't allocate, and so counts no references."""
    return cast(
        Function, numba.njit(no_cpython_wrapper=True, forceinline=True, _nrt=False, **_OPTIONS)(function)
    )
