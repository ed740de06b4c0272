"""Free association: the probability of each response to a cue. The formula is ours, not the paper's."""

from collections.abc import Sequence

import numpy as np

from ptcm_scale.linalg import summing_to_one
from ptcm_scale.methods.fitted import Fitted

LIKENESS, CONTIGUITY, FREQUENCY = 9.0, 1.0, 0.25  # exponents
_DOUBT = 0.3  # added to a pair's count, and to what chance would make it


def contiguity(fitted: Fitted, cue: int) -> np.ndarray:
    """The log of how much more than by chance each word comes just before or after the cue."""
    counted, weights = fitted.counted.matrix("drift"), fitted.weights
    together = counted.entries_at(np.arange(fitted.size), np.full(fitted.size, cue)).astype(np.float64)
    before, times = counted.row(cue)
    together[before] += times
    return np.log((together / 2 + _DOUBT) / (weights[cue] * summing_to_one(weights) + _DOUBT))


def responses(fitted: Fitted, cues: Sequence[int]) -> np.ndarray:
    """A column for each cue, which is never its own response."""
    direct = np.column_stack([contiguity(fitted, cue) for cue in cues])
    strength = LIKENESS * fitted.scores(cues, fitted.likeness) + CONTIGUITY * direct
    strength = np.exp(strength) * fitted.census.vocabulary.counts[:, None] ** FREQUENCY
    strength[cues, np.arange(len(cues))] = 0
    return summing_to_one(strength, 0)
