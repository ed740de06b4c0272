"""The best-scoring candidates for many rows at once."""

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.linalg.csr import CsrRows
from ptcm_scale.runtime import Pool, slices

_ROWS, _COLUMNS = 512, 2048  # a block of scores that stays in cache between product and selection
_SQUARE = 1024


def nearest(
    queries: np.ndarray, candidates: np.ndarray, most: int, pool: Pool
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the `most` candidates of largest dot product, best first, and those products."""
    most = min(most, len(candidates))
    indices = np.zeros((len(queries), most), np.int32)
    scores = np.full((len(queries), most), -np.inf, np.float32)

    def search(rows: slice) -> None:
        for columns in slices(len(candidates), _COLUMNS):
            block = queries[rows] @ candidates[columns].T
            kernels.top_k.keep_largest(block, columns.start, indices[rows], scores[rows])

    pool.each(search, slices(len(queries), _ROWS))
    return indices, scores


def neighbour_graph(directions: np.ndarray, topn: int, pool: Pool) -> CsrRows:
    """Each unit vector's `topn` nearest others. A block of cosines serves its rows and its columns."""
    size = len(directions)
    most = min(topn + 1, size)
    indices, scores = np.zeros((size, most), np.int32), np.full((size, most), -np.inf, np.float32)
    spans = slices(size, _SQUARE)

    def compare(pair: tuple[slice, slice]) -> None:
        rows, columns = pair
        block = directions[rows] @ directions[columns].T
        kernels.top_k.keep_largest(block, columns.start, indices[rows], scores[rows])
        if rows != columns:
            kernels.top_k.keep_largest_by_column(block, rows.start, indices[columns], scores[columns])

    # Within a round no two pairs share a span, so threads never write to the same rows.
    for turn in range(len(spans)):
        partners = ((a, (turn - a) % len(spans)) for a in range(len(spans)))
        pool.each(compare, [(spans[a], spans[b]) for a, b in partners if a <= b])
    others = indices != np.arange(size)[:, None]
    others[others.all(1), -1] = False  # among equal vectors, a word may miss its own list
    kept = [part[others].reshape(size, most - 1) for part in (indices, scores)]
    order = np.argsort(kept[0], axis=1)
    columns, cosines = (np.take_along_axis(part, order, 1).ravel() for part in kept)
    return CsrRows(np.arange(size + 1) * (most - 1), columns, cosines)
