"""Text in, token ids out. The text is read once, and is never held whole."""

import itertools
import threading
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora.tokenize.interner import Interner
from ptcm_scale.corpora.tokenize.lexicon import Lexicon, encode
from ptcm_scale.corpora.tokenize.rules import LONGEST_WORD, RESET, UNSPACED, Tokenizer
from ptcm_scale.corpora.tokenize.scanner import CHUNK_BYTES, chunks, scanner
from ptcm_scale.corpora.tokenize.sentences import Splitter
from ptcm_scale.errors import PtcmError, option, plural
from ptcm_scale.kernels import ABSENT_ID, RESET_ID
from ptcm_scale.linalg import offsets_of
from ptcm_scale.runtime import Note, Pool, Run, Scratch

_LARGEST_TABLE = 1 << 29  # bytes; growing a larger one would keep Ctrl-C waiting
_PIECE_TOKENS = 1 << 18


@dataclass
class Tokens:
    """Ids in the order of the text, in pieces. Each piece is numbered by one of several lexicons.

    There is a lexicon for each thread, and a new one whenever a table fills its share of memory.
    """

    ids: np.ndarray
    pieces: list[tuple[int, int]]  # the number of its lexicon, and its length
    lexicons: list[Lexicon]
    from_lists: bool = False  # the user's own tokens, which were not respelled
    name: str = "the text"

    def renumbered(
        self, new_ids: Callable[[Lexicon], np.ndarray], pool: Pool, scratch: Scratch
    ) -> np.ndarray:
        """One stream, with RESET_ID where the context starts afresh. Words given ABSENT_ID leave it."""
        last_use = {number: i for i, (number, _) in enumerate(self.pieces)}

        def tasks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            mappings, start = {}, 0
            in_order_of_use = pool.map(new_ids, (self.lexicons[number] for number in last_use))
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
            return out[: kernels.interning.renumber(*task, out)]

        return scratch.joined(pool.map(renumber_piece, tasks()), np.int32)

    def stream(self, words: Lexicon, pool: Pool, scratch: Scratch, keep_gaps: bool = False) -> np.ndarray:
        """Ids in `words`. Other words leave the stream, or with `keep_gaps` all get the id `words.size`."""
        table = Interner.of(words)

        def new_ids(lexicon: Lexicon) -> np.ndarray:
            found = table.find(lexicon)
            return np.where(found == ABSENT_ID, np.int32(words.size), found) if keep_gaps else found

        return self.renumbered(new_ids, pool, scratch)


def _respelled(lexicon: Lexicon, tokenizer: Tokenizer, note: Note) -> Lexicon:
    """Finish normalising. The scan has lower-cased ASCII, so most words need nothing more."""
    if not lexicon.size:
        return lexicon
    unfinished = np.maximum.reduceat(lexicon.text, lexicon.offsets[:-1]) >= (0 if tokenizer.stem else 0x80)
    text, lengths = lexicon.text.tobytes(), np.diff(lexicon.offsets)
    respelled, copied, unspaced = bytearray(), 0, 0
    for i in np.flatnonzero(unfinished):
        start, stop = lexicon.offsets[i : i + 2].tolist()
        word = tokenizer.normalise(text[start:stop].decode(errors="replace"))
        unspaced += bool(UNSPACED.match(word))
        spelling = encode(word)
        respelled += text[copied:start] + spelling
        lengths[i], copied = len(spelling), stop
    if unspaced and tokenizer.kind == "words":
        note(
            "text without spaces, such as Chinese, Japanese or Thai, is read a character at a time. "
            "For words, pass a segmenter in Python, as tokenizer=jieba.lcut, or segment the text first "
            f"and set {option('tokenizer')} to whitespace"
        )
    respelled += text[copied:]
    return Lexicon(np.frombuffer(respelled, np.uint8), offsets_of(lengths), lexicon.counts)


def _note_skipped(skipped: int, note: Note) -> None:
    if skipped:
        note(f"skipped {plural(skipped, 'word')} longer than {LONGEST_WORD:,} bytes")


