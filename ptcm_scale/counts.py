"""Counts: a vocabulary, and the sparse matrices that add up over texts."""

from typing import Any

import numpy as np

from ptcm_scale import storage
from ptcm_scale.record import Record
from ptcm_scale.storage import PathLike


class Counts:
    """What `count` and `merge` return, and `derive` turns into a model."""

    def __init__(self, record: Record) -> None:
        self._record = record

    @property
    def words(self) -> list[str]:
        return self._record.public_words

    @property
    def counts(self) -> np.ndarray:
        return self._record.counts

    def info(self) -> dict[str, Any]:
        return self._record.info("counts")

    def save(self, path: PathLike) -> None:
        """Write a folder, atomically. Earlier counts at `path` are replaced; nothing else is."""
        storage.save(path, self._record.store("counts"))

    def __repr__(self) -> str:
        return f"<Counts: {self._record.size:,} words, {self._record.meta['tokens']:,} tokens>"
