"""A text as word ids, which is the input to every kind of training."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptcm_scale.corpora.archives import zstd
from ptcm_scale.runtime import Scratch, release_pages, slices

_IDS_PER_BLOCK = 1 << 20  # ids that are compressed at once


@dataclass(frozen=True)
class EncodedCorpus:
    ids: np.ndarray  # int32, with RESET_ID at each boundary; mapped from disk unless they are few
    vocabulary_size: int

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def _compressed(self) -> tuple[np.ndarray, list[int]]:
        """Compressed blocks on disk, and their offsets. Bytes are shuffled, as most high bytes are zero."""
        spool, offsets = Scratch().spool(np.uint8), [0]
        for span in slices(len(self), _IDS_PER_BLOCK):
            piece = zstd.compress(self.ids[span].view(np.uint8).reshape(-1, 4).T.tobytes(), 1)
            release_pages(self.ids[span])
            spool.append(np.frombuffer(piece, np.uint8))
            offsets.append(offsets[-1] + len(piece))
        return spool.finish(), offsets

    def __reduce__(self) -> tuple[object, tuple[np.ndarray, list[int], int]]:
        """Pickle the ids compressed. A cluster's workers unpack them and map them from their own disks."""
        return _decompress_corpus, (*self._compressed, self.vocabulary_size)


def _decompress_corpus(pieces: np.ndarray, offsets: list[int], vocabulary_size: int) -> EncodedCorpus:
    planes = (zstd.decompress(pieces[start:stop].data) for start, stop in itertools.pairwise(offsets))
    ids = (np.frombuffer(each, np.uint8).reshape(4, -1).T.ravel().view(np.int32) for each in planes)
    return EncodedCorpus(Scratch().joined(ids, np.int32), vocabulary_size)
