"""What a grammar is made of, and how that maps to the stored arrays."""

import string
from collections.abc import Callable, Mapping
from functools import cache, cached_property, partial

import numpy as np

from ptcm_scale.corpora import WordFrequencies
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.grammar.class_pairs import ClassPairs
from ptcm_scale.grammar.disjuncts import Disjuncts
from ptcm_scale.grammar.pairs import PairStatistics
from ptcm_scale.grammar.parsing import LinkScores, Parser, Parses, RoleScores, ValenceScores
from ptcm_scale.grammar.senses import Senses
from ptcm_scale.grammar.settings import MAX_PARSE_WORDS, GrammarSettings
from ptcm_scale.grammar.vocabulary import GrammarVocabulary
from ptcm_scale.grammar.word_vectors import Sections
from ptcm_scale.linalg import CsrRows
from ptcm_scale.runtime import Pool, running
from ptcm_scale.store import Arrays, Json, StoredData, notes_of, saved_notes


class GrammarState:
    """A grammar's arrays. Each part is validated on first use, because kernels do not check indices."""

    def __init__(self, meta: Mapping[str, Json], arrays: Arrays) -> None:
        self.meta, self.arrays, self.settings = dict(meta), arrays, GrammarSettings.of(meta["settings"])
        self.number_of_classes: int = meta["classes"]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return GrammarState, self.stored()[1:]

    def stored(self, slim: bool = False) -> StoredData:
        """All that is ever saved or pickled of a grammar."""
        meta = {key: value for key, value in self.meta.items() if key != "anonymous_notes"}
        meta |= {"notes": saved_notes(notes_of(self.meta)), "slim": slim or bool(meta.get("slim"))}
        return StoredData("grammar", meta, self.arrays.without(["parses", "sections"] * slim))

    def _pairs(self, name: str, size: int) -> PairStatistics:
        margins = [self.arrays[f"{name}.{field}"] for field in PairStatistics._fields[1:]]
        self.arrays.require(all(margin.shape == (size,) for margin in margins), name)
        return PairStatistics(self.arrays.matrix(name, size, size), *margins)

    @cached_property
    def vocabulary(self) -> GrammarVocabulary:
        return GrammarVocabulary(self.arrays, self.settings.keep_case, self.meta["tokenizer_version"])

    @cached_property
    def pairs(self) -> PairStatistics:
        return self._pairs("pairs", self.vocabulary.size)

    @cached_property
    def sense_pairs(self) -> PairStatistics:
        return self._pairs("sense_pairs", len(self.sense_counts))

    @cached_property
    def shares(self) -> CsrRows:
        return self.arrays.matrix("shares", self.vocabulary.size, self.number_of_classes)

    @property
    def sense_counts(self) -> np.ndarray:
        return self.arrays["senses.counts"]

    @cached_property
    def senses(self) -> Senses:
        senses = self.arrays.group("senses", Senses)
        first, (number, dim), size = senses.first, senses.centroids.shape, self.vocabulary.size
        self.arrays.require(
            (len(first), first[0], first[-1], len(senses.classes)) == (size + 1, 0, number, number)
            and np.diff(first).min() > 0
            and senses.cues.shape == (size + 1, 4, dim)
            and senses.by_distance.size,
            "senses",
        )
        return senses

    @cached_property
    def sense_words(self) -> np.ndarray:
        return np.repeat(np.arange(self.vocabulary.size), np.diff(self.senses.first))

    def letter(self, sense: int) -> str:
        """The letter that names a sense, or "" for a word's only sense."""
        senses = self.senses.of(self.sense_words[sense])
        return string.ascii_lowercase[sense - senses.start] if len(senses) > 1 else ""

    @cached_property
    def disjuncts(self) -> Disjuncts:
        kinds = self.arrays.group("disjunct_kinds", WordFrequencies)
        offsets = kinds.offsets
        valid = offsets[0] == 0 and offsets[-1] == len(kinds.text) and np.diff(offsets).min() > 0
        self.arrays.require(valid, "disjuncts")
        matrix = self.arrays.matrix("disjuncts", len(self.sense_counts), kinds.size)
        return Disjuncts(kinds, matrix, self.senses.classes)

    @cached_property
    def shuffled(self) -> CsrRows:
        return self.arrays.matrix("shuffled", int(self.senses.classes.max()) + 1, self.disjuncts.kinds.size)

    @cached_property
    def class_pairs(self) -> ClassPairs:
        if "class_pairs" not in self.arrays.groups:  # formats 1 and 2
            with Pool() as pool:
                return ClassPairs.of(self.disjuncts, self.number_of_classes, pool)
        found = self.arrays.group("class_pairs", ClassPairs)
        self.arrays.require(len(found.labels) == self.disjuncts.kinds.size, "class_pairs")
        return found

    @cached_property
    def sections(self) -> Sections:
        if "parses" in self.arrays.groups:  # format 2
            with running() as run:
                return Sections.from_parses(self._parses(), 1, run)
        if "sections" not in self.arrays.groups:
            raise PtcmError(
                f"{self.arrays.origin}: this grammar was stored without the disjuncts of its words, which "
                f"their vectors need: learn it again, without {option('slim')}"
            )
        germs, counts, offsets, connectors = found = self.arrays.group("sections", Sections)
        valid = len(germs) == len(counts) == len(offsets) - 1 and offsets[-1] == len(connectors)
        self.arrays.require(valid, "sections")
        return found

    def section_margins(self, kind: str) -> np.ndarray:
        if (name := f"sections.{kind}_margins") not in self.arrays:
            return self._found_margins(kind)
        return self.arrays[name]

    @cached_property
    def _found_margins(self) -> Callable[[str], np.ndarray]:
        return cache(partial(self.sections.margins, size=self.vocabulary.size))

    def _parses(self) -> Parses:
        words, steps, starts = parses = self.arrays.group("parses", Parses)
        self.arrays.require(
            (words.dtype, steps.dtype, starts.dtype) == (np.int32, np.int8, np.int64)
            and words.shape == steps.shape == tuple(starts[-1:])
            and starts[0] == 0 < np.diff(starts).min(initial=1)
            and 0 <= words.min() <= words.max() < self.vocabulary.size,
            "parses",
        )
        return parses

    @cached_property
    def parser(self) -> Parser:
        links = self.arrays.group("links", LinkScores)
        groups = len(links.roots)
        self.arrays.require(
            (links.weights.shape, links.by_distance.shape) == ((4,), (MAX_PARSE_WORDS,))
            and (links.groups.shape, links.groups.dtype) == ((self.vocabulary.size,), np.uint16)
            and links.by_group.shape[:3] == (groups, groups, 2)
            and links.by_group.size
            and links.groups.max() < groups,
            "link scores",
        )
        return Parser(self.pairs, links, self.settings.crossing, self._roles(groups), self._valence())

    def _roles(self, groups: int) -> RoleScores | None:
        if "roles" not in self.arrays.groups:
            return None
        roles = self.arrays.group("roles", RoleScores)
        shapes = [array.shape for array in roles]
        valid = shapes == [(groups, 5), (groups, 2), (2, 5, 5), (4,)] and abs(roles.weights[0]) == 1
        self.arrays.require(valid, "roles")
        return roles

    def _valence(self) -> ValenceScores | None:
        if "valence" not in self.arrays.groups:
            return None
        valence = self.arrays.group("valence", ValenceScores)
        number = len(valence.roots)
        self.arrays.require(
            (valence.classes.shape, valence.classes.dtype) == ((self.vocabulary.size,), np.uint16)
            and valence.links.shape == (number, 2, 2, number)
            and valence.classes.max() < number,
            "valence",
        )
        return valence
