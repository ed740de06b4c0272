"""A permutation test of which words differ between groups more than between random splits."""

from typing import NamedTuple

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.groups.context_space import ContextSpace
from ptcm_scale.groups.state import MIN_DOCUMENTS, GroupsState, WordUses
from ptcm_scale.linalg import summing_to_one
from ptcm_scale.runtime import Run, slices

MIN_USES = 20  # for a word to be tested
_NULL_SCORES, _SPLITS = 1 << 20, (64, 2000)  # the pooled null's size, and the range of splits to reach it
_DOCUMENT_CORRELATION = 0.3  # assumed between the uses in one document
_MAX_COLLOCATE_SHARE, _MIN_CAP_USES = 0.04, 2  # the cap on one context word's weight, and its floor
_SAMPLED_WORDS = 1000
_VARIANCE_POWER = 0.25  # a direction is weighted by this power of the variance between words along it
_BATCH_WORDS = 64


class BetweenGroupVariance(NamedTuple):
    """The variance of each word's vector between the groups."""

    squares: np.ndarray  # the sum of squares, minus its expectation under the null
    mass: np.ndarray
    spread: np.ndarray  # the standard deviation of `squares` over random splits
    freedom: np.ndarray  # the degrees of freedom of a chi-square with the same skew

    def scores(self, squares: np.ndarray) -> np.ndarray:
        """Approximately normal scores (Wilson-Hilferty), so that all words can share one null."""
        variance = 2 / (9 * self.freedom)
        return (np.cbrt(1 + squares / self.spread * 3 * np.sqrt(variance)) - 1 + variance) / np.sqrt(variance)


def _uses(state: GroupsState, word: int, space: ContextSpace) -> WordUses:
    """A word's uses, with each collocate capped: one that comes or goes is no change of meaning."""
    return state.uses(word, space, max(_MIN_CAP_USES, _MAX_COLLOCATE_SHARE * state.words.counts[word]))


def _centred(uses: WordUses) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The documents' weights, the word's mean context, and their weighted differences from it."""
    weights = uses.times / (1 + _DOCUMENT_CORRELATION * (uses.times - 1))
    means = uses.sums / uses.times[:, None].astype(np.float32)
    mean = summing_to_one(weights).astype(np.float32) @ means
    return weights, mean, (means - mean) * weights[:, None].astype(np.float32)


def _whitened(state: GroupsState, size: int) -> ContextSpace:
    """A space whitened by the noise, favouring directions in which words differ. Words are 1 apart."""
    width, words = state.space.width, np.unique(np.linspace(size // 20, size - 1, _SAMPLED_WORDS).astype(int))
    found = [_centred(_uses(state, word, state.space)) for word in words]
    noise = np.mean([(own.T @ own)[:width, :width] / weights.sum() for weights, _, own in found], 0)
    variances, axes = np.linalg.eigh(noise)
    axes /= np.sqrt(variances + 0.01 * variances.mean() + 1e-12)
    means = np.array([mean[:width] for _, mean, _ in found])
    signal, rotation = np.linalg.eigh(np.atleast_2d(np.cov((means @ axes).T, bias=True)))
    axes = axes @ rotation * np.maximum(signal, 0) ** _VARIANCE_POWER
    apart = np.sqrt(2 * (means @ axes).var(0).sum())
    return state.space_of(state.arrays["contexts"] @ (axes / (apart or 1)).astype(np.float32))


def _scatter(uses: WordUses, labels: np.ndarray, groups: int) -> np.ndarray:
    """A word's mass, spread and freedom, then its sum of squares under each row of `labels`."""
    weights, _, residuals = _centred(uses)
    mass, means = weights.sum(), uses.sums
    gram = residuals @ residuals.T if len(means) < means.shape[1] else residuals.T @ residuals
    gram = gram.astype(np.float64)
    second, third = (gram * gram).sum(), (gram @ gram * gram).sum()
    pairs = max(second - ((residuals * residuals).sum(1, dtype=float) ** 2).sum(), 1e-6 * second, 1e-12)
    found = np.empty(3 + len(labels))
    degrees = max(1, min(groups, len(means)) - 1)
    found[0] = mass
    found[1] = np.sqrt(2 * degrees * pairs) / mass
    found[2] = degrees * second**3 / third**2 if third > 1e-30 else 1
    kernels.context_sums.between_groups(residuals, weights, uses.documents, labels, groups, found[3:])
    return found


