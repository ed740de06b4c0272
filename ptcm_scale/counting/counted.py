"""Counted: what counting gives, and how it is stored."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from ptcm_scale.corpora import TOKENIZER_VERSION, Lexicon, Vocabulary
from ptcm_scale.counting.drift import ADJACENT, Drift
from ptcm_scale.counting.kept_text import KEPT, KeptText
from ptcm_scale.counting.matrices import count_stream
from ptcm_scale.errors import PtcmError
from ptcm_scale.linalg import Rows
from ptcm_scale.runtime import PathLike, Run, Workers, running
from ptcm_scale.settings import Choices, Settings
from ptcm_scale.store import FORMAT_VERSION, Arrays, Json, Stored, flattened, folders

MATRICES = ("drift", "adjacent")  # M-bar-0 at the model's rho, and at rho = 0
CONTEXTS = (*MATRICES, "rates", KEPT)  # and at each of several; or the text in their place
GROUPS = ("words", "seen", *CONTEXTS)


@dataclass(frozen=True)
class Census:
    """All that is known of a text before its contexts are counted."""

    vocabulary: Vocabulary
    settings: Settings
    requested: Choices
    tokens: int
    types: int
    stopword_list: list[str]
    word_rho: dict[str, float]
    phrase_list: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    from_lists: bool = False
    tokenizer_version: int = TOKENIZER_VERSION
    longer_phrase_list: list[list[str]] = field(default_factory=list)  # pairs joined after the first
    separate_rates: int = 0  # that have a matrix each; in format 1 they have only their mean

    @property
    def phrase_rounds(self) -> list[list[list[str]]]:
        return [pairs for pairs in (self.phrase_list, self.longer_phrase_list) if pairs]

    @cached_property
    def drift(self) -> Drift:
        return Drift.of(self.settings, self.word_rho, self.vocabulary.words if self.word_rho else [])

    @property
    def drifts(self) -> dict[str, Drift]:
        """The drift under which each matrix is counted."""
        each = {f"rates.{i}": self.at_rate(i).drift for i in range(self.separate_rates)}
        return {"drift": self.drift, "adjacent": ADJACENT} | each

    def at_rate(self, number: int) -> Self:
        rho = self.drift.rates[number]
        settings, requested = replace(self.settings, rho=rho), {**self.requested, "rho": rho}
        return replace(self, settings=settings, requested=requested, separate_rates=0)

    def noting(self, notes: list[str]) -> Self:
        return replace(self, notes=list(dict.fromkeys(self.notes + notes)))

    def as_json(self) -> dict[str, Json]:
        plain = {each.name: getattr(self, each.name) for each in fields(self)[1:]}
        chosen = {"settings": vars(self.settings), "requested": self.requested}
        return plain | {name: Settings.as_json(choices) for name, choices in chosen.items()}


@dataclass(frozen=True)
class Counted:
    census: Census
    arrays: Arrays  # `seen`, and the CONTEXTS
    slim: bool = False  # most of them were left out on saving
    stream: np.ndarray | None = None  # the text's ids, just after it was counted here
    format_version: int = FORMAT_VERSION  # of the folder that it came from
    workers: Workers | None = None  # that have just read the text

    @classmethod
    def of(cls, stored: Stored) -> Self:
        meta, arrays = stored.meta, stored.arrays
        known = {each.name: meta[each.name] for each in fields(Census) if each.name in meta}
        known.update(settings=Settings.of(meta["settings"]), requested=Settings.choose(**meta["requested"]))
        census = Census(Vocabulary(arrays.group("words", Lexicon)), **known)
        return cls(
            census,
            arrays.without(arrays.groups - set(GROUPS[1:])),
            bool(meta.get("slim")),
            None,
            meta.get("format_version", FORMAT_VERSION),
        )

    @classmethod
    def read(cls, path: PathLike) -> Self:
        return cls.of(folders.read(path, "counts", "model"))

    def stored(self) -> Stored:
        arrays = self.arrays | flattened(words=self.census.vocabulary.lexicon)
        return Stored("counts", self.census.as_json() | ({"slim": True} if self.slim else {}), arrays)

    def with_matrices(self, matrices: Mapping[str, Rows]) -> Self:
        return replace(self, arrays=self.arrays | flattened(**matrices))

    def at_rate(self, number: int) -> Self:
        """As if only one of several rates had been asked for."""
        own = {
            f"drift.{name}": array for name, array in self.arrays.within(f"rates.{number}").sources.items()
        }
        arrays = self.arrays.without(("drift", "rates")) | own
        return replace(self, census=self.census.at_rate(number), arrays=arrays)

    def require_full(self) -> None:
        if self.slim:
            raise PtcmError(f"{self.arrays.origin}: a slim model answers neighbour queries only")

    @property
    def seen(self) -> Lexicon:
        """Every word of the text with its frequency, dropped ones too."""
        self.require_full()
        return self.arrays.group("seen", Lexicon)

    @property
    def is_compact(self) -> bool:
        """Whether it keeps the text, and not the matrices."""
        return KEPT in self.arrays.groups

    @property
    def text(self) -> KeptText:
        return KeptText(self.arrays, self.census.vocabulary.size)

    def expanded(self, run: Run) -> Self:
        """With matrices."""
        if not self.is_compact:
            return self
        stream = run.scratch.joined(self.text.pieces(), np.int32)
        matrices = count_stream(stream, self.census.vocabulary.counts, self.census.drifts, run)
        return replace(self, arrays=self.arrays.without([KEPT])).with_matrices(matrices)

    @cached_property
    def _for_queries(self) -> Self:
        with running(bars=True) as run:
            return self.expanded(run)

    def matrix(self, name: str) -> Rows:
        if self.is_compact:
            return self._for_queries.matrix(name)
        if f"{name}.indptr" not in self.arrays:
            self.require_full()
        return self.arrays.matrix(name, self.census.vocabulary.size)

    def info(self, kind: str, report: Mapping[str, Json]) -> dict[str, Json]:
        meta, words = self.census.as_json(), self.census.vocabulary
        summary = {
            "kind": kind,
            "format_version": self.format_version,
            "method": meta["settings"]["method"],
        }
        summary |= {"tokens": meta["tokens"], "tokens_in_vocabulary": int(words.counts.sum())}
        summary |= {"types": meta["types"], "vocabulary": words.size, "slim": self.slim}
        summary |= {key: value for key, value in report.items() if key != "loop"}
        listed = ("settings", "requested", "stopword_list", "tokenizer_version", "notes")
        return copy.deepcopy(summary | {key: meta[key] for key in listed})
