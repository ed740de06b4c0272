"""One writer at a time for each stored folder."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ptcm_scale.errors import PtcmError
from ptcm_scale.runtime import PathLike

_held: set[tuple[int, int, Path]] = set()  # (process, thread, lock file) for each lock that is held


def beside(target: Path, purpose: str) -> Path:
    """A hidden name next to an output, or inside it if nothing can be written next to it."""
    if os.access(target.parent, os.W_OK):
        return target.with_name(f".{target.name[:100]}.ptcm-{purpose}")
    return target / f".ptcm-{purpose}"


@contextmanager
def locked(file: Path, timeout: float = -1) -> Iterator[None]:
    """Hold a lock against other processes, and leave no file. Raises TimeoutError if they hold it."""
    from filelock import FileLock

    with FileLock(file, timeout):
        try:
            yield
        finally:
            file.unlink(missing_ok=True)


@contextmanager
def write_lock(path: PathLike) -> Iterator[None]:
    """Lock out other writers. Take it before reading what will be replaced; it is re-entrant."""
    file = beside(Path(path).resolve(), "writer")
    with ExitStack() as exits:
        if (holder := (os.getpid(), threading.get_ident(), file)) not in _held:
            try:
                exits.enter_context(locked(file, timeout=0))
            except TimeoutError:
                raise PtcmError(f"{path}: another ptcm command is writing to it") from None
            except OSError as error:
                raise PtcmError(f"{path}: cannot be written: {error.strerror}") from None
            _held.add(holder)
            exits.callback(_held.remove, holder)
        yield
