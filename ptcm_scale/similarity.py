"""Internal. How close words are, by each measure, and the top of a ranking."""

from collections.abc import Sequence

import numpy as np

from ptcm_scale.corpora.errors import PtcmError, option
from ptcm_scale.operators import Operators
from ptcm_scale.record import Record
from ptcm_scale.settings import whole

Ranking = list[tuple[str, float]]


def choose_measure(record: Record, measure: str | None) -> str:
    only_vectors = record.settings.method == "ptcm-mi"
    allowed = ("cosine",) if only_vectors else ("mi", "s", "cosine")
    if measure is not None and measure not in allowed:
        raise PtcmError(f"{option('measure')} must be {' or '.join(allowed)} for this model, not {measure!r}")
    return measure or allowed[0]


def how_many_words(record: Record, min_count: int | None, restrict_vocab: int | None = None) -> int:
    """Words are in order of count, so those that pass both limits are the first ones."""
    size = (
        record.size if restrict_vocab is None else min(record.size, whole("restrict_vocab", restrict_vocab))
    )
    if min_count is not None:
        size = min(size, int(np.count_nonzero(record.counts >= whole("min_count", min_count, 0))))
    return size


def paper_scores(record: Record, operators: Operators, words: Sequence[int], measure: str) -> np.ndarray:
    """Every word's score (row) against each of `words` (column): symmetric MI, or the entries of S."""
    cues = np.zeros((record.size, len(words)))
    cues[words, range(len(words))] = 1
    if measure == "s":
        return operators.s(cues)
    return _information(operators.gram(cues), record.arrays["gram.sums"][:, None], words, record)


def pair_score(record: Record, operators: Operators, first: int, second: int, measure: str) -> float:
    if measure == "s" and record.settings.method == "ptcm":
        return float(paper_scores(record, operators, [first], measure)[second, 0])
    cues, sums = np.zeros((record.size, 2)), record.arrays["gram.sums"]
    cues[[first, second], [0, 1]] = 1
    overlap = operators.m.transposed_dot(cues).prod(1).sum()
    if measure == "s":
        return float(overlap / sums[first]) if sums[first] else 0.0
    return float(_information(np.array([overlap]), sums[[second]], [first], record)[0])


def _information(
    overlap: np.ndarray, row_sums: np.ndarray, words: Sequence[int], record: Record
) -> np.ndarray:
    """Vepstas's eq. 12, in bits: minus infinity for words that share no context."""
    sums = record.arrays["gram.sums"]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(overlap > 0, np.log2(overlap * sums.sum() / (row_sums * sums[list(words)])), -np.inf)


def top(scores: np.ndarray, words: Sequence[str], topn: int, without: Sequence[int] = ()) -> Ranking:
    """The best finite scores. Of equal ones, the commoner word comes first."""
    wanted = whole("topn", topn, 0) + len(without)
    floor = -np.inf
    if 0 < wanted <= len(scores) // 64:
        # The maxima of stretches bound the scores of interest from below, at a fraction of a full selection.
        peaks = scores[: len(scores) // 64 * 64].reshape(64, -1).max(0)
        floor = np.partition(peaks, -wanted)[-wanted]
    best = np.flatnonzero(scores >= floor if np.isfinite(floor) else np.isfinite(scores))
    best = best[np.argsort(-scores[best], kind="stable")[:wanted]]
    return [
        (words[i], s) for i, s in zip(best.tolist(), scores[best].tolist(), strict=True) if i not in without
    ][:topn]
