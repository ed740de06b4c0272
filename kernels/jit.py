"""Decorators that compile kernels. A kernel may call helpers in its file, intrinsics.py or characters.py."""

import functools
import logging
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import TypeVar, cast

import numba
import numpy as np
from numba.core import event

from ptcm_scale.kernels.interrupts import run_in_thread
from ptcm_scale.kernels.numba_internals import HELPER_OPTIONS, cached

Array = np.ndarray
Function = TypeVar("Function", bound=Callable[..., object])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = _OPTIONS | HELPER_OPTIONS


class _CompileNotice(event.Listener):
    """Warns once that kernels are being compiled, which explains a slow run. A terminal shows each."""

    shown = False

    def on_start(self, compilation: event.Event) -> None:
        function = compilation.data["dispatcher"].py_func
        if not str(function.__module__).startswith(__package__):
            return
        if not self.shown:
            _CompileNotice.shown = True
            logging.getLogger(__package__).warning("compiling kernels that no earlier run has needed")
        self._show(f"compiling {function.__name__}")

    def on_end(self, compilation: event.Event) -> None:
        self._show("")

    def _show(self, status: str) -> None:
        if sys.stderr is not None and sys.stderr.isatty():
            print(f"\r{status:40}\r", end="", file=sys.stderr, flush=True)


def _as_writable(value: object) -> object:
    """Hide an array's read-only flag, for which Numba would compile each kernel a second time."""
    if type(value) is tuple:
        return tuple(map(_as_writable, value))
    if not isinstance(value, np.ndarray) or value.flags.writeable:
        return value
    interface = value.__array_interface__ | {"data": (value.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=value))


def _compile_with_notice(compile: Callable[[object], object], signature: object) -> object:
    with event.install_listener("numba:compile", _CompileNotice()):
        return compile(signature)


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache the machine code."""
    compiled = cached(function, _OPTIONS, functools.partial(run_in_thread, _compile_with_notice))

    @functools.wraps(function)
    def call(*arguments: object) -> object:
        return compiled(*map(_as_writable, arguments))

    return cast(Function, call)


def reordering_helper(function: Function) -> Function:
    """A helper whose sums may be reordered, and so vectorised. The order is fixed once compiled."""
    return cast(Function, numba.njit(fastmath={"reassoc", "contract"}, **_HELPER_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It can't allocate, since reference counting is off."""
    return cast(Function, numba.njit(forceinline=True, **_HELPER_OPTIONS)(function))
