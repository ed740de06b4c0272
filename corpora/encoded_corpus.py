"""EncodedCorpus: a text as word ids. Every method, groups and the grammar learn from one."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptcm_scale.corpora.archives import zstd
from ptcm_scale.runtime import Scratch, release_pages, slices

_PIECE = 1 << 20  # ids that are compressed at once


@dataclass(frozen=True)
class EncodedCorpus:
    ids: np.ndarray  # int32, with RESET_ID at each boundary; mapped from disk unless they are few
    vocabulary_size: int

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def _compressed(self) -> tuple[np.ndarray, list[int]]:
        """Its pieces end to end on disk, and their offsets. Most high bytes are zero, so they go together."""
        spool, offsets = Scratch().spool(np.uint8), [0]
        for span in slices(len(self), _PIECE):
            piece = zstd.compress(self.ids[span].view(np.uint8).reshape(-1, 4).T.tobytes(), 1)
            release_pages(self.ids[span])
            spool.append(np.frombuffer(piece, np.uint8))
            offsets.append(offsets[-1] + len(piece))
        return spool.finish(), offsets

    def __reduce__(self) -> tuple[object, tuple[np.ndarray, list[int], int]]:
        """It goes to a cluster's workers compressed, and they map it from their own disks."""
        return _decompressed, (*self._compressed, self.vocabulary_size)


def _decompressed(pieces: np.ndarray, offsets: list[int], vocabulary_size: int) -> EncodedCorpus:
    planes = (zstd.decompress(pieces[start:stop].data) for start, stop in itertools.pairwise(offsets))
    ids = (np.frombuffer(each, np.uint8).reshape(4, -1).T.ravel().view(np.int32) for each in planes)
    return EncodedCorpus(Scratch().joined(ids, np.int32), vocabulary_size)
