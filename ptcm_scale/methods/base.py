"""What a method is. To add one, subclass Method and pass an instance to `table.register`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple, Protocol

from ptcm_scale import thresholds
from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.methods.state import ModelState
from ptcm_scale.runtime import Run
from ptcm_scale.settings import GivenSettings, Settings
from ptcm_scale.store import NO_CHECKPOINTS, Arrays, Checkpoints, Json


class Callback(NamedTuple):
    """Is shown the model as it stands after every so many tokens."""

    every: int
    show: Callable[[ModelState], object]


class TrainingContext(NamedTuple):
    """The model that is being updated, where to write checkpoints, and who watches the learning."""

    earlier: ModelState | None = None
    checkpoints: Checkpoints = NO_CHECKPOINTS
    watcher: Callback | None = None
    added: CooccurrenceCounts | None = None  # the text that was just read, by itself


class Method(Protocol):
    """A subclass needs `name` and `fit`, and inherits the rest."""

    name: str
    defaults: GivenSettings = {}  # where they differ from those of Settings
    presets: Mapping[str, GivenSettings] = {"default": {}}
    own_settings: tuple[str, ...] = ()  # that other methods refuse
    drops_common_words: bool = False  # under stopwords="auto"
    sequential: bool = False  # it learns from the text in order, and not from the counts alone
    keeps_m0: bool = True  # it needs M-bar-0 whole; else it counts the pairs of a first text as it learns
    from_one_use: bool = False  # a short update adds all its words
    state: type[ModelState] = ModelState

    def opened(
        self, cooccurrences: CooccurrenceCounts, arrays: Arrays, report: Mapping[str, Json]
    ) -> ModelState:
        """A stored model."""
        return self.state(cooccurrences, arrays, report)

    def settled(self, settings: Settings, tokens: int) -> Settings:
        """With a number for phi="auto". Feedback helps while text is scarce (section 5.1.2)."""
        full, none = thresholds.FULL_PHI_TOKENS, thresholds.NO_PHI_TOKENS
        falling = min(1.0, max(0.0, math.log(none / max(tokens, 1)) / math.log(none / full)))
        return replace(settings, phi=round(0.4 * falling, 3))

    def dimensions(self, settings: Settings, tokens: int) -> int:
        """For a new model whose `dim` was not given."""
        return settings.dim

    def fit(self, cooccurrences: CooccurrenceCounts, run: Run, history: TrainingContext) -> ModelState: ...
