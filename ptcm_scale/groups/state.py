"""GroupsState: a text divided into documents and groups, and the vector space that they share."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.corpora import Document, EncodedCorpus, ReadingOptions, TextSource
from ptcm_scale.counting import CooccurrenceCounts, VocabularyRules, read_corpus
from ptcm_scale.errors import NoWordsError, PtcmError
from ptcm_scale.groups.context_space import Concordance, ContextSpace, fit_contexts, fit_shared_model
from ptcm_scale.groups.labels import grouped
from ptcm_scale.linalg import offsets_of
from ptcm_scale.runtime import Run
from ptcm_scale.store import Arrays, Json, StoredData

DIMENSIONS = 128
MIN_DOCUMENTS = 5  # needed to estimate noise
_PASSAGE_TOKENS = 1000  # passages replace documents where there are too few
_HALVINGS = 3  # random splits of a one-group text, to estimate the variance of the space


class WordUses(NamedTuple):
    """One word's uses, by document."""

    documents: np.ndarray
    times: np.ndarray
    sums: np.ndarray  # the sum of its contexts in each document


class GroupsState:
    """The stored arrays of `Groups`. A "unit" is what is resampled: a document, or a passage of one."""

    def __init__(self, meta: dict[str, Json], arrays: Arrays) -> None:
        self.meta = meta
        self.arrays = arrays
        self.cooccurrences = CooccurrenceCounts.of(StoredData("groups", meta, arrays))
        self.names: list[str] = meta["groups"]
        self.words = self.cooccurrences.corpus_info.vocabulary

    def stored(self) -> StoredData:
        return StoredData("groups", self.meta, self.arrays)

    @cached_property
    def labels(self) -> np.ndarray:
        """Each unit's group."""
        labels = self.arrays["documents.groups"][self.arrays["units.documents"]]
        self.arrays.require(0 <= labels.min() <= labels.max() < len(self.names), "documents")
        return labels

    @cached_property
    def text(self) -> Concordance:
        ids = self.arrays["text"]
        self.arrays.require(ids.dtype == np.int32 and ids.max() < self.words.size, "text")
        return Concordance(EncodedCorpus(ids, self.words.size))

    def space_of(self, contexts: np.ndarray) -> ContextSpace:
        self.arrays.require(len(contexts) == 3 * self.words.size, "contexts")
        return ContextSpace(contexts, self.cooccurrences.corpus_info.drift.weights(1 << 10))

    @cached_property
    def space(self) -> ContextSpace:
        return self.space_of(self.arrays["contexts"])

    @cached_property
    def half_spaces(self) -> list[ContextSpace]:
        """Spaces fitted to complementary halves of the text, in consecutive pairs."""
        return list(map(self.space_of, self.arrays.get("halves", ())))

    def units_at(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.arrays["units.starts"], positions, "right") - 1

    def uses(self, word: int, space: ContextSpace | None = None, cap: float = 0) -> WordUses:
        units = self.units_at(positions := self.text.positions(word))
        opens = np.diff(units, prepend=-1) > 0
        rows = np.cumsum(opens) - 1
        sums = (space or self.space).sums(self.text.ids, positions, rows, cap)
        return WordUses(units[opens], np.bincount(rows), sums)

    def original(self, document: int) -> str:
        start, stop = self.arrays["documents.offsets"][document : document + 2]
        return self.arrays["documents.text"][start:stop].tobytes().decode()

    def with_arrays(self, arrays: dict[str, np.ndarray]) -> Self:
        changed = type(self)(self.meta, self.arrays | arrays)
        changed.text = self.text
        return changed


def _units(stream: np.ndarray, groups: np.ndarray, names: list[str], run: Run) -> dict[str, np.ndarray]:
    ends = np.flatnonzero(stream < 0)
    assert len(ends) == len(groups)
    starts = np.concatenate([[0], ends[:-1] + 1])
    sizes = np.bincount(groups[ends > starts], minlength=len(names))
    parts = (ends > starts).astype(np.int64)
    if np.median(sizes) < MIN_DOCUMENTS:
        run.progress.note(
            f"there are too few documents to resample, so passages of {_PASSAGE_TOKENS:,} words stand in "
            "for them. Passages of one document are alike, so intervals are too narrow, and chance passes "
            "for change"
        )
        parts = -((starts - ends) // _PASSAGE_TOKENS)
    documents = np.repeat(np.arange(len(ends)), parts)
    within = np.arange(len(documents)) - offsets_of(parts)[documents]
    return {"units.documents": documents, "units.starts": starts[documents] + _PASSAGE_TOKENS * within}


def _halves(counts: CooccurrenceCounts, stream: np.ndarray, starts: np.ndarray, run: Run) -> np.ndarray:
    random, lengths, found = np.random.default_rng(0), np.diff([0, *starts[1:], len(stream)]), []
    for _ in range(_HALVINGS):
        sides = np.repeat(random.permutation(len(starts)) % 2 > 0, lengths)
        found += [fit_contexts(stream[own], counts, run).astype(np.float16) for own in (sides, ~sides)]
    return np.array(found)


def build_state(
    documents: Iterable[Document], bins: int | list[int] | None, rules: VocabularyRules, run: Run
) -> GroupsState:
    originals, lengths, labels, sources = run.scratch.spool(np.uint8, lasting=True), [], [], []
    with run.progress.stage("read"):
        for document in documents:
            originals.append(np.frombuffer(encoded := document.text.encode(errors="replace"), np.uint8))
            lengths.append(len(encoded))
            labels.append(document.label)
            sources.append(document.source)
    if not labels:
        raise NoWordsError("the input has no document with a label")
    (names, groups), whole, offsets = grouped(labels, bins), originals.finish(), offsets_of(lengths)
    texts = (whole[a:b].tobytes().decode() + "\n" for a, b in zip(offsets, offsets[1:], strict=False))
    text = TextSource(None, texts, ReadingOptions(plain=True), run.progress)
    cooccurrences = read_corpus(text, rules, run)
    if cooccurrences.index is None or len(ids := cooccurrences.index.corpus.ids) >= 1 << 31:
        raise PtcmError(f"groups take up to {1 << 31:,} tokens")
    model, contexts = fit_shared_model(cooccurrences, run)
    units = _units(ids, groups, names, run)
    arrays = {"contexts": contexts, "text": ids, "vectors": model.directions}
    if len(names) == 1 and len(units["units.starts"]) >= MIN_DOCUMENTS:
        arrays["halves"] = _halves(cooccurrences, ids, units["units.starts"], run)
    arrays |= {"documents.text": whole, "documents.offsets": offsets, "documents.groups": groups}
    _, meta, kept = model.stored(slim=True)
    meta |= {"groups": names, "sources": sources, "notes": list(run.progress.notes)}
    return GroupsState(meta, kept.without(["packed"]) | arrays | units)
