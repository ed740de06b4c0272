"""The rules for splitting text into words and normalising their spelling."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptcm_scale.corpora import nltk_data
from ptcm_scale.corpora.tokenize.characters import APOSTROPHES, HYPHENS, INVISIBLE, JOINERS
from ptcm_scale.corpora.tokenize.scanner import RESET, scanner
from ptcm_scale.corpora.tokenize.spelling_variants import UNDECIDED_I, VARIANTS_VERSION, commonest_spelling
from ptcm_scale.errors import PtcmError, option

TokenizerFunction = Callable[[str], Iterable[str]]

# A stored model keeps the version that it was trained with. docs/inputs.md says how they differ.
TOKENIZER_VERSION = 4
MAX_WORD_BYTES = 4096  # in bytes of UTF-8
TOKENIZERS = ("words", "whitespace", "nltk")

_RESPELLING = dict.fromkeys(INVISIBLE, "") | str.maketrans(APOSTROPHES + HYPHENS, "''''---")
_HEBREW_MARK = re.compile("(?<=[\u05d0-\u05ea])['\"](?=[\u05d0-\u05ea])")
_TATWEEL = "\u0640"  # stretches an Arabic word
_CAPITAL_I = re.compile("I(?![\u0300-\u036f])")
_SOFT_BREAK = re.compile(r"\xad\s+")
_BREAK = re.compile(r"[-\u2010][ \t]*[\r\n]\s*")
_ALWAYS_HYPHENATED = ("half", "self", "well")

_LINE_END = rb"(?>\r\n|\r|\n)"
_BLANK_LINE = _LINE_END + rb"[ \t\f]*+" + _LINE_END
_SENTENCE_END = "(?:[.!?]|…|؟|।)(?:[\"')\\]]|’|”|»)*+(?:\\s|\u00a0)|。|！|？".encode()
BOUNDARIES: dict[str, re.Pattern[bytes] | None] = {
    "none": None,
    "document": None,
    "paragraph": re.compile(_BLANK_LINE + "|\u2029".encode()),
    "sentence": re.compile(_SENTENCE_END + b"|" + _BLANK_LINE),
    "line": re.compile(_LINE_END + "|\u0085|\u2028|\u2029".encode()),
}


def _fold(word: str, keep_case: bool, compatible: bool) -> str:
    if not keep_case:  # lower-casing Turkish İ leaves a combining dot that no one types
        word = unicodedata.normalize("NFKD" if compatible else "NFD", word).lower().replace("i\u0307", "i")
    return unicodedata.normalize("NFKC" if compatible else "NFC", word)


@dataclass(frozen=True)
class Tokenizer:
    kind: str = "words"  # one of TOKENIZERS, or "callable"
    keep_case: bool = False
    stem: str | None = None
    boundary: str = "document"
    function: TokenizerFunction | None = None
    version: int = TOKENIZER_VERSION

    @property
    def compiled(self) -> bool:
        return self.kind in ("words", "whitespace")

    @property
    def record_separator(self) -> bytes:
        return b"\n\n" if self.boundary == "none" else RESET

    @cached_property
    def _stem(self) -> Callable[[str], str]:
        return nltk_data.stemmer(self.stem) if self.stem else str

    def is_broken(self, word: str) -> bool:
        """Whether a word still holds a hyphen and a line break, which `dehyphenate` resolves."""
        return self.kind == "words" and ("\n" in word or "\r" in word) and bool(_BREAK.search(word))

    def normalise(self, word: str) -> str:
        spelled = _SOFT_BREAK.sub("", word) if self.version > 1 and "\xad" in word else word
        spelled = spelled.translate(_RESPELLING).rstrip(JOINERS)
        folded = _fold(spelled, self.keep_case, self.version > 1)
        # NFKC spells a few signs, such as a lone accent, with a space.
        spelled = _fold(spelled, self.keep_case, False) if " " in folded and " " not in spelled else folded
        if self.version > 1 and not spelled.isascii():
            # NFKC takes apart a Thai and a Lao vowel that are typed as one.
            spelled = spelled.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
            spelled = _HEBREW_MARK.sub(lambda mark: "\u05f3" if mark[0] == "'" else "\u05f4", spelled)
            spelled = spelled.replace(_TATWEEL, "") if self.version >= VARIANTS_VERSION else spelled
        return self._stem(spelled) or spelled or word

    def dehyphenate(self, word: str, count: Callable[[str], int]) -> str:
        """Rejoin a word broken across lines. The word counts from `count` decide if the hyphen stays."""
        whole, *rest = _BREAK.split(word)
        for part in rest:
            left, right = whole.rpartition("-")[2], part.partition("-")[0]
            spellings = (left + right, f"{left}-{right}", left, right)
            closed, hyphenated, *alone = (count(self.normalise(spelling)) for spelling in spellings)
            compound = all(alone) or "-" in whole + part or left.lower() in _ALWAYS_HYPHENATED
            compound |= left[-1].isdigit() or right[0].isdigit()
            compound |= left[-1].islower() and right[0].isupper()
            keep_hyphen = hyphenated > closed if closed or hyphenated else compound
            whole += "-" + part if keep_hyphen else part
        return whole

    @property
    def merges_variants(self) -> bool:
        return self.version >= VARIANTS_VERSION and self.compiled and not self.stem

    def normalise_but_i(self, word: str) -> str:
        """Normalise a word, but leave open whether a capital I is i or ı."""
        if "I" not in word or self.keep_case or not self.merges_variants:
            return self.normalise(word)
        return UNDECIDED_I.join(self.normalise(part) for part in _CAPITAL_I.split(word))

    def spelling(self, token: str, count: Callable[[str], int]) -> str:
        """A token as the vocabulary spells it. `count` gives words' counts, which settle what is in doubt."""
        word = self.normalise_but_i(self.dehyphenate(token, count) if self.is_broken(token) else token)
        return commonest_spelling(word, count) if self.merges_variants else word

    def mark_boundaries(self, text: bytes) -> bytes:
        pattern = BOUNDARIES[self.boundary]
        return pattern.sub(lambda match: match[0] + RESET, text) if pattern else text

    def split(self, text: str) -> list[str]:
        """The tokens of a text, not yet normalised."""
        if self.compiled:
            if text.isascii() and text.replace(" ", "").isalnum():  # a plain prompt needs no Numba
                return text.split()
            data = text.encode(errors="replace")
            edges = scanner(self.kind, self.version).edges(np.frombuffer(data, np.uint8)).reshape(-1, 2)
            return [data[start:stop].decode() for start, stop in edges.tolist()]
        text = text.replace("\u200b", " ") if self.version > 1 else text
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

    def records(self, text: str, count: Callable[[str], int] = lambda _: 0) -> list[list[str]]:
        """The normalised tokens of a text, with a new list after each context boundary."""
        parts = self.mark_boundaries(text.encode(errors="replace")).split(RESET)
        return [
            [self.spelling(token, count) for token in tokens]
            for tokens in (self.split(part.decode()) for part in parts)
        ]
