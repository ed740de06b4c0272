"""Internal. What counts and models are made of: a manifest's fields, and named arrays."""

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from ptcm_scale import storage
from ptcm_scale.arrays import Arrays, Source
from ptcm_scale.corpora.errors import PtcmError
from ptcm_scale.corpora.job import Job
from ptcm_scale.corpora.lexicon import Lexicon
from ptcm_scale.drift import ADJACENT, Drift
from ptcm_scale.rows import Rows
from ptcm_scale.settings import Settings
from ptcm_scale.storage import PathLike, Store

MATRICES = ("drift", "adjacent")  # M-bar-0 at the model's rho, and at rho = 0
_GROUPS = ("words", "seen", *MATRICES)


class Record:
    def __init__(
        self, meta: Mapping[str, Any], arrays: Mapping[str, Source], name: str = "the model"
    ) -> None:
        self.meta, self.arrays, self.name = dict(meta), Arrays(arrays), name
        self._matrices: dict[str, Rows] = {}

    @classmethod
    def read(cls, path: PathLike, *kinds: str, job: Job | None = None) -> Self:
        _, meta, arrays = storage.read(path, *kinds, job=job)
        return cls(meta, arrays, str(path))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Record, (self.meta, self.arrays, self.name)

    def store(self, kind: str) -> Store:
        return Store(kind, self.meta, self.arrays)

    def changed(self, arrays: Mapping[str, Source] | None = None, **meta: Any) -> "Record":
        return self._with(self.meta | meta, self.arrays | (arrays or {}))

    def _with(self, meta: Mapping[str, Any], arrays: Arrays) -> "Record":
        """A record of the same words, which need not be decoded again."""
        record = Record(meta, arrays, self.name)
        vars(record).update({name: value for name, value in vars(self).items() if name in ("words", "index")})
        return record

    def counts_only(self) -> "Record":
        meta = {key: value for key, value in self.meta.items() if key not in ("fit", "run")}
        return self._with(meta, self.arrays.only(*_GROUPS))

    @cached_property
    def settings(self) -> Settings:
        return Settings(**self.meta["settings"])

    @cached_property
    def requested(self) -> Settings:
        return Settings(**self.meta["requested"])

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon.stored(self.arrays, "words")

    @cached_property
    def words(self) -> list[str]:
        return self.lexicon.words()

    @cached_property
    def public_words(self) -> list[str]:
        """A copy, which a user may sort without harm to the model."""
        return list(self.words)

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words)}

    @property
    def counts(self) -> np.ndarray:
        return self.arrays["words.counts"]

    @property
    def size(self) -> int:
        return len(self.counts)

    @property
    def seen(self) -> Lexicon:
        """Every word of the text with its frequency, dropped ones too."""
        self.require_full()
        return Lexicon.stored(self.arrays, "seen")

    @cached_property
    def drift(self) -> Drift:
        word_rho = self.meta["word_rho"]
        return Drift.of(self.settings, word_rho, self.words if word_rho else [])

    @property
    def drifts(self) -> dict[str, Drift]:
        """The drift under which each matrix is counted."""
        return dict(zip(MATRICES, (self.drift, ADJACENT), strict=True))

    def slim(self) -> "Record":
        """Only what neighbour queries need. The paper's methods need M and S for those."""
        unneeded = {"ptcm-mi": {*MATRICES, "mi"}, "ptcm-a": {"adjacent"}, "ptcm": {*MATRICES}}[
            self.settings.method
        ]
        groups = {name.partition(".")[0] for name in self.arrays} - unneeded - {"seen", "loop"}
        return self._with(self.meta | {"slim": True}, self.arrays.only(*groups))

    def require_full(self) -> None:
        if self.meta.get("slim"):
            raise PtcmError(f"{self.name}: a slim model answers neighbour queries only")

    def matrix(self, name: str) -> Rows:
        """A square matrix, checked once: kernels trust its indices."""
        if name not in self._matrices:
            if f"{name}.indptr" not in self.arrays:
                self.require_full()
            matrix = Rows.stored(self.arrays, name)
            if not matrix.is_valid(self.size, self.size):
                raise storage.damaged(self.name, f"the matrix {name!r} does not fit the vocabulary")
            self._matrices[name] = matrix
        return self._matrices[name]

    def info(self, kind: str) -> dict[str, Any]:
        summary = {
            "kind": kind,
            "format_version": storage.FORMAT_VERSION,
            "method": self.settings.method,
            "tokens": self.meta["tokens"],
            "tokens_in_vocabulary": int(self.counts.sum()),
            "types": self.meta["types"],
            "vocabulary": self.size,
            "slim": bool(self.meta.get("slim")),
            **{key: value for key, value in self.meta.get("fit", {}).items() if key != "loop"},
        }
        listed = ("settings", "requested", "stopword_list", "tokenizer_version", "notes")
        return copy.deepcopy(summary | {key: self.meta[key] for key in listed})
