"""Split text into sentences for grammar learning, keeping punctuation and case."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora.tokenize.scanner import RESET, pack_words, scanner
from ptcm_scale.corpora.tokenize.tokenizer import TOKENIZER_VERSION, Tokenizer
from ptcm_scale.errors import option
from ptcm_scale.runtime import Note

_SNIFF_BYTES = 1 << 16
_MAX_WRAP_COLUMNS = 200
_LINE_END = re.compile(rb"\r\n?")
_LONE_BREAK = re.compile(rb"\n(?:[ \t\f]*+\n)*+")
_IN_A_WORD = re.compile(rb"(?:(?<=[A-Za-z0-9\x80-\xbf]-)|(?<=\xc2\xad))\n[ \t]*[A-Za-z0-9\xc3-\xdf]")
_SENTENCE_END = re.compile("(?:[.!?]|…|؟|।)(?:[\"')\\]]|’|”|»)*(?=\\s|$)".encode())


_TITLES = pack_words("Mr Mrs Ms Dr Prof St Jr mr mrs dr vs")
_CLITICS = pack_words("s m d re ve ll")


def is_wrapped(head: bytes) -> bool:
    """Whether text is hard-wrapped: lines end at a margin, and sentences mostly end mid-line."""
    if head.count(b"\n") + head.count(b"\r") < 4:
        return False
    lines = [line.rstrip() for line in head.splitlines()]
    inner = [(line, after) for line, after in itertools.pairwise(lines) if line and after]
    if len(inner) < 3:
        return False
    margin = np.percentile([len(line) for line, _ in inner], 90)
    full = sum(len(line) + 1 + len(after.split()[0]) > 0.85 * margin for line, after in inner)
    stops = [stop.end() == len(line) for line, _ in inner for stop in _SENTENCE_END.finditer(line)]
    return margin <= _MAX_WRAP_COLUMNS and full > 0.7 * len(inner) and 2 * sum(stops) < len(stops)


def _unwrap(blocks: Iterable[bytes], version: int) -> Iterator[bytes]:
    """Replace each line break with a space, unless a blank line follows or it breaks a word."""

    def replacement(breaks: re.Match[bytes]) -> bytes:
        if version > 1 and _IN_A_WORD.match(breaks.string, breaks.start()):
            return breaks[0]
        return b" " if len(breaks[0]) == 1 else b"\n\n"

    pending = b""
    for block in blocks:
        text = pending + block
        cut = max(len(text.rstrip()), len(text) - _SNIFF_BYTES)
        text, pending = _LINE_END.sub(b"\n", text[:cut]), text[cut:]
        yield _LONE_BREAK.sub(replacement, text)
    yield pending


@dataclass(frozen=True)
class SentenceSplitter:
    kind: str  # words or whitespace
    boundary: str  # auto, sentence or line
    version: int = TOKENIZER_VERSION

    def lines(self, blocks: Iterable[bytes], note: Note) -> Iterator[bytes]:
        """Yield the stream without the line breaks that do not end a sentence."""
        for is_reset, record in itertools.groupby(blocks, RESET.__eq__):
            head = bytearray()
            for block in record:
                head += block
                if len(head) >= _SNIFF_BYTES:
                    break
            whole = itertools.chain([bytes(head)], record)  # noqa: B031
            guessed = self.boundary == "auto" and is_wrapped(bytes(head[:_SNIFF_BYTES]))
            if guessed:
                note(
                    "some text looks wrapped, so its line breaks do not end sentences; "
                    f"set {option('boundary')} to line or sentence to decide"
                )
            wrapped = guessed or (self.boundary == "sentence" and not is_reset)
            yield from _unwrap(whole, self.version) if wrapped else whole

    def edges(self, text: np.ndarray) -> np.ndarray:
        """The start and end of each token, interleaved. An empty token ends a sentence."""
        word_scanner, edges = scanner(self.kind, self.version), np.empty(4 * len(text) + 2, np.int64)
        words, classes = word_scanner.edges(text, join_broken=self.boundary != "line"), word_scanner.classes
        at_stops = self.boundary != "line"
        found = kernels.scanning.find_sentences(text, words, classes, _TITLES, _CLITICS, at_stops, edges)
        return edges[: 2 * found]

    def sentences(
        self, text: str, note: Note, count: Callable[[str], int] = lambda _: 0
    ) -> Iterator[list[str]]:
        """Yield each sentence's tokens as written. `count` gives word counts, for dehyphenation."""
        tokenizer = Tokenizer(self.kind, keep_case=True, version=self.version)
        data = b"".join(self.lines([text.encode(errors="replace")], note))
        sentence: list[str] = []
        edges = iter(self.edges(np.frombuffer(data + b"\n", np.uint8)))
        for start, stop in zip(edges, edges, strict=True):
            if start < stop:
                token = data[start:stop].decode()
                if "\n" in token or "\r" in token:
                    token = "".join(tokenizer.dehyphenate(token, count).split())
                sentence.append(token)
            elif sentence:
                yield sentence
                sentence = []
