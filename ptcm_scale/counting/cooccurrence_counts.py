"""A corpus's vocabulary and co-occurrence matrices, and how they are stored."""

import copy
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property, partial
from typing import Self

import numpy as np

from ptcm_scale.corpora import NO_DIGESTS, TOKENIZER_VERSION, EncodedCorpus, Vocabulary, WordFrequencies
from ptcm_scale.counting.context_drift import ADJACENT, ContextDrift
from ptcm_scale.counting.inverted_index import InvertedIndex
from ptcm_scale.counting.pair_counting import (
    PairCounter,
    PairCounts,
    PairFilter,
    count_pairs,
    count_type,
    margins_of,
)
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.linalg import CsrRows, add_matrices
from ptcm_scale.runtime import Notes, PathLike, Run, running, slices
from ptcm_scale.settings import GivenSettings, Settings
from ptcm_scale.store import (
    FORMAT_VERSION,
    KEPT_TEXT,
    Arrays,
    Json,
    StoredData,
    contents,
    flattened,
    folders,
    kept_text,
    notes_of,
    saved_notes,
)

MATRICES = ("drift", "adjacent")  # M-bar-0 at the model's rho, and at rho = 0
CONTEXTS = (*MATRICES, "rates", KEPT_TEXT)  # also one per rate; format 2 may keep the text instead
DRIFT_ENTRIES = tuple(f"drift.{part}" for part in CsrRows._fields)
GROUPS = ("words", "seen", "files", *CONTEXTS)


@dataclass(frozen=True)
class CorpusInfo:
    """All that is known of a text before its contexts are counted."""

    vocabulary: Vocabulary
    settings: Settings
    requested: GivenSettings
    tokens: int
    types: int
    stopword_list: list[str]
    word_rho: dict[str, float]
    phrase_list: list[list[str]] = field(default_factory=list)
    notes: Notes = field(default_factory=dict)
    from_lists: bool = False
    tokenizer_version: int = TOKENIZER_VERSION
    longer_phrase_list: list[list[str]] = field(default_factory=list)  # found after the first were joined
    separate_rates: int = 0  # rates with a matrix each; format 1 has only their mean
    pruned: dict[str, int] = field(default_factory=dict)  # each pruned matrix's minimum pair count

    @property
    def phrase_rounds(self) -> list[list[list[str]]]:
        listed = [phrase.split(" ") for phrase in self.settings.phrase_list or ()]
        return [phrases for phrases in (listed, self.phrase_list, self.longer_phrase_list) if phrases]

    @cached_property
    def drift(self) -> ContextDrift:
        return ContextDrift.of(self.settings, self.word_rho, self.vocabulary.words if self.word_rho else [])

    @property
    def drifts(self) -> dict[str, ContextDrift]:
        """The drift under which each matrix is counted."""
        each = {f"rates.{i}": self.at_rate(i).drift for i in range(self.separate_rates)}
        return {"drift": self.drift, "adjacent": ADJACENT} | each

    def at_rate(self, number: int) -> Self:
        rho = self.drift.rates[number]
        settings, requested = replace(self.settings, rho=rho), {**self.requested, "rho": rho}
        return replace(self, settings=settings, requested=requested, separate_rates=0)

    def _without_paths(self, choices: GivenSettings) -> GivenSettings:
        """The settings, with each file's path replaced by its contents."""
        held = {"stopwords": tuple(self.stopword_list), "word_rho": self.word_rho}
        found = {name: held[name] for name in held if str(choices.get(name)).startswith("file:")}
        lists = [name for name in ("vocabulary", "phrase_list") if isinstance(choices.get(name), str)]
        return {**choices, **found, **{name: getattr(self.settings, name) for name in lists}}

    def as_json(self) -> dict[str, Json]:
        plain = {each.name: getattr(self, each.name) for each in fields(self)[1:]}
        chosen = {"settings": vars(self.settings), "requested": self.requested}
        plain |= {name: Settings.as_json(self._without_paths(choices)) for name, choices in chosen.items()}
        return plain | {"notes": saved_notes(self.notes)}


