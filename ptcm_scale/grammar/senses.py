"""A word's senses, and the sense of each token (sections 6.2.1, 6.3.1 and 7.3).

A token's context vector is the sum of the `cues` of the words around it. Its sense is the nearest centroid.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.runtime import Run, slices


class Senses(NamedTuple):
    first: np.ndarray  # word w has the senses from first[w] up to first[w + 1], commonest first
    classes: np.ndarray  # of each sense
    centroids: np.ndarray
    cues: np.ndarray  # four vectors a word: for just before a token, just after, nearby before, nearby after
    by_distance: np.ndarray

    def of(self, word: int) -> range:
        return range(self.first[word], self.first[word + 1])

    def tag(self, ids: np.ndarray, span: slice | None = None) -> np.ndarray:
        start, stop, _ = (span or slice(None)).indices(len(ids))
        out = np.empty(stop - start, np.int32)
        kernels.senses.tag_senses(ids, start, self.cues, self.by_distance, self.first, self.centroids, out)
        return out

    def tag_all(self, stream: np.ndarray, run: Run) -> np.ndarray:
        parts = slices(len(stream), 1 << 18)
        tags = run.progress.track("tag", run.pool.map(partial(self.tag, stream), parts), len(parts))
        return run.scratch.joined(tags, np.int32)
