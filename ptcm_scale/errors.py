"""One-line errors for bad input, and the argument checks that raise them."""

import importlib
import math
import numbers
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import NoReturn

_as_flags = False


class PtcmError(ValueError):
    """Bad input, a bad setting or a damaged file. The message names it, and the cause."""

    __module__ = "ptcm_scale"


class NoWordsError(PtcmError):
    """The text and settings leave no words to learn, so retrying cannot help."""


class MissingFileError(PtcmError, FileNotFoundError):
    """A path that does not exist."""


class UnknownWordError(KeyError):
    """A word that a model or a grammar does not have."""

    def __str__(self) -> str:
        return str(self.args[0])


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


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def printable(word: str) -> str:
    """A word with its control characters and line breaks escaped, safe on a terminal and in XML."""
    return "".join(
        repr(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") or c in "\ufffe\uffff" else c
        for c in word
    )


def _brief(value: object) -> str:
    if isinstance(value, int) and abs(value) >> 128:  # Python refuses to print the longest
        return f"a number of some {int(value.bit_length() * 0.301):,} digits"
    return repr(value)[:200]


def refuse(name: str, value: object, expected: str) -> NoReturn:
    raise PtcmError(f"{option(name)} must be {expected}, not {_brief(value)}")


def fraction(name: str, value: object) -> float:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        in_range = value < 1 and not value < 0 and float(value) < 1  # float() may round up to 1
        if in_range:
            return float(value)
    refuse(name, value, "a number from 0 up to, but not including, 1")


def whole(name: str, value: object, least: int = 1, most: float = math.inf) -> int:
    """Check that `value` is an integer from `least` to `most`. It is capped at 2**62, above any count."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        refuse(name, value, f"a whole number from {least} " + (f"to {most}" if most < math.inf else "up"))
    return min(int(value), 1 << 62)


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        advice = f'run pip install ".[{extra}]" in the ptcm-scale folder'
        raise PtcmError(f"this needs {package}: {advice}") from None
