"""Read a text into sentences, and count its pairs."""

from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.corpora import SentenceSplitter, TextSource, Tokenizer, WordFrequencies
from ptcm_scale.grammar.learning.features import ClassFeatures, case_counts
from ptcm_scale.grammar.pairs import PairStatistics, count_pairs
from ptcm_scale.grammar.settings import GrammarSettings
from ptcm_scale.grammar.vocabulary import GrammarVocabulary
from ptcm_scale.linalg import CsrRows
from ptcm_scale.runtime import Run

_BYTES_PER_ENTRY, _BYTES_PER_NEIGHBOUR = 3_000, 120


class SentenceCorpus(NamedTuple):
    vocabulary: GrammarVocabulary
    stream: np.ndarray  # vocabulary ids, with a negative number after each sentence
    adjacent: CsrRows
    pairs: PairStatistics
    neighbours: ClassFeatures
    cases: np.ndarray  # see `case_counts`

    def ids_around(self, places: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The id at each offset (column) from each position (row), or -1 beyond the stream's ends."""
        others = places[:, None] + steps
        inside = (others >= 0) & (others < len(self.stream))
        return np.where(inside, self.stream.take(others, mode="clip"), -1)

    def linked(self, span: slice) -> np.ndarray:
        """A mask of the tokens that take links: neither punctuation nor sentence boundaries."""
        ids = self.stream[span]
        return (ids >= 0) & ~self.vocabulary.is_punct[ids]

    @classmethod
    def read(cls, text: TextSource, settings: GrammarSettings, run: Run) -> Self:
        splitter = SentenceSplitter(settings.tokenizer, settings.boundary)
        tokens = text.tokens(Tokenizer(settings.tokenizer, keep_case=True), run, splitter)
        with run.progress.stage("vocabulary"):
            vocabulary = GrammarVocabulary.of(tokens, settings.min_count, settings.keep_case, run)

            def entries(frequencies: WordFrequencies) -> np.ndarray:
                return vocabulary.entries(word for part in frequencies.parts() for word in part.words())

            encoded = tokens.renumbered(entries, vocabulary.size, run.pool, run.scratch)
        nearby, adjacent, _ = count_pairs(encoded, settings.window, run)
        needed = _BYTES_PER_ENTRY * vocabulary.size + _BYTES_PER_NEIGHBOUR * adjacent.entries
        run.scratch.require(needed, f"a grammar of {len(vocabulary.words):,} words")
        with run.progress.stage("neighbours"):
            neighbours = ClassFeatures.of_pairs(adjacent.to_scipy(vocabulary.size), vocabulary.counts)
            pairs = PairStatistics.of(nearby, run.pool)
            cases = case_counts(vocabulary, neighbours)
        return cls(vocabulary, encoded.ids, adjacent, pairs, neighbours, cases)
