"""Keep Ctrl-C out of Numba and LLVM, where it can be lost or leave them in pieces."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def run_in_thread(work: Callable[..., Result], *arguments: object) -> Result:
    """Do it on another thread: Python interrupts only the main one, which then merely stops waiting."""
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
