"""From the words and text of a query to ids, spelled as in training."""

import difflib
import itertools
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from ptcm_scale.corpora import TokenizerFunction, encode
from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.errors import PtcmError, UnknownWordError, option

_SEARCHED_FOR_SPELLINGS = 200_000


def near_spellings(word: str, words: list[str], index: Mapping[str, int]) -> str:
    """The end of a message about an unknown word."""
    word, common = word[:200], words[:_SEARCHED_FOR_SPELLINGS]
    letters = set(word)
    alike = [w for w in common if abs(len(w) - len(word)) <= 3 and len(letters.difference(w)) <= 2]
    near = difflib.get_close_matches(word, alike, 30)
    # Of spellings that are about as near, the commoner is the likelier.
    near.sort(key=lambda w: (-round(difflib.SequenceMatcher(None, w, word).ratio(), 1), index[w]))
    return f"; did you mean {', '.join(map(repr, near[:5]))}?" if near else ""


def _with_phrases(tokens: list[str], pairs: set[tuple[str, ...]]) -> list[str]:
    joined: list[str] = []
    free = False
    for token in tokens:
        if free and (joined[-1], token) in pairs:
            joined[-1], free = f"{joined[-1]}_{token}", False
        else:
            joined.append(token)
            free = True
    return joined


class WordLookup:
    def __init__(self, cooccurrences: CooccurrenceCounts, function: TokenizerFunction | None) -> None:
        self._cooccurrences = cooccurrences
        self._corpus_info = cooccurrences.corpus_info
        self.vocabulary = cooccurrences.corpus_info.vocabulary
        self.tokenizer = cooccurrences.corpus_info.settings.make_tokenizer(
            function, cooccurrences.corpus_info.tokenizer_version
        )

    @cached_property
    def _phrase_rounds(self) -> list[set[tuple[str, ...]]]:
        return [set(map(tuple, pairs)) for pairs in self._corpus_info.phrase_rounds]

    def find(self, word: object) -> int | None:
        """A word of the vocabulary as it stands, or else as the tokenizer would spell it."""
        if not isinstance(word, str):
            return None
        found = self.vocabulary.index.get(word)
        if found is None:
            found = self.vocabulary.index.get(self.spelling(word))
        return found

    def spelling(self, word: str) -> str:
        if self._phrase_rounds:
            return "_".join(map(self.tokenizer.normalise, word.replace("_", " ").split()))
        return self.tokenizer.normalise(word.strip())

    def id(self, word: object) -> int:
        found = self.find(word)
        if found is None:
            raise UnknownWordError(f"{word!r} is not in the vocabulary" + self._advice(word))
        return found

    def _times_seen(self, word: str) -> int:
        seen, spelled = self._cooccurrences.seen, encode(word)
        for part in seen.parts():
            candidates = np.flatnonzero(np.diff(part.offsets) == len(spelled))
            for at, byte in enumerate(spelled):
                candidates = candidates[part.text[part.offsets[candidates] + at] == byte]
            if len(candidates):
                return int(part.counts[candidates[0]])
        return 0

    def _advice(self, word: object) -> str:
        if not isinstance(word, str):
            return ": words are strings"
        word, advice = self.spelling(word)[:200], ""
        if word in self._corpus_info.stopword_list:
            advice = f": it is a stop word (see {option('stopwords')})"
        elif times := self._times_seen(word):
            limit = "min_count" if times < self._corpus_info.settings.min_count else "max_vocab"
            advice = f": its count in the text is {times} (see {option(limit)})"
        near = near_spellings(word, self.vocabulary.words, self.vocabulary.index)
        least = self._corpus_info.settings.min_count
        if (
            not (advice or near or self._corpus_info.settings.keep_counts)
            and least > 1
            and self._corpus_info.tokens
        ):
            return f": words seen under {least} times are left out (see {option('min_count')})"
        return advice + near

    def records(self, text: str | Iterable[str]) -> list[list[str]]:
        """The tokens of a string, or a list of tokens: a new list wherever the context starts afresh."""
        if isinstance(text, str):
            listed = self._corpus_info.from_lists
            records = (
                [[*self._as_listed(text)]] if listed else self.tokenizer.records(text, self.vocabulary.count)
            )
        else:
            records = [list(text) if isinstance(text, Iterable) else [text]]
            if not all(isinstance(token, str) for token in records[0]):
                raise PtcmError("a text must be a string, or a list of string tokens")
        for pairs in self._phrase_rounds:
            records = [_with_phrases(record, pairs) for record in records]
        return records

    def all_records(self, texts: Iterable[str | Iterable[str]]) -> list[list[str]]:
        records = [record for text in texts for record in self.records(text)] or [[]]
        return [list(itertools.chain(*records))] if self.tokenizer.boundary == "none" else records

    def _as_listed(self, text: str) -> Iterable[str]:
        """For a model of ready-made tokens: split at spaces, and further only where that finds no word."""
        for token in text.split():
            yield from [token] if self.find(token) is not None else self.tokenizer.split(token) or [token]

    def ids(self, tokens: Iterable[str]) -> np.ndarray:
        """Each token's id, or -1 for one that the model dropped."""
        found = map(self.find, tokens)
        return np.array([-1 if word is None else word for word in found], np.int64)
