"""The sentences behind a word or a pair, in each group."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ptcm_scale.groups.resampling import Resampler
from ptcm_scale.groups.state import GroupsState
from ptcm_scale.linalg import unit
from ptcm_scale.model import WordLookup

_SENTENCE_END = re.compile(r"(?<=[^\W\d_]{3}[.!?])[\"'”’)]*\s+|(?<=\d[.!?])\s+|(?<=[。！？।؟])|\n\s*\n")
_NEAR = 15  # words between the two of a pair
_LONGEST = 120  # words that are shown of a sentence
_TRIED = 4  # documents for each sentence that is wanted


class Sentence(NamedTuple):
    group: str
    source: str
    text: str


def _sentences(text: str) -> Iterator[str]:
    for words in map(str.split, _SENTENCE_END.split(text)):
        yield from (" ".join(words[at : at + _LONGEST]) for at in range(0, len(words), _LONGEST))


def _best_sentence(
    state: GroupsState, lookup: WordLookup, document: int, words: Sequence[int], aim: np.ndarray
) -> str | None:
    sentences = list(_sentences(state.original(document)))
    parts = [lookup.ids([token for record in lookup.records(one) for token in record]) for one in sentences]
    found = [
        (ids[ids >= 0], one) for ids, one in zip(parts, sentences, strict=True) if np.isin(words, ids).all()
    ]

    def fit(ids: np.ndarray) -> float:
        places = np.flatnonzero(ids == words[0])
        return float(
            state.space.sums(ids.astype(np.int32), places, np.zeros(len(places), int))[0, : len(aim)]
            @ aim
            / len(places)
        )

    return max(found, key=lambda pair: fit(pair[0]))[1] if found else None


def sentences(
    state: GroupsState,
    resampler: Resampler,
    lookup: WordLookup,
    words: Sequence[int],
    groups: Sequence[int],
    topn: int,
) -> Iterator[Sentence]:
    """From each group, those that most show what sets the first word apart there. One from a document."""
    positions, everywhere = state.text.positions(words[0]), range(len(state.names))
    for other in map(state.text.positions, words[1:]):
        positions = positions[
            np.searchsorted(other, positions + _NEAR) > np.searchsorted(other, positions - _NEAR)
        ]
    units = state.units_at(positions)
    for group in groups:
        own, aim = state.labels[units] == group, resampler.borrowing(words[0], [group])
        if len(state.names) > 1:
            aim = 2 * aim - resampler.borrowing(words[0], [g for g in everywhere if g != group])
        fits = (
            unit(state.space.sums(state.arrays["text"], positions[own], np.arange(own.sum())))[:, : len(aim)]
            @ aim
        )
        ranked = state.arrays["units.documents"][units[own][np.argsort(-fits, kind="stable")]]
        shown: set[str] = set()
        for document in list(dict.fromkeys(ranked.tolist()))[: _TRIED * topn]:
            if (
                len(shown) < topn
                and (text := _best_sentence(state, lookup, document, words, aim))
                and text not in shown
            ):
                shown.add(text)
                yield Sentence(state.names[group], state.meta["sources"][document], text)
