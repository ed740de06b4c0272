"""Normalising without dividing by zero: a row or column of zeros stays zero."""

import numpy as np


def reciprocal(values: np.ndarray) -> np.ndarray:
    """1 / values, where zero stays zero."""
    return np.divide(
        1, values, out=np.zeros_like(values, np.result_type(values, 1.0), "C"), where=values != 0
    )


def summing_to_one(values: np.ndarray, axis: int = -1) -> np.ndarray:
    return values * reciprocal(values.sum(axis, keepdims=True))


def lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", rows, rows))


def unit(rows: np.ndarray) -> np.ndarray:
    return rows * reciprocal(lengths(rows))[..., None]
