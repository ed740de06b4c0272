"""Compare the columns of S, once the background that they all share is divided out. The formulas are ours."""

from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.linalg import reciprocal, unit
from ptcm_scale.runtime import slices

_LANDMARKS, _LANDMARK_POOL = 256, 4096  # columns are sampled at words evenly spaced among the commonest
_DIMENSIONS, _FITTED_WORDS = 128, 10_000
_FLATTENING = 1 / 3  # S is M M', so its columns exaggerate the leading directions
_MIN_VARIANCE = 0.05  # of the mean: weaker directions are not raised further
_MIN_RATIO = 0.01
_Z_SCORE_SCALE = 4  # standard deviations at which a word's z-score in another's column nears its limit


def landmarks(size: int) -> np.ndarray:
    return np.unique(np.linspace(0, min(size, _LANDMARK_POOL) - 1, _LANDMARKS).astype(int))


def _logarithm(ratios: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(ratios, _MIN_RATIO))


def _standardised(entries: np.ndarray, background: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each word's log ratios of S to the background, at the landmarks; their mean; and their spread."""
    logs = _logarithm(entries * reciprocal(background))
    means, spreads = logs.mean(1), logs.std(1)
    spreads[spreads < 1e-5] = 0
    return (logs - means[:, None]) * reciprocal(spreads)[:, None], means, spreads


class SemanticProfiles(NamedTuple):
    background: np.ndarray  # the mean column of S
    centre: np.ndarray
    axes: np.ndarray
    directions: np.ndarray  # float16, a row for each word
    means: np.ndarray
    spreads: np.ndarray

    @classmethod
    def of(cls, entries: np.ndarray, background: np.ndarray) -> Self:
        words = landmarks(len(background))
        sample = _standardised(entries[:_FITTED_WORDS], background[words])[0]
        centre = sample.mean(0)
        variances, axes = np.linalg.eigh((sample - centre).T @ (sample - centre))
        variances = np.maximum(variances, _MIN_VARIANCE * variances.mean() + 1e-12)
        axes = (axes / variances**_FLATTENING)[:, -_DIMENSIONS:]
        blank = cls(background, centre, axes, *np.zeros((3, 0)))
        parts = [blank.with_words(entries[rows], words) for rows in slices(len(entries), 1 << 13)]
        return cls(*blank[:3], *map(np.concatenate, zip(*(part[3:] for part in parts), strict=True)))

    def with_words(self, entries: np.ndarray, landmarks: np.ndarray) -> Self:
        """The profiles of other words, on the same axes."""
        logs, means, spreads = _standardised(entries, self.background[landmarks])
        directions = unit((logs - self.centre) @ self.axes) * (spreads > 0)[:, None]
        return self._replace(directions=directions.astype(np.float16), means=means, spreads=spreads)

    def take(self, words: np.ndarray) -> Self:
        by_word = ("background", "directions", "means", "spreads")
        return self._replace(**{name: getattr(self, name)[words] for name in by_word})


def cosines(first: SemanticProfiles, second: SemanticProfiles) -> np.ndarray:
    return first.directions.astype(np.float32) @ second.directions.astype(np.float32).T


def likeness(first: SemanticProfiles, second: SemanticProfiles, mutual: np.ndarray) -> np.ndarray:
    """The similarity of `first` (rows) and `second` (columns), given `mutual` = S[a, b] + S[b, a].

    It is the mean of two things: how alike their columns are, and how far each stands out in the other's.
    """
    ratios = mutual * reciprocal(first.background[:, None] + second.background)
    excess = _logarithm(ratios) - (first.means[:, None] + second.means) / 2
    z_scores = excess * reciprocal(np.sqrt(first.spreads[:, None] * second.spreads))
    return (cosines(first, second) + np.tanh(z_scores / _Z_SCORE_SCALE)) / 2
