"""What a method is. To add one, subclass Method and pass an instance to `registry.register`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple, Protocol

from ptcm_scale import thresholds
from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.methods.state import ModelState, Report
from ptcm_scale.runtime import Run
from ptcm_scale.settings import GivenSettings, Settings
from ptcm_scale.store import NO_CHECKPOINTS, Arrays, Checkpoints


class Callback(NamedTuple):
    """A function that is called with the current model after every `every` tokens."""

    every: int
    show: Callable[[ModelState], object]


class TrainingContext(NamedTuple):
    """The model to continue training, where to write checkpoints, and the callback."""

    earlier: ModelState | None = None
    checkpoints: Checkpoints = NO_CHECKPOINTS
    hook: Callback | None = None
    added: CooccurrenceCounts | None = None  # the text that was just read, by itself


class Method(Protocol):
    """A subclass needs `name` and `fit`, and inherits the rest."""

    name: str
    defaults: GivenSettings = {}  # where they differ from those of Settings
    presets: Mapping[str, GivenSettings] = {"default": {}}
    own_settings: tuple[str, ...] = ()  # the settings that other methods refuse
    drops_common_words: bool = False  # under stopwords="auto"
    sequential: bool = False  # it learns from the text in order, and not from the counts alone
    keeps_m0: bool = True  # needs M-bar-0 unpruned; otherwise `fit` counts a new model's pairs itself
    learns_from_one_use: bool = False  # a short update adds all its words
    state: type[ModelState] = ModelState

    def open(self, counts: CooccurrenceCounts, arrays: Arrays, report: Report) -> ModelState:
        """The state of a stored model."""
        return self.state(counts, arrays, report)

    def with_auto_phi(self, settings: Settings, tokens: int) -> Settings:
        """Replace phi="auto" by a number. Feedback helps while text is scarce (section 5.1.2)."""
        full, none = thresholds.FULL_PHI_TOKENS, thresholds.NO_PHI_TOKENS
        falling = min(1.0, max(0.0, math.log(none / max(tokens, 1)) / math.log(none / full)))
        return replace(settings, phi=round(0.4 * falling, 3))

    def dimensions(self, settings: Settings, tokens: int) -> int:
        """The vector length of a new model whose `dim` was not given."""
        return settings.dim

    def fit(self, counts: CooccurrenceCounts, run: Run, training: TrainingContext) -> ModelState: ...
