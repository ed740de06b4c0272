"""The paper's toy language (eq. 52), and samples from any bigram language."""

import numbers
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ptcm_scale import kernels
from ptcm_scale.errors import PtcmError, whole

_BETWEEN_CATEGORIES = [[0.1, 0.4, 0.1], [0.7, 0.0, 0.8], [0.2, 0.6, 0.1]]


def toy_language() -> tuple[list[str], np.ndarray]:
    """The paper's nine words a1 to c3, and T: `T[b, a]` is the probability that word b follows word a.

    Examples
    --------
    >>> words, transitions = toy_language()
    >>> words[:4], transitions.shape
    (['a1', 'a2', 'a3', 'b1'], (9, 9))
    """
    words = [f"{category}{member}" for category in "abc" for member in "123"]
    return words, np.kron(_BETWEEN_CATEGORIES, np.full((3, 3), 1 / 3))


def stationary_distribution(transitions: np.ndarray) -> np.ndarray:
    size = len(transitions)
    system = np.vstack([transitions - np.eye(size), np.ones(size)])
    frequencies = np.maximum(np.linalg.lstsq(system, np.eye(size + 1)[-1], rcond=None)[0], 0)
    return frequencies / frequencies.sum()


def sample_ids(transitions: np.ndarray, lists: int, length: int, random: np.random.Generator) -> np.ndarray:
    """Sample word ids, one row per token list. First words come from the stationary distribution."""
    thresholds = np.cumsum(np.vstack([transitions.T, stationary_distribution(transitions)]), axis=1)
    ids = np.empty((lists, length), np.int32)
    kernels.sampling.walk(thresholds / thresholds[:, -1:], random.random(ids.shape), ids)
    return ids


def sample_bigrams(
    words: Sequence[str], transitions: ArrayLike, n: int, *, seed: int | None = None
) -> list[str]:
    """Sample tokens from a language in which each word depends only on the previous one.

    Parameters
    ----------
    words : list of str
        The vocabulary.
    transitions : array
        `transitions[b, a]` is the probability that `words[b]` follows `words[a]`.
    n : int
        The number of tokens.
    seed : int, optional
        Makes the sample reproducible.

    Examples
    --------
    >>> len(sample_bigrams(*toy_language(), 100, seed=0))
    100
    """
    matrix = np.asarray(transitions, float)
    if matrix.shape != (len(words),) * 2 or not len(words):
        raise PtcmError(f"transitions must have a row and a column for each of the {len(words)} words")
    if not (matrix >= 0).all() or not np.allclose(matrix.sum(0), 1):
        raise PtcmError("each column of transitions must hold probabilities that sum to one")
    if isinstance(seed, numbers.Number):
        whole("seed", seed, 0)
    n = whole("n", n, 0, 10**9)
    return [words[i] for i in sample_ids(matrix, 1, n, np.random.default_rng(seed))[0].tolist()]
