"""Named arrays as they are stored, and the matrices and word lists that they make up."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ptcm_scale.errors import PtcmError
from ptcm_scale.linalg import CsrRows

Json = Any  # whatever the json module reads and writes
Lazy = np.ndarray | Callable[[], np.ndarray]
Group = TypeVar("Group", bound=NamedTuple)


def damaged(path: object, reason: str) -> PtcmError:
    return PtcmError(f"{path}: damaged: {reason}")


def flattened(**groups: NamedTuple) -> dict[str, np.ndarray]:
    """Each tuple's arrays under `name.field`. Those of a matrix in it go under `name` too."""
    arrays: dict[str, np.ndarray] = {}
    for name, group in groups.items():
        for part, value in group._asdict().items():
            arrays |= flattened(**{name: value}) if isinstance(value, CsrRows) else {f"{name}.{part}": value}
    return arrays


class Arrays(Mapping[str, np.ndarray]):
    """Some are checked or computed only when first used. Errors call them by their `origin`."""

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
        """The names before the dots."""
        return {name.partition(".")[0] for name in self}

    def without(self, groups: Collection[str]) -> "Arrays":
        """Without these arrays, and those under these names."""
        prefixes = tuple(f"{group}." for group in groups)
        return Arrays(
            {n: a for n, a in self.sources.items() if not f"{n}.".startswith(prefixes)}, self.origin
        )

    def within(self, prefix: str) -> "Arrays":
        """Those under `prefix.`, without it."""
        names = [name for name in self if name.startswith(f"{prefix}.")]
        return Arrays(
            {name[len(prefix) + 1 :]: partial(self.__getitem__, name) for name in names}, self.origin
        )

    def group(self, name: str, kind: type[Group]) -> Group:
        return kind._make(self[f"{name}.{part}"] for part in kind._fields)

    def require(self, fits: object, part: str) -> None:
        if not fits:
            raise damaged(self.origin, f"{part!r} does not fit the vocabulary")

    def matrix(self, name: str, rows: int, columns: int | None = None) -> CsrRows:
        """Square unless `columns` is given. It is checked once: kernels trust its indices."""
        matrix = self.group(name, CsrRows)
        self.require(name in self._checked or matrix.is_valid(rows, columns or rows), name)
        self._checked.add(name)
        return matrix
