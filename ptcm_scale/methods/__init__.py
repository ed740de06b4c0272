"""Counted to Fitted: the `protocol`, the `table` of methods, and a folder for each family. See `stage`."""

from ptcm_scale.methods.association import responses
from ptcm_scale.methods.fitted import CALIBRATION, IMPORTED, SIDES, Fitted
from ptcm_scale.methods.mi import recipe
from ptcm_scale.methods.mi.embedding import WeightedMatrix, embed
from ptcm_scale.methods.mi.placing import Local
from ptcm_scale.methods.mi.surroundings import FromCounts
from ptcm_scale.methods.mi.weighting import Information
from ptcm_scale.methods.packing import NUMBER_TYPES
from ptcm_scale.methods.paper.analytic import direct_part, full_rank_feedback
from ptcm_scale.methods.protocol import History, Method, Watcher
from ptcm_scale.methods.shrinking import shrunk
from ptcm_scale.methods.stage import fit, learn, open_fitted, refit, rules_for, rules_for_update
from ptcm_scale.methods.table import DEFAULT_METHOD, register
