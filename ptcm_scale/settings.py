"""Internal. Every setting that shapes a model. The flags and the saved manifest both come from here."""

import math
import numbers
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NoReturn, Self

from ptcm_scale.corpora.errors import PtcmError, option
from ptcm_scale.corpora.words import BOUNDARIES, TOKENIZERS, Tokenizer

METHODS = ("ptcm-mi", "ptcm-a", "ptcm")
PRESETS = ("fast", "default", "best", "paper")
MOST_DIMENSIONS = 4096

_COMMON: dict[str, Any] = {"preset": "default", "dim": 300, "min_count": 5, "stopwords": "auto"}
_COMMON |= {"tokenizer": "words", "keep_case": False, "boundary": "document", "phrases": False}
_PAPER = {"rho": 0.7, "tail": 0.01, "phi": 0.4}
_BY_METHOD: dict[str, dict[str, Any]] = {
    "ptcm-mi": {"rho": 0.75, "tail": 0.03, "phi": "auto", "spelling": 0.5},
    "ptcm-a": _PAPER,
    "ptcm": _PAPER | {"start": "zero"},
}
_BY_PRESET: dict[str, dict[str, Any]] = {
    "fast": {"dim": 180, "tail": 0.15},
    "best": {"dim": 380, "spelling": 0.6},
    "paper": {"tail": 0.0, "keep": "all", "min_count": 1, "stopwords": "none"},
}
_ONLY_FOR = {"spelling": "ptcm-mi", "keep": "ptcm", "start": "ptcm", "phi_decay": "ptcm"}

# What counting fixes. Counts can be added up only if they agree on these.
COUNTING = ("rho", "word_rho", "tail", "min_count", "max_vocab", "stopwords", "vocabulary")
COUNTING += ("tokenizer", "keep_case", "stem", "boundary", "phrases")  # type: ignore[assignment]
DERIVING = ("method", "preset", "phi", "dim", "spelling")

Check = Callable[[str, Any], Any]


def refuse(name: str, value: Any, expected: str) -> NoReturn:
    raise PtcmError(f"{option(name)} must be {expected}, not {value!r}")


