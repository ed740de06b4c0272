"""Turn CooccurrenceCounts into a ModelState, by one of the registered methods. Start at `pipeline`."""

from ptcm_scale.methods.association import responses
from ptcm_scale.methods.base import Callback, Method, TrainingContext
from ptcm_scale.methods.mi import recipe
from ptcm_scale.methods.mi.context_counts import StoredContextCounts
from ptcm_scale.methods.mi.embedding import WeightedMatrix, embed
from ptcm_scale.methods.mi.executors import LocalExecutor
from ptcm_scale.methods.mi.weighting import PpmiWeighting
from ptcm_scale.methods.paper.analytic import direct_part, full_rank_feedback
from ptcm_scale.methods.pipeline import fit, learn, open_state, refit, rules_for, rules_for_update
from ptcm_scale.methods.registry import register
from ptcm_scale.methods.shrinking import shrunk
from ptcm_scale.methods.state import (
    CALIBRATION,
    DOCUMENT_FREQUENCIES,
    IMPORTED,
    SIDES,
    TEXT_COLUMNS,
    ModelState,
)
from ptcm_scale.methods.vector_packing import NUMBER_TYPES
