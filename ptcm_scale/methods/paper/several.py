"""Several drift rates, each with a model of its own (section 5.1.1). An answer is the mean of theirs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce
from operator import add

import numpy as np

from ptcm_scale.counting import Counted
from ptcm_scale.linalg import Csr, Operator, unit
from ptcm_scale.methods.alignment import aligned
from ptcm_scale.methods.fitted import Fitted
from ptcm_scale.methods.paper.fitted import PAPER_PRESET, WithSemantics
from ptcm_scale.methods.protocol import History, Method
from ptcm_scale.runtime import Run
from ptcm_scale.settings import Choices
from ptcm_scale.store import Arrays, Json, Lazy, Stored

Stage = tuple[Fitted, bool]  # a model, and whether it is finished


def _side_by_side(parts: Sequence[Fitted], dim: int) -> np.ndarray:
    widths = map(len, np.array_split(np.arange(dim), len(parts)))
    return np.hstack([unit(part.arrays["vectors"][:, :n]) for part, n in zip(parts, widths, strict=True)])


class Several(Fitted):
    measures, not_in_slim = WithSemantics.measures, ("adjacent",)
    association_exponents = WithSemantics.association_exponents
    _parts: list[Fitted]

    @classmethod
    def of(cls, counted: Counted, parts: list[Fitted], vectors: Lazy) -> "Several":
        arrays = {f"rate{i}.{n}": a for i, part in enumerate(parts) for n, a in part.arrays.sources.items()}
        whole = cls(counted, arrays | {"vectors": vectors}, {"rates": [part.report for part in parts]})
        whole._parts = parts
        return whole

    def stored(self, slim: bool = False) -> Stored:
        kind, meta, arrays = super().stored(slim)
        unneeded = [
            f"rate{i}.{name}" for i, part in enumerate(self._parts) for name in (*part.not_in_slim, "text")
        ]
        return Stored(kind, meta, arrays.without(unneeded) if slim else arrays)

    @property
    def parts(self) -> list[Fitted]:
        return self._parts

    @property
    def likeness(self) -> str:
        return "semantic"

    def scores(self, words: Sequence[int], measure: str) -> np.ndarray:
        return np.mean([part.scores(words, measure) for part in self.parts], 0)

    def cosines_of_meaning(self, words: Sequence[int]) -> np.ndarray:
        return np.mean([part.cosines_of_meaning(words) for part in self.parts], 0)

    def among(self, words: np.ndarray, measure: str) -> np.ndarray:
        if measure == "cosine":
            return super().among(words, measure)
        return np.mean([part.among(words, measure) for part in self.parts], 0)

    def pair_score(self, first: int, second: int, measure: str) -> float:
        return float(self.among(np.array([first, second]), measure)[0, 1])

    def contributions(self, words: Sequence[int]) -> np.ndarray:
        return np.mean([part.contributions(words) for part in self.parts], 0)

    def operator(self, name: str) -> Operator:
        return reduce(add, (part.operator(name) for part in self.parts)) * (1 / len(self.parts))

    def accumulator(self, name: str) -> Csr:
        return reduce(add, (part.accumulator(name) for part in self.parts)) / len(self.parts)


class PaperMethod(Method):
    """A subclass learns and opens a model with one M and S."""

    drops_common_words = from_one_use = True
    presets: Mapping[str, Choices] = {"default": {}, "paper": PAPER_PRESET}

    def stages(self, counted: Counted, run: Run, history: History) -> Iterator[Stage]:
        """What the watcher is to see, and then the finished model."""
        raise NotImplementedError

    def opened_one(self, counted: Counted, arrays: Arrays, report: Mapping[str, Json]) -> Fitted:
        return WithSemantics(counted, arrays, report)

    def opened(self, counted: Counted, arrays: Arrays, report: Mapping[str, Json]) -> Fitted:
        if "rates" not in report:
            return self.opened_one(counted, arrays, report)
        parts = [
            self.opened_one(counted.at_rate(i), arrays.within(f"rate{i}"), own)
            for i, own in enumerate(report["rates"])
        ]
        whole = Several.of(counted, parts, arrays.sources["vectors"])
        whole.report = dict(report)
        return whole

    def _in_step(self, counted: Counted, run: Run, history: History) -> Iterator[Stage]:
        def alone(rate: int) -> Iterator[Stage]:
            earlier = history.earlier.parts[rate] if history.earlier else None
            added = history.added.at_rate(rate) if history.added else None
            return self.stages(
                counted.at_rate(rate), run, History(earlier, watcher=history.watcher, added=added)
            )

        for stages in zip(*map(alone, range(counted.census.separate_rates)), strict=True):
            parts = [part for part, _ in stages]
            yield (
                Several.of(counted, parts, partial(_side_by_side, parts, counted.census.settings.dim)),
                stages[0][1],
            )

    def fit(self, counted: Counted, run: Run, history: History) -> Fitted:
        if len(counted.census.drift.rates) > max(1, counted.census.separate_rates):
            run.progress.note("these counts hold only the mean of their drift rates, which share one M and S")
        learn = self._in_step if counted.census.separate_rates else self.stages
        for model, finished in learn(counted, run, history):
            if history.watcher and not finished:
                history.watcher.show(model)
        if not (earlier := history.earlier) or model.keeps_coordinates:
            return model
        vectors = aligned(
            model.arrays["vectors"], counted.census, earlier.stored_vectors, earlier.census, run
        )
        return self.opened(model.counted, model.arrays | {"vectors": vectors}, model.report)
