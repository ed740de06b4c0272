"""Test which words are used in other contexts by some groups than by others."""

from collections.abc import Sequence

import numpy as np

from ptcm_scale.groups.context_space import ContextSpace
from ptcm_scale.groups.design import Design
from ptcm_scale.groups.regression import CORRELATION, Fit, Regression
from ptcm_scale.groups.state import GroupsState, WordUses
from ptcm_scale.groups.targets import Target
from ptcm_scale.groups.units import MIN_UNITS
from ptcm_scale.runtime import Run, slices

_MAX_COLLOCATE_SHARE, _MIN_CAP_USES = 0.04, 2  # the cap on one context word's weight, and its floor
_SAMPLED_WORDS = 1000
_VARIANCE_POWER = 0.25  # a direction is weighted by this power of the variance between words along it
_BATCH_WORDS = 64
_DESCRIBED_RUNS = 64  # with too few units, a difference is described net of the noise between so many runs
_MANY_TESTS, _FIRST_FINDING_FACTOR = 50, 4


def _uses(state: GroupsState, target: Target, space: ContextSpace, runs: int = 1) -> WordUses:
    """A word's uses, with each collocate capped: one that comes or goes is no change of meaning."""
    return state.uses(target, space, lambda uses: max(_MIN_CAP_USES, _MAX_COLLOCATE_SHARE * uses), runs)


def whitening(state: GroupsState) -> np.ndarray:
    """A map that whitens the noise, and favours directions in which words differ. Words are 1 apart."""
    width, size = state.space.width, state.common or state.words.size
    noise, means = np.zeros((width, width)), []
    words = np.unique(np.linspace(size // 20, size - 1, _SAMPLED_WORDS).astype(int))
    runs = (
        _DESCRIBED_RUNS if len(state.sizes) < 4 * MIN_UNITS else 1
    )  # or the groups' difference is the noise
    for uses in (_uses(state, state.word(word), state.space, runs) for word in words):
        weights, own = (
            uses.times / (1 + CORRELATION * (uses.times - 1)),
            uses.sums[:, :width] / uses.times[:, None],
        )
        means.append(weights @ own / weights.sum())
        residuals = ((own - means[-1]) * weights[:, None]).astype(np.float32)
        noise += residuals.T @ residuals / (weights.sum() * len(words))
    variances, axes = np.linalg.eigh(noise)
    axes /= np.sqrt(variances + 0.01 * variances.mean() + 1e-12)
    signal, rotation = np.linalg.eigh(np.atleast_2d(np.cov((means @ axes).T, bias=True)))
    axes = axes @ rotation * np.maximum(signal, 0) ** _VARIANCE_POWER
    return (axes / (np.sqrt(2 * (means @ axes).var(0).sum()) or 1)).astype(np.float32)


def fit_targets(state: GroupsState, targets: Sequence[Target], design: Design, run: Run) -> Fit:
    axes = state.arrays["whitening"] if "whitening" in state.arrays else whitening(state)
    space, regression = state.space_of(state.arrays["contexts"] @ axes), Regression(design, state.units)

    runs = 1 if design.testable else _DESCRIBED_RUNS

    def test(span: slice) -> list[tuple[float, ...]]:
        return regression.fit(_uses(state, target, space, runs) for target in targets[span])

    spans = slices(len(targets), _BATCH_WORDS)
    rows = [row for part in run.progress.track("test", run.pool.map(test, spans), len(spans)) for row in part]
    return Fit(*np.array(rows, float).reshape(-1, len(Fit._fields)).T.copy())


def false_discovery_rates(p: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg adjusted p-values. NaN is no test, and stays NaN.

    Many words' tests are correlated, so false findings come in lists. The best word of a list must
    therefore pass at a fraction of the rate, which costs nothing where a real difference is clear.
    """
    from scipy.stats import false_discovery_control

    q, tested = p.copy(), ~np.isnan(p)
    if tested.any():
        q[tested] = false_discovery_control(p[tested])
    if tested.sum() >= _MANY_TESTS:
        q = np.maximum(q, min(1, _FIRST_FINDING_FACTOR * q[tested].min()))
    return q
