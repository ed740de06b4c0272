"""What users hold, Model and Counts, and the queries that a model answers."""

from ptcm_scale.model.counts import Counts
from ptcm_scale.model.lent import Lent
from ptcm_scale.model.lookup import near_spellings
from ptcm_scale.model.model import Model, watching
from ptcm_scale.model.prediction import perplexity
from ptcm_scale.model.ranking import Ranking, top
from ptcm_scale.model.word_space import WordSpace
