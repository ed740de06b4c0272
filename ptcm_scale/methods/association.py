"""Free association: the probability of each response to a cue. The formula is ours, not the paper's."""

from collections.abc import Sequence

import numpy as np

from ptcm_scale.linalg import summing_to_one
from ptcm_scale.methods.state import ModelState

FREQUENCY = 0.25  # an exponent
_DOUBT = 0.3  # added to a pair's count, and to what chance would make it


def contiguity(state: ModelState, cues: Sequence[int]) -> np.ndarray:
    """The log of how much more than by chance each word (row) comes just before or after each cue."""
    by_chance = np.outer(summing_to_one(state.weights), state.weights[cues])
    return np.log((state.meetings_with(cues) / 2 + _DOUBT) / (by_chance + _DOUBT))


def responses(state: ModelState, cues: Sequence[int]) -> np.ndarray:
    """A column for each cue, which is never its own response."""
    of_cosine, of_contiguity = state.association_exponents
    strength = of_cosine * state.cosines_of_meaning(cues) + of_contiguity * contiguity(state, cues)
    strength = np.exp(strength) * state.corpus_info.vocabulary.counts[:, None] ** FREQUENCY
    strength[cues, np.arange(len(cues))] = 0
    return summing_to_one(strength, 0)
