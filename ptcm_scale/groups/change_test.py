"""Which words differ between groups by more than between random splits of the same documents."""

from typing import NamedTuple

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.groups.context_space import ContextSpace
from ptcm_scale.groups.state import LEAST_DOCUMENTS, GroupsState, WordUses
from ptcm_scale.linalg import summing_to_one
from ptcm_scale.runtime import Run, slices

LEAST_USES = 20  # of a word that is tested
_NULL_SCORES, _SPLITS = 1 << 20, (64, 2000)  # pooled over the words; the least and most splits for that
_ALIKE_WITHIN = 0.3  # the correlation assumed between uses in one document
_COLLOCATE, _LEAST_CAP = 0.04, 2  # the most that one context word weighs: as a share of the uses, and in uses
_SAMPLED_WORDS = 1000
_TELLING = 0.25  # a direction is weighted by this power of how far words differ along it
_WORDS_AT_ONCE = 64


class BetweenGroupVariance(NamedTuple):
    """Of each word's vectors between the groups."""

    squares: np.ndarray  # the sum of squares, less what chance adds
    mass: np.ndarray
    spread: np.ndarray  # of `squares`, over random splits
    freedom: np.ndarray  # the degrees of a chi-square with the same skew

    def scores(self, squares: np.ndarray) -> np.ndarray:
        """Near to normal for every word (Wilson and Hilferty), so that words can share one null."""
        variance = 2 / (9 * self.freedom)
        return (np.cbrt(1 + squares / self.spread * 3 * np.sqrt(variance)) - 1 + variance) / np.sqrt(variance)


def _uses(state: GroupsState, word: int, space: ContextSpace) -> WordUses:
    """One collocate that comes or goes, such as a surname, is no change of meaning."""
    return state.uses(word, space, max(_LEAST_CAP, _COLLOCATE * state.words.counts[word]))


