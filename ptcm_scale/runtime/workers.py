"""The workers of a Dask cluster.

Everything on them is the result of a task, so Dask can make it again if a worker is lost.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias

from ptcm_scale.errors import PtcmError, import_extra, option
from ptcm_scale.runtime.memory_maps import release_mapped_pages, releasing_pages

if TYPE_CHECKING:
    from distributed import Client, Future

_PATIENCE = 20  # seconds, for the scheduler, and for a worker whenever there is none

Cluster: TypeAlias = "Client | None"
Fetched = Any  # Dask's futures have no type for their results


@contextmanager
def connect(address: str | None) -> Iterator[Cluster]:
    if not address:
        yield None
        return
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_PATIENCE / 2, set_as_default=False)
    except (OSError, ValueError, ImportError):
        raise PtcmError(f"--scheduler {address}: no Dask scheduler answers there") from None
    try:
        yield client
    finally:
        client.close()


def _same(value: object) -> object:
    return value


def _within_limit(task: Callable[..., object], *inputs: object) -> object:
    """Dask counts mapped pages against a worker's memory limit, and restarts one that nears it."""
    from distributed import get_worker

    most = 0.6 * (get_worker().memory_manager.memory_limit or math.inf)
    release_mapped_pages(most)
    with releasing_pages(most):
        result = task(*inputs)
    release_mapped_pages(most / 2)  # sending the result takes room too
    return result


class DaskWorkers:
    def __init__(self, client: "Client") -> None:
        self._dask, self._client = import_extra("distributed", "cluster"), client
        if not isinstance(client, self._dask.Client):
            raise PtcmError("client must be a dask.distributed.Client")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (self._dask.KilledWorker, self._dask.CancelledError, OSError, ImportError) as error:
            raise PtcmError(f"the cluster failed: {error}") from None

    @cached_property
    def threads(self) -> int:
        with self._reporting():
            try:
                self._client.wait_for_workers(1, timeout=_PATIENCE)
            except TimeoutError:
                raise PtcmError(f"{option('scheduler')}: the cluster has no workers") from None
            return int(sum(self._client.nthreads().values()))

    def submit(self, function: Callable[..., object], *futures: "Future", **fixed: object) -> "Future":
        with self._reporting():
            return self._client.submit(
                partial(_within_limit, partial(function, **fixed)), *futures, pure=False
            )

    def share(self, value: object) -> "Future":
        """Dask would have a large value scattered, but then it could be lost."""
        import dask

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            return self.submit(_same, value=value)

    def result(self, future: "Future") -> Fetched:
        """Dask itself would wait for ever for another worker."""
        deadline = time.monotonic() + _PATIENCE
        with self._reporting():
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(timeout=1)
                if future.done() or self._client.nthreads():
                    deadline = time.monotonic() + _PATIENCE
                elif time.monotonic() > deadline:
                    raise PtcmError(
                        f"the cluster lost all its workers, and none came back within {_PATIENCE} s"
                    )
            return future.result()

    def wait(self, futures: Iterable["Future"]) -> None:
        """Until they are made. Only their lengths are fetched."""
        for length in [self.submit(len, future) for future in futures]:
            self.result(length)

    def results(self, futures: Iterable["Future"]) -> Iterator[Fetched]:
        """In order. Only a few are taken ahead, so that results don't pile up on the workers."""
        pending: deque[Future] = deque()
        for future in futures:
            pending.append(future)
            if len(pending) > 2 * self.threads:
                yield self.result(pending.popleft())
        while pending:
            yield self.result(pending.popleft())
