"""A model of disjuncts as scores of links, and the likelihood of sentences under it. See trees.py."""

import math

import numpy as np

from ptcm_scale.kernels.jit import Array, kernel


@kernel
def add_valence(
    classes: Array, starts: Array, links: Array, roots: Array, unit: int, scores: Array, nearest: Array
) -> None:
    """`links` is indexed by head, side, whether the head has a nearer dependent there, and dependent."""
    out = 0
    for sentence in range(len(starts) - 1):
        first, n = starts[sentence], starts[sentence + 1] - starts[sentence]
        for i in range(n):
            head = classes[first + i]
            for j in range(n):
                side, dependent = int(j > i), classes[first + j]
                farther = links[head, side, 1, dependent]
                scores[out + i * n + j] += round(unit * (roots[head] if i == j else farther))
                nearest[out + i * n + j] = round(unit * (links[head, side, 0, dependent] - farther))
        out += n * n


@kernel
def sum_over_trees(scores: Array, nearest: Array, starts: Array, longest: int, unit: int) -> float:
    """log2 of the sum of 2^score over all projective trees: Eisner's algorithm, with sums for maxima."""
    whole, linked, at, total = np.ones((longest, longest)), np.ones((longest, longest)), 0, 0.0
    for sentence in range(len(starts) - 1):
        n = starts[sentence + 1] - starts[sentence]
        for width in range(1, n):
            for i in range(n - width):
                for step in (1, -1):
                    head = i if step > 0 else i + width
                    end, cell = head + step * width, at + head * n + head + step * width
                    inside = whole[end, head + step] * 2.0 ** (nearest[cell] / unit)
                    for k in range(head + step, end, step):
                        inside += whole[head, k] * whole[end, k + step]
                    linked[head, end], inside = inside * 2.0 ** (scores[cell] / unit), 0.0
                    for k in range(head + step, end + step, step):
                        inside += linked[head, k] * whole[k, end]
                    whole[head, end] = inside
        inside = 0.0
        for root in range(n):
            inside += 2.0 ** (scores[at + root * n + root] / unit) * whole[root, 0] * whole[root, n - 1]
        total += math.log2(inside)
        at += n * n
    return total
