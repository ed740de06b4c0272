"""Encode passages and compute their context vectors (eq. 28), before semantic feedback."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.counting import ContextDrift
from ptcm_scale.linalg import Csr
from ptcm_scale.model.lookup import WordLookup

Passage = str | Iterable[str]

_BOUNDARY, _START = -1, -2


class EncodedPassages(NamedTuple):
    tokens: list[str]
    ids: np.ndarray  # -1 for a token that the model dropped
    stream: np.ndarray  # the ids that are kept, and the boundaries
    places: np.ndarray  # each token's position in the stream

    @classmethod
    def of(cls, texts: Iterable[Passage], lookup: WordLookup) -> Self:
        tokens, ids, stream, places, length = [], [], [np.array([_START])], [], 1
        for number, record in enumerate(lookup.all_records(texts)):
            if number and stream[-1][-1] >= 0:
                stream.append(np.array([_BOUNDARY]))
                length += 1
            tokens += record
            ids.append(found := lookup.ids(record))
            places.append(length + np.cumsum(found >= 0) - (found >= 0))
            stream += [found[found >= 0]] if found.max(initial=-1) >= 0 else []
            length += int(np.count_nonzero(found >= 0))
        return cls(tokens, np.concatenate(ids), np.concatenate(stream), np.concatenate(places))


def append_word(stream: np.ndarray, word: int, max_lags: int) -> np.ndarray:
    return np.concatenate([[_START], stream[-max_lags:], [word]])


def direct_contexts(stream: np.ndarray, ends: np.ndarray, drift: ContextDrift, size: int) -> Csr:
    """A sparse matrix with a row for the context just before each position in `ends`."""
    from scipy.sparse import csr_matrix

    parts = [(np.zeros(0), np.zeros(0, int), np.zeros(0, int))]
    for rate in drift.rates:
        rows, at, remaining = np.arange(len(ends)), ends - 1, np.ones(len(ends))
        while len(rows):
            words = stream[at]
            is_word = words >= 0
            rho = drift.by_word[np.maximum(words, 0)] if len(drift.by_word) else rate
            parts.append(((remaining * (1 - rho))[is_word] / len(drift.rates), rows[is_word], words[is_word]))
            remaining = remaining * np.where(is_word, rho, drift.carry * (words == _BOUNDARY))
            live = remaining >= drift.tail
            rows, at, remaining = rows[live], at[live] - 1, remaining[live]
    weights, rows, words = map(np.concatenate, zip(*parts, strict=True))
    return csr_matrix((weights, (rows, words)), (len(ends), size))
