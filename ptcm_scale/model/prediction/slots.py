"""Sentences with a marked slot for a new word, as in "the baker pulled out the ___"."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ptcm_scale.errors import PtcmError
from ptcm_scale.methods import ModelState
from ptcm_scale.model.lookup import WordLookup
from ptcm_scale.model.prediction.contexts import Passage
from ptcm_scale.model.prediction.predictor import Predictor

_SLOT = re.compile(r"(?<![^\W_])_{2,}(?![^\W_])|(?<!\S)_(?!\w)|\[MASK\]|<mask>")


def _sides(context: Passage) -> list[Passage]:
    if isinstance(context, str):
        return list(_SLOT.split(context))
    sides: list[list[str]] = [[]]
    for token in context:
        if isinstance(token, str) and _SLOT.fullmatch(token):
            sides.append([])
        else:
            sides[-1].append(token)
    return list(sides)


def around_slots(contexts: Sequence[Passage]) -> tuple[list[Passage], list[Passage]]:
    """The text before each context's slot or end, and the text after each slot."""
    sides = list(map(_sides, contexts))
    if any(len(parts) > 2 for parts in sides):
        raise PtcmError("a context may mark only one slot")
    return [parts[0] for parts in sides], [parts[1] for parts in sides if parts[1:]]


def slot_scores(
    state: ModelState, lookup: WordLookup, embed: Callable, before: Sequence[Passage], ids: np.ndarray
) -> np.ndarray:
    """Each word's similarity to a new word in the slots. `ids` are the tokens on both sides of them."""
    if "s" in state.measures:
        meanings = zip(state.parts, Predictor(state, lookup).meanings(before), strict=True)
        return np.mean([part.likeness_to(meaning) for part, meaning in meanings], 0)
    known = [lookup.vocabulary.words[i] for i in ids[ids >= 0]]
    if not known:
        raise PtcmError("no word of the context is in the vocabulary")
    return state.directions @ embed([known])[0]
