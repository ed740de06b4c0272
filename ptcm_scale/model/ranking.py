"""Choose a similarity measure and the candidate words, and rank the best scores."""

from collections.abc import Sequence

import numpy as np

from ptcm_scale.corpora import Vocabulary
from ptcm_scale.errors import PtcmError, option, whole
from ptcm_scale.tables import Table

Ranking = Table[tuple[str, float]]


def choose_measure(allowed: Sequence[str], measure: str | None) -> str:
    if measure is not None and measure not in allowed:
        raise PtcmError(f"{option('measure')} must be {' or '.join(allowed)} for this model, not {measure!r}")
    return measure or allowed[0]


def candidate_count(counts: np.ndarray, min_count: int | None, restrict_vocab: int | None = None) -> int:
    """The number of words within both limits. Words are sorted by count, so they are the first ones."""
    size = len(counts[: None if restrict_vocab is None else whole("restrict_vocab", restrict_vocab)])
    if min_count is not None:
        size = min(size, int(np.count_nonzero(counts >= whole("min_count", min_count, 0))))
    return size


def leading(scores: np.ndarray, wanted: int) -> np.ndarray:
    """The places of the highest finite scores, in order. Ties go by place."""
    floor = -np.inf
    if 0 < wanted <= len(scores) // 64:
        # The k-th largest group maximum is a lower bound on the top k, and cheaper than a full partition.
        peaks = scores[: len(scores) // 64 * 64].reshape(64, -1).max(0)
        floor = np.partition(peaks, -wanted)[-wanted]
    best = np.flatnonzero(scores >= floor if np.isfinite(floor) else np.isfinite(scores))
    return best[np.argsort(-scores[best], kind="stable")[:wanted]]


def top(
    scores: np.ndarray, words: Sequence[str] | Vocabulary, topn: int, without: Sequence[int] = ()
) -> Ranking:
    """The `topn` words with the highest finite scores, except the ids in `without`. Ties go by count."""
    best = leading(scores, whole("topn", topn, 0) + len(without))
    rows = [(words[i], float(scores[i])) for i in best.tolist() if i not in without]
    return Table(rows[:topn], ("word", "score"))
