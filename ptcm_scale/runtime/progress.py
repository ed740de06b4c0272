"""What the user is told while work goes on: a bar for each stage, and notes."""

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

Note = Callable[[str], None]  # tells of something that was guessed, skipped or dropped
Notes = dict[str, str]  # each note, and what may be saved of it
Advance = Callable[[int], object]  # moves a bar on

log = logging.getLogger("ptcm_scale")

_LARGE = 256 * MB


class Progress:
    def __init__(self, show_bars: bool = False) -> None:
        self.seconds: dict[str, float] = {}
        self.notes: Notes = {}
        self._show_bars = show_bars and sys.stderr is not None and sys.stderr.isatty()
        self._bar: tqdm | None = None
        self._depth = 0

    def note(self, message: str, anonymous: str | None = None) -> None:
        """Each message is given once. One that names a file or quotes the text has an `anonymous` form."""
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

            plain = None if unit else "{l_bar}{bar}| {elapsed}" if total else "{desc}: {elapsed}"
            self._bar = tqdm(None, name, total, leave=False, unit=unit, unit_scale=True, bar_format=plain)
        try:
            yield
        finally:
            if self._bar is not None:
                self._bar.close()
            self._bar, self._depth = outer, self._depth - 1
            release_mapped_pages(above=_LARGE)  # the next stage seldom needs the same pages
            if not self._depth:
                self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - started

    def advance(self, amount: int = 1) -> None:
        if self._bar is not None:
            self._bar.update(amount)

    def track(self, name: str, steps: Iterable[Item], total: int | None = None) -> Iterator[Item]:
        """A stage that consists of taking these steps."""
        with self.stage(name, total):
            for step in steps:
                yield step
                self.advance()
