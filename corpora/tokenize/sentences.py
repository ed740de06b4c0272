"""Text as a grammar needs it: in sentences, with its punctuation and its capitals."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora.tokenize.rules import RESET
from ptcm_scale.corpora.tokenize.scanner import scanner
from ptcm_scale.errors import option
from ptcm_scale.runtime import Note

_SNIFFED = 1 << 16
_WIDEST_WRAP = 200
_LINE_END = re.compile(rb"\r\n?")
_LONE_BREAK = re.compile(rb"\n(?:[ \t\f]*+\n)*+")
_STOP = re.compile("(?:[.!?]|…|؟|।)(?:[\"')\\]]|’|”|»)*(?=\\s|$)".encode())


def _packed(words: str) -> np.ndarray:
    return np.array([int.from_bytes(word.encode(), "big") for word in words.split()], np.int64)


_TITLES = _packed("Mr Mrs Ms Dr Prof St Jr mr mrs dr vs")
_CLITICS = _packed("s m d re ve ll")


def is_wrapped(head: bytes) -> bool:
    """Whether lines end at a margin, and sentences mostly end inside them."""
    if head.count(b"\n") + head.count(b"\r") < 4:
        return False
    lines = [line.rstrip() for line in head.splitlines()]
    inner = [(line, after) for line, after in itertools.pairwise(lines) if line and after]
    if len(inner) < 3:
        return False
    margin = np.percentile([len(line) for line, _ in inner], 90)
    full = sum(len(line) + 1 + len(after.split()[0]) > 0.85 * margin for line, after in inner)
    stops = [stop.end() == len(line) for line, _ in inner for stop in _STOP.finditer(line)]
    return margin <= _WIDEST_WRAP and full > 0.7 * len(inner) and 2 * sum(stops) < len(stops)


def _unwrapped(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """A line break becomes a space, unless a blank line follows."""
    held = b""
    for block in blocks:
        text = held + block
        cut = max(len(text.rstrip()), len(text) - _SNIFFED)
        text, held = _LINE_END.sub(b"\n", text[:cut]), text[cut:]
        yield _LONE_BREAK.sub(lambda breaks: b" " if len(breaks[0]) == 1 else b"\n", text)
    yield held


@dataclass(frozen=True)
class Splitter:
    kind: str  # words or whitespace
    boundary: str  # auto, sentence or line

    def lines(self, blocks: Iterable[bytes], note: Note) -> Iterator[bytes]:
        """The same stream, without the line breaks that end no sentence."""
        for is_reset, record in itertools.groupby(blocks, RESET.__eq__):
            head = bytearray()
            for block in record:
                head += block
                if len(head) >= _SNIFFED:
                    break
            whole = itertools.chain([bytes(head)], record)  # noqa: B031
            guessed = self.boundary == "auto" and is_wrapped(bytes(head[:_SNIFFED]))
            if guessed:
                note(
                    "some text looks wrapped, so its line breaks do not end sentences; "
                    f"set {option('boundary')} to line or sentence to decide"
                )
            wrapped = guessed or (self.boundary == "sentence" and not is_reset)
            yield from _unwrapped(whole) if wrapped else whole

    def edges(self, text: np.ndarray) -> np.ndarray:
        """The start and end of each token in turn. One of no length ends a sentence."""
        words, edges = scanner(self.kind).edges(text), np.empty(4 * len(text) + 2, np.int64)
        classes = scanner(self.kind).classes
        at_stops = self.boundary != "line"
        found = kernels.scanning.find_sentences(text, words, classes, _TITLES, _CLITICS, at_stops, edges)
        return edges[: 2 * found]

    def sentences(self, text: str, note: Note) -> Iterator[list[str]]:
        """Tokens as they were written."""
        data = b"".join(self.lines([text.encode(errors="replace")], note))
        sentence: list[str] = []
        edges = iter(self.edges(np.frombuffer(data + b"\n", np.uint8)))
        for start, stop in zip(edges, edges, strict=True):
            if start < stop:
                sentence.append(data[start:stop].decode())
            elif sentence:
                yield sentence
                sentence = []
