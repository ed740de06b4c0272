"""Every setting that shapes a model. The flags and the saved manifest both come from here."""

import numbers
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Self, TypeVar

import numpy as np

from ptcm_scale.corpora import BOUNDARIES, TOKENIZER_VERSION, TOKENIZERS, Tokenizer, TokenizerFunction
from ptcm_scale.errors import PtcmError, fraction, refuse, whole

MAX_DIMENSIONS = 4096

# The settings that are fixed once a text is counted. Counts can be added up only if they agree on these.
COUNTING = ["rho", "word_rho", "tail", "min_count", "max_vocab", "stopwords", "vocabulary"]
COUNTING += ["tokenizer", "keep_case", "stem", "boundary", "carry", "phrases", "phrase_list"]
DERIVING = ["method", "preset", "phi", "dim", "spelling", "keep_counts"]

Value = TypeVar("Value")
Check = Callable[[str, object], object]  # takes a setting's name and value, and gives the value to keep
Words = str | tuple[str, ...]  # a rule or a path, or the words themselves
GivenSettings = Mapping[str, object]  # the settings that were given, checked


def one_of(choices: Collection[str]) -> Check:
    def check(name: str, value: object) -> object:
        if not isinstance(value, str) or value not in choices:
            refuse(name, value, "one of " + ", ".join(choices))
        return value

    return check


def or_word(word: str, check: Check) -> Check:
    def either(name: str, value: object) -> object:
        try:
            return value if isinstance(value, str) and value == word else check(name, value)
        except PtcmError as error:
            raise PtcmError(str(error).replace(" must be ", f" must be {word} or ", 1)) from None

    return either


def switch(name: str, value: object) -> bool:
    if not isinstance(value, numbers.Real | np.bool_) or value not in (True, False):
        refuse(name, value, "True or False")
    return bool(value)


def _rho(name: str, value: object) -> float | tuple[float, ...]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return fraction(name, value)
    rates = tuple(fraction(name, rate) for rate in value) or refuse(name, value, "at least one number")
    return rates if len(rates) > 1 else rates[0]


def _word_rho(name: str, value: object) -> str | dict[str, float]:
    if isinstance(value, Mapping) and all(isinstance(word, str) for word in value):
        return {word: fraction(name, rate) for word, rate in value.items()}
    if not isinstance(value, str) or not re.fullmatch("frequency|file:.+", value):
        refuse(name, value, "frequency, file:PATH, or a dict from words to numbers")
    return value


def _word_list(name: str, value: object) -> Words:
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    words = tuple(value) if isinstance(value, Iterable) else (value,)
    if not all(isinstance(word, str) for word in words):
        refuse(name, value, "a string or a list of words")
    return tuple(sorted(set(map(str, words))))


def _stopwords(name: str, value: object) -> Words:
    choice = f"file:{value}" if isinstance(value, os.PathLike) else _word_list(name, value)
    if isinstance(choice, str) and not re.fullmatch(r"[A-Za-z]+|top:[0-9]{1,18}|file:.+", choice):
        refuse(name, value, "auto, none, top:N, file:PATH or a language")
    return choice.lower() if isinstance(choice, str) and choice.isalpha() else choice


def _name(name: str, value: object) -> str:
    return value if isinstance(value, str) else refuse(name, value, "a name")


def setting(default: Value, check: Check, metavar: str | None, help: str) -> Value:
    """A field with its check and its flag. `metavar` is N or X for a number, and None for a switch."""
    return field(default=default, metadata={"check": check, "metavar": metavar, "help": help})


@dataclass(frozen=True)
class SettingsBase:
    """A dataclass whose fields are made by `setting`."""

    @classmethod
    def choose(cls, **given: object) -> GivenSettings:
        """Check each value. None stands for the default, and is left out."""
        checks = {each.name: each.metadata["check"] for each in fields(cls)}
        return {name: checks[name](name, value) for name, value in given.items() if value is not None}

    @classmethod
    def of(cls, choices: GivenSettings) -> Self:
        return cls(**cls.choose(**choices))

    @classmethod
    def as_json(cls, choices: GivenSettings) -> dict[str, object]:
        values = {each.name: choices.get(each.name) for each in fields(cls)}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


@dataclass(frozen=True)
class Settings(SettingsBase):
    """A method and its presets may have other defaults: see `methods.registry.resolve`."""

    method: str = setting("ptcm-mi", _name, "NAME", "ptcm-mi (the default), or the paper's ptcm-a or ptcm")
    preset: str = setting("default", _name, "NAME", "fast, default, best, or paper: as in its section 4")
    rho: float | tuple[float, ...] = setting(
        0.75, _rho, "X[,X...]", "how much of the context outlasts each word (0.75; ptcm and ptcm-a: 0.7)"
    )
    word_rho: str | dict[str, float] | None = setting(
        None, _word_rho, "RULE", "a rho for each word: frequency, or file:PATH"
    )
    phi: float | str = setting(
        "auto", or_word("auto", fraction), "X", "weight of semantic feedback (auto; ptcm and ptcm-a: 0.4)"
    )
    phi_decay: int | None = setting(None, whole, "N", "ptcm: tokens after which phi has fallen to half")
    tail: float = setting(0.03, fraction, "X", "least weight in the context (0.03; ptcm and ptcm-a: 0.01)")
    dim: int = setting(
        300, partial(whole, most=MAX_DIMENSIONS), "N", "length of the vectors (300; more on a large text)"
    )
    spelling: float | None = setting(None, fraction, "X", "ptcm-mi: weight of spelling (0.5); 0 is off")
    keep: int | str | None = setting(
        None, or_word("all", whole), "N", "ptcm: learn in at least N blocks of text; all is exact"
    )
    start: str | None = setting(None, one_of(("zero", "uniform")), "NAME", "ptcm: zero (default) or uniform")
    min_count: int = setting(5, whole, "N", "drop words seen fewer times (5)")
    max_vocab: int | None = setting(None, whole, "N", "keep at most this many words")
    stopwords: Words = setting(
        "auto", _stopwords, "RULE", "auto, none, top:N, file:PATH or a language (auto)"
    )
    vocabulary: Words | None = setting(
        None, _word_list, "PATH", "keep just the words of a list, model or counts"
    )
    tokenizer: str = setting("words", one_of((*TOKENIZERS, "callable")), "NAME", "words, whitespace or nltk")
    keep_case: bool = setting(False, switch, None, "do not lower-case")
    stem: str | None = setting(
        None, lambda n, v: _name(n, v).lower(), "LANGUAGE", "stem with NLTK's Snowball"
    )
    boundary: str = setting(
        "document",
        one_of(BOUNDARIES),
        "NAME",
        "where context resets: none, document (the default), paragraph, sentence, line",
    )
    carry: float | None = setting(None, fraction, "X", "how much of the context outlasts a boundary (none)")
    phrases: bool = setting(
        False, switch, None, "find set phrases and join them, as new_york and rule_of_law"
    )
    phrase_list: Words | None = setting(None, _word_list, "PATH", "join these phrases, one on each line")
    keep_counts: bool = setting(
        False, switch, None, "keep the full counts, for exact updates, merge and derive; they reveal the text"
    )

    def make_tokenizer(
        self, function: TokenizerFunction | None = None, version: int = TOKENIZER_VERSION
    ) -> Tokenizer:
        return Tokenizer(self.tokenizer, self.keep_case, self.stem, self.boundary, function, version)
