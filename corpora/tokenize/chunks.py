"""Cut a stream of UTF-8 into chunks that can be tokenized independently."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from ptcm_scale.corpora.tokenize.scanner import scanner
from ptcm_scale.corpora.tokenize.tokenizer import MAX_WORD_BYTES, Tokenizer
from ptcm_scale.corpora.tokenize.word_segmentation import SEGMENTING_VERSION, start_of_run

CHUNK_BYTES = 1 << 19
_MAX_CARRY_BYTES = 1 << 16
_MAX_PARAGRAPH_BYTES = 1 << 22

# Up to the last place where a word may start. No boundary's pattern reaches across such a place.
# Nor does a word: a line break after a hyphen, whose last byte is -, 90 or AD, is not one.
_TO_LAST_GAP = re.compile(rb".*(?:[^-\s\x90\xad]\s++|\xff\s*+|[-\x90\xad] )(?=\S)", re.DOTALL)
_TO_LAST_LINE = re.compile(rb".*[\r\n\xff]\s*+(?=\S)", re.DOTALL)
_TO_LAST_PARAGRAPH = re.compile(rb".*(?:\xff|(?:\n\r?\n|\r\r))\s*+(?=\S)", re.DOTALL)


def _cut_without_spaces(text: bytes, tokenizer: Tokenizer) -> tuple[bytes, bytes]:
    """Cut before the last word or run, and shorten that word if it is too long to keep anyway."""
    kind, array = tokenizer.kind if tokenizer.compiled else "words", np.frombuffer(text, np.uint8)
    edges = scanner(kind, min(tokenizer.version, SEGMENTING_VERSION - 1)).edges(array)
    if not len(edges) or len(text) - edges[-1] > MAX_WORD_BYTES:
        cut = len(text) - 4
        while text[cut] & 0xC0 == 0x80:
            cut -= 1
        return text[:cut], text[cut:]
    start, end = edges[-2:]
    if end - start > MAX_WORD_BYTES:
        return text[:start], b"x" * (MAX_WORD_BYTES + 1) + text[end:]
    if kind == "words" and tokenizer.version >= SEGMENTING_VERSION:
        start = start_of_run(array, edges, len(edges) // 2 - 1)
    return text[:start], text[start:]


def last_cut(text: bytes, tokenizer: Tokenizer) -> int:
    """The last offset at which a cut does not change the tokens, or 0."""
    pattern = {"nltk": _TO_LAST_PARAGRAPH, "callable": _TO_LAST_LINE}.get(tokenizer.kind, _TO_LAST_GAP)
    return match.end() if (match := pattern.match(text)) else 0


def chunks(blocks: Iterable[bytes], tokenizer: Tokenizer, size: int = CHUNK_BYTES) -> Iterator[bytes]:
    """Chunks of about `size` bytes. Blocks may end anywhere; chunks never end inside a token."""
    max_carry = _MAX_CARRY_BYTES if tokenizer.compiled else _MAX_PARAGRAPH_BYTES
    pending: list[bytes] = []
    new_bytes = 0
    for piece in (block[at : at + size] for block in blocks for at in range(0, len(block), size)):
        pending.append(piece)
        new_bytes += len(piece)
        if new_bytes < size - size // 8:  # a block that lost some markup is still a chunk
            continue
        if 0 < (cut := last_cut(piece, tokenizer)) > len(piece) - max_carry:  # the usual case, in one copy
            yield b"".join([*pending[:-1], memoryview(piece)[:cut]])
            pending, new_bytes = [piece[cut:]], 0
            continue
        text, new_bytes = b"".join(pending), 0
        cut = last_cut(text, tokenizer) or (last_cut(text, Tokenizer()) if len(text) > max_carry else 0)
        done, rest = text[:cut], text[cut:]
        if len(rest) > max_carry:
            more, rest = _cut_without_spaces(rest, tokenizer)
            done += more
        pending = [rest]
        if done:
            yield done
    if rest := b"".join(pending):
        yield rest
