"""Free association: the probability of each response to a cue. The formula is ours, not the paper's."""

from collections.abc import Sequence

import numpy as np

from ptcm_scale.linalg import summing_to_one
from ptcm_scale.methods.fitted import Fitted

FREQUENCY = 0.25  # an exponent
_DOUBT = 0.3  # added to a pair's count, and to what chance would make it


def contiguity(fitted: Fitted, cues: Sequence[int]) -> np.ndarray:
    """The log of how much more than by chance each word (row) comes just before or after each cue."""
    by_chance = np.outer(summing_to_one(fitted.weights), fitted.weights[cues])
    return np.log((fitted.meetings_with(cues) / 2 + _DOUBT) / (by_chance + _DOUBT))


def responses(fitted: Fitted, cues: Sequence[int]) -> np.ndarray:
    """A column for each cue, which is never its own response."""
    of_cosine, of_contiguity = fitted.association_exponents
    strength = of_cosine * fitted.cosines_of_meaning(cues) + of_contiguity * contiguity(fitted, cues)
    strength = np.exp(strength) * fitted.census.vocabulary.counts[:, None] ** FREQUENCY
    strength[cues, np.arange(len(cues))] = 0
    return summing_to_one(strength, 0)
