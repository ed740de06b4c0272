"""What a method is. To add one, subclass Method and pass an instance to `table.register`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple, Protocol

from ptcm_scale.counting import Counted
from ptcm_scale.methods.fitted import Fitted
from ptcm_scale.runtime import Run
from ptcm_scale.settings import Choices, Settings
from ptcm_scale.store import NO_CHECKPOINTS, Arrays, Checkpoints, Json


class Watcher(NamedTuple):
    """Is shown the model as it stands after every so many tokens."""

    every: int
    show: Callable[[Fitted], object]


class History(NamedTuple):
    """The model that is being updated, where to write checkpoints, and who watches the learning."""

    earlier: Fitted | None = None
    checkpoints: Checkpoints = NO_CHECKPOINTS
    watcher: Watcher | None = None
    added: Counted | None = None  # the text that was just read, by itself


class Method(Protocol):
    """A subclass needs `name` and `fit`, and inherits the rest."""

    name: str
    defaults: Choices = {}  # where they differ from those of Settings
    presets: Mapping[str, Choices] = {"default": {}}
    own_settings: tuple[str, ...] = ()  # that other methods refuse
    drops_common_words: bool = False  # under stopwords="auto"
    sequential: bool = False  # it learns from the text in order, and not from the counts alone
    keeps_m0: bool = True  # it needs M-bar-0 whole; else it counts the pairs of a first text as it learns
    from_one_use: bool = False  # a short update adds all its words
    fitted: type[Fitted] = Fitted

    def opened(self, counted: Counted, arrays: Arrays, report: Mapping[str, Json]) -> Fitted:
        """A stored model."""
        return self.fitted(counted, arrays, report)

    def settled(self, settings: Settings, tokens: int) -> Settings:
        """With a number for phi="auto". Feedback helps while text is scarce (section 5.1.2)."""
        falling = min(1.0, max(0.0, math.log(12e6 / max(tokens, 1)) / math.log(6)))  # from 2M to 12M tokens
        return replace(settings, phi=round(0.4 * falling, 3))

    def dimensions(self, settings: Settings, tokens: int) -> int:
        """For a new model whose `dim` was not given."""
        return settings.dim

    def fit(self, counted: Counted, run: Run, history: History) -> Fitted: ...
