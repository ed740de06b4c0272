"""Read a text into sentences, and count its pairs."""

from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.corpora import Lexicon, Splitter, Text, Tokenizer
from ptcm_scale.grammar.learning.features import Features, cases_of
from ptcm_scale.grammar.lexis import Lexis
from ptcm_scale.grammar.pairs import Pairs, count_pairs
from ptcm_scale.grammar.settings import GrammarSettings
from ptcm_scale.linalg import Rows
from ptcm_scale.runtime import Run

_BYTES_PER_ENTRY, _BYTES_PER_NEIGHBOUR = 3_000, 120


class Corpus(NamedTuple):
    lexis: Lexis
    stream: np.ndarray  # entries, and a negative number after each sentence
    adjacent: Rows
    pairs: Pairs
    neighbours: Features
    cases: np.ndarray

    def beside(self, places: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The entry at each step (column) from each place (row). It is negative off the stream's ends."""
        others = places[:, None] + steps
        return np.where(
            (others >= 0) & (others < len(self.stream)), self.stream.take(others, mode="clip"), -1
        )

    def linked(self, span: slice) -> np.ndarray:
        """Which of these tokens are in the parses."""
        ids = self.stream[span]
        return (ids >= 0) & ~self.lexis.silent[ids]

    @classmethod
    def read(cls, text: Text, settings: GrammarSettings, run: Run) -> Self:
        splitter = Splitter(settings.tokenizer, settings.boundary)
        tokens = text.tokens(Tokenizer(settings.tokenizer, keep_case=True), run, splitter)
        with run.progress.stage("vocabulary"):
            lexis = Lexis.of(tokens, settings.min_count, settings.keep_case, run.pool, run.scratch)

            def entries(lexicon: Lexicon) -> np.ndarray:
                return lexis.entries(word for part in lexicon.parts() for word in part.words())

            encoded = tokens.renumbered(entries, lexis.size, run.pool, run.scratch)
        nearby, adjacent, _ = count_pairs(encoded, settings.window, run)
        needed = _BYTES_PER_ENTRY * lexis.size + _BYTES_PER_NEIGHBOUR * adjacent.entries
        run.scratch.require(needed, f"a grammar of {len(lexis.words):,} words")
        with run.progress.stage("neighbours"):
            neighbours = Features.of_pairs(adjacent.to_scipy(lexis.size), lexis.counts)
            return cls(
                lexis,
                encoded.ids,
                adjacent,
                Pairs.of(nearby, run.pool),
                neighbours,
                cases_of(lexis, neighbours),
            )
