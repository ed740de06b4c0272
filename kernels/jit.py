"""How kernels are compiled. One calls helpers from its own file, intrinsics.py or characters.py only."""

import functools
import logging
from collections.abc import Callable
from types import SimpleNamespace
from typing import TypeVar, cast

import numba
import numpy as np
from numba.core import event

from ptcm_scale.kernels.caching import cached
from ptcm_scale.kernels.interrupts import aside

Array = np.ndarray
Function = TypeVar("Function", bound=Callable[..., object])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}


class _CompileNotice(event.Listener):
    """Says once why a run is slow."""

    said = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.said and str(compilation.data["dispatcher"].py_func.__module__).startswith(__package__):
            _CompileNotice.said = True
            logging.getLogger(__package__).warning("compiling kernels that no earlier run has needed")

    def on_end(self, compilation: event.Event) -> None:
        pass


def _one_type(value: object) -> object:
    """Hide an array's read-only flag, for which Numba would compile each kernel a second time."""
    if type(value) is tuple:
        return tuple(map(_one_type, value))
    if not isinstance(value, np.ndarray) or value.flags.writeable:
        return value
    interface = value.__array_interface__ | {"data": (value.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=value))


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache the machine code."""
    compiled = cached(function, _OPTIONS)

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
