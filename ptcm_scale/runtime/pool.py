"""A thread pool in which the caller works too, so that no more threads run than were asked for."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Self, TypeVar

import numpy as np

from ptcm_scale.errors import whole
from ptcm_scale.runtime.resources import available_cores

Item = TypeVar("Item")
Result = TypeVar("Result")
_Pending = deque[tuple[Future[Result], Item]]

MAX_THREADS = 1024


def _run_inline(work: Callable[[Item], Result], item: Item) -> Future[Result]:
    """Run on this thread. An error is stored in the future, so that errors are raised in item order."""
    future: Future[Result] = Future()
    try:
        future.set_result(work(item))
    except Exception as error:
        future.set_exception(error)
    return future


class _BlasLimit:
    """Limits BLAS to one thread while any pool is open. The last pool to close lifts the limit."""

    def __init__(self) -> None:
        self._lock, self._limits, self._holders = threading.Lock(), ExitStack(), 0

    def hold(self) -> None:
        from threadpoolctl import ThreadpoolController

        with self._lock:  # each holder sets it anew, since another BLAS may have been loaded
            self._libraries = ThreadpoolController()
            self._limits.callback(self._libraries.limit(limits=1, user_api="blas").restore_original_limits)
            self._holders += 1
            self._release_ownership()

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limits.close()
                self._release_ownership()

    def _release_ownership(self) -> None:
        """threadpoolctl ignores all threads but the one that set a limit, until that one leaves a `with`."""
        with self._libraries.limit():
            pass


_blas = _BlasLimit()


class Pool:
    """A context manager. Its threads call BLAS on fixed blocks, so their number can't change a sum."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = available_cores() if threads is None else whole("threads", threads, 1, MAX_THREADS)
        self._pool = ThreadPoolExecutor(max(1, self.threads - 1), "ptcm")

    def __enter__(self) -> Self:
        _blas.hold()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
        _blas.release()

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order. Only a few items are taken ahead, which bounds the memory in flight."""
        return map(work, items) if self.threads == 1 else self._threaded(work, items, deque())

    def begin(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like `map`, but spare threads start on all the items now, while the caller does something else."""
        if self.threads == 1:
            return map(work, items)
        return self._threaded(work, (), deque((self._pool.submit(work, item), item) for item in items))

    def each(self, work: Callable[[Item], object], items: Iterable[Item]) -> None:
        deque(self.map(work, items), maxlen=0)

    def _threaded(
        self, work: Callable[[Item], Result], items: Iterable[Item], pending: _Pending[Result, Item]
    ) -> Iterator[Result]:
        def oldest_result() -> Result:
            """The next result. While waiting for it, run items that the pool has not started."""
            for i in range(len(pending)):
                if pending[0][0].done():
                    break
                future, item = pending[i]
                if future.cancel():
                    pending[i] = _run_inline(work, item), item
            return pending.popleft()[0].result()

        for item in items:
            pending.append((self._pool.submit(work, item), item))
            if len(pending) > 2 * self.threads:
                yield oldest_result()
        while pending:
            yield oldest_result()

    def submit(self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        return _run_inline(work, item) if self.threads == 1 else self._pool.submit(work, item)


SERIAL = Pool(1)  # runs everything on the caller's thread, and needs no `with`


def slices(length: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def balanced_slices(costs: np.ndarray, cost: float) -> list[slice]:
    """Consecutive ranges that each cost about `cost`. They don't depend on the thread count."""
    before = np.cumsum(costs) - costs
    edges = [0, *(np.flatnonzero(np.diff(before // cost)) + 1).tolist(), len(costs)]
    return [slice(start, stop) for start, stop in itertools.pairwise(edges) if stop > start]


def placed(blocks: Iterable[Item], length: Callable[[Item], int]) -> Iterator[tuple[slice, Item]]:
    """Each block, with the range that it takes when they are put end to end."""
    start = 0
    for block in blocks:
        yield slice(start, start := start + length(block)), block
