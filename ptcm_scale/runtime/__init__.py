"""Threads, a memory budget with scratch space, progress reports and Dask workers."""

from ptcm_scale.runtime.memory_maps import map_file, release_pages
from ptcm_scale.runtime.pool import SERIAL, Pool, Result, balanced_slices, placed, slices
from ptcm_scale.runtime.progress import Advance, Note, Notes, Progress, log
from ptcm_scale.runtime.resources import MB, available_cores, peak_memory
from ptcm_scale.runtime.run import Run, running
from ptcm_scale.runtime.scratch import PathLike, Scratch
from ptcm_scale.runtime.spool import file_of, flush_files, flush_in_background
from ptcm_scale.runtime.workers import Cluster, DaskWorkers, connect, worker_budget
