"""Errors that are the user's to fix, each one line long."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

_as_flags = False


class PtcmError(ValueError):
    """Bad input, a bad setting or a damaged file. The message names it, and the cause."""

    __module__ = "ptcm_scale"


class MissingFileError(PtcmError, FileNotFoundError):
    """A path that does not exist."""


@contextmanager
def spell_options_as_flags() -> Iterator[None]:
    global _as_flags
    _as_flags = True
    try:
        yield
    finally:
        _as_flags = False


def option(name: str) -> str:
    """A setting's name as the user types it: `min_count` in Python, `--min-count` in the shell."""
    return "--" + name.replace("_", "-") if _as_flags else name


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise PtcmError(
            f'this needs {module.partition(".")[0]}: run pip install ".[{extra}]" in the ptcm-scale folder'
        ) from None
