"""Scaling and normalising. A row or column of zeros stays zero."""

import numpy as np


def reciprocal(values: np.ndarray) -> np.ndarray:
    """1 / values, where zero stays zero."""
    zeros = np.zeros_like(values, np.result_type(values, 1.0), "C")
    return np.divide(1, values, out=zeros, where=values != 0)


def scaled(scales: np.ndarray, x: np.ndarray) -> np.ndarray:
    """`diag(scales) @ x`, for a vector or a matrix."""
    return (x.T * scales).T


def summing_to_one(values: np.ndarray, axis: int = -1) -> np.ndarray:
    return values * reciprocal(values.sum(axis, keepdims=True))


def lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", rows, rows))


def unit(rows: np.ndarray) -> np.ndarray:
    return rows * reciprocal(lengths(rows))[..., None]
