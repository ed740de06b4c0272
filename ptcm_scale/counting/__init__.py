"""A text to Counted: choose the vocabulary and count contexts, here or on a cluster. See `stage`."""

from ptcm_scale.counting.census import FirstRules, Rules, UpdateRules
from ptcm_scale.counting.counted import CONTEXTS, DRIFT_ENTRIES, GROUPS, MATRICES, Census, Counted
from ptcm_scale.counting.drift import ADJACENT, Drift
from ptcm_scale.counting.index import Occurrences, WordIndex
from ptcm_scale.counting.matrices import (
    Cooccurrences,
    CooccurrenceSpool,
    PairCounter,
    PairFilter,
    count_pairs,
    worker_batches,
)
from ptcm_scale.counting.merging import merge_counts, renumbered, summed
from ptcm_scale.counting.pruning import frequent_pairs, pair_min_count, pruned, with_thresholds
from ptcm_scale.counting.stage import count_corpus, read_corpus, run_fingerprint
