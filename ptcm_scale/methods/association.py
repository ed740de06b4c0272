"""Free association: the probability of each response to a cue. The formula is ours, not the paper's."""

from collections.abc import Sequence

import numpy as np

from ptcm_scale.linalg import summing_to_one
from ptcm_scale.methods.state import ModelState

_FREQUENCY_EXPONENT = 0.25
_PSEUDOCOUNT = 0.3  # added to a pair's observed and expected counts


def contiguity(state: ModelState, cues: Sequence[int]) -> np.ndarray:
    """log(observed / expected) for each word (row) occurring near each cue (column), on either side."""
    expected = np.outer(summing_to_one(state.weights), state.weights[cues])
    return np.log((state.symmetric_counts(cues) / 2 + _PSEUDOCOUNT) / (expected + _PSEUDOCOUNT))


def responses(state: ModelState, cues: Sequence[int]) -> np.ndarray:
    """P(response | cue), with a column for each cue. A cue is never its own response."""
    cosine_weight, contiguity_weight = state.association_exponents
    strength = cosine_weight * state.semantic_cosines(cues) + contiguity_weight * contiguity(state, cues)
    strength = np.exp(strength) * state.vocabulary.counts[:, None] ** _FREQUENCY_EXPONENT
    strength[cues, np.arange(len(cues))] = 0
    return summing_to_one(strength, 0)
