"""Convert text to token ids in one pass, without holding it all in memory."""

import itertools
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import cast

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora.tokenize.chunks import CHUNK_BYTES, chunks
from ptcm_scale.corpora.tokenize.normalisation import normalise_words, unspaced_share
from ptcm_scale.corpora.tokenize.scanner import RESET, scanner
from ptcm_scale.corpora.tokenize.sentences import SentenceSplitter
from ptcm_scale.corpora.tokenize.token_lists import MAX_TABLE_BYTES, intern_lists
from ptcm_scale.corpora.tokenize.tokenized_text import TokenizedText
from ptcm_scale.corpora.tokenize.tokenizer import MAX_WORD_BYTES, Tokenizer
from ptcm_scale.corpora.tokenize.word_frequencies import WordFrequencies, encode
from ptcm_scale.corpora.tokenize.word_segmentation import SEGMENTING_VERSION
from ptcm_scale.corpora.tokenize.word_table import WordTable
from ptcm_scale.errors import plural
from ptcm_scale.kernels import ABSENT_ID
from ptcm_scale.runtime import Note, Run

Piece = bytes | Iterable[str]  # UTF-8, in which RESET separates the records; or one record's tokens

_MAX_UNSPACED_SHARE = 0.2  # of the tokens; up to this, they are likely names and quotations


def _note_skipped(skipped: int, note: Note) -> None:
    if skipped:
        note(f"skipped {plural(skipped, 'word')} longer than {MAX_WORD_BYTES:,} bytes")


def _tokenize_text(
    blocks: Iterable[bytes], tokenizer: Tokenizer, run: Run, splitter: SentenceSplitter | None, size: int
) -> TokenizedText:
    """Tokenize UTF-8 blocks. With a `splitter`, punctuation marks are tokens too."""
    pool, scratch, note = run.pool, run.scratch, run.progress.note
    if not tokenizer.compiled:
        parts = _split_in_python(chunks(blocks, tokenizer, size), tokenizer, note)
        return intern_lists(parts, tokenizer.normalise, scratch, note)
    blocks = splitter.lines(blocks, note) if splitter else blocks
    words, numbers = scanner(tokenizer.kind, tokenizer.version), itertools.count()
    frequency_tables: dict[int, WordFrequencies] = {}
    # One table per thread, so that it stays in one core's cache.
    tables: dict[int, tuple[int, WordTable]] = defaultdict(lambda: (next(numbers), WordTable()))
    max_table_bytes = min(scratch.working_memory // (2 * pool.threads), MAX_TABLE_BYTES)

    def scan(chunk: bytes) -> tuple[int, np.ndarray]:
        text = written = np.frombuffer(tokenizer.mark_boundaries(chunk), np.uint8)
        if not tokenizer.keep_case:
            has_dotless_i = kernels.scanning.lower_ascii(written, text := np.empty_like(written))
            if has_dotless_i and tokenizer.merges_variants:
                text[written == ord("I")] = ord("I")  # the whole text's counts will say what it stands for
        number, table = tables[threading.get_ident()]
        edges = splitter.edges(text) if splitter else words.edges(written, text)
        ids = table.intern(text, edges, MAX_WORD_BYTES)
        if table.footprint > max_table_bytes:
            frequencies = normalise_words(table.frequencies(), tokenizer)
            frequency_tables[number] = WordFrequencies(*scratch.spill(*frequencies))
            tables[threading.get_ident()] = next(numbers), WordTable(1 << 16)
        return number, ids

    spool, pieces, skipped = scratch.spool(np.int32), [], 0
    for number, ids in pool.map(scan, chunks(blocks, tokenizer, size)):
        spool.append(ids)
        pieces.append((number, len(ids)))
        skipped += int(np.count_nonzero(ids == ABSENT_ID))
    _note_skipped(skipped, note)
    unfinished = dict(tables.values())
    finished = pool.map(lambda table: normalise_words(table.frequencies(), tokenizer), unfinished.values())
    frequency_tables.update(zip(unfinished, finished, strict=True))
    by_character = tokenizer.kind == "words" and tokenizer.version < SEGMENTING_VERSION
    if by_character and unspaced_share(list(frequency_tables.values())) > _MAX_UNSPACED_SHARE:
        note(
            "this model's version of the tokenizer reads Chinese, Japanese and Thai a character at a time; "
            "for words, train a new model"
        )
    in_order = [frequency_tables[number] for number in sorted(frequency_tables)]
    return TokenizedText(spool.finish(), pieces, in_order)


def _split_in_python(
    texts: Iterable[bytes], tokenizer: Tokenizer, note: Note
) -> Iterator[Iterable[str] | None]:
    skipped = 0
    for text in texts:
        for i, record in enumerate(tokenizer.mark_boundaries(text).split(RESET)):
            if i:
                yield None
            tokens = tokenizer.split(record.decode(errors="replace"))
            kept = [token for token in tokens if len(encode(token)) <= MAX_WORD_BYTES]
            skipped += len(tokens) - len(kept)
            yield kept
    _note_skipped(skipped, note)


def tokenize(
    stream: Iterable[Piece],
    tokenizer: Tokenizer,
    run: Run,
    splitter: SentenceSplitter | None = None,
    size: int = CHUNK_BYTES,
) -> TokenizedText:
    """Tokenize a stream of text and token lists. The lists are used as they are, unless stemming is on."""
    parts, ending = [], [None] * (tokenizer.boundary != "none")
    for is_text, pieces in itertools.groupby(stream, lambda piece: isinstance(piece, bytes)):
        if is_text:
            parts.append(_tokenize_text(cast(Iterable[bytes], pieces), tokenizer, run, splitter, size))
        else:
            lists = (part for record in cast(Iterable[Iterable[str]], pieces) for part in (record, *ending))
            spell = tokenizer.normalise if tokenizer.stem else str
            parts.append(replace(intern_lists(lists, spell, run.scratch, run.progress.note), from_lists=True))
    return TokenizedText.joined(parts, run.scratch)
