"""How kernels are compiled and cached.

Numba's cache notices edits to a kernel's own file only. So a kernel calls helpers from its own
file, or from intrinsics.py or characters.py; after editing those, delete the __pycache__ folders in kernels/.
"""

import functools
import logging
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import TypeVar, cast

import numba
import numpy as np
from numba.core import event

from ptcm_scale.kernels.interrupts import aside

Array = np.ndarray
Function = TypeVar("Function", bound=Callable[..., object])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}


class _CompileNotice(event.Listener):
    """Says once why the first run is slow."""

    said = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.said and str(compilation.data["dispatcher"].py_func.__module__).startswith(__package__):
            _CompileNotice.said = True
            logging.getLogger(__package__).warning("compiling kernels for the first time; they are cached")

    def on_end(self, compilation: event.Event) -> None:
        pass


def _private_cache_folder() -> str:
    """A temporary folder that only this user can write to: cached kernels are code."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    folder = os.path.join(tempfile.gettempdir(), f"ptcm-scale-kernels-{user}")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    status = os.lstat(folder)
    if user != status.st_uid or (os.name == "posix" and status.st_mode & 0o077):
        raise PermissionError(folder)
    return folder


def _cached(function: Callable[..., object]) -> numba.core.dispatcher.Dispatcher:
    with suppress(RuntimeError):  # neither the install nor the home folder is writable
        return numba.njit(cache=True, **_OPTIONS)(function)
    usual = numba.config.CACHE_DIR
    try:
        numba.config.CACHE_DIR = _private_cache_folder()
        return numba.njit(cache=True, **_OPTIONS)(function)
    except (RuntimeError, OSError):
        return numba.njit(**_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = usual


def _load_without_the_compiler(dispatcher: numba.core.dispatcher.Dispatcher) -> None:
    """Numba sets up its whole compiler before it reads the cache, which takes half a second.

    Cached kernels need only its runtime. This changes one kernel's own cache object, and nothing that
    other code shares. Should Numba's insides change, the usual way is taken.
    """

    def load(signature: object, context: object) -> object:
        with suppress(Exception):
            from numba.core.runtime import rtsys

            rtsys.initialize(context)
            return cache._load_overload(signature, context)
        return usual(signature, context)

    with suppress(AttributeError):
        cache, usual = dispatcher._cache, dispatcher._cache.load_overload
        cache.load_overload = load


def _one_type(value: object) -> object:
    """Hide an array's read-only flag, for which Numba would compile each kernel a second time."""
    if not isinstance(value, np.ndarray) or value.flags.writeable:
        return value
    interface = value.__array_interface__ | {"data": (value.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=value))


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache the machine code."""
    compiled = _cached(function)
    _load_without_the_compiler(compiled)

    def load_or_compile(signature: object, usual: Callable[[object], object] = compiled.compile) -> object:
        with event.install_listener("numba:compile", _CompileNotice()):
            return usual(signature)

    compiled.compile = functools.partial(aside, load_or_compile)

    @functools.wraps(function)
    def call(*arguments: object) -> object:
        return compiled(*map(_one_type, arguments))

    return cast(Function, call)


def reordering_helper(function: Function) -> Function:
    """A helper whose sums may be reordered, and so vectorised. The order is fixed once compiled."""
    return cast(Function, numba.njit(fastmath={"reassoc", "contract"}, **_HELPER_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It can't allocate, and so counts no references."""
    return cast(Function, numba.njit(forceinline=True, **_HELPER_OPTIONS)(function))
