"""Keep the best of many scores, in lists that are in falling order."""

import numpy as np

from ptcm_scale.kernels.jit import Array, helper, kernel

_STRETCH = 64  # scores tested at once, by vector instructions: most stretches hold nothing of interest


@helper
def _insert(best_indices: Array, best_scores: Array, row: int, index: int, score: float) -> None:
    place = best_scores.shape[1] - 1
    if score > best_scores[row, place]:
        while place and best_scores[row, place - 1] < score:
            best_scores[row, place] = best_scores[row, place - 1]
            best_indices[row, place] = best_indices[row, place - 1]
            place -= 1
        best_scores[row, place], best_indices[row, place] = score, index


@kernel
def keep_largest(scores: Array, first_column: int, best_indices: Array, best_scores: Array) -> None:
    """Merge each row of a block of scores into that row's list."""
    for row in range(len(scores)):
        for start in range(0, scores.shape[1], _STRETCH):
            stop, floor, above = min(start + _STRETCH, scores.shape[1]), best_scores[row, -1], False
            for column in range(start, stop):
                above |= scores[row, np.uintp(column)] > floor
            for column in range(start, stop if above else start):
                _insert(best_indices, best_scores, row, first_column + column, scores[row, column])


@kernel
def keep_largest_by_column(scores: Array, first_row: int, best_indices: Array, best_scores: Array) -> None:
    """Merge each column of a block of scores into that column's list."""
    floors = np.empty(scores.shape[1], np.float32)
    for column in range(len(floors)):
        floors[column] = best_scores[column, -1]
    for row in range(len(scores)):
        for start in range(0, len(floors), _STRETCH):
            stop, above = min(start + _STRETCH, len(floors)), False
            for column in range(start, stop):
                above |= scores[row, np.uintp(column)] > floors[np.uintp(column)]
            for column in range(start, stop if above else start):
                if scores[row, column] > floors[column]:
                    _insert(best_indices, best_scores, column, first_row + row, scores[row, column])
                    floors[column] = best_scores[column, -1]
