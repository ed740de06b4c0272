"""The choice of a measure and of candidates, and the top of a ranking."""

from collections.abc import Sequence

import numpy as np

from ptcm_scale.errors import PtcmError, option, whole
from ptcm_scale.tables import Table

Ranking = Table[tuple[str, float]]


def choose_measure(allowed: Sequence[str], measure: str | None) -> str:
    if measure is not None and measure not in allowed:
        raise PtcmError(f"{option('measure')} must be {' or '.join(allowed)} for this model, not {measure!r}")
    return measure or allowed[0]


def how_many_words(counts: np.ndarray, min_count: int | None, restrict_vocab: int | None = None) -> int:
    """Words are in order of count, so those that pass both limits are the first ones."""
    size = len(counts[: None if restrict_vocab is None else whole("restrict_vocab", restrict_vocab)])
    if min_count is not None:
        size = min(size, int(np.count_nonzero(counts >= whole("min_count", min_count, 0))))
    return size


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
    rows = [(words[i], float(scores[i])) for i in best.tolist() if i not in without]
    return Table(rows[:topn], ("word", "score"))
