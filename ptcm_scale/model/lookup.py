"""Convert a query's words and text to ids, normalised as in training."""

import difflib
import itertools
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from ptcm_scale.corpora import TokenizerFunction
from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.errors import PtcmError, UnknownWordError, option

_MAX_SUGGESTION_CANDIDATES = 200_000


def near_spellings(word: str, words: list[str], index: Mapping[str, int]) -> str:
    """A "did you mean" suffix for the message about an unknown word, or ""."""
    word, common = word[:200], words[:_MAX_SUGGESTION_CANDIDATES]
    letters = set(word)
    alike = [w for w in common if abs(len(w) - len(word)) <= 3 and len(letters.difference(w)) <= 2]
    near = difflib.get_close_matches(word, alike, 30)
    # Among about equally close spellings, the commoner word is the likelier.
    near.sort(key=lambda w: (-round(difflib.SequenceMatcher(None, w, word).ratio(), 1), index[w]))
    return f"; did you mean {', '.join(map(repr, near[:5]))}?" if near else ""


def _with_phrases(tokens: list[str], phrases: set[tuple[str, ...]], longest: int) -> list[str]:
    """From the left, and the longest where several begin."""
    joined, at = [], 0
    while at < len(tokens):
        sizes = range(min(longest, len(tokens) - at), 1, -1)
        size = next((size for size in sizes if tuple(tokens[at : at + size]) in phrases), 1)
        joined.append("_".join(tokens[at : (at := at + size)]))
    return joined


class WordLookup:
    def __init__(self, cooccurrences: CooccurrenceCounts, function: TokenizerFunction | None) -> None:
        self._cooccurrences = cooccurrences
        self._corpus_info = cooccurrences.corpus_info
        self._settings = self._corpus_info.settings
        self.vocabulary = self._corpus_info.vocabulary
        self.tokenizer = self._settings.make_tokenizer(function, self._corpus_info.tokenizer_version)
        self.phrase_rounds = self._corpus_info.phrase_rounds
        self.splits_raw_text = not self._corpus_info.from_lists

    @cached_property
    def _phrase_rounds(self) -> list[tuple[set[tuple[str, ...]], int]]:
        return [(set(map(tuple, phrases)), max(map(len, phrases))) for phrases in self.phrase_rounds]

    def find(self, word: object) -> int | None:
        """The id of a word as given, or else as the tokenizer normalises it. None if it is unknown."""
        if not isinstance(word, str):
            return None
        found = self.vocabulary.find(word)
        if found is None:
            found = self.vocabulary.find(self.spelling(word))
        return found

    def spelling(self, word: str) -> str:
        if self._phrase_rounds:
            parts = word.replace("_", " ").split()
            return "_".join(self.tokenizer.spelling(part, self.vocabulary.count) for part in parts)
        return self.tokenizer.spelling(word.strip(), self.vocabulary.count)

    def id(self, word: object) -> int:
        found = self.find(word)
        if found is None:
            raise UnknownWordError(f"{word!r} is not in the vocabulary" + self._advice(word))
        return found

    def _times_seen(self, word: str) -> int:
        found = ((part, part.find(word)) for part in self._cooccurrences.seen.parts())
        return next((int(part.counts[at]) for part, at in found if at is not None), 0)

    def _advice(self, word: object) -> str:
        if not isinstance(word, str):
            return ": words are strings"
        word, advice = self.spelling(word)[:200], ""
        if word in self._corpus_info.stopword_list:
            advice = f": it is a stop word (see {option('stopwords')})"
        elif times := self._times_seen(word):
            limit = "min_count" if times < self._settings.min_count else "max_vocab"
            advice = f": its count in the text is {times} (see {option(limit)})"
        near = near_spellings(word, self.vocabulary.words, self.vocabulary.index)
        least = self._settings.min_count
        rare_words_forgotten = least > 1 and self._corpus_info.tokens and not self._settings.keep_counts
        if rare_words_forgotten and not (advice or near):
            return f": words seen under {least} times are left out (see {option('min_count')})"
        return advice + near

    def records(self, text: str | Iterable[str]) -> list[list[str]]:
        """The tokens of a string or token list, split into a list for each context boundary."""
        if isinstance(text, str) and self._corpus_info.from_lists:
            records = [list(self._split_pretokenized(text))]
        elif isinstance(text, str):
            records = self.tokenizer.records(text, self.vocabulary.count)
        else:
            records = [list(text) if isinstance(text, Iterable) else [text]]
            if not all(isinstance(token, str) for token in records[0]):
                raise PtcmError("a text must be a string, or a list of string tokens")
        return list(map(self.with_phrases, records))

    def with_phrases(self, tokens: list[str]) -> list[str]:
        for phrases, longest in self._phrase_rounds:
            tokens = _with_phrases(tokens, phrases, longest)
        return tokens

    def all_records(self, texts: Iterable[str | Iterable[str]]) -> list[list[str]]:
        records = [record for text in texts for record in self.records(text)] or [[]]
        return [list(itertools.chain(*records))] if self.tokenizer.boundary == "none" else records

    def _split_pretokenized(self, text: str) -> Iterable[str]:
        """Split at spaces, as suits a model trained on token lists. Only unknown pieces are tokenized."""
        for token in text.split():
            yield from [token] if self.find(token) is not None else self.tokenizer.split(token) or [token]

    def ids(self, tokens: Iterable[str]) -> np.ndarray:
        """Each token's id, or -1 for one that the model dropped."""
        found = map(self.find, tokens)
        return np.array([-1 if word is None else word for word in found], np.int64)
