"""A text as word ids, which is the input to every kind of training."""

import itertools
import os
import shutil
import tempfile
import weakref
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ptcm_scale.corpora.archives import zstd
from ptcm_scale.runtime import DaskWorkers, Scratch, map_file, release_pages, slices

_IDS_PER_BLOCK = 1 << 20  # ids that are compressed at once


@dataclass(frozen=True)
class EncodedCorpus:
    ids: np.ndarray  # int32, with RESET_ID at each boundary; mapped from disk unless they are few
    vocabulary_size: int
    file: str | None = None  # a copy of the ids, which every worker of a cluster can open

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

    def shared_with(self, workers: DaskWorkers, scratch: Scratch) -> "EncodedCorpus":
        """If the workers see our temporary files, they map one copy of the ids, and none has to hold them."""
        folder = tempfile.mkdtemp(prefix="ptcm-ids-", dir=scratch.folder)
        shared = replace(self, file=(path := os.path.abspath(os.path.join(folder, "ids"))))
        weakref.finalize(shared, shutil.rmtree, folder, ignore_errors=True)
        with open(path, "wb") as out:
            for span in slices(len(self) * workers.can_read(path), _IDS_PER_BLOCK):
                out.write(self.ids[span].data)
                release_pages(self.ids[span])
            return shared if out.tell() else self

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        """Without a shared file, the workers get the ids compressed, and map them from their own disks."""
        if self.file:
            return _map_corpus, (self.file, len(self), self.vocabulary_size)
        return _decompress_corpus, (*self._compressed, self.vocabulary_size)


def _map_corpus(path: str, length: int, vocabulary_size: int) -> EncodedCorpus:
    with open(path, "rb") as file:
        return EncodedCorpus(map_file(file, np.int32, length, 0), vocabulary_size, path)


def _decompress_corpus(pieces: np.ndarray, offsets: list[int], vocabulary_size: int) -> EncodedCorpus:
    planes = (zstd.decompress(pieces[start:stop].data) for start, stop in itertools.pairwise(offsets))
    ids = (np.frombuffer(each, np.uint8).reshape(4, -1).T.ravel().view(np.int32) for each in planes)
    return EncodedCorpus(Scratch().joined(ids, np.int32), vocabulary_size)
