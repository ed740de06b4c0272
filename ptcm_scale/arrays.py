"""Internal. Named arrays, some of which are checked or computed only when first used."""

import threading
from collections.abc import Callable, Iterator, Mapping

import numpy as np

Source = np.ndarray | Callable[[], np.ndarray]


class Arrays(Mapping[str, np.ndarray]):
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources: dict[str, Source] = dict(sources.sources if isinstance(sources, Arrays) else sources)
        self._lock = threading.RLock()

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

    def __or__(self, more: Mapping[str, Source]) -> "Arrays":
        return Arrays(self.sources | Arrays(more).sources)

    def __reduce__(self) -> tuple[type, tuple[dict[str, np.ndarray]]]:
        return Arrays, (dict(self),)

    def only(self, *groups: str) -> "Arrays":
        """Those with one of these names before the dot."""
        return Arrays({name: a for name, a in self.sources.items() if name.partition(".")[0] in groups})
