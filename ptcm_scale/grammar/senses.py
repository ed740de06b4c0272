"""A word's senses, and the sense of each token (sections 6.2.1, 6.3.1 and 7.3).

The cues round a token add up to a vector, and a sense is a direction among such vectors.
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
    cues: np.ndarray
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
