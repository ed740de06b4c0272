"""Dask workers. All data on them is a task's result, so Dask can recompute it if a worker is lost."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias

from ptcm_scale.errors import PtcmError, import_extra, option
from ptcm_scale.runtime.memory_maps import release_mapped_pages, releasing_pages

if TYPE_CHECKING:
    from distributed import Client, Future

_MAX_WAIT_SECONDS = 20  # seconds to wait for a worker when there is none; the scheduler gets half
_USABLE_SHARE, _MIN_BUDGET = 0.6, 400 << 20  # of a worker's memory limit; the least that one thread needs

Cluster: TypeAlias = "Client | None"


@contextmanager
def connect(address: str | None) -> Iterator[Cluster]:
    if not address:
        yield None
        return
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_MAX_WAIT_SECONDS / 2, set_as_default=False)
    except (OSError, ValueError, ImportError):
        raise PtcmError(f"--scheduler {address}: no Dask scheduler answers there") from None
    with closing(client):
        yield client


def _identity(value: object) -> object:
    return value


def worker_budget() -> int | None:
    """The memory that a task on this worker may plan for, if Dask sets a limit."""
    from distributed import get_worker

    limit = (worker := get_worker()).memory_manager.memory_limit
    return max(_MIN_BUDGET, int(_USABLE_SHARE * limit) // worker.state.nthreads) if limit else None


def _run_within_memory_limit(task: Callable[..., object], *inputs: object) -> object:
    """Run a task while releasing mapped pages: Dask counts them, and restarts a worker near its limit."""
    from distributed import get_worker

    max_bytes = _USABLE_SHARE * (get_worker().memory_manager.memory_limit or math.inf)
    release_mapped_pages(max_bytes)
    with releasing_pages(max_bytes):
        result = task(*inputs)
    release_mapped_pages(max_bytes / 2)  # sending the result takes room too
    return result


class DaskWorkers:
    def __init__(self, client: "Client") -> None:
        self._dask, self._client = import_extra("distributed", "cluster"), client
        if not isinstance(client, self._dask.Client):
            raise PtcmError("client must be a dask.distributed.Client")

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (self._dask.KilledWorker, self._dask.CancelledError, OSError, ImportError) as error:
            raise PtcmError(f"the cluster failed: {error}") from None

    @cached_property
    def threads(self) -> int:
        with self._translating_errors():
            try:
                self._client.wait_for_workers(1, timeout=_MAX_WAIT_SECONDS)
            except TimeoutError:
                raise PtcmError(f"{option('scheduler')}: the cluster has no workers") from None
            return int(sum(self._client.nthreads().values()))

    def can_read(self, path: str) -> bool:
        with self._translating_errors():
            return bool(self.threads) and all(self._client.run(os.access, path, os.R_OK).values())

    def submit(self, function: Callable[..., object], *futures: "Future", **fixed: object) -> "Future":
        task = partial(_run_within_memory_limit, partial(function, **fixed))
        with self._translating_errors():
            return self._client.submit(task, *futures, pure=False)

    def share(self, value: object) -> "Future":
        """Send a value to the workers as a task's result, since a scattered value could be lost."""
        import dask

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            return self.submit(_identity, value=value)

    def result(self, future: "Future") -> Any:
        """The future's result. Unlike Dask, this gives up when all the workers are gone."""
        deadline = time.monotonic() + _MAX_WAIT_SECONDS
        with self._translating_errors():
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(timeout=1)
                if future.done() or self._client.nthreads():
                    deadline = time.monotonic() + _MAX_WAIT_SECONDS
                elif time.monotonic() > deadline:
                    message = (
                        f"the cluster lost all its workers, and none came back within {_MAX_WAIT_SECONDS} s"
                    )
                    raise PtcmError(message)
            return future.result()

    def wait(self, futures: Iterable["Future"]) -> None:
        """Wait for the futures to finish, fetching only the lengths of their results."""
        for length in [self.submit(len, future) for future in futures]:
            self.result(length)

    def results(self, futures: Iterable["Future"]) -> Iterator[Any]:
        """The results in order. Only a few futures run ahead, so that results don't pile up on workers."""
        pending: deque[Future] = deque()
        for future in futures:
            pending.append(future)
            if len(pending) > 2 * self.threads:
                yield self.result(pending.popleft())
        while pending:
            yield self.result(pending.popleft())
