"""The grammar's entries: words, punctuation, and the shapes that stand in for rare words."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Self

import numpy as np

from ptcm_scale.corpora import TOKENIZER_VERSION, TokenizedText, Tokenizer, WordFrequencies, combine, ranked
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.runtime import Run
from ptcm_scale.store import Arrays, flattened

KINDS = ("lower", "capital", "hyphen", "number", "mixed", "symbol", "punctuation")
_MIN_ENDING_SHARE, _MIN_ENDING_TOKENS = 2e-3, 30  # of the rare tokens, for an ending to be a shape of its own
_BYTES_PER_TYPE = 300
_STRAIGHT_QUOTES = str.maketrans("“”„", '"""')


def is_punctuation(token: str) -> bool:
    """Whether the token is all punctuation. Marks that stand for words, such as % and &, do not count."""
    if token[:1].isalnum():
        return False
    return all((unicodedata.category(c)[0] == "P" or c == "`") and c not in "%&#@" for c in token)


def kind_of(token: str) -> str:
    if not token.isalpha():
        if any(map(str.isdigit, token)):
            return "mixed" if any(map(str.isalpha, token)) else "number"
        if not any(map(str.isalpha, token)):
            return "punctuation" if is_punctuation(token) else "symbol"
    return "capital" if token[0].isupper() else "hyphen" if "-" in token else "lower"


def shapes_of(token: str) -> list[str]:
    """The token's shapes, most specific first: "lower:ing", "lower:ng", "lower:g", "lower"."""
    kind = kind_of(token)
    if kind not in ("lower", "hyphen"):
        return [kind]
    return [*(f"{kind}:{token[-n:]}" for n in (3, 2, 1) if len(token) > n + 1), kind]


class GrammarVocabulary:
    """Entries are numbered words first, by falling count, and then shapes."""

    def __init__(self, arrays: Arrays, keep_case: bool, version: int = TOKENIZER_VERSION) -> None:
        self.arrays, self._tokenizer = arrays, Tokenizer(keep_case=keep_case, version=version)
        self.words = arrays.group("words", WordFrequencies).words()
        self.shapes = arrays.group("shapes", WordFrequencies).words()
        self.counts = np.concatenate([arrays["words.counts"], arrays["shapes.counts"]])
        self.size = len(self.counts)
        self.index = {word: i for i, word in enumerate(self.words)}
        self._shape_index = {shape: i for i, shape in enumerate(self.shapes, len(self.words))}

    @classmethod
    def of(cls, tokens: TokenizedText, min_count: int, keep_case: bool, run: Run) -> Self:
        seen = combine(tokens.frequency_tables, run.pool, run.scratch)
        tokenizer = Tokenizer(keep_case=keep_case)
        run.scratch.require(_BYTES_PER_TYPE * seen.size, f"a text of {seen.size:,} different words")
        forms, totals, capitals = seen.words(), Counter[str](), Counter[str]()
        spelled = forms if tokens.from_lists else [_spelling(form, tokenizer) for form in forms]
        for form, word, count in zip(forms, spelled, seen.counts.tolist(), strict=True):
            totals[word] += count
            if form[0].isupper():
                capitals[word] += count
        kept = [word for word, count in totals.items() if count >= min_count]
        if all(map(is_punctuation, totals)):
            raise PtcmError(f"{tokens.name}: the input is empty, or holds no words")
        if all(map(is_punctuation, kept)):
            raise PtcmError(f"{tokens.name}: no word occurs {min_count} times (see {option('min_count')})")
        words = ranked(WordFrequencies.of(kept, np.array([totals[word] for word in kept])))
        rare = zip(forms, spelled, seen.counts.tolist(), strict=True)
        shapes = _count_shapes([(form, count) for form, word, count in rare if totals[word] < min_count])
        arrays = Arrays(flattened(words=words, shapes=WordFrequencies.of(*shapes)))
        return cls(arrays | {"capitals": np.array([capitals[word] for word in words.words()])}, keep_case)

    def spelling(self, token: str) -> str:
        return _spelling(token, self._tokenizer)

    def find(self, token: str) -> int | None:
        found = self.index.get(token)
        return self.index.get(self.spelling(token)) if found is None else found

    def count(self, token: str) -> int:
        found = self.find(token)
        return 0 if found is None else int(self.counts[found])

    def entry(self, token: str) -> int:
        """The id of the word, or else of its most specific known shape."""
        found = self.find(token)
        if found is None:
            return next(self._shape_index[s] for s in shapes_of(token) if s in self._shape_index)
        return found

    def entries(self, tokens: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.entry, tokens), np.int32)

    @cached_property
    def names(self) -> list[str]:
        return [*self.words, *(f"<{shape}>" for shape in self.shapes)]

    @cached_property
    def is_punct(self) -> np.ndarray:
        """A mask of the entries that are punctuation, and so take no links."""
        return np.array([*map(is_punctuation, self.words), *(s == "punctuation" for s in self.shapes)])

    @cached_property
    def is_word(self) -> np.ndarray:
        """A mask of the entries that are words, and neither punctuation nor shapes."""
        return ~self.is_punct & (np.arange(self.size) < len(self.words))

    def commonest(self, words: int) -> np.ndarray:
        """A mask of that many most frequent words."""
        return self.is_word & (np.cumsum(self.is_word) <= words)


def _spelling(token: str, tokenizer: Tokenizer) -> str:
    if token.isascii():
        return token if tokenizer.keep_case else token.lower()
    return tokenizer.normalise(token).translate(_STRAIGHT_QUOTES)


def _count_shapes(rare: list[tuple[str, int]]) -> tuple[list[str], np.ndarray]:
    """The shapes of rare words, and their counts. An ending with too few tokens backs off to a shorter."""
    least = max(_MIN_ENDING_TOKENS, _MIN_ENDING_SHARE * sum(count for _, count in rare))
    counts = Counter(dict.fromkeys(KINDS, 0))
    for form, count in rare:
        counts[shapes_of(form)[0]] += count
    for length in (3, 2, 1):
        for shape in [s for s in counts if len(s.partition(":")[2]) == length and counts[s] < least]:
            kind, _, ending = shape.partition(":")
            counts[f"{kind}:{ending[1:]}" if length > 1 else kind] += counts.pop(shape)
    shapes = sorted(counts)
    return shapes, np.array([counts[shape] for shape in shapes], np.int64)
