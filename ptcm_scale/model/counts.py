"""Counts: a vocabulary, and the sparse matrices that add up over texts."""

from dataclasses import replace

import numpy as np

from ptcm_scale.counting import Counted
from ptcm_scale.runtime import PathLike
from ptcm_scale.store import Json, Stored, folders


class Counts:
    """What `count` and `merge` return, and `derive` turns into a model."""

    def __init__(self, counted: Counted) -> None:
        self._counted = replace(counted, index=None)

    def __reduce__(self) -> tuple[object, tuple[Stored]]:
        return _unpickled, (self._counted.stored(),)

    @property
    def words(self) -> list[str]:
        """By falling count, ties by spelling.

        Examples
        --------
        >>> from ptcm_scale import count
        >>> counts = count(texts=["the cat sat", "the dog sat"], min_count=1)
        >>> counts.words
        ['sat', 'the', 'cat', 'dog']
        """
        return list(self._counted.census.vocabulary.words)

    @property
    def counts(self) -> np.ndarray:
        """How often each of `words` occurs.

        Examples
        --------
        >>> from ptcm_scale import count
        >>> counts = count(texts=["the cat sat", "the dog sat"], min_count=1)
        >>> counts.counts.tolist()
        [2, 2, 1, 1]
        """
        return self._counted.census.vocabulary.counts

    def info(self) -> dict[str, Json]:
        """What `ptcm info` shows.

        Examples
        --------
        >>> from ptcm_scale import count
        >>> counts = count(texts=["the cat sat", "the dog sat"], min_count=1)
        >>> counts.info()["tokens"]
        6
        """
        return self._counted.info(self._counted.stored(), {})

    def save(self, path: PathLike) -> None:
        """Write a folder, atomically. Counts reveal their text, so only you may read it.

        Parameters
        ----------
        path : path
            Earlier counts there are replaced; nothing else is.

        Examples
        --------
        >>> from ptcm_scale import count
        >>> counts = count(texts=["the cat sat", "the dog sat"], min_count=1)
        >>> import tempfile
        >>> folder = tempfile.TemporaryDirectory()
        >>> counts.save(folder.name)
        >>> folder.cleanup()
        """
        folders.save(path, self._counted.stored())

    def __repr__(self) -> str:
        return f"<Counts: {len(self.counts):,} words, {self._counted.census.tokens:,} tokens>"


def _unpickled(stored: Stored) -> Counts:
    return Counts(Counted.of(stored))
