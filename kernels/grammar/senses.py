"""Turn a word's surroundings into a vector, group such vectors into senses, and choose the nearest."""

import numpy as np

from ptcm_scale.kernels.jit import Array, helper, kernel, reordering_helper


@helper
def _surroundings(ids: Array, at: int, cues: Array, weights: Array, out: Array) -> None:
    """Sum the cues of the words round `at`, within its sentence.

    `cues[word]` has a row for that word just before, just after, nearby before and nearby after.
    The last word of `cues` is the sentence's edge. `weights` is by distance; its first is for adjacency.
    """
    for k in range(len(out)):
        out[k] = 0
    for side in range(2):
        for distance in range(1, len(weights)):
            place = at + distance * (2 * side - 1)
            word = ids[place] if 0 <= place < len(ids) else -1
            if distance == 1:
                cue = cues[word if word >= 0 else len(cues) - 1, side]
                for k in range(len(out)):
                    out[k] += weights[0] * cue[k]
            if word < 0:
                break
            cue, weight = cues[word, 2 + side], weights[distance]
            for k in range(len(out)):
                out[k] += weight * cue[k]


@reordering_helper
def _dot(first: Array, second: Array) -> np.float32:
    total = np.float32(0)
    for k in range(len(first)):
        total += first[k] * second[k]
    return total


@kernel
def describe(ids: Array, positions: Array, cues: Array, weights: Array, out: Array) -> None:
    for i in range(len(positions)):
        _surroundings(ids, positions[i], cues, weights, out[i])


@kernel
def tag_senses(
    ids: Array, start: int, cues: Array, weights: Array, first_sense: Array, centroids: Array, out: Array
) -> None:
    """The sense of each token from `start` on. A word's senses are numbered from `first_sense[word]`."""
    vector = np.empty(cues.shape[2], np.float32)
    for i in range(len(out)):
        word = ids[start + i]
        out[i] = first_sense[word] if word >= 0 else word
        if word >= 0 and first_sense[word + 1] > first_sense[word] + 1:
            _surroundings(ids, start + i, cues, weights, vector)
            best = np.float32(-np.inf)
            for sense in range(first_sense[word], first_sense[word + 1]):
                score = _dot(vector, centroids[sense])
                if score > best:
                    out[i], best = sense, score


@kernel
def regroup(tokens: Array, labels: Array, rounds: int, sums: Array) -> None:
    """Spherical k-means from the given labels. `sums` gets the sum of each group's tokens."""
    scales = np.empty(len(sums), np.float32)
    for finished in range(rounds + 1):
        for group in range(len(sums)):
            for k in range(sums.shape[1]):
                sums[group, k] = 0
        for i in range(len(tokens)):
            total, token = sums[labels[i]], tokens[i]
            for k in range(len(total)):
                total[k] += token[k]
        if finished == rounds:
            break
        for group in range(len(sums)):
            scales[group] = 1 / np.sqrt(_dot(sums[group], sums[group]) + 1e-12)
        for i in range(len(tokens)):
            best = np.float32(-np.inf)
            for group in range(len(sums)):
                score = _dot(tokens[i], sums[group]) * scales[group]
                if score > best:
                    labels[i], best = group, score
