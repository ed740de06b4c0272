"""The public functions, each a few lines over the stages."""

from ptcm_scale.api import old_pickles
from ptcm_scale.api.analysing import compare, evaluate, export, load_vectors, opened, plot, report
from ptcm_scale.api.building import count, derive, load, merge, train
