"""Example sentences for a word or a pair of words, in each group."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ptcm_scale.corpora import PATH_COLUMNS
from ptcm_scale.groups.neighbours import Neighbours
from ptcm_scale.groups.state import GroupsState
from ptcm_scale.groups.targets import Target
from ptcm_scale.linalg import unit
from ptcm_scale.model import WordLookup

_SENTENCE_END = re.compile(r"(?<=[^\W\d_]{3}[.!?])[\"'”’)]*\s+|(?<=\d[.!?])\s+|(?<=[。！？।؟])|\n\s*\n")
_MAX_GAP = 15  # words between the two of a pair
_REACH = 400  # the most characters quoted on each side of the word
_MAX_RANKED = 200  # of a group's uses
_TRIES = 30  # uses, for each sentence


class _Sentence(NamedTuple):
    group: str
    source: str
    text: str


class Sentence(_Sentence):
    columns: dict[str, str]  # its document's
    span: tuple[int, int]  # of the word in `text`


def _sentence_around(text: str, start: int, stop: int) -> tuple[str, str]:
    """What comes before and after `text[start:stop]` in its sentence, cut between words if it is long."""
    before, after = _SENTENCE_END.split(text[max(0, start - _REACH) : start])[-1], text[start : stop + _REACH]
    end = _SENTENCE_END.search(after, stop - start)
    after = after[stop - start : end.start() if end else None]
    before = "… " + before.split(None, 1)[-1] if len(before) == _REACH else before.lstrip()
    after = after.rsplit(None, 1)[0] + " …" if len(after) == _REACH and after.strip() else after.rstrip()
    return re.sub(r"\s+", " ", before), re.sub(r"\s+", " ", after)


class Quoter:
    def __init__(self, state: GroupsState, neighbours: Neighbours, lookup: WordLookup) -> None:
        self._state, self._neighbours, self._lookup = state, neighbours, lookup

    def _tokenized_spans(self, text: str, word: str) -> Iterator[tuple[int, int]]:
        """Where a word of the vocabulary stands in a text, however it is written there."""
        tokenizer, spans, stop = self._lookup.tokenizer, [], 0
        tokens, stopwords = tokenizer.split(text), set(self._state.cooccurrences.corpus_info.stopword_list)
        spelled = {token: tokenizer.spelling(token, self._state.words.count) for token in set(tokens)}
        for token in tokens:
            start, stop = (at := text.index(token, stop)), at + len(token)
            spans += [(start, stop, spelled[token])] * (spelled[token] not in stopwords)
        parts = iter(spans)
        for joined in self._lookup.with_phrases([part for *_, part in spans]):
            start, stop, so_far = next(parts)
            while so_far != joined:
                _, stop, part = next(parts)
                so_far += "_" + part
            if joined == word:
                yield start, stop

    def _span(self, text: str, document: int, position: int) -> tuple[int, int] | None:
        """Where the word at a position of the ids stands in its document."""
        start, stop = self._state.starts[document : document + 2]
        ids = self._state.text.ids[start:stop]
        uses, word = (
            np.flatnonzero(ids == ids[position - start]),
            self._state.words.words[ids[position - start]],
        )
        lowered = text if self._lookup.tokenizer.keep_case else text.lower()
        pattern = rf"{re.escape(word)}(?![-'’]?\w)(?<!\w{'.' * len(word)})(?<!\w[-'’]{'.' * len(word)})"
        spans = [match.span() for match in re.finditer(pattern, lowered)] if len(lowered) == len(text) else []
        if len(spans) != len(uses):  # a search is far quicker, and most often enough
            spans = list(self._tokenized_spans(text, word))
        return spans[min(int(np.searchsorted(uses, position - start)), len(spans) - 1)] if spans else None

    def _quote(self, document: int, position: int, length: int) -> Sentence | None:
        state, text = self._state, self._state.original(document)
        spans = [self._span(text, document, at) for at in {position, position + length - 1}]
        if None in spans:
            return None
        start, stop = min(span[0] for span in spans if span), max(span[1] for span in spans if span)
        (before, after), word = _sentence_around(text, start, stop), " ".join(text[start:stop].split())
        row = Sentence(
            state.names[state.labels[document]], state.meta["sources"][document], before + word + after
        )
        row.span = len(before), len(before) + len(word)
        row.columns = {
            name: column.values[column.codes[document]]
            for name, column in state.columns.items()
            if column.codes[document] >= 0 and (name not in PATH_COLUMNS or len(column.values) > 1)
        }
        return row

    def _has(self, text: str, target: Target) -> bool:
        ids = self._lookup.ids(itertools.chain(*self._lookup.records(text)))
        known = ids[ids >= 0].tolist()
        return any(tuple(known[i : i + len(own)]) == own for own in target.phrases for i in range(len(known)))

    def sentences(self, targets: Sequence[Target], groups: Sequence[int], topn: int) -> Iterator[Sentence]:
        """The sentences that best show each group's own use of `targets[0]`, one from a document."""
        state, (positions, lengths) = self._state, self._state.text.find(targets[0])
        for other, _ in map(state.text.find, targets[1:]):
            is_near = np.searchsorted(other, positions + _MAX_GAP) > np.searchsorted(
                other, positions - _MAX_GAP
            )
            positions, lengths = positions[is_near], lengths[is_near]
        documents, sums = state.documents_at(positions), self._neighbours.by_group(targets[0])[1]
        for group in groups:
            own = np.flatnonzero(state.labels[documents] == group)
            own = own[:: max(1, len(own) // max(_MAX_RANKED, 10 * topn))]
            contexts = state.space.sums(state.text.ids, positions[own], lengths[own], np.arange(len(own)))
            fits = unit(contexts)[:, : sums.shape[1]] @ (
                2 * unit(sums[group]) - unit(sums.sum(0) - sums[group])
            )
            ranked, shown = own[np.argsort(-fits, kind="stable")], dict[str, int]()
            for use in ranked[: _TRIES * topn].tolist():
                if len(shown) < topn and documents[use] not in shown.values():
                    row = self._quote(int(documents[use]), int(positions[use]), int(lengths[use]))
                    if (
                        row
                        and row.text not in shown
                        and all(self._has(row.text, other) for other in targets[1:])
                    ):
                        shown[row.text] = documents[use]
                        yield row
