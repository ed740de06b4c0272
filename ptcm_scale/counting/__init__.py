"""Turn a text into CooccurrenceCounts, locally or on a cluster. Start at `pipeline`."""

from ptcm_scale.counting.context_drift import ADJACENT, ContextDrift
from ptcm_scale.counting.cooccurrence_counts import (
    CONTEXTS,
    DRIFT_ENTRIES,
    GROUPS,
    MATRICES,
    CooccurrenceCounts,
    CorpusInfo,
)
from ptcm_scale.counting.inverted_index import InvertedIndex, Occurrences
from ptcm_scale.counting.merging import merge_counts, renumbered, summed
from ptcm_scale.counting.pair_counting import (
    PairCounter,
    PairCounts,
    PairCountSpool,
    count_pairs,
    worker_batches,
)
from ptcm_scale.counting.pipeline import count_corpus, read_corpus, run_fingerprint
from ptcm_scale.counting.pruning import frequent_pairs, pair_min_count, pruned, with_pair_min_counts
from ptcm_scale.counting.vocabulary_rules import NewVocabularyRules, UpdateVocabularyRules, VocabularyRules
