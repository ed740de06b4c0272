"""Set up one call's threads, memory budget, reports and cluster. None of them changes a result."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ptcm_scale.runtime.memory_maps import releasing_pages
from ptcm_scale.runtime.pool import Pool
from ptcm_scale.runtime.progress import Progress
from ptcm_scale.runtime.resources import available_cores, default_budget, parse_size
from ptcm_scale.runtime.scratch import BYTES_PER_THREAD, PathLike, Scratch
from ptcm_scale.runtime.workers import Cluster, DaskWorkers


class Run(NamedTuple):
    """One call's resources. Code that directs a stage takes it whole, and passes on only the parts needed."""

    pool: Pool
    scratch: Scratch
    progress: Progress
    workers: DaskWorkers | None = None


@contextmanager
def running(
    threads: int | None = None,
    memory: int | str | None = None,
    tmp: PathLike | None = None,
    bars: bool = False,
    client: Cluster = None,
) -> Iterator[Run]:
    budget = None if memory is None else parse_size(memory)
    if threads is None:  # leave most of a small budget to the data
        affordable = (budget or default_budget()) // (8 * BYTES_PER_THREAD)
        threads = min(available_cores(), max(1, affordable))
    with Pool(threads) as pool:
        scratch = Scratch(budget, pool.threads, tmp)
        scratch.pool = pool
        with releasing_pages(above=0.9 * scratch.budget):
            yield Run(pool, scratch, Progress(bars), None if client is None else DaskWorkers(client))
