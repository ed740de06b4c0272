"""Internal. The contexts behind a word, or behind the likeness of two, from the model's own matrices."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ptcm_scale import recipe
from ptcm_scale.operators import Operators
from ptcm_scale.record import Record
from ptcm_scale.scaling import reciprocal, summing_to_one

SIDES = ("nearby", "before", "after")  # in the order of the channels of ptcm-mi


class Context(NamedTuple):
    word: str
    side: str  # where it stands, seen from the words explained
    share: float


def weighted_row(record: Record, word: int) -> np.ndarray:
    """A word's row of the matrix that ptcm-mi factorised: a line for each channel."""
    plan, sums = record.meta["fit"]["recipe"], record.arrays["mi.sums"]
    drift, adjacent, counts = record.matrix("drift"), record.matrix("adjacent"), np.zeros((3, record.size))
    for channel, matrix in ((0, drift), (1, adjacent)):
        columns, values = matrix.row(word)
        counts[channel, columns] = values
    for channel, matrix, width in ((0, drift, plan["contexts"]), (2, adjacent, plan["order_contexts"])):
        rows = np.arange(min(width, record.size))
        counts[channel, rows] += matrix.entries_at(rows, np.full(len(rows), word))
    counts[0, plan["contexts"] :] = counts[1, plan["order_contexts"] :] = 0
    weights = np.empty_like(counts)
    for channel, mirror in enumerate((0, 2, 1)):  # a channel's column sums are its transpose's row sums
        ratios = counts[channel] * reciprocal(sums[channel])[word] * recipe.context_scales(sums[mirror])
        weights[channel] = np.maximum(ratios, 1)
        recipe.weigh(weights[channel], counts[channel], recipe.ORDER_WEIGHT if channel else 1)
    return np.where(weights > plan["least"], weights, 0)


def _paper_contributions(record: Record, operators: Operators, words: Sequence[int]) -> np.ndarray:
    cues = np.zeros((record.size, 2))
    cues[words[0], 0] = 1
    cues[:, 1] = np.arange(record.size) == words[1] if len(words) > 1 else summing_to_one(operators.weights)
    own, other = np.maximum(operators.m.transposed_dot(cues), 0).T
    # Two words: the terms of G[a, b]. One: those of its row's divergence from the mean context.
    terms = own * other if len(words) > 1 else own * np.log(np.maximum(own * reciprocal(other), 1))
    return np.array([np.zeros(record.size), terms])


def explain(record: Record, operators: Operators, words: Sequence[int], topn: int) -> list[Context]:
    record.require_full()
    if record.settings.method == "ptcm-mi":
        contributions = weighted_row(record, words[0]) * weighted_row(record, words[-1])
    else:
        contributions = _paper_contributions(record, operators, words)
    shares = summing_to_one(contributions.ravel())
    found = np.flatnonzero(shares)
    best = found[np.argsort(-shares[found], kind="stable")[:topn]].tolist()
    return [Context(record.words[i % record.size], SIDES[i // record.size], float(shares[i])) for i in best]
