"""Word meanings from plain text with the predictive Temporal Context Model.

The names below are the public interface. Everything else in this package is internal.
"""

from ptcm_scale import grammar, old_pickles
from ptcm_scale.analysis.paper.experiments import fit_learners, simulate
from ptcm_scale.api import count, derive, load, merge, train
from ptcm_scale.corpora import sample_bigrams, toy_language
from ptcm_scale.errors import PtcmError
from ptcm_scale.model import Counts, Model

__version__ = "0.1.0"
__all__ = [
    "Counts",
    "Model",
    "PtcmError",
    "count",
    "derive",
    "fit_learners",
    "grammar",
    "load",
    "merge",
    "sample_bigrams",
    "simulate",
    "toy_language",
    "train",
]
