"""What a word is, and its one spelling."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from ptcm_scale.corpora import nltk_data
from ptcm_scale.errors import PtcmError, option

TokenizerFunction = Callable[[str], Iterable[str]]

TOKENIZER_VERSION = 1
LONGEST_WORD = 4096  # in bytes of UTF-8
TOKENIZERS = ("words", "whitespace", "nltk")
RESET = b"\xff"  # in a stream of UTF-8, where the context starts afresh

# One letter a class, in the order of the scanning kernel's constants.
CLASS_LETTERS = ".LMNIS"

_APOSTROPHES, _HYPHENS = "'\u2019\u2018\u02bc", "-\u2010\u2011"
_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in Indic scripts
_INVISIBLE = frozenset(
    [0xAD, 0x34F, 0x61C, 0x200B, 0x200E, 0x200F, 0xFEFF]
    + [*range(0x202A, 0x202F), *range(0x2060, 0x206A), *range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)]
)
_RESPELLING = dict.fromkeys(_INVISIBLE, "") | str.maketrans(_APOSTROPHES + _HYPHENS, "''''---")

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf"
    "\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)
_WORD = re.compile("L[LMI]*(?:NI*L[LMI]*)*|S[MI]*")

_LINE_END = rb"(?>\r\n|\r|\n)"
_BLANK_LINE = _LINE_END + rb"[ \t\f]*+" + _LINE_END
_STOP = "(?:[.!?]|…|؟|।)(?:[\"')\\]]|’|”|»)*+(?:\\s|\u00a0)|。|！|？".encode()
BOUNDARIES: dict[str, re.Pattern[bytes] | None] = {
    "none": None,
    "document": None,
    "paragraph": re.compile(_BLANK_LINE + "|\u2029".encode()),
    "sentence": re.compile(_STOP + b"|" + _BLANK_LINE),
    "line": re.compile(_LINE_END + "|\u0085|\u2028|\u2029".encode()),
}


def classify(character: str, kind: str) -> str:
    """A character's letter in CLASS_LETTERS: separator, Letter, Mark, iNner, Invisible or Single."""
    if ord(character) in _INVISIBLE:
        return "I"
    if kind == "whitespace":
        return "." if character.isspace() else "L"
    if character in _APOSTROPHES + _HYPHENS:
        return "N"
    category = unicodedata.category(character)
    if category[0] == "M" or character in _JOINERS:
        return "M"
    if category[0] not in "LN":
        return "."
    return "S" if category[0] == "L" and UNSPACED.match(character) else "L"


class _Classes(dict[int, str]):
    def __init__(self, kind: str) -> None:
        self.kind = kind

    def __missing__(self, point: int) -> str:
        self[point] = classify(chr(point), self.kind)
        return self[point]


_classes = cache(_Classes)


@dataclass(frozen=True)
class Tokenizer:
    kind: str = "words"  # one of TOKENIZERS, or "callable"
    keep_case: bool = False
    stem: str | None = None
    boundary: str = "document"
    function: TokenizerFunction | None = None

    @property
    def compiled(self) -> bool:
        return self.kind in ("words", "whitespace")

    @property
    def between_records(self) -> bytes:
        return b"\n\n" if self.boundary == "none" else RESET

    @cached_property
    def _stem(self) -> Callable[[str], str]:
        return nltk_data.stemmer(self.stem) if self.stem else str

    def normalise(self, word: str) -> str:
        spelled = word.translate(_RESPELLING).rstrip(_JOINERS)
        if not self.keep_case:
            # Lower-casing Turkish İ leaves a combining dot that no one types.
            spelled = unicodedata.normalize("NFD", spelled).lower().replace("i\u0307", "i")
        spelled = unicodedata.normalize("NFC", spelled)
        return self._stem(spelled) or spelled or word

    def mark_boundaries(self, text: bytes) -> bytes:
        pattern = BOUNDARIES[self.boundary]
        return pattern.sub(lambda match: match[0] + RESET, text) if pattern else text

    def split(self, text: str) -> list[str]:
        """The tokens of a text, not yet normalised."""
        if self.compiled:
            classes = text.translate(_classes(self.kind))
            return [text[word.start() : word.end()] for word in _WORD.finditer(classes)]
        text = unicodedata.normalize("NFC", text.translate(_RESPELLING))
        if self.kind == "nltk":
            paragraphs = re.split(r"\n\s*\n", "\n".join(text.splitlines()))
            return [token for part in paragraphs for token in nltk_data.word_tokenize(" ".join(part.split()))]
        if self.function is None:
            raise PtcmError(
                "this model was trained with a tokenizer function: pass it again to load(tokenizer=...)"
            )
        tokens = [token for line in text.splitlines() if line.strip() for token in self.function(line)]
        if not all(isinstance(token, str) for token in tokens):
            raise PtcmError(f"the {option('tokenizer')} function must return strings")
        return [token for token in tokens if token.strip()]

    def records(self, text: str) -> list[list[str]]:
        """The normalised tokens of a text: a new list wherever the context starts afresh."""
        parts = self.mark_boundaries(text.encode(errors="replace")).split(RESET)
        return [[self.normalise(token) for token in self.split(part.decode())] for part in parts]
