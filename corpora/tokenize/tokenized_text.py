"""Tokens: a text as it is read, before there is a vocabulary to encode it with."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora.encoded_corpus import EncodedCorpus
from ptcm_scale.corpora.tokenize.normalisation import mended
from ptcm_scale.corpora.tokenize.word_frequencies import WordFrequencies
from ptcm_scale.corpora.tokenize.word_table import WordTable
from ptcm_scale.kernels import ABSENT_ID, RESET_ID
from ptcm_scale.linalg import offsets_of
from ptcm_scale.runtime import Pool, Scratch


@dataclass
class TokenizedText:
    """Ids in the order of the text, in pieces. Each piece is numbered by one of several lexicons.

    There is a lexicon for each thread, and a new one whenever a table fills its share of memory.
    """

    ids: np.ndarray
    pieces: list[tuple[int, int]]  # the number of its lexicon, and its length
    frequency_tables: list[WordFrequencies]
    from_lists: bool = False  # the user's own tokens, which were not respelled
    name: str = "the text"

    @classmethod
    def joined(cls, parts: Sequence["TokenizedText"], scratch: Scratch) -> "TokenizedText":
        if len(parts) < 2:
            return parts[0] if parts else cls(np.zeros(0, np.int32), [], [])
        firsts = offsets_of([len(part.frequency_tables) for part in parts]).tolist()
        pieces = [
            (first + n, length)
            for first, part in zip(firsts, parts, strict=False)
            for n, length in part.pieces
        ]
        ids = scratch.joined((part.ids for part in parts), np.int32)
        return cls(
            ids,
            pieces,
            [frequencies for part in parts for frequencies in part.frequency_tables],
            any(p.from_lists for p in parts),
        )

    def with_mends(self, mends: Mapping[str, str]) -> "TokenizedText":
        return replace(
            self, frequency_tables=[mended(frequencies, mends) for frequencies in self.frequency_tables]
        )

    def renumbered(
        self, new_ids: Callable[[WordFrequencies], np.ndarray], size: int, pool: Pool, scratch: Scratch
    ) -> EncodedCorpus:
        """In a vocabulary of `size` words. Those that are given ABSENT_ID leave the text."""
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
            return out[: kernels.hash_table.renumber(*task, out)]

        return EncodedCorpus(scratch.joined(pool.map(renumber_piece, tasks()), np.int32, lasting=True), size)

    def encoded(
        self, words: WordFrequencies, pool: Pool, scratch: Scratch, keep_gaps: bool = False
    ) -> EncodedCorpus:
        """Ids in `words`. Other words leave the text, or with `keep_gaps` all get the id `words.size`."""
        table = WordTable.of(words)

        def new_ids(frequencies: WordFrequencies) -> np.ndarray:
            found = table.find(frequencies)
            return np.where(found == ABSENT_ID, np.int32(words.size), found) if keep_gaps else found

        return self.renumbered(new_ids, words.size + keep_gaps, pool, scratch)
