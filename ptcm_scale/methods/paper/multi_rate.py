"""Several drift rates, each with a model of its own (section 5.1.1). An answer is the mean of theirs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce
from operator import add

import numpy as np

from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.linalg import Csr, Operator, unit
from ptcm_scale.methods.alignment import aligned
from ptcm_scale.methods.base import Method, TrainingContext
from ptcm_scale.methods.paper.state import PAPER_PRESET, PaperModelState
from ptcm_scale.methods.state import ModelState
from ptcm_scale.runtime import Run
from ptcm_scale.settings import GivenSettings
from ptcm_scale.store import Arrays, Json, Lazy, StoredData

Stage = tuple[ModelState, bool]  # a model, and whether it is finished


def _side_by_side(parts: Sequence[ModelState], dim: int) -> np.ndarray:
    widths = map(len, np.array_split(np.arange(dim), len(parts)))
    return np.hstack([unit(part.arrays["vectors"][:, :n]) for part, n in zip(parts, widths, strict=True)])


class MultiRateState(ModelState):
    measures, not_in_slim = PaperModelState.measures, ("adjacent",)
    association_exponents = PaperModelState.association_exponents
    _parts: list[ModelState]

    @classmethod
    def of(
        cls, cooccurrences: CooccurrenceCounts, parts: list[ModelState], vectors: Lazy
    ) -> "MultiRateState":
        arrays = {f"rate{i}.{n}": a for i, part in enumerate(parts) for n, a in part.arrays.sources.items()}
        whole = cls(cooccurrences, arrays | {"vectors": vectors}, {"rates": [part.report for part in parts]})
        whole._parts = parts
        return whole

    def stored(self, slim: bool = False) -> StoredData:
        kind, meta, arrays = super().stored(slim)
        unneeded = [
            f"rate{i}.{name}" for i, part in enumerate(self._parts) for name in (*part.not_in_slim, "text")
        ]
        return StoredData(kind, meta, arrays.without(unneeded) if slim else arrays)

    @property
    def parts(self) -> list[ModelState]:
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
    presets: Mapping[str, GivenSettings] = {"default": {}, "paper": PAPER_PRESET}

    def stages(
        self, cooccurrences: CooccurrenceCounts, run: Run, history: TrainingContext
    ) -> Iterator[Stage]:
        """What the watcher is to see, and then the finished model."""
        raise NotImplementedError

    def opened_one(
        self, cooccurrences: CooccurrenceCounts, arrays: Arrays, report: Mapping[str, Json]
    ) -> ModelState:
        return PaperModelState(cooccurrences, arrays, report)

    def opened(
        self, cooccurrences: CooccurrenceCounts, arrays: Arrays, report: Mapping[str, Json]
    ) -> ModelState:
        if "rates" not in report:
            return self.opened_one(cooccurrences, arrays, report)
        parts = [
            self.opened_one(cooccurrences.at_rate(i), arrays.within(f"rate{i}"), own)
            for i, own in enumerate(report["rates"])
        ]
        whole = MultiRateState.of(cooccurrences, parts, arrays.sources["vectors"])
        whole.report = dict(report)
        return whole

    def _in_step(
        self, cooccurrences: CooccurrenceCounts, run: Run, history: TrainingContext
    ) -> Iterator[Stage]:
        def alone(rate: int) -> Iterator[Stage]:
            earlier = history.earlier.parts[rate] if history.earlier else None
            added = history.added.at_rate(rate) if history.added else None
            return self.stages(
                cooccurrences.at_rate(rate),
                run,
                TrainingContext(earlier, watcher=history.watcher, added=added),
            )

        for stages in zip(*map(alone, range(cooccurrences.corpus_info.separate_rates)), strict=True):
            parts = [part for part, _ in stages]
            yield (
                MultiRateState.of(
                    cooccurrences,
                    parts,
                    partial(_side_by_side, parts, cooccurrences.corpus_info.settings.dim),
                ),
                stages[0][1],
            )

    def fit(self, cooccurrences: CooccurrenceCounts, run: Run, history: TrainingContext) -> ModelState:
        if len(cooccurrences.corpus_info.drift.rates) > max(1, cooccurrences.corpus_info.separate_rates):
            run.progress.note("these counts hold only the mean of their drift rates, which share one M and S")
        learn = self._in_step if cooccurrences.corpus_info.separate_rates else self.stages
        for model, finished in learn(cooccurrences, run, history):
            if history.watcher and not finished:
                history.watcher.show(model)
        if not (earlier := history.earlier) or model.keeps_coordinates:
            return model
        vectors = aligned(
            model.arrays["vectors"],
            cooccurrences.corpus_info,
            earlier.stored_vectors,
            earlier.corpus_info,
            run,
        )
        return self.opened(model.cooccurrences, model.arrays | {"vectors": vectors}, model.report)
