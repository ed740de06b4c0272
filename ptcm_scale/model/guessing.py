"""A vector for an unseen word, from the known words that are spelled like it."""

import re

import numpy as np

from ptcm_scale.linalg import offsets_of, unit

_LENGTHS = range(3, 9)  # of the pieces compared, with a mark at each end of the word
_LONGEST = 60  # letters of the unseen word that are looked at
_MOST_SHARERS = 2000  # of a piece, commonest first


class Guesser:
    def __init__(self, words: list[str], directions: np.ndarray) -> None:
        self._text, self._directions = "".join(f"\2{word}\3" for word in words), directions
        self._starts = offsets_of([len(word) + 2 for word in words])

    def guess(self, word: str) -> np.ndarray | None:
        """A unit vector, or None if no known word shares three letters in a row with it."""
        marked, total = f"\2{word[:_LONGEST]}\3", np.zeros(self._directions.shape[1])
        for piece in dict.fromkeys(marked[i : i + n] for n in _LENGTHS for i in range(len(marked) - n + 1)):
            places = [match.start() for match in re.finditer(re.escape(piece), self._text)]
            if places:
                sharers = np.unique(np.searchsorted(self._starts, places, "right") - 1)[:_MOST_SHARERS]
                total += len(piece) ** 2 * self._directions[sharers].mean(0)  # a long piece says more
        return unit(total).astype(np.float32) if total.any() else None