def tokenize(
    blocks: Iterable[bytes],
    tokenizer: Tokenizer,
    run: Run,
    splitter: Splitter | None = None,
    size: int = CHUNK_BYTES,
) -> Tokens:
    """Tokenize a stream of UTF-8, in which RESET separates the records. A `splitter` adds punctuation."""
    pool, scratch, note = run.pool, run.scratch, run.progress.note
    if not tokenizer.compiled:
        parts = _split_in_python(chunks(blocks, tokenizer, size), tokenizer, note)
        return _intern_lists(parts, tokenizer.normalise, scratch, note)
    blocks = splitter.lines(blocks, note) if splitter else blocks
    edges, numbers = (splitter or scanner(tokenizer.kind)).edges, itertools.count()
    lexicons: dict[int, Lexicon] = {}
    # By thread, so that a table stays in one core's cache.
    tables: dict[int, tuple[int, Interner]] = defaultdict(lambda: (next(numbers), Interner()))
    largest = min(scratch.working_memory // (2 * pool.threads), _LARGEST_TABLE)

    def scan(chunk: bytes) -> tuple[int, np.ndarray]:
        text = np.frombuffer(tokenizer.mark_boundaries(chunk), np.uint8)
        if not tokenizer.keep_case:
            text = text + np.uint8(32) * (text - np.uint8(ord("A")) < 26).view(np.uint8)
        number, table = tables[threading.get_ident()]
        ids = table.intern(text, edges(text), LONGEST_WORD)
        if table.footprint > largest:
            lexicons[number] = Lexicon(*scratch.spill(*_respelled(table.lexicon(), tokenizer, note)))
            tables[threading.get_ident()] = next(numbers), Interner(1 << 16)
        return number, ids

    spool, pieces, skipped = scratch.spool(np.int32, lasting=True), [], 0
    for number, ids in pool.map(scan, chunks(blocks, tokenizer, size)):
        spool.append(ids)
        pieces.append((number, len(ids)))
        skipped += int(np.count_nonzero(ids == ABSENT_ID))
    _note_skipped(skipped, note)
    unfinished = dict(tables.values())
    finished = pool.map(lambda table: _respelled(table.lexicon(), tokenizer, note), unfinished.values())
    lexicons.update(zip(unfinished, finished, strict=True))
    return Tokens(spool.finish(), pieces, [lexicons[number] for number in sorted(lexicons)])


def _split_in_python(
    texts: Iterable[bytes], tokenizer: Tokenizer, note: Note
) -> Iterator[Iterable[str] | None]:
    skipped = 0
    for text in texts:
        for i, record in enumerate(tokenizer.mark_boundaries(text).split(RESET)):
            if i:
                yield None
            tokens = tokenizer.split(record.decode(errors="replace"))
            kept = [token for token in tokens if len(encode(token)) <= LONGEST_WORD]
            skipped += len(tokens) - len(kept)
            yield kept
    _note_skipped(skipped, note)


def from_lists(records: Iterable[object], tokenizer: Tokenizer, scratch: Scratch, note: Note) -> Tokens:
    """Intern tokens as they are."""
    if tokenizer.stem or tokenizer.boundary not in ("none", "document"):
        raise PtcmError(
            f"lists of tokens are used as they are: {option('stem')} does not apply, "
            f"and {option('boundary')} must be none or document"
        )

    def parts() -> Iterator[Iterable[str] | None]:
        for record in records:
            if isinstance(record, str | bytes | dict) or not isinstance(record, Iterable):
                raise PtcmError(
                    f"source holds a {type(record).__name__} where a list of tokens belongs; "
                    "pass raw strings as texts="
                )
            yield record
            if tokenizer.boundary != "none":
                yield None

    return replace(_intern_lists(parts(), str, scratch, note), from_lists=True)


def _intern_lists(
    parts: Iterable[Iterable[str] | None], spell: Callable[[str], str], scratch: Scratch, note: Note
) -> Tokens:
    """Intern lists of tokens with a dict. None resets the context."""
    spool, pieces = scratch.spool(np.int32, lasting=True), []
    lexicons: list[Lexicon] = []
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
        pieces.append((len(lexicons), len(piece)))
        empty += int(np.count_nonzero(piece == ABSENT_ID))
        counts = np.pad(counts, (0, len(index) - 1 - len(counts)))
        np.add.at(counts, piece[piece >= 0], 1)
        if last or 500 * len(index) > min(scratch.working_memory, _LARGEST_TABLE):
            words = list(index)[1:]
            for word in words:
                if not isinstance(word, str):
                    raise PtcmError(f"source holds the token {word!r}: tokens must be strings")
            lexicon = Lexicon.of(map(spell, words), counts)
            lexicons.append(Lexicon(*scratch.spill(*lexicon)))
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
    return Tokens(spool.finish(), pieces, lexicons)
