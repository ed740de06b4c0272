"""Counts: a vocabulary and its co-occurrence matrices, which can be summed over texts."""

from dataclasses import replace

import numpy as np

from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.runtime import PathLike
from ptcm_scale.store import Json, StoredData, folders


class Counts:
    """What `count` and `merge` return, and `derive` turns into a model."""

    def __init__(self, cooccurrences: CooccurrenceCounts) -> None:
        self._cooccurrences = replace(cooccurrences, index=None)

    def __reduce__(self) -> tuple[object, tuple[StoredData]]:
        return _unpickled, (self._cooccurrences.stored(),)

    @property
    def words(self) -> list[str]:
        """The vocabulary, by descending count and then by spelling.

        Examples
        --------
        >>> from ptcm_scale import count
        >>> count(texts=["the cat sat", "the dog sat"], min_count=1).words
        ['sat', 'the', 'cat', 'dog']
        """
        return list(self._cooccurrences.corpus_info.vocabulary.words)

    @property
    def counts(self) -> np.ndarray:
        """How often each of `words` occurs.

        Examples
        --------
        >>> from ptcm_scale import count
        >>> count(texts=["the cat sat", "the dog sat"], min_count=1).counts.tolist()
        [2, 2, 1, 1]
        """
        return self._cooccurrences.corpus_info.vocabulary.counts

    def info(self) -> dict[str, Json]:
        """What `ptcm info` shows.

        Examples
        --------
        >>> from ptcm_scale import count
        >>> count(texts=["the cat sat", "the dog sat"], min_count=1).info()["tokens"]
        6
        """
        return self._cooccurrences.info(self._cooccurrences.stored(), {})

    def save(self, path: PathLike) -> None:
        """Write a folder, atomically. Counts reveal their text, so only the owner may read it.

        Parameters
        ----------
        path : path
            Earlier counts there are replaced; nothing else is.

        Examples
        --------
        >>> from ptcm_scale import count
        >>> counts = count(texts=["the cat sat", "the dog sat"], min_count=1)
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     counts.save(folder)
        """
        folders.save(path, self._cooccurrences.stored())

    def __repr__(self) -> str:
        return f"<Counts: {len(self.counts):,} words, {self._cooccurrences.corpus_info.tokens:,} tokens>"


def _unpickled(stored: StoredData) -> Counts:
    return Counts(CooccurrenceCounts.of(stored))
