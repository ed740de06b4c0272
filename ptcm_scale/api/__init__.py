"""The public functions. Each checks its arguments and calls the stages below."""

from ptcm_scale.api.analysis import compare, evaluate, export, load_vectors, opened, plot, report
from ptcm_scale.api.training import count, derive, load, merge, train
