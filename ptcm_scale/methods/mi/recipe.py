"""The constants of `ptcm-mi` for each preset, and its weighting formula."""

from typing import NamedTuple

import numpy as np

from ptcm_scale import thresholds

SMOOTHING = 0.92  # exponent on context frequencies in the mutual information
ADJACENT_OUT = 0.9  # the share of an adjacent word's weight that is left to the order channels
NEIGHBOURS, CANDIDATES = 30, 4_000  # the sparse S: neighbours kept, among so many of the commonest words
NEIGHBOUR_DIMENSIONS = 128  # the leading ones, in which neighbours are searched
_MAX_GROWTH = 3  # of the numbers of rows and contexts, which grow with the root of the size
_MAX_CONTEXTS = 65_534


class Recipe(NamedTuple):
    fitted: int  # the commonest words, whose rows the basis is fitted to; all are projected on it
    contexts: int  # columns of the drifting channel
    order_contexts: int  # columns of each order channel
    least: float  # weights up to this are left out
    passes: int  # of subspace iteration
    itself: float  # how far a word counts as its own context, as a share of its row's length
    more_passes: int = 0  # for a small matrix, which is noisier and converges more slowly
    order_weight: float = 0.7  # of the two rho = 0 channels, which carry word order
    half_trusted: float = 0.08  # a count of this size keeps half of its squared weight
    sigma_power: float = 0.35  # on the singular values
    evenness: float = 0.7  # a row is divided by its length to this power, so that common words don't rule
    taken_out: float = 0.0  # of each adjacent pair, from the drifting channel

    def grown(self, tokens: int, weighted: int | None = None) -> "Recipe":
        """The recipe with its caps scaled to `tokens`, and its cutoff to the `weighted` tokens among them."""
        growth = min(_MAX_GROWTH, max(1, tokens / thresholds.MORE_CONTEXTS_FROM_TOKENS) ** 0.5)
        caps = (cap if growth == 1 else int(round(growth * cap, -1)) for cap in self[:3])
        fitted, contexts, order_contexts = (min(cap, _MAX_CONTEXTS) for cap in caps)
        least = self.least * min(1.0, (weighted or tokens) / thresholds.FULL_WEIGHT_CUTOFF_FROM_TOKENS)
        passes = max(1, self.passes - (tokens >= thresholds.ONE_PASS_FEWER_FROM_TOKENS))
        return self._replace(
            passes=passes, fitted=fitted, contexts=contexts, order_contexts=order_contexts, least=least
        )


RECIPES = {
    "fast": Recipe(8_000, 12_000, 3_000, 0.6, 1, 0.3),
    "default": Recipe(16_000, 24_000, 8_000, 0.5, 2, 0.45, 2),
    "best": Recipe(35_000, 45_000, 15_000, 0.1, 4, 0.45),
}


def context_scales(column_sums: np.ndarray) -> np.ndarray:
    """One over each context's smoothed probability."""
    smoothed = column_sums**SMOOTHING
    return np.divide(smoothed.sum(), smoothed, out=np.zeros(len(smoothed)), where=smoothed > 0)


def weigh(ratios: np.ndarray, counts: np.ndarray, half_trusted: float, channel_weight: float) -> None:
    """Replace observed-over-expected ratios by mutual information, discounted where the count is small."""
    np.log(ratios, out=ratios)
    trust = counts + np.float32(half_trusted)
    ratios *= np.sqrt(np.divide(counts, trust, out=trust), out=trust)
    if channel_weight != 1:
        ratios *= channel_weight
