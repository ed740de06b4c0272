"""Internal. A word's senses, and the sense of each token (sections 6.2.1, 6.3.1 and 7.3).

The cues round a token add up to a vector, and a sense is a direction among such vectors.
"""

from typing import NamedTuple

import numpy as np

from ptcm_scale.corpora.job import Job, slices


class Senses(NamedTuple):
    first: np.ndarray  # word w has the senses from first[w] up to first[w + 1], commonest first
    classes: np.ndarray  # of each sense
    centroids: np.ndarray
    cues: np.ndarray
    by_distance: np.ndarray

    def of(self, word: int) -> range:
        return range(self.first[word], self.first[word + 1])

    def tag(self, ids: np.ndarray, span: slice | None = None) -> np.ndarray:
        from ptcm_scale.kernels.senses import tag_senses

        start, stop, _ = (span or slice(None)).indices(len(ids))
        out = np.empty(stop - start, np.int32)
        tag_senses(ids, start, self.cues, self.by_distance, self.first, self.centroids, out)
        return out

    def tag_all(self, stream: np.ndarray, job: Job) -> np.ndarray:
        spool, parts = job.spool(np.int32), slices(len(stream), 1 << 18)
        with job.stage("tag", len(parts)):
            for tags in job.map(lambda span: self.tag(stream, span), parts, advancing=True):
                spool.append(tags)
        return job.finish(spool)
