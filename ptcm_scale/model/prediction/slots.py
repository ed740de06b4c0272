"""Sentences with a marked place for a new word, as in "the baker pulled out the ___"."""

import re
from collections.abc import Sequence

from ptcm_scale.errors import PtcmError
from ptcm_scale.model.prediction.contexts import Passage

_SLOT = re.compile(r"(?<![^\W_])_{2,}(?![^\W_])|(?<!\S)_(?!\w)|\[MASK\]|<mask>")


def _sides(context: Passage) -> list[Passage]:
    if isinstance(context, str):
        return list(_SLOT.split(context))
    sides: list[list[str]] = [[]]
    for token in context:
        sides.append([]) if isinstance(token, str) and _SLOT.fullmatch(token) else sides[-1].append(token)
    return list(sides)


def around_slots(contexts: Sequence[Passage]) -> tuple[list[Passage], list[Passage]]:
    """The text before each context's slot or end, and the text after each slot."""
    sides = list(map(_sides, contexts))
    if any(len(parts) > 2 for parts in sides):
        raise PtcmError("a context may mark only one slot")
    return [parts[0] for parts in sides], [parts[1] for parts in sides if parts[1:]]