def fraction(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 <= float(value) < 1:
        refuse(name, value, "a number from 0 up to, but not including, 1")
    return float(value)


def whole(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        refuse(name, value, f"a whole number from {least} " + (f"to {most}" if most < math.inf else "up"))
    return int(value)


def one_of(choices: Collection[str]) -> Check:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, str) or value not in choices:
            refuse(name, value, "one of " + ", ".join(choices))
        return value

    return check


def _count(name: str, value: Any) -> int:
    return min(whole(name, value), 1 << 62)


def or_word(word: str, check: Check) -> Check:
    def either(name: str, value: Any) -> Any:
        try:
            return value if isinstance(value, str) and value == word else check(name, value)
        except PtcmError as error:
            raise PtcmError(str(error).replace(" must be ", f" must be {word} or ", 1)) from None

    return either


def switch(name: str, value: Any) -> bool:
    if value not in (True, False):
        refuse(name, value, "True or False")
    return bool(value)


def _rho(name: str, value: Any) -> float | tuple[float, ...]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return fraction(name, value)
    rates = tuple(fraction(name, rate) for rate in value) or refuse(name, value, "at least one number")
    return rates if len(rates) > 1 else rates[0]


def _word_rho(name: str, value: Any) -> str | dict[str, float]:
    if isinstance(value, Mapping) and all(isinstance(word, str) for word in value):
        return {word: fraction(name, rate) for word, rate in value.items()}
    if not isinstance(value, str) or not re.fullmatch("frequency|file:.+", value):
        refuse(name, value, "frequency, file:PATH, or a dict from words to numbers")
    return value


def _word_list(name: str, value: Any) -> str | tuple[str, ...]:
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    words = tuple(value) if isinstance(value, Iterable) else (value,)
    if not all(isinstance(word, str) for word in words):
        refuse(name, value, "a string or a list of words")
    return tuple(sorted(set(words)))


def _stopwords(name: str, value: Any) -> str | tuple[str, ...]:
    choice = f"file:{value}" if isinstance(value, os.PathLike) else _word_list(name, value)
    if isinstance(choice, str) and not re.fullmatch(r"[A-Za-z]+|top:[0-9]+|file:.+", choice):
        refuse(name, value, "auto, none, top:N, file:PATH or a language")
    return choice.lower() if isinstance(choice, str) and choice.isalpha() else choice


def _language(name: str, value: Any) -> str:
    return value.lower() if isinstance(value, str) else refuse(name, value, "the name of a language")


def setting(check: Check, metavar: str | None, help: str) -> Any:
    return field(default=None, metadata={"check": check, "metavar": metavar, "help": help})


@dataclass(frozen=True)
class Checked:
    """Fields made by `setting`, each checked on construction."""

    def __post_init__(self) -> None:
        for each in fields(self):
            if (value := getattr(self, each.name)) is not None:
                object.__setattr__(self, each.name, each.metadata["check"](each.name, value))

    def as_dict(self) -> dict[str, Any]:
        return {
            name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()
        }


@dataclass(frozen=True)
class Settings(Checked):
    """None stands for the default, until `with_defaults` fills it in."""

    method: str = setting(one_of(METHODS), "NAME", "ptcm-mi (the default), or the paper's ptcm-a or ptcm")
    preset: str = setting(one_of(PRESETS), "NAME", "fast, default, best, or paper: online, nothing dropped")
    rho: Any = setting(_rho, "X[,X...]", "how much of the context outlasts each word (0.75; paper's: 0.7)")
    word_rho: Any = setting(_word_rho, "RULE", "a rho for each word: frequency, or file:PATH")
    phi: Any = setting(or_word("auto", fraction), "X", "weight of semantic feedback (auto; paper's: 0.4)")
    phi_decay: int | None = setting(_count, "N", "ptcm: tokens after which phi has fallen to half")
    tail: float = setting(fraction, "X", "weight below which a word leaves the context (0.03; paper's: 0.01)")
    dim: int = setting(lambda n, v: whole(n, v, 1, MOST_DIMENSIONS), "N", "length of the vectors (300)")
    spelling: float = setting(fraction, "X", "ptcm-mi: how far rare words lean on their spelling; 0 is off")
    keep: Any = setting(or_word("all", _count), "N", "ptcm: entries kept of a dense vector, or all")
    start: str = setting(one_of(("zero", "uniform")), "NAME", "ptcm: zero (the default) or uniform")
    min_count: int = setting(_count, "N", "drop words seen fewer times (5)")
    max_vocab: int | None = setting(_count, "N", "keep at most this many words")
    stopwords: Any = setting(_stopwords, "RULE", "auto (the default), none, top:N, file:PATH or a language")
    vocabulary: Any = setting(_word_list, "PATH", "keep just the words of this word list, model or counts")
    tokenizer: str = setting(one_of((*TOKENIZERS, "callable")), "NAME", "words, whitespace or nltk")
    keep_case: bool = setting(switch, None, "do not lower-case")
    stem: str | None = setting(_language, "LANGUAGE", "stem with NLTK's Snowball stemmer")
    boundary: str = setting(
        one_of(BOUNDARIES),
        "NAME",
        "where context resets: none, document (the default), paragraph, sentence, line",
    )
    phrases: bool = setting(switch, None, "join frequent pairs of high mutual information, as new_york")

    def with_defaults(self) -> Self:
        given = {name: value for name, value in vars(self).items() if value is not None}
        method = given.pop("method", "ptcm-mi")
        if self.preset == "paper" and method != "ptcm-a":
            method = "ptcm"
        elif self.preset not in (None, "default") and method != "ptcm-mi":
            raise PtcmError(f"{option('preset')} {self.preset} does not go with {option('method')} {method}")
        for name, only in _ONLY_FOR.items():
            if name in given and method != only:
                raise PtcmError(f"{option(name)} applies only to {option('method')} {only}")
        if self.word_rho is not None and isinstance(self.rho, tuple):
            raise PtcmError(f"{option('word_rho')} needs a single {option('rho')}")
        defaults = _COMMON | _BY_METHOD[method] | _BY_PRESET.get(self.preset, {})
        return replace(self, **(defaults | given | {"method": method}))

    def make_tokenizer(self, function: Callable[[str], Iterable[str]] | None = None) -> Tokenizer:
        return Tokenizer(self.tokenizer, self.keep_case, self.stem, self.boundary, function)


def automatic_phi(tokens: int) -> float:
    """Feedback helps while text is scarce (section 5.1.2): 0.4 up to 2M tokens, falling to 0 at 12M."""
    return round(0.4 * min(1.0, max(0.0, math.log(12e6 / max(tokens, 1)) / math.log(6))), 3)
