"""GroupsState: a text divided into documents, units and groups, and the vector space that they share."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.groups.columns import Column, Columns
from ptcm_scale.groups.context_space import Concordance, ContextSpace
from ptcm_scale.groups.labels import positions
from ptcm_scale.groups.targets import Target
from ptcm_scale.groups.units import find_originals, unit_codes
from ptcm_scale.runtime import SERIAL, slices
from ptcm_scale.store import Arrays, Json, StoredData

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

MIN_USES = 20  # for a word to be tested
_NO_ORDINARY_WORD = re.compile(r"\d.*|[a-z]{1,2}")  # numbers, initials, and the particles of names


class WordUses(NamedTuple):
    """One target's uses, by document."""

    documents: np.ndarray
    times: np.ndarray
    sums: np.ndarray  # the sum of its contexts in each document

    def where(self, kept: np.ndarray) -> "WordUses":
        return self if kept.all() else WordUses(*(part[kept] for part in self))


class GroupsState:
    """The stored arrays of `Groups`. Those that format 2 lacks are worked out from its text."""

    def __init__(self, meta: dict[str, Json], arrays: Arrays) -> None:
        self.meta = meta
        self.arrays = arrays
        self.cooccurrences = CooccurrenceCounts.of(StoredData("groups", meta, arrays))
        self.names: list[str] = meta["groups"]
        self.words = self.cooccurrences.corpus_info.vocabulary
        self.common = int(np.count_nonzero(self.words.counts >= MIN_USES))  # they come first

    def stored(self) -> StoredData:
        return StoredData("groups", self.meta, self.arrays)

    def _by_document(self, name: str, otherwise: Callable[[], np.ndarray]) -> np.ndarray:
        values = self.arrays[name] if name in self.arrays else otherwise()
        self.arrays.require(values.shape == (len(self.starts) - 1,), name)
        return values

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each document starts in the text, and where the text ends."""
        return np.append(0, np.flatnonzero(self.text.ids < 0) + 1)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts) - 1

    @cached_property
    def labels(self) -> np.ndarray:
        """Each document's group, or -1."""
        labels = self.arrays["documents.groups"]
        self.arrays.require(len(labels) == len(self.sizes) and labels.max() < len(self.names), "documents")
        return labels

    @cached_property
    def originals(self) -> np.ndarray:
        return self._by_document(
            "documents.originals", lambda: find_originals(self.text.ids, self.starts, SERIAL)
        )

    @cached_property
    def units(self) -> np.ndarray:
        """Each document's independent unit."""
        return self._by_document("documents.units", lambda: unit_codes(None, self.originals))

    @cached_property
    def times(self) -> np.ndarray | None:
        """Each document's place in the order of the groups, or None if they have none."""
        if "columns.codes" in self.arrays:
            return self.arrays.get("documents.times")
        return None if positions(self.columns["group"], "by") is None else self.labels.astype(float)

    @cached_property
    def columns(self) -> Columns:
        if "columns.codes" in self.arrays:
            return Columns.stored_in(self.arrays)
        return Columns(group=Column(self.names, self.labels.astype(np.int32)))

    @cached_property
    def is_name(self) -> np.ndarray:
        """Whether each word is a name, a number or a fragment."""
        odd = np.array([bool(_NO_ORDINARY_WORD.fullmatch(word)) for word in self.words.words])
        return odd | (self.arrays.get("names", 0) > 0)

    def count_units(self, documents: np.ndarray) -> np.ndarray:
        """How many units these documents make in each group."""
        documents = documents[self.labels[documents] >= 0]
        cells = np.unique(self.units[documents].astype(np.int64) * len(self.names) + self.labels[documents])
        return np.bincount(cells % len(self.names), minlength=len(self.names))

    @cached_property
    def unit_counts(self) -> np.ndarray:
        return self.count_units(np.flatnonzero(self.sizes))

    @cached_property
    def text(self) -> Concordance:
        ids = self.arrays["text"]
        self.arrays.require(ids.dtype == np.int32 and ids.max() < self.words.size and ids[-1] < 0, "text")
        return Concordance(EncodedCorpus(ids, self.words.size))

    @cached_property
    def counts(self) -> "csc_array":
        """The uses of each word (a column) in each document."""
        from scipy.sparse import csr_array, vstack

        def rows(span: slice) -> csr_array:
            edges = self.starts[span.start : span.stop + 1]
            ids = self.text.ids[edges[0] : edges[-1]] % (self.words.size + 1)  # a last column for boundaries
            entries = np.ones(len(ids), np.int32), ids, (edges - edges[0]).astype(np.int32)
            by_word = csr_array(entries, (len(edges) - 1, self.words.size + 1)).tocsc()
            by_word.sum_duplicates()
            return by_word[:, :-1].tocsr()

        step = max(1, (len(self.sizes) << 22) // len(self.text.ids))
        return vstack(list(map(rows, slices(len(self.sizes), step)))).tocsc()

    @cached_property
    def group_counts(self) -> "csr_array":
        """The uses of each word in each group."""
        return (indicators(self.labels, len(self.names)) @ self.counts).tocsr()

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

    def documents_at(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, positions, "right") - 1

    def word(self, word: int) -> Target:
        return Target(self.words.words[word], ((word,),))

    def common_words(self) -> list[Target]:
        return list(map(self.word, range(self.common)))

    def uses(
        self,
        target: Target,
        space: ContextSpace | None = None,
        cap: Callable[[int], float] = lambda _: 0,
        runs: int = 1,
    ) -> WordUses:
        """`cap` gives, from the number of uses, the most that one context word may weigh.

        The uses are also cut into about `runs` runs, so that a long document may have several rows.
        """
        positions, lengths = self.text.find(target)
        documents = self.documents_at(positions)
        opens = np.diff(documents, prepend=-1) > 0
        opens[:: max(1, len(opens) // runs)] = True
        rows = np.cumsum(opens) - 1
        sums = (space or self.space).sums(self.text.ids, positions, lengths, rows, cap(len(positions)))
        return WordUses(documents[opens], np.bincount(rows), sums)

    def original(self, document: int) -> str:
        start, stop = self.arrays["documents.offsets"][document : document + 2]
        return self.arrays["documents.text"][start:stop].tobytes().decode()

    def changed(self, meta: dict[str, Json], arrays: Arrays) -> Self:
        """A state with the same text."""
        changed = type(self)(meta, arrays)
        vars(changed).update(
            {key: value for key, value in vars(self).items() if key in ("text", "starts", "counts")}
        )
        return changed


def indicators(labels: np.ndarray, size: int) -> "csr_array":
    """A matrix that adds up the rows of another by their labels. Those labelled -1 are left out."""
    from scipy.sparse import csr_array

    kept = np.flatnonzero(labels >= 0)
    return csr_array((np.ones(len(kept)), (labels[kept], kept)), (size, len(labels)))
