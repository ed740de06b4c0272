"""Word meanings from plain text with the predictive Temporal Context Model.

The names below are the public interface. Everything else in this package is internal.
"""

from ptcm_scale import grammar
from ptcm_scale.corpora.errors import PtcmError
from ptcm_scale.corpora.toy import sample_bigrams, toy_language
from ptcm_scale.counts import Counts
from ptcm_scale.model import Model, load
from ptcm_scale.training import count, derive, merge, train

__version__ = "0.1.0"
__all__ = [
    "Counts",
    "Model",
    "PtcmError",
    "count",
    "derive",
    "grammar",
    "load",
    "merge",
    "sample_bigrams",
    "toy_language",
    "train",
]
