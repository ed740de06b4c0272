"""Convert lists of string tokens to ids."""

import itertools
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from ptcm_scale.corpora.tokenize.tokenized_text import TokenizedText
from ptcm_scale.corpora.tokenize.word_frequencies import WordFrequencies
from ptcm_scale.errors import PtcmError, plural
from ptcm_scale.kernels import ABSENT_ID, RESET_ID
from ptcm_scale.runtime import Note, Scratch

MAX_TABLE_BYTES = 1 << 29  # bytes; growing a larger one would keep Ctrl-C waiting
_PIECE_TOKENS = 1 << 18


def intern_lists(
    parts: Iterable[Iterable[str] | None], spell: Callable[[str], str], scratch: Scratch, note: Note
) -> TokenizedText:
    """Assign ids to lists of tokens with a dict. A part that is None marks a context boundary."""
    spool, pieces = scratch.spool(np.int32, lasting=True), []
    frequency_tables: list[WordFrequencies] = []
    ids, empty = array("i"), 0
    counts = np.zeros(0, np.int64)

    def new_index() -> defaultdict[str, int]:
        return defaultdict(itertools.count().__next__, {"": ABSENT_ID})

    index = new_index()

    def flush(last: bool) -> None:
        nonlocal index, counts, empty
        piece = np.array(ids, np.int32)
        del ids[:]
        spool.append(piece)
        pieces.append((len(frequency_tables), len(piece)))
        empty += int(np.count_nonzero(piece == ABSENT_ID))
        counts = np.pad(counts, (0, len(index) - 1 - len(counts)))
        np.add.at(counts, piece[piece >= 0], 1)
        if last or 500 * len(index) > min(scratch.working_memory, MAX_TABLE_BYTES):
            words = list(index)[1:]
            for word in words:
                if not isinstance(word, str):
                    raise PtcmError(f"source holds the token {word!r}: tokens must be strings")
            frequencies = WordFrequencies.of(map(spell, words), counts)
            frequency_tables.append(WordFrequencies(*scratch.spill(*frequencies)))
            index, counts = new_index(), counts[:0]

    for part in parts:
        if part is None:
            ids.append(RESET_ID)
            continue
        tokens = iter(part)
        while batch := list(itertools.islice(tokens, _PIECE_TOKENS)):
            if isinstance(batch[0], list):
                raise PtcmError("source is nested too deeply: each record must be a flat list of strings")
            ids.extend(map(index.__getitem__, batch))
            if len(ids) >= _PIECE_TOKENS:
                flush(last=False)
    flush(last=True)
    if empty:
        note(f"skipped {plural(empty, 'empty token')}")
    return TokenizedText(spool.finish(), pieces, frequency_tables)