def permutation_test(state: GroupsState, run: Run) -> dict[str, np.ndarray]:
    """The arrays to store: the tested words, their BetweenGroupVariance, and the sorted null scores."""
    size, random = int(np.count_nonzero(state.words.counts >= MIN_USES)), np.random.default_rng(0)
    size *= len(state.names) > 1
    splits = int(np.clip(_NULL_SCORES // max(size, 1), *_SPLITS))
    labels = np.array([state.labels, *(random.permutation(state.labels) for _ in range(splits))])

    def test(words: slice) -> list[np.ndarray]:
        rows = []
        for word in range(words.start, words.stop):
            uses = _uses(state, word, space)
            if len(uses.times) >= MIN_DOCUMENTS:
                rows.append(np.append(word, _scatter(uses, labels, len(state.names))))
        return rows

    space = _whitened(state, size) if size else state.space
    spans = slices(size, _BATCH_WORDS)
    rows = [row for part in run.progress.track("test", run.pool.map(test, spans), len(spans)) for row in part]
    words, mass, spread, freedom, squares, *null = np.array(rows).reshape(-1, 5 + splits).T
    scatter = BetweenGroupVariance(squares, mass, spread, freedom)
    found = {f"change.{name}": np.array(values) for name, values in scatter._asdict().items()}
    scores = np.sort(scatter.scores(np.array(null)).ravel()).astype(np.float32)
    return found | {"change.words": words.astype(np.int32), "change.null": scores}


def false_discovery_rates(p: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg adjusted p-values."""
    from scipy.stats import false_discovery_control

    return false_discovery_control(p) if len(p) else p


class ChangeTest(NamedTuple):
    words: np.ndarray
    change: np.ndarray  # twice the root mean square distance of the groups' vectors from their mean
    lower_bound: np.ndarray  # the same, minus three standard errors
    q: np.ndarray


def assess_changes(state: GroupsState, least: float) -> ChangeTest:
    """Test each word against the null hypothesis that its change is at most `least`."""
    scatter, null = state.arrays.group("change", BetweenGroupVariance), state.arrays["change.null"]
    scores = scatter.scores(scatter.squares - scatter.mass * (least / 2) ** 2)
    p = (len(null) - np.searchsorted(null, scores.astype(np.float32)) + 1) / (len(null) + 1)
    change = 2 * np.sqrt(np.maximum(scatter.squares, 0) / scatter.mass)
    lower_bound = 2 * np.sqrt(np.maximum(scatter.squares - 3 * scatter.spread, 0) / scatter.mass)
    return ChangeTest(state.arrays["change.words"], change, lower_bound, false_discovery_rates(p))


def turnover(state: GroupsState, fdr: float) -> list[tuple[int, bool, int, int, float]]:
    """Words that are absent before some group or after it: (word, is new, that group, documents, q)."""
    size = int(np.count_nonzero(state.words.counts >= MIN_USES))
    sizes = np.diff(state.arrays["units.starts"], append=len(state.arrays["text"]))
    shares = np.bincount(state.labels, sizes, len(state.names)) / sizes.sum()
    rows, probabilities = [], []
    for word in range(size):
        groups = state.labels[np.unique(state.units_at(state.text.positions(word)))]
        first, last = int(groups.min()), int(groups.max())
        rows += [(word, True, first, len(groups)), (word, False, last, len(groups))]
        # The probability that all its documents lie on one side, if documents are drawn by length.
        probabilities += [min(1, side.sum()) ** len(groups) for side in (shares[first:], shares[: last + 1])]
    rates = false_discovery_rates(np.array(probabilities, float)).tolist()
    significant = [(*row, q) for row, q in zip(rows, rates, strict=True) if q <= fdr]
    return sorted(significant, key=lambda row: (row[4], -row[3]))
