"""Named arrays as they are stored, and the matrices and tuples that they make up."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ptcm_scale.errors import PtcmError
from ptcm_scale.linalg import CsrRows
from ptcm_scale.runtime import release_pages, slices

Json = Any  # whatever the json module reads and writes
Lazy = np.ndarray | Callable[[], np.ndarray]
Group = TypeVar("Group", bound=NamedTuple)

CHUNK_BYTES = 1 << 24  # read or written between checks for Ctrl-C; format 1 checksums depend on it


def byte_chunks(array: np.ndarray) -> Iterator[np.ndarray]:
    data = array.reshape(-1).view(np.uint8)
    for span in slices(len(data), CHUNK_BYTES):
        yield data[span]
        release_pages(data[span])


def damaged(path: object, reason: str) -> PtcmError:
    return PtcmError(f"{path}: damaged: {reason}")


def flattened(**groups: NamedTuple) -> dict[str, np.ndarray]:
    """Each tuple's arrays, keyed `name.field`. A CsrRows field adds its own arrays under `name` too."""
    arrays: dict[str, np.ndarray] = {}
    for name, group in groups.items():
        for part, value in group._asdict().items():
            arrays |= flattened(**{name: value}) if isinstance(value, CsrRows) else {f"{name}.{part}": value}
    return arrays


class Arrays(Mapping[str, np.ndarray]):
    """A mapping of arrays, some verified or computed on first use. `origin` names it in errors."""

    def __init__(self, sources: Mapping[str, Lazy], origin: str = "the model") -> None:
        self.sources: dict[str, Lazy] = dict(sources.sources if isinstance(sources, Arrays) else sources)
        self.origin, self._lock, self._checked = origin, threading.RLock(), set[str]()

    def __getitem__(self, name: str) -> np.ndarray:
        with self._lock:
            source = self.sources[name]
            if not isinstance(source, np.ndarray):
                self.sources[name] = source = source()
            return source

    def __contains__(self, name: object) -> bool:
        return name in self.sources

    def __iter__(self) -> Iterator[str]:
        return iter(self.sources)

    def __len__(self) -> int:
        return len(self.sources)

    def __or__(self, more: Mapping[str, Lazy]) -> "Arrays":
        return Arrays(self.sources | Arrays(more).sources, self.origin)

    def __reduce__(self) -> tuple[type, tuple[dict[str, np.ndarray]]]:
        return Arrays, (dict(self),)  # the origin is a path

    @property
    def groups(self) -> set[str]:
        """The first components of the arrays' dotted names."""
        return {name.partition(".")[0] for name in self}

    def without(self, groups: Collection[str]) -> "Arrays":
        """A copy without the named arrays and groups."""
        prefixes = tuple(f"{group}." for group in groups)
        kept = {name: source for name, source in self.sources.items() if not f"{name}.".startswith(prefixes)}
        return Arrays(kept, self.origin)

    def within(self, prefix: str) -> "Arrays":
        """The arrays whose names start with `prefix.`, with that prefix removed."""
        names = [name for name in self if name.startswith(f"{prefix}.")]
        sources = {name.removeprefix(f"{prefix}."): partial(self.__getitem__, name) for name in names}
        return Arrays(sources, self.origin)

    def group(self, name: str, kind: type[Group]) -> Group:
        return kind._make(self[f"{name}.{part}"] for part in kind._fields)

    def require(self, fits: object, part: str) -> None:
        if not fits:
            raise damaged(self.origin, f"{part!r} does not fit the vocabulary")

    def matrix(self, name: str, rows: int, columns: int | None = None) -> CsrRows:
        """A CSR matrix, square by default. It is validated once, since kernels don't check bounds."""
        matrix = self.group(name, CsrRows)
        self.require(name in self._checked or matrix.is_valid(rows, columns or rows), name)
        self._checked.add(name)
        return matrix
