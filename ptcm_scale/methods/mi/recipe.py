"""The constants of `ptcm-mi` for each preset, and its weighting formula."""

from typing import NamedTuple

import numpy as np

SMOOTHING = 0.92  # exponent on context frequencies in the mutual information
ORDER_WEIGHT = 0.5  # of the two rho = 0 channels, which carry word order
HALF_TRUSTED = 0.3  # a count of this size keeps half of its squared weight
SIGMA_POWER = 0.15
NEAREST, CANDIDATES = 30, 10_000  # the sparse S: neighbours kept, among so many of the commonest words


class Recipe(NamedTuple):
    fitted: int  # the commonest words, whose rows the basis is fitted to; all are projected on it
    contexts: int  # columns of the drifting channel
    order_contexts: int  # columns of each order channel
    least: float  # weights up to this are left out
    passes: int  # of subspace iteration
    itself: float  # how far a word counts as its own context, as a share of its row's length
    more_passes: int = 0  # for a small matrix, which is noisier and converges more slowly


RECIPES = {
    "fast": Recipe(8_000, 12_000, 3_000, 0.6, 1, 0.3),
    "default": Recipe(15_000, 20_000, 6_000, 0.5, 2, 0.6, 2),
    "best": Recipe(25_000, 40_000, 15_000, 0.1, 6, 0.0),
}


def context_scales(column_sums: np.ndarray) -> np.ndarray:
    """One over each context's smoothed probability."""
    smoothed = column_sums**SMOOTHING
    return np.divide(smoothed.sum(), smoothed, out=np.zeros(len(smoothed)), where=smoothed > 0)


def weigh(ratios: np.ndarray, counts: np.ndarray, channel_weight: float) -> None:
    """Replace observed-over-expected ratios by mutual information, discounted where the count is small."""
    np.log(ratios, out=ratios)
    trust = counts + np.float32(HALF_TRUSTED)
    ratios *= np.sqrt(np.divide(counts, trust, out=trust), out=trust)
    if channel_weight != 1:
        ratios *= channel_weight
