"""What a model keeps of its counts. This is the one place that decides it.

Full counts are no safer than the text: a walk over them rebuilds its passages. So unless it is asked to
keep them, a model has no dropped words, and only the pairs that met at least `min_count` times.
"""

from dataclasses import replace

import numpy as np

from ptcm_scale.counting.cooccurrence_counts import MATRICES, CooccurrenceCounts, CorpusInfo
from ptcm_scale.kernels import MOST_MEETINGS
from ptcm_scale.linalg import CsrRows
from ptcm_scale.runtime import Scratch
from ptcm_scale.settings import Settings


def pair_min_count(corpus_info: CorpusInfo) -> int:
    """A fixed vocabulary keeps its words whatever their count, but not their pairs."""
    fixed = corpus_info.settings.vocabulary is not None
    return Settings.of(corpus_info.requested).min_count if fixed else corpus_info.settings.min_count


def with_thresholds(corpus_info: CorpusInfo, keeps_m0: bool) -> CorpusInfo:
    """A model of the paper's `keeps_m0` whole, since its M is made of it."""
    if corpus_info.settings.keep_counts:
        return replace(corpus_info, pruned={})
    least, names = pair_min_count(corpus_info), ("adjacent",) if keeps_m0 else MATRICES
    pruned = dict.fromkeys(names, least) if least > 1 else {}
    return replace(corpus_info, pruned=pruned, separate_rates=corpus_info.separate_rates * keeps_m0)


def frequent_pairs(cooccurrences: CooccurrenceCounts, name: str, least: int, scratch: Scratch) -> CsrRows:
    """The entries of a matrix whose words met at least `least` times."""
    matrix, drift = cooccurrences.matrix(name), cooccurrences.corpus_info.drifts[name]
    if least <= cooccurrences.corpus_info.pruned.get(name, 1):
        return matrix
    meetings = cooccurrences.meetings(name) if least <= MOST_MEETINGS else None
    heaviest = 1 - min(*drift.rates, drift.by_word.min(initial=1))

    def block(rows: slice) -> CsrRows:
        if meetings:
            return matrix.block(rows).where(meetings.block(rows).trimmed().data >= least)
        # Only the weights are known, and fewer meetings could not have added up to these.
        return matrix.block(rows).where(matrix.block(rows).trimmed().data > (least - 0.99) * heaviest)

    return CsrRows.stacked(map(block, matrix.slices()), matrix.data.dtype, scratch, lasting=True)


def pruned(cooccurrences: CooccurrenceCounts, keeps_m0: bool, scratch: Scratch) -> CooccurrenceCounts:
    """Counts that were made for another purpose, as a model keeps them."""
    corpus_info = with_thresholds(cooccurrences.corpus_info, keeps_m0)
    if corpus_info.settings.keep_counts:
        return cooccurrences
    arrays: dict[str, np.ndarray] = {}
    for name in corpus_info.drifts:
        matrix = frequent_pairs(cooccurrences, name, corpus_info.pruned.get(name, 1), scratch)
        arrays |= {f"{name}.{part}": array for part, array in matrix._asdict().items()}
    arrays |= {f"{name}.margins": cooccurrences.margins(name) for name in MATRICES}
    rest = cooccurrences.arrays.without(("seen", "rates", *MATRICES))
    return replace(cooccurrences, corpus_info=corpus_info, arrays=rest | arrays)
