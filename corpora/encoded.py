"""EncodedCorpus: a text as word ids. Every method, groups and the grammar learn from one."""

from dataclasses import dataclass

import numpy as np

from ptcm_scale.corpora.archives import zstd
from ptcm_scale.runtime import Scratch, slices

_PIECE = 1 << 20  # ids that are compressed at once


@dataclass(frozen=True)
class EncodedCorpus:
    ids: np.ndarray  # int32, with RESET_ID at each boundary; mapped from disk unless they are few
    vocabulary_size: int

    def __len__(self) -> int:
        return len(self.ids)

    def __reduce__(self) -> tuple[object, tuple[list[bytes], int]]:
        """It goes to a cluster's workers compressed, and they map it from their own disks."""
        pieces = [zstd.compress(self.ids[span].tobytes(), 1) for span in slices(len(self), _PIECE)]
        return _decompressed, (pieces, self.vocabulary_size)


def _decompressed(pieces: list[bytes], vocabulary_size: int) -> EncodedCorpus:
    ids = (np.frombuffer(zstd.decompress(piece), np.int32) for piece in pieces)
    return EncodedCorpus(Scratch().joined(ids, np.int32), vocabulary_size)
