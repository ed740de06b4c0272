"""The last step of `ptcm-mi`: what spelling adds to the vectors.

Spelling alone would fill neighbour lists with look-alikes (bread, breadth). So a word leans on one
that begins like it only as far as their contexts already agree (walk, walked). It also takes on the
mean of the words that end like it, which carries inflection.
"""

from typing import NamedTuple

import numpy as np

from ptcm_scale import products
from ptcm_scale.corpora.job import Job, slices
from ptcm_scale.kernels import word_forms as kernels
from ptcm_scale.scaling import unit

_LETTERS = 24  # of a word, that are compared
_ENDINGS = (1, 2, 3)  # lengths
_FORMS_WEIGHT, _ENDINGS_WEIGHT = 0.7, 2.0  # times the `spelling` setting
_RARE = 10  # a word of this count leans half as much again, and the rarest twice as much
_SHRINKAGE = 30  # imagined zero vectors in every mean, so that a mean of few words counts for little
_COMMON = 20_000  # words whose mean direction is taken out


def _endings(words: list[str], lengths: np.ndarray) -> np.ndarray:
    """For each word and length, the number of its ending: -1 if it is too short, or nearly alone."""
    letters = np.array([word[: -max(_ENDINGS) - 1 : -1] for word in words], f"U{max(_ENDINGS)}")
    codes = np.cumsum(letters.view(np.uint32).reshape(len(words), -1).astype(np.int64) << [0, 21, 42], axis=1)
    long_enough = lengths[:, None] > np.array(_ENDINGS) + 2
    _, numbers, sharers = np.unique(np.where(long_enough, codes, -1), return_inverse=True, return_counts=True)
    numbers, common = numbers.reshape(codes.shape), sharers > 2
    return np.where(long_enough & common[numbers], np.cumsum(common)[numbers] - 1, -1)


def _alphabetical(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The order, and how many first letters each word shares with the one before it."""
    order = np.array(sorted(range(len(words)), key=words.__getitem__))
    letters = np.array(words, f"U{_LETTERS}")[order].view(np.uint32).reshape(len(words), -1)
    differs = letters[1:] != letters[:-1]
    return order, np.concatenate([[0], np.where(differs.any(1), differs.argmax(1), _LETTERS)])


class Spellings(NamedTuple):
    order: np.ndarray
    shared: np.ndarray
    lengths: np.ndarray
    endings: np.ndarray

    @classmethod
    def of(cls, words: list[str]) -> "Spellings":
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        return cls(*_alphabetical(words), lengths, _endings(words, lengths))


def finish(
    vectors: np.ndarray, spellings: Spellings | None, counts: np.ndarray, spelling: float, job: Job
) -> np.ndarray:
    """Unit vectors, with what all words share taken out, and spelling blended in."""
    common = vectors[:_COMMON]
    total = sum(job.map(lambda rows: unit(common[rows]).sum(0), products.dense_slices(common)))
    mean = np.asarray(total / (len(common) + _SHRINKAGE), np.float32)
    job.each(lambda rows: kernels.centre(vectors[rows], mean), products.dense_slices(vectors))
    if spellings is None:
        return vectors
    order, shared, lengths, endings = spellings
    sharers = np.bincount(endings[endings >= 0], minlength=1)

    def sum_endings(half: int) -> np.ndarray:
        sums = np.zeros((len(sharers), vectors.shape[1]), np.float32)
        for rows in slices(len(vectors), 1 << 13)[half::2]:
            kernels.sum_by_ending(vectors[rows], endings[rows], sums)
        return sums

    scales = spelling * _ENDINGS_WEIGHT / len(_ENDINGS) / (sharers + _SHRINKAGE)
    by_ending = sum(job.map(sum_endings, (0, 1))) * scales[:, None].astype(np.float32)
    pulls, out = spelling * _FORMS_WEIGHT * (1 + _RARE / (_RARE + counts)), job.empty(vectors.shape)
    rest = (order, shared, lengths, pulls, endings, by_ending, out)
    job.each(lambda span: kernels.blend(vectors, span.start, span.stop, *rest), slices(len(vectors), 1 << 12))
    return out
