"""Interpolated Kneser-Ney (Chen and Goodman 1998) on word ids, for texts that NLTK's is too slow for."""

import numpy as np


class _Table:
    """Sums by key."""

    def __init__(self, keys: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.keys, places = np.unique(keys, return_inverse=True)
        self.sums = np.bincount(places, weights)

    def __getitem__(self, keys: np.ndarray) -> np.ndarray:
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.sums[places], 0)


def _discounts(counts: np.ndarray) -> np.ndarray:
    """For counts of 0, 1, 2, and 3 or more: the modified form."""
    n = np.bincount(np.minimum(counts, 5).astype(int), minlength=6)
    return np.array([0, *(k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3))])


def _interpolated(
    grams: _Table, asked: np.ndarray, lower: np.ndarray, size: int, discount: float | None
) -> np.ndarray:
    table = _discounts(grams.sums) if discount is None else np.array([0, discount, discount, discount])
    taken, counts = table[np.minimum(grams.sums, 3).astype(int)], grams[asked]
    totals, freed = (_Table(grams.keys // size, weights)[asked // size] for weights in (grams.sums, taken))
    kept = counts - table[np.minimum(counts, 3).astype(int)]
    return np.where(totals > 0, (kept + freed * lower) / np.maximum(totals, 1), lower)


def trigram_probabilities(
    training: np.ndarray, held_out: np.ndarray, size: int, discount: float | None = None
) -> np.ndarray:
    """The probability of each held-out token from the third on."""
    known, asked = (
        (ids[:-2].astype(np.int64) * size + ids[1:-1]) * size + ids[2:] for ids in (training, held_out)
    )
    trigrams = _Table(known)
    bigrams = _Table(trigrams.keys % size**2)  # by how many different words came before
    lowest = _Table(bigrams.keys % size)[asked % size] / len(bigrams.keys)
    middle = _interpolated(bigrams, asked % size**2, lowest, size, discount)
    return _interpolated(trigrams, asked, middle, size, discount)
