"""Tokens to Counted: choose the vocabulary and count contexts, here or on a cluster. See `stage`."""

from ptcm_scale.counting.census import FirstRules, Rules, UpdateRules
from ptcm_scale.counting.counted import CONTEXTS, GROUPS, MATRICES, Census, Counted
from ptcm_scale.counting.drift import ADJACENT, Drift
from ptcm_scale.counting.kept_text import KeptText
from ptcm_scale.counting.matrices import count_stream, index_by_word
from ptcm_scale.counting.merging import merge_counts, summed
from ptcm_scale.counting.stage import count_tokens, tokenize_text
