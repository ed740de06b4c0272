"""Word meanings from plain text with the predictive Temporal Context Model.

The names below are the public interface. Everything else in this package is internal.
"""

from ptcm_scale import grammar, groups, old_pickles
from ptcm_scale.analysis.paper.experiments import fit_learners, simulate
from ptcm_scale.api import count, derive, load, merge, train
from ptcm_scale.corpora import sample_bigrams, toy_language
from ptcm_scale.errors import PtcmError
from ptcm_scale.model import Counts, Model
from ptcm_scale.tools import compare, evaluate, export, load_vectors, plot, report

__version__ = "0.1.0"
__all__ = [
    "Counts",
    "Model",
    "PtcmError",
    "compare",
    "count",
    "derive",
    "evaluate",
    "export",
    "fit_learners",
    "grammar",
    "groups",
    "load",
    "load_vectors",
    "merge",
    "plot",
    "report",
    "sample_bigrams",
    "simulate",
    "toy_language",
    "train",
]
