"""Progress bars, stage timings and notes for the user."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ptcm_scale.runtime.memory_maps import release_mapped_pages
from ptcm_scale.runtime.pool import Item
from ptcm_scale.runtime.resources import MB

if TYPE_CHECKING:
    from tqdm import tqdm

Note = Callable[[str], None]  # reports something that was guessed, skipped or dropped
Notes = dict[str, str]  # maps each note to the anonymous form that may be saved
Advance = Callable[[int], object]  # advances a progress bar

log = logging.getLogger("ptcm_scale")

_RELEASE_ABOVE_BYTES = 256 * MB


class Progress:
    def __init__(self, show_bars: bool = False) -> None:
        self.seconds: dict[str, float] = {}
        self.notes: Notes = {}
        self._show_bars = show_bars and sys.stderr is not None and sys.stderr.isatty()
        self._bar: tqdm | None = None
        self._depth = 0

    def note(self, message: str, anonymous: str | None = None) -> None:
        """Log a message once. One that names a file or quotes the text needs an `anonymous` form."""
        if message not in self.notes:
            self.notes[message] = message if anonymous is None else anonymous
            if self._bar is not None:
                self._bar.clear()
            log.warning(message)

    @contextmanager
    def stage(self, name: str, total: int | None = None, unit: str = "") -> Iterator[None]:
        """Time a stage. On a terminal, show a bar that `advance` moves."""
        started, outer = time.perf_counter(), self._bar
        self._depth += 1
        if self._show_bars:
            from tqdm import tqdm

            layout = None if unit else "{l_bar}{bar}| {elapsed}" if total else "{desc}: {elapsed}"
            self._bar = tqdm(None, name, total, leave=False, unit=unit, unit_scale=True, bar_format=layout)
        try:
            yield
        finally:
            if self._bar is not None:
                self._bar.close()
            self._bar, self._depth = outer, self._depth - 1
            release_mapped_pages(above=_RELEASE_ABOVE_BYTES)  # the next stage seldom needs the same pages
            if not self._depth:
                self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - started

    def advance(self, amount: int = 1) -> None:
        if self._bar is not None:
            self._bar.update(amount)

    def track(self, name: str, steps: Iterable[Item], total: int | None = None) -> Iterator[Item]:
        """Yield the steps as one stage, advancing its bar after each."""
        with self.stage(name, total):
            for step in steps:
                yield step
                self.advance()
