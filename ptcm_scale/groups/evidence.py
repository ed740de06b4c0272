"""Example sentences for a word or a pair of words, in each group."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ptcm_scale.groups.resampling import Resampler
from ptcm_scale.groups.state import GroupsState
from ptcm_scale.linalg import unit
from ptcm_scale.model import WordLookup

_SENTENCE_END = re.compile(r"(?<=[^\W\d_]{3}[.!?])[\"'”’)]*\s+|(?<=\d[.!?])\s+|(?<=[。！？।؟])|\n\s*\n")
_MAX_GAP = 15  # words between the two of a pair
_MAX_WORDS = 120  # longer sentences are split
_DOCUMENTS_PER_SENTENCE = 4  # how many are tried


class Sentence(NamedTuple):
    group: str
    source: str
    text: str


def _sentences(text: str) -> Iterator[str]:
    for words in map(str.split, _SENTENCE_END.split(text)):
        yield from (" ".join(words[at : at + _MAX_WORDS]) for at in range(0, len(words), _MAX_WORDS))


def _best_sentence(
    state: GroupsState, lookup: WordLookup, document: int, words: Sequence[int], target: np.ndarray
) -> str | None:
    sentences = list(_sentences(state.original(document)))
    parts = [lookup.ids([token for record in lookup.records(one) for token in record]) for one in sentences]
    encoded = zip(parts, sentences, strict=True)
    found = [(ids[ids >= 0], sentence) for ids, sentence in encoded if np.isin(words, ids).all()]

    def fit(ids: np.ndarray) -> float:
        places = np.flatnonzero(ids == words[0])
        sums = state.space.sums(ids.astype(np.int32), places, np.zeros(len(places), int))
        return float(sums[0, : len(target)] @ target / len(places))

    return max(found, key=lambda pair: fit(pair[0]))[1] if found else None


def sentences(
    state: GroupsState,
    resampler: Resampler,
    lookup: WordLookup,
    words: Sequence[int],
    groups: Sequence[int],
    topn: int,
) -> Iterator[Sentence]:
    """Yield the sentences that best show each group's distinctive use of `words[0]`, one per document."""
    positions = state.text.positions(words[0])
    for other in map(state.text.positions, words[1:]):
        is_near = np.searchsorted(other, positions + _MAX_GAP) > np.searchsorted(other, positions - _MAX_GAP)
        positions = positions[is_near]
    units = state.units_at(positions)
    for group in groups:
        own, target = state.labels[units] == group, resampler.smoothed_vector(words[0], [group])
        others = [g for g in range(len(state.names)) if g != group]
        if others:
            target = 2 * target - resampler.smoothed_vector(words[0], others)
        sums = state.space.sums(state.arrays["text"], positions[own], np.arange(own.sum()))
        fits = unit(sums)[:, : len(target)] @ target
        ranked = state.arrays["units.documents"][units[own][np.argsort(-fits, kind="stable")]]
        shown: set[str] = set()
        for document in list(dict.fromkeys(ranked.tolist()))[: _DOCUMENTS_PER_SENTENCE * topn]:
            if len(shown) == topn:
                break
            text = _best_sentence(state, lookup, document, words, target)
            if text and text not in shown:
                shown.add(text)
                yield Sentence(state.names[group], state.meta["sources"][document], text)