@dataclass(frozen=True)
class CooccurrenceCounts:
    corpus_info: CorpusInfo
    arrays: Arrays  # `seen`, `files`, and the CONTEXTS
    slim: bool = False  # most arrays were left out on saving
    index: InvertedIndex | None = None  # of the text, just after it was read
    format_version: int = FORMAT_VERSION  # of the folder that it came from

    @property
    def settings(self) -> Settings:
        return self.corpus_info.settings

    @property
    def vocabulary(self) -> Vocabulary:
        return self.corpus_info.vocabulary

    @property
    def size(self) -> int:
        return self.vocabulary.size

    @classmethod
    def of(cls, stored: StoredData) -> Self:
        meta, arrays = stored.meta, stored.arrays
        known = {each.name: meta[each.name] for each in fields(CorpusInfo) if each.name in meta}
        known.update(settings=Settings.of(meta["settings"]), requested=Settings.choose(**meta["requested"]))
        known.update(notes=notes_of(meta))
        corpus_info = CorpusInfo(Vocabulary(arrays.group("words", WordFrequencies)), **known)
        version = meta.get("format_version", FORMAT_VERSION)
        own = arrays.without(arrays.groups - set(GROUPS[1:]))
        return cls(corpus_info, own, bool(meta.get("slim")), None, version).with_increments(arrays)

    @classmethod
    def read(cls, path: PathLike) -> Self:
        return cls.of(folders.read(path, "counts", "model"))

    def stored(self) -> StoredData:
        arrays = self.arrays | flattened(words=self.vocabulary.frequencies)
        meta = self.corpus_info.as_json() | ({"slim": True} if self.slim else {})
        return StoredData("counts", meta, arrays)

    def reading(self, corpus: EncodedCorpus, run: Run) -> Self:
        """A copy with the index and margins of `corpus`, but no pairs yet."""
        with run.progress.stage("count"):
            index, drifts = InvertedIndex(corpus, run.pool), self.corpus_info.drifts
            margins = {f"{name}.margins": margins_of(index, drifts[name], run.pool) for name in MATRICES}
        return replace(self, arrays=self.arrays.without(CONTEXTS) | margins, index=index)

    def counter(self, known: Mapping[str, CsrRows] | None = None) -> PairCounter:
        """A counter of the pairs to keep. Pairs in `known` are kept however rare they are."""
        assert self.index
        min_counts, known = self.corpus_info.pruned, known or {}
        filters = (PairFilter(min_counts.get(name, 1), known.get(name)) for name in MATRICES)
        return PairCounter(self.index, self.corpus_info.drift, *filters)

    def with_pairs(self, found: PairCounts, run: Run) -> Self:
        """A copy with the pairs that `counter` found, and a matrix for each separate rate."""
        assert self.index
        arrays = flattened(drift=found.weighted, adjacent=found.adjacent)
        arrays |= {"drift.meetings": found.meetings} if self.settings.keep_counts else {}
        for rate in range(self.corpus_info.separate_rates):
            own = count_pairs(PairCounter(self.index, self.corpus_info.at_rate(rate).drift), run)
            arrays |= flattened(**{f"rates.{rate}": own.weighted})
        return replace(self, arrays=self.arrays | arrays)

    def counting(self, run: Run, known: Mapping[str, CsrRows] | None = None) -> Self:
        """A copy with the pairs of the indexed corpus counted."""
        pairs = count_pairs(self.counter(known), run, self.settings.keep_counts)
        return self.with_pairs(pairs, run)

    def with_increments(self, arrays: Arrays) -> Self:
        """The online model may store `drift` only in blocks. They are added up when it is first needed."""
        if "increments" not in arrays.groups or "drift.indptr" in self.arrays:
            return self

        @cache
        def total() -> CsrRows:
            stacked = arrays.matrix("increments", len(arrays["increments.margins"]) * self.size, self.size)
            blocks = [stacked.block(rows) for rows in slices(stacked.size, self.size)]
            with running() as run:
                return add_matrices(blocks, count_type(self.vocabulary.counts), run.pool, run.scratch)

        lazy = {name: partial(lambda part: total()[part], part) for part, name in enumerate(DRIFT_ENTRIES)}
        return replace(self, arrays=self.arrays | lazy)

    @property
    def has_summed_drift(self) -> bool:
        return isinstance(self.arrays.sources.get("drift.indptr"), np.ndarray)

    def at_rate(self, number: int) -> Self:
        """The counts as if only this one of several rates had been asked for."""
        sources = self.arrays.within(f"rates.{number}").sources
        own = {f"drift.{name}": array for name, array in sources.items()}
        arrays = self.arrays.without(("drift", "rates")) | own
        return replace(self, corpus_info=self.corpus_info.at_rate(number), arrays=arrays)

    def require_not_slim(self) -> None:
        if self.slim:
            raise PtcmError(f"{self.arrays.origin}: a slim model answers neighbour queries only")

    def require_full_counts(self, purpose: str, names: Collection[str] = MATRICES) -> None:
        self.require_not_slim()
        if self.corpus_info.pruned.keys() & names:
            raise PtcmError(
                f"{self.arrays.origin}: {purpose} needs the full counts, which a model has only if it was "
                f"trained with {option('keep_counts')}"
            )

    @property
    def seen(self) -> WordFrequencies:
        """The words of the text with their frequencies. Full counts have the dropped ones too."""
        if "seen.text" in self.arrays:
            return self.arrays.group("seen", WordFrequencies)
        return self.vocabulary.frequencies

    @property
    def files(self) -> np.ndarray:
        """The digests of the files that were counted."""
        return self.arrays.get("files", NO_DIGESTS)

    @cached_property
    def _matrices(self) -> Arrays:
        if KEPT_TEXT not in self.arrays.groups:
            return self.arrays
        with running(bars=True) as run:
            corpus = kept_text(self.arrays, self.size, run.scratch)
            return self.reading(corpus, run).counting(run).arrays

    def with_matrices(self) -> Self:
        """A copy with its matrices, which a large model of format 2 must recount from its stored text."""
        return replace(self, arrays=self._matrices)

    def matrix(self, name: str) -> CsrRows:
        if f"{name}.indptr" not in self._matrices:
            self.require_not_slim()
        return self._matrices.matrix(name, self.size)

    def meetings(self, name: str) -> CsrRows | None:
        """How often each pair of a matrix met, if that was kept."""
        if f"{name}.meetings" not in self._matrices:
            return None
        matrix, meetings = self.matrix(name), self._matrices[f"{name}.meetings"]
        self.arrays.require(meetings.shape == matrix.data.shape, f"{name}.meetings")
        return matrix._replace(data=meetings)

    def margins(self, name: str) -> np.ndarray:
        """The row sums and the column sums of a matrix, with the pairs that were pruned."""
        if f"{name}.margins" not in self._matrices:
            return self.matrix(name).margins()
        margins = self._matrices[f"{name}.margins"]
        self.arrays.require(margins.shape == (2, self.size), f"{name}.margins")
        return margins

    def pruned_margins(self, name: str) -> np.ndarray:
        """The row sums and the column sums of the pruned pairs alone."""
        if name not in self.corpus_info.pruned:
            return np.zeros((2, self.size))
        margins = self.margins(name)
        rest = margins - self.matrix(name).margins()
        return np.where(rest > 1e-6 * margins, rest, 0)  # entries are rounded to float32

    def info(self, stored: StoredData, report: Mapping[str, Json]) -> dict[str, Json]:
        """The summary that `info()` shows for stored counts, a model or groups."""
        meta, words = self.corpus_info.as_json(), self.vocabulary
        meta["notes"] = list(self.corpus_info.notes)
        summary: dict[str, Json] = {"kind": stored.kind, "holds": contents(*stored).summary}
        summary |= {"format_version": self.format_version, "method": meta["settings"]["method"]}
        summary |= {"tokens": meta["tokens"], "tokens_in_vocabulary": int(words.counts.sum())}
        summary |= {"types": meta["types"], "vocabulary": words.size, "slim": self.slim}
        summary |= {key: value for key, value in report.items() if key != "loop"}
        listed = ("settings", "requested", "stopword_list", "tokenizer_version", "notes")
        return copy.deepcopy(summary | {key: meta[key] for key in listed})
