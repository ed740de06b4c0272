"""The public classes Model and Counts, and the queries that a model answers."""

from ptcm_scale.model.counts import Counts
from ptcm_scale.model.gensim_names import with_gensim_keywords
from ptcm_scale.model.imported_vectors import imported_state
from ptcm_scale.model.lookup import WordLookup, near_spellings
from ptcm_scale.model.model import Model, make_callback
from ptcm_scale.model.prediction.predictor import perplexity
from ptcm_scale.model.ranking import Ranking, candidate_count, choose_measure, top
