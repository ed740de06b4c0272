"""Lean each vector on the other forms of its word, and on the words that end as it does."""

import numpy as np

from ptcm_scale.kernels.jit import Array, helper, kernel, reordering_helper

_WINDOW = 16  # places either way, in alphabetical order, where other forms are looked for
_DOUBTFUL, _CERTAIN = 0.08, 0.25  # cosines between which a look-alike comes to count as a form


@reordering_helper
def _dot(first: Array, second: Array) -> float:
    total = np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return float(total)


@helper
def _add(target: Array, source: Array, weight: float) -> None:
    factor = np.float32(weight)
    for i in range(len(target)):
        target[i] += factor * source[i]


@helper
def _resize(vector: Array, length: float) -> None:
    squares = _dot(vector, vector)
    factor = np.float32(length / np.sqrt(squares) if squares else 0.0)
    for i in range(len(vector)):
        vector[i] *= factor


@kernel
def centre(vectors: Array, mean: Array) -> None:
    """Take the mean from each direction, and leave unit length. A zero vector stays zero."""
    for row in range(len(vectors)):
        vector = vectors[row]
        _resize(vector, 1.0)
        _add(vector, mean, -_dot(vector, vector))
        _resize(vector, 1.0)


@kernel
def sum_by_ending(vectors: Array, endings: Array, sums: Array) -> None:
    for word in range(len(vectors)):
        for which in range(endings.shape[1]):
            if endings[word, which] >= 0:
                _add(sums[endings[word, which]], vectors[word], 1.0)


@kernel
def blend(
    vectors: Array,
    start: int,
    stop: int,
    order: Array,
    shared: Array,
    lengths: Array,
    pulls: Array,
    endings: Array,
    ending_vectors: Array,
    out: Array,
) -> None:
    """For places `start` to `stop` in alphabetical `order`.

    `shared[p]` is the number of letters with which the words at places p - 1 and p both begin.
    """
    for place in range(start, stop):
        word, evidence = order[place], 0.0
        vector, total = vectors[word], out[word]
        for i in range(len(total)):
            total[i] = 0
        for direction in range(-1, 2, 2):
            stem, at = lengths[word], place + direction
            while 0 <= at < len(order) and abs(at - place) <= _WINDOW and stem >= 3:
                other, stem = order[at], min(stem, shared[at + (direction < 0)])
                shorter, longer = min(lengths[word], lengths[other]), max(lengths[word], lengths[other])
                if stem >= max(3, min(4, shorter)) and 2 * stem >= longer:
                    weight = min((_dot(vector, vectors[other]) - _DOUBTFUL) / (_CERTAIN - _DOUBTFUL), 1.0)
                    if weight > 0:
                        _add(total, vectors[other], weight)
                        evidence += weight
                at += direction
        _resize(total, pulls[word] * min(evidence, 1.0))
        _add(total, vector, 1.0)
        _resize(total, 1.0)
        for which in range(endings.shape[1]):
            if endings[word, which] >= 0:
                _add(total, ending_vectors[endings[word, which]], 1.0)
        _resize(total, 1.0)
