"""A tokenized text, before there is a vocabulary to encode it with."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora.encoded_corpus import EncodedCorpus
from ptcm_scale.corpora.tokenize.normalisation import respelled
from ptcm_scale.corpora.tokenize.word_frequencies import WordFrequencies
from ptcm_scale.corpora.tokenize.word_table import WordTable
from ptcm_scale.kernels import ABSENT_ID, RESET_ID
from ptcm_scale.runtime import Pool, Scratch, release_pages


@dataclass
class TokenizedText:
    """Token ids in text order, in pieces. Each piece's ids index one of the frequency tables.

    There is a table for each thread, and a new one whenever a table fills its share of memory.
    """

    ids: np.ndarray
    pieces: list[tuple[int, int]]  # each piece's index in frequency_tables, and its length
    frequency_tables: list[WordFrequencies]
    from_lists: bool = False  # the user's own tokens, which were not respelled
    name: str = "the text"

    @classmethod
    def joined(cls, parts: Sequence["TokenizedText"], scratch: Scratch) -> "TokenizedText":
        if len(parts) < 2:
            return parts[0] if parts else cls(np.zeros(0, np.int32), [], [])
        pieces: list[tuple[int, int]] = []
        tables: list[WordFrequencies] = []
        for part in parts:
            pieces += [(len(tables) + number, length) for number, length in part.pieces]
            tables += part.frequency_tables
        ids = scratch.joined((part.ids for part in parts), np.int32)
        return cls(ids, pieces, tables, any(part.from_lists for part in parts))

    def respelled(self, spellings: Mapping[str, str]) -> "TokenizedText":
        return replace(
            self, frequency_tables=[respelled(table, spellings) for table in self.frequency_tables]
        )

    def renumbered(
        self, new_ids: Callable[[WordFrequencies], np.ndarray], size: int, pool: Pool, scratch: Scratch
    ) -> EncodedCorpus:
        """Map the ids into a vocabulary of `size` words. Tokens mapped to ABSENT_ID are dropped."""
        last_use = {number: i for i, (number, _) in enumerate(self.pieces)}

        def tasks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            mappings, start = {}, 0
            in_order_of_use = pool.map(new_ids, (self.frequency_tables[number] for number in last_use))
            for i, (number, length) in enumerate(self.pieces):
                if number not in mappings:
                    found = next(in_order_of_use)
                    mappings[number] = np.concatenate([[ABSENT_ID, RESET_ID], found], dtype=np.int32)
                yield self.ids[start : start + length], mappings[number]
                start += length
                if last_use[number] == i:
                    del mappings[number]

        def renumber_piece(task: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
            out = np.empty(len(task[0]), np.int32)
            size = kernels.hash_table.renumber(*task, out)
            release_pages(task[0])
            return out[:size]

        return EncodedCorpus(scratch.joined(pool.map(renumber_piece, tasks()), np.int32, lasting=True), size)

    def encoded(
        self, words: WordFrequencies, pool: Pool, scratch: Scratch, keep_gaps: bool = False
    ) -> EncodedCorpus:
        """Encode as ids in `words`. Other words are dropped, or with `keep_gaps` get the id `words.size`."""
        table = WordTable.of(words)

        def new_ids(frequencies: WordFrequencies) -> np.ndarray:
            found = table.find(frequencies)
            return np.where(found == ABSENT_ID, np.int32(words.size), found) if keep_gaps else found

        return self.renumbered(new_ids, words.size + keep_gaps, pool, scratch)
