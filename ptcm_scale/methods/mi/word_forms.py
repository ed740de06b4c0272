"""The last step of `ptcm-mi`: what spelling adds to the vectors.

Spelling alone would fill neighbour lists with look-alikes (bread, breadth). So a word leans on one
that begins like it only as far as their contexts already agree (walk, walked). It also takes on the
mean of the words that end like it, which carries inflection.
"""

from typing import NamedTuple

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora import Lexicon
from ptcm_scale.linalg import products, unit
from ptcm_scale.runtime import Pool, Run, slices

_LETTERS = 24  # of a word, that are compared
_ENDINGS = (1, 2, 3)  # lengths
_FORMS_WEIGHT, _ENDINGS_WEIGHT = 0.7, 2.0  # times the `spelling` setting
_RARE = 10  # a word of this count leans half as much again, and the rarest twice as much
_SHRINKAGE = 30  # imagined zero vectors in every mean, so that a mean of few words counts for little
_COMMON = 20_000  # words whose mean direction is taken out


def _endings(letters: np.ndarray, stops: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """For each word and length, the number of its ending: -1 if it is too short, or nearly alone."""
    last = letters.take(stops[:, None] - np.array(_ENDINGS), mode="clip")
    codes = np.cumsum(last.astype(np.int64) << [0, 21, 42], axis=1)
    long_enough = lengths[:, None] > np.array(_ENDINGS) + 2
    _, numbers, sharers = np.unique(codes[long_enough], return_inverse=True, return_counts=True)
    endings = np.full(codes.shape, -1, np.int64)
    endings[long_enough] = np.where(sharers > 2, np.cumsum(sharers > 2) - 1, -1)[numbers]
    return endings


def _shared(letters: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """How many first letters each word shares with the one before it."""
    shared, alike = np.zeros(len(starts), np.int64), np.arange(1, len(starts))
    for at in range(_LETTERS):
        alike = alike[np.minimum(lengths[alike], lengths[alike - 1]) > at]
        alike = alike[letters[starts[alike] + at] == letters[starts[alike - 1] + at]]
        shared[alike] += 1
    return shared


class Spellings(NamedTuple):
    order: np.ndarray
    shared: np.ndarray
    lengths: np.ndarray
    endings: np.ndarray

    @classmethod
    def of(cls, words: Lexicon) -> "Spellings":
        text, offsets = words.decoded()
        letters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
        order, lengths = words.alphabetical(), np.diff(offsets)
        shared = _shared(letters, offsets[order], lengths[order])
        return cls(order, shared, lengths, _endings(letters, offsets[1:], lengths))


def centre(vectors: np.ndarray, pool: Pool) -> None:
    """Make unit vectors of them, with what all words share taken out."""
    common = vectors[:_COMMON]
    total = sum(pool.map(lambda rows: unit(common[rows]).sum(0), products.dense_slices(common)))
    mean = np.asarray(total / (len(common) + _SHRINKAGE), np.float32)
    pool.each(lambda rows: kernels.word_forms.centre(vectors[rows], mean), products.dense_slices(vectors))


def blended(
    vectors: np.ndarray, spellings: Spellings, counts: np.ndarray, spelling: float, run: Run
) -> np.ndarray:
    order, shared, lengths, endings = spellings
    sharers = np.bincount(endings[endings >= 0], minlength=1)

    def sum_endings(half: int) -> np.ndarray:
        sums = np.zeros((len(sharers), vectors.shape[1]), np.float32)
        for rows in slices(len(vectors), 1 << 13)[half::2]:
            kernels.word_forms.sum_by_ending(vectors[rows], endings[rows], sums)
        return sums

    scales = spelling * _ENDINGS_WEIGHT / len(_ENDINGS) / (sharers + _SHRINKAGE)
    by_ending = sum(run.pool.map(sum_endings, (0, 1))) * scales[:, None].astype(np.float32)
    pulls, out = spelling * _FORMS_WEIGHT * (1 + _RARE / (_RARE + counts)), run.scratch.empty(vectors.shape)
    rest = (order, shared, lengths, pulls, endings, by_ending, out)
    spans = slices(len(vectors), 1 << 12)
    run.pool.each(lambda span: kernels.word_forms.blend(vectors, span.start, span.stop, *rest), spans)
    return out
