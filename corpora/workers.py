"""Share work out among threads. The caller is one of them, so no more threads run than were asked for."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def _done_now(work: Callable[[Item], Result], item: Item) -> Future[Result]:
    """An error waits in the future, so that errors come in the order of their items."""
    future: Future[Result] = Future()
    try:
        future.set_result(work(item))
    except Exception as error:
        future.set_exception(error)
    return future


class Workers:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(max(1, threads - 1), "ptcm")
        self._spare: Iterator[None] = iter(())  # each step starts a task that is needed only later

    def close(self) -> None:
        self._spare = iter(())
        self._pool.shutdown(wait=False, cancel_futures=True)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order. Only a few items are taken ahead, which bounds the memory in flight."""
        return map(work, items) if self._threads == 1 else self._threaded(work, items)

    def _threaded(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        pending: deque[tuple[Future[Result], Item]] = deque()

        def oldest_result() -> Result:
            """Rather than sleep until it is ready, take on items that the pool has not started."""
            for i in range(len(pending)):
                if pending[0][0].done():
                    break
                future, item = pending[i]
                if future.cancel():
                    pending[i] = _done_now(work, item), item
            return pending.popleft()[0].result()

        for item in items:
            pending.append((self._pool.submit(work, item), item))
            if len(pending) > 2 * self._threads:
                yield oldest_result()
        next(self._spare, None)
        while pending:
            yield oldest_result()

    def submit(self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        future = self._pool.submit(work, item)
        if self._threads == 1:
            future.result()
        return future

    def early(self, tasks: Iterator[Callable[[], Result]], most: int) -> Iterator[Callable[[], Result]]:
        """The same tasks. Until they are asked for, up to `most` are done in the lulls between maps."""
        started: deque[Future[Result]] = deque()
        self._spare = map(started.append, map(self._pool.submit, itertools.islice(tasks, most)))

        def in_turn() -> Iterator[Callable[[], Result]]:
            self._spare = iter(())
            while started:
                yield started.popleft().result
            yield from tasks

        return in_turn()
