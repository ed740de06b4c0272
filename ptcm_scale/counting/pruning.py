"""What a model keeps of its counts. This is the one place that decides it.

Full counts are no safer than the text: a walk over them rebuilds its passages. So unless it is asked to
keep them, a model has no dropped words, and only the pairs that met at least `min_count` times.
"""

from dataclasses import replace

import numpy as np

from ptcm_scale.counting.cooccurrence_counts import MATRICES, CooccurrenceCounts, CorpusInfo
from ptcm_scale.kernels import MAX_MEETINGS
from ptcm_scale.linalg import CsrRows
from ptcm_scale.runtime import Scratch
from ptcm_scale.settings import Settings
from ptcm_scale.store import flattened


def pair_min_count(corpus_info: CorpusInfo) -> int:
    """The minimum count of a stored pair. A fixed vocabulary exempts words from it, but not pairs."""
    fixed = corpus_info.settings.vocabulary is not None
    return Settings.of(corpus_info.requested).min_count if fixed else corpus_info.settings.min_count


def with_pair_min_counts(corpus_info: CorpusInfo, keeps_m0: bool) -> CorpusInfo:
    """Record which matrices to prune. With `keeps_m0`, M-bar-0 stays whole, since M is made of it."""
    if corpus_info.settings.keep_counts:
        return replace(corpus_info, pruned={})
    min_count, names = pair_min_count(corpus_info), ("adjacent",) if keeps_m0 else MATRICES
    pruned = dict.fromkeys(names, min_count) if min_count > 1 else {}
    return replace(corpus_info, pruned=pruned, separate_rates=corpus_info.separate_rates * keeps_m0)


def frequent_pairs(cooccurrences: CooccurrenceCounts, name: str, min_count: int, scratch: Scratch) -> CsrRows:
    """The entries of a matrix whose words met at least `min_count` times."""
    matrix, drift = cooccurrences.matrix(name), cooccurrences.corpus_info.drifts[name]
    if min_count <= cooccurrences.corpus_info.pruned.get(name, 1):
        return matrix
    meetings = cooccurrences.meetings(name) if min_count <= MAX_MEETINGS else None
    max_weight = 1 - min(*drift.rates, drift.by_word.min(initial=1))

    def block(rows: slice) -> CsrRows:
        if meetings:
            return matrix.block(rows).where(meetings.block(rows).trimmed().data >= min_count)
        # Only the weights are known, and fewer meetings could not have added up to these.
        return matrix.block(rows).where(matrix.block(rows).trimmed().data > (min_count - 0.99) * max_weight)

    return CsrRows.stacked(map(block, matrix.slices()), matrix.data.dtype, scratch, lasting=True)


def pruned(cooccurrences: CooccurrenceCounts, keeps_m0: bool, scratch: Scratch) -> CooccurrenceCounts:
    """Prune full counts down to what a model stores."""
    corpus_info = with_pair_min_counts(cooccurrences.corpus_info, keeps_m0)
    if corpus_info.settings.keep_counts:
        return cooccurrences
    arrays: dict[str, np.ndarray] = {}
    for name in corpus_info.drifts:
        matrix = frequent_pairs(cooccurrences, name, corpus_info.pruned.get(name, 1), scratch)
        arrays |= flattened(**{name: matrix})
    arrays |= {f"{name}.margins": cooccurrences.margins(name) for name in MATRICES}
    rest = cooccurrences.arrays.without(("seen", "rates", *MATRICES))
    return replace(cooccurrences, corpus_info=corpus_info, arrays=rest | arrays)