def _centred(uses: WordUses) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The documents' weights, the word's mean context, and their weighted differences from it."""
    weights = uses.times / (1 + _ALIKE_WITHIN * (uses.times - 1))
    means = uses.sums / uses.times[:, None].astype(np.float32)
    mean = summing_to_one(weights).astype(np.float32) @ means
    return weights, mean, (means - mean) * weights[:, None].astype(np.float32)


def _whitened(state: GroupsState, size: int) -> ContextSpace:
    """A space that favours the directions in which words differ more than their noise. Words are 1 apart."""
    width, words = state.space.width, np.unique(np.linspace(size // 20, size - 1, _SAMPLED_WORDS).astype(int))
    found = [_centred(_uses(state, word, state.space)) for word in words]
    noise = np.mean([(own.T @ own)[:width, :width] / weights.sum() for weights, _, own in found], 0)
    variances, axes = np.linalg.eigh(noise)
    axes /= np.sqrt(variances + 0.01 * variances.mean() + 1e-12)
    means = np.array([mean[:width] for _, mean, _ in found])
    telling, turned = np.linalg.eigh(np.atleast_2d(np.cov((means @ axes).T, bias=True)))
    axes = axes @ turned * np.maximum(telling, 0) ** _TELLING
    apart = np.sqrt(2 * (means @ axes).var(0).sum())
    return state.space_of(state.arrays["contexts"] @ (axes / (apart or 1)).astype(np.float32))


def _scatter(uses: WordUses, labels: np.ndarray, groups: int) -> np.ndarray:
    """The last three fields of Scatter, then its squares under each row of `labels`."""
    weights, _, residuals = _centred(uses)
    mass, means = weights.sum(), uses.sums
    gram = (residuals @ residuals.T if len(means) < means.shape[1] else residuals.T @ residuals).astype(
        np.float64
    )
    second, third = (gram * gram).sum(), (gram @ gram * gram).sum()
    pairs = max(second - ((residuals * residuals).sum(1, dtype=float) ** 2).sum(), 1e-6 * second, 1e-12)
    found = np.empty(3 + len(labels))
    degrees = max(1, min(groups, len(means)) - 1)
    found[:3] = (
        mass,
        np.sqrt(2 * degrees * pairs) / mass,
        degrees * second**3 / third**2 if third > 1e-30 else 1,
    )
    kernels.context_sums.between_groups(residuals, weights, uses.documents, labels, groups, found[3:])
    return found


def tested(state: GroupsState, run: Run) -> dict[str, np.ndarray]:
    """The words that are tested, their Scatter, and the sorted scores of all words under random splits."""
    size, random = int(np.count_nonzero(state.words.counts >= LEAST_USES)), np.random.default_rng(0)
    size *= len(state.names) > 1
    splits = int(np.clip(_NULL_SCORES // max(size, 1), *_SPLITS))
    labels = np.array([state.labels, *(random.permutation(state.labels) for _ in range(splits))])

    def test(words: slice) -> list[np.ndarray]:
        each = ((word, _uses(state, word, space)) for word in range(words.start, words.stop))
        return [
            np.append(w, _scatter(u, labels, len(state.names)))
            for w, u in each
            if len(u.times) >= LEAST_DOCUMENTS
        ]

    space = _whitened(state, size) if size else state.space
    spans = slices(size, _WORDS_AT_ONCE)
    rows = [row for part in run.progress.track("test", run.pool.map(test, spans), len(spans)) for row in part]
    words, mass, spread, freedom, squares, *null = np.array(rows).reshape(-1, 5 + splits).T
    scatter = BetweenGroupVariance(squares, mass, spread, freedom)
    found = {f"change.{name}": np.array(values) for name, values in scatter._asdict().items()}
    scores = np.sort(scatter.scores(np.array(null)).ravel()).astype(np.float32)
    return found | {"change.words": words.astype(np.int32), "change.null": scores}


def false_discovery_rates(p: np.ndarray) -> np.ndarray:
    """After Benjamini and Hochberg."""
    from scipy.stats import false_discovery_control

    return false_discovery_control(p) if len(p) else p


class ChangeTest(NamedTuple):
    words: np.ndarray
    change: np.ndarray  # twice the root mean square distance of the groups' vectors from their mean
    surely: np.ndarray  # the same, less three standard errors of chance
    q: np.ndarray


def verdicts(state: GroupsState, least: float) -> ChangeTest:
    """Against the hypothesis that a word's change is `least` at most."""
    scatter, null = state.arrays.group("change", BetweenGroupVariance), state.arrays["change.null"]
    scores = scatter.scores(scatter.squares - scatter.mass * (least / 2) ** 2)
    p = (len(null) - np.searchsorted(null, scores.astype(np.float32)) + 1) / (len(null) + 1)
    change, surely = (
        2 * np.sqrt(np.maximum(scatter.squares - n * scatter.spread, 0) / scatter.mass) for n in (0, 3)
    )
    return ChangeTest(state.arrays["change.words"], change, surely, false_discovery_rates(p))


def turnover(state: GroupsState, fdr: float) -> list[tuple[int, bool, int, int, float]]:
    """Words that are absent before some group or after it: (word, is new, that group, documents, q)."""
    size = int(np.count_nonzero(state.words.counts >= LEAST_USES))
    sizes = np.diff(state.arrays["units.starts"], append=len(state.arrays["text"]))
    shares = np.bincount(state.labels, sizes, len(state.names)) / sizes.sum()
    rows, probabilities = [], []
    for word in range(size):
        groups = state.labels[np.unique(state.units_at(state.text.positions(word)))]
        first, last = int(groups.min()), int(groups.max())
        rows += [(word, True, first, len(groups)), (word, False, last, len(groups))]
        # The chance that all its documents lie on one side, where a document's chance goes by its length.
        probabilities += [min(1, side.sum()) ** len(groups) for side in (shares[first:], shares[: last + 1])]
    rates = false_discovery_rates(np.array(probabilities, float)).tolist()
    return sorted(
        ((*row, q) for row, q in zip(rows, rates, strict=True) if q <= fdr), key=lambda row: (row[4], -row[3])
    )
