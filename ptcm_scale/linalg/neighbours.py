"""Exact top-k search by dot product, for many queries at once."""

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.linalg.csr import CsrRows
from ptcm_scale.runtime import Pool, slices

_BLOCK_ROWS, _BLOCK_COLUMNS = 512, 2048  # a block of scores that stays in cache between product and selection
_GRAPH_BLOCK_SIZE = 1024


def nearest(queries: np.ndarray, candidates: np.ndarray, k: int, pool: Pool) -> tuple[np.ndarray, np.ndarray]:
    """The indices and scores of the `k` candidates with the largest dot product per query, best first."""
    k = min(k, len(candidates))
    indices = np.zeros((len(queries), k), np.int32)
    scores = np.full((len(queries), k), -np.inf, np.float32)

    def search(rows: slice) -> None:
        for columns in slices(len(candidates), _BLOCK_COLUMNS):
            block = queries[rows] @ candidates[columns].T
            kernels.top_k.keep_largest(block, columns.start, indices[rows], scores[rows])

    pool.each(search, slices(len(queries), _BLOCK_ROWS))
    return indices, scores


def neighbour_graph(directions: np.ndarray, topn: int, pool: Pool) -> CsrRows:
    """The cosines of each unit vector's `topn` nearest neighbours. Each block also serves its transpose."""
    size = len(directions)
    k = min(topn + 1, size)
    indices, scores = np.zeros((size, k), np.int32), np.full((size, k), -np.inf, np.float32)
    spans = slices(size, _GRAPH_BLOCK_SIZE)

    def compare(pair: tuple[slice, slice]) -> None:
        rows, columns = pair
        block = directions[rows] @ directions[columns].T
        kernels.top_k.keep_largest(block, columns.start, indices[rows], scores[rows])
        if rows != columns:
            kernels.top_k.keep_largest_by_column(block, rows.start, indices[columns], scores[columns])

    # Within a round no two pairs share a span, so threads never write to the same rows.
    for round_number in range(len(spans)):
        partners = ((a, (round_number - a) % len(spans)) for a in range(len(spans)))
        pool.each(compare, [(spans[a], spans[b]) for a, b in partners if a <= b])
    others = indices != np.arange(size)[:, None]
    others[others.all(1), -1] = False  # among equal vectors, a row may be missing from its own top k
    kept = [part[others].reshape(size, k - 1) for part in (indices, scores)]
    order = np.argsort(kept[0], axis=1)
    columns, cosines = (np.take_along_axis(part, order, 1).ravel() for part in kept)
    return CsrRows(np.arange(size + 1) * (k - 1), columns, cosines)
