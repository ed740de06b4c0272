"""What a model keeps of its counts. This is the one place that decides it.

Full counts are no safer than the text: a walk over them rebuilds its passages. So unless it is asked to
keep them, a model has no dropped words, and only the pairs that met at least `min_count` times.
"""

from dataclasses import replace

import numpy as np

from ptcm_scale.counting.counted import MATRICES, Census, Counted
from ptcm_scale.kernels import MOST_MEETINGS
from ptcm_scale.linalg import Rows
from ptcm_scale.runtime import Scratch
from ptcm_scale.settings import Settings


def pair_min_count(census: Census) -> int:
    """A fixed vocabulary keeps its words whatever their count, but not their pairs."""
    fixed = census.settings.vocabulary is not None
    return Settings.of(census.requested).min_count if fixed else census.settings.min_count


def with_thresholds(census: Census, keeps_m0: bool) -> Census:
    """A model of the paper's `keeps_m0` whole, since its M is made of it."""
    if census.settings.keep_counts:
        return replace(census, pruned={})
    least, names = pair_min_count(census), ("adjacent",) if keeps_m0 else MATRICES
    pruned = dict.fromkeys(names, least) if least > 1 else {}
    return replace(census, pruned=pruned, separate_rates=census.separate_rates * keeps_m0)


def frequent_pairs(counted: Counted, name: str, least: int, scratch: Scratch) -> Rows:
    """The entries of a matrix whose words met at least `least` times."""
    matrix, drift = counted.matrix(name), counted.census.drifts[name]
    if least <= counted.census.pruned.get(name, 1):
        return matrix
    meetings = counted.meetings(name) if least <= MOST_MEETINGS else None
    heaviest = 1 - min(*drift.rates, drift.by_word.min(initial=1))

    def block(rows: slice) -> Rows:
        if meetings:
            return matrix.block(rows).where(meetings.block(rows).trimmed().data >= least)
        # Only the weights are known, and fewer meetings could not have added up to these.
        return matrix.block(rows).where(matrix.block(rows).trimmed().data > (least - 0.99) * heaviest)

    return Rows.stacked(map(block, matrix.slices()), matrix.data.dtype, scratch, lasting=True)


def pruned(counted: Counted, keeps_m0: bool, scratch: Scratch) -> Counted:
    """Counts that were made for another purpose, as a model keeps them."""
    census = with_thresholds(counted.census, keeps_m0)
    if census.settings.keep_counts:
        return counted
    arrays: dict[str, np.ndarray] = {}
    for name in census.drifts:
        matrix = frequent_pairs(counted, name, census.pruned.get(name, 1), scratch)
        arrays |= {f"{name}.{part}": array for part, array in matrix._asdict().items()}
    arrays |= {f"{name}.margins": counted.margins(name) for name in MATRICES}
    rest = counted.arrays.without(("seen", "rates", *MATRICES))
    return replace(counted, census=census, arrays=rest | arrays)
