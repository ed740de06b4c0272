"""Keep Ctrl-C out of Numba and LLVM, where it can be lost or corrupt their state."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def run_in_thread(work: Callable[..., Result], *arguments: object) -> Result:
    """Call `work` off the main thread, so that Ctrl-C interrupts only the wait for its result."""
    if threading.current_thread() is not threading.main_thread():
        return work(*arguments)
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run).start()
    return future.result()
