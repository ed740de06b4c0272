"""Word meanings from plain text with the predictive Temporal Context Model.

The names below are the public interface. Everything else in this package is internal.
"""

from ptcm_scale import grammar, groups
from ptcm_scale.analysis.paper.experiments import fit_learners, simulate
from ptcm_scale.api import (
    compare,
    count,
    derive,
    evaluate,
    export,
    load,
    load_vectors,
    merge,
    plot,
    report,
    train,
)
from ptcm_scale.corpora import sample_bigrams, toy_language
from ptcm_scale.errors import PtcmError
from ptcm_scale.model import Counts, Model

__version__ = "0.3.0"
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
