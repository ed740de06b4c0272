"""How the context forgets: eq. 28, with the extensions of section 5.1.1."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ptcm_scale.corpora import Tokenizer, read_lines
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.runtime import Progress
from ptcm_scale.settings import Settings

_MIN_TAIL = 2.0**-53  # with tail = 0, a word leaves once it can't change a float64 context's sum
_SUBSAMPLING_THRESHOLD = 3e-4  # under word_rho="frequency", words commoner than this move the context less


@dataclass(frozen=True)
class ContextDrift:
    """The decay of the context. Several rates give their mean context. A boundary decays it by `carry`."""

    rates: tuple[float, ...]
    tail: float
    by_word: np.ndarray  # each word's rho; empty if they all share one
    carry: float  # a boundary's rho

    @classmethod
    def of(cls, settings: Settings, word_rho: Mapping[str, float], words: Sequence[str]) -> Self:
        rates = settings.rho if isinstance(settings.rho, tuple) else (settings.rho,)
        by_word = [word_rho.get(word, rates[0]) for word in words] if word_rho else []
        tail = max(settings.tail, _MIN_TAIL)
        return cls(rates, tail, np.array(by_word, np.float64), settings.carry or 0.0)

    def lags(self, tokens: int) -> int:
        """An upper bound on the number of words in a context."""
        slowest = max(*self.rates, self.carry, self.by_word.max(initial=0))
        return max(1, min(tokens, 2 + int(math.log(self.tail) / math.log(slowest)))) if slowest else 1

    def weights(self, tokens: int) -> np.ndarray:
        """The weight of the word at each lag, where all words share their rho."""
        total = np.zeros(self.lags(tokens))
        for rho in self.rates:
            remaining = np.cumprod([1.0, *np.full(len(total) - 1, rho)])
            total += (1 - rho) * remaining * (remaining >= self.tail) / len(self.rates)
        return total if len(self.by_word) or self.carry else np.trim_zeros(total, "b")

    @property
    def newest_weight(self) -> float:
        """The weight of the previous word, 1 - rho; the smallest, if rho differs by word."""
        return float(1 - (self.by_word.max() if len(self.by_word) else np.mean(self.rates)))

    def for_kernels(self, tokens: int, size: int) -> tuple[np.ndarray, np.ndarray, float, float]:
        """The weights by lag, each word's rho (empty if the weights suffice), the tail and the carry."""
        by_word = self.table(size)[0] if self.carry else self.by_word
        return self.weights(tokens), by_word, float(self.tail), float(self.carry)

    def table(self, size: int) -> np.ndarray:
        """The rho of each word (column) in each context (row)."""
        return self.by_word[None] if len(self.by_word) else np.repeat(np.array([self.rates]).T, size, axis=1)


ADJACENT = ContextDrift((0.0,), 1.0, np.zeros(0), 0.0)


def rho_by_frequency(rho: float, words: Sequence[str], counts: np.ndarray) -> dict[str, float]:
    pace = np.sqrt(_SUBSAMPLING_THRESHOLD * counts.sum() / counts)
    slowed = zip(words, pace[pace < 1].tolist(), strict=False)
    return {word: min(round(1 - (1 - rho) * share, 6), 1 - 1e-6) for word, share in slowed}


def given_rho(settings: Settings, tokenizer: Tokenizer, progress: Progress) -> dict[str, float]:
    """The words to which the user gave a rho of their own."""
    rule = {} if settings.word_rho == "frequency" else settings.word_rho or {}
    if isinstance(rule, str):
        rule = _read_rates(rule.removeprefix("file:"), progress)
    return {tokenizer.normalise(word): rate for word, rate in rule.items()} | rule


def _read_rates(path: str, progress: Progress) -> dict[str, float]:
    rates = {}
    for number, line in enumerate(read_lines(path, progress), 1):
        if line.strip() and not line.startswith("# "):
            try:
                word, rate = line.split()
                rates[word] = float(rate.replace(",", "."))
            except ValueError:
                word, rates[line] = line, math.nan
            if not 0 <= rates[word] < 1:
                where = f"{path}, line {number}"
                raise PtcmError(f"{where}: {option('word_rho')} expects a word and a number below 1")
    return rates
