"""Several drift rates, each with a model of its own (section 5.1.1). An answer is the mean of theirs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce
from operator import add
from typing import Self

import numpy as np

from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.linalg import Csr, Operator, unit
from ptcm_scale.methods.alignment import aligned
from ptcm_scale.methods.base import Method, TrainingContext
from ptcm_scale.methods.paper.state import PAPER_PRESET, MatrixState, PaperModelState
from ptcm_scale.methods.state import ModelState, Report
from ptcm_scale.runtime import Run
from ptcm_scale.settings import GivenSettings
from ptcm_scale.store import Arrays, Lazy, StoredData

Snapshots = Iterator[tuple[ModelState, bool]]  # each model, and whether it is finished


def _side_by_side(parts: Sequence[ModelState], dim: int) -> np.ndarray:
    widths = map(len, np.array_split(np.arange(dim), len(parts)))
    return np.hstack([unit(part.arrays["vectors"][:, :n]) for part, n in zip(parts, widths, strict=True)])


class MultiRateState(MatrixState):
    _parts: list[ModelState]

    @classmethod
    def of(cls, counts: CooccurrenceCounts, parts: list[ModelState], vectors: Lazy) -> Self:
        arrays = {f"rate{i}.{n}": a for i, part in enumerate(parts) for n, a in part.arrays.sources.items()}
        whole = cls(counts, arrays | {"vectors": vectors}, {"rates": [part.report for part in parts]})
        whole._parts = parts
        return whole

    def stored(self, slim: bool = False) -> StoredData:
        kind, meta, arrays = super().stored(slim)
        parts = enumerate(self.parts)
        unneeded = [f"rate{i}.{name}" for i, part in parts for name in (*part.not_in_slim, "text")]
        return StoredData(kind, meta, arrays.without(unneeded) if slim else arrays)

    @property
    def parts(self) -> list[ModelState]:
        return self._parts

    def scores(self, words: Sequence[int], measure: str) -> np.ndarray:
        return np.mean([part.scores(words, measure) for part in self.parts], 0)

    def semantic_cosines(self, words: Sequence[int]) -> np.ndarray:
        return np.mean([part.semantic_cosines(words) for part in self.parts], 0)

    def among(self, words: np.ndarray, measure: str) -> np.ndarray:
        if measure == "cosine":
            return super().among(words, measure)
        return np.mean([part.among(words, measure) for part in self.parts], 0)

    def contributions(self, words: Sequence[int]) -> np.ndarray:
        return np.mean([part.contributions(words) for part in self.parts], 0)

    def operator(self, name: str) -> Operator:
        return reduce(add, (part.operator(name) for part in self.parts)) * (1 / len(self.parts))

    def accumulator(self, name: str) -> Csr:
        return reduce(add, (part.accumulator(name) for part in self.parts)) / len(self.parts)


class PaperMethod(Method):
    """A base for the paper's methods. A subclass handles one drift rate, and this class combines them."""

    drops_common_words = learns_from_one_use = True
    presets: Mapping[str, GivenSettings] = {"default": {}, "paper": PAPER_PRESET}

    def snapshots(self, counts: CooccurrenceCounts, run: Run, training: TrainingContext) -> Snapshots:
        """The models to pass to the callback, and then the finished model."""
        raise NotImplementedError

    def open_single_rate(self, counts: CooccurrenceCounts, arrays: Arrays, report: Report) -> ModelState:
        return PaperModelState(counts, arrays, report)

    def open(self, counts: CooccurrenceCounts, arrays: Arrays, report: Report) -> ModelState:
        if "rates" not in report:
            return self.open_single_rate(counts, arrays, report)
        parts = [
            self.open_single_rate(counts.at_rate(i), arrays.within(f"rate{i}"), own)
            for i, own in enumerate(report["rates"])
        ]
        whole = MultiRateState.of(counts, parts, arrays.sources["vectors"])
        whole.report = dict(report)
        return whole

    def _joint_snapshots(self, counts: CooccurrenceCounts, run: Run, training: TrainingContext) -> Snapshots:
        def alone(rate: int) -> Snapshots:
            earlier = training.earlier.parts[rate] if training.earlier else None
            added = training.added.at_rate(rate) if training.added else None
            own = TrainingContext(earlier, hook=training.hook, added=added)
            return self.snapshots(counts.at_rate(rate), run, own)

        for snapshots in zip(*map(alone, range(counts.corpus_info.separate_rates)), strict=True):
            parts = [part for part, _ in snapshots]
            vectors = partial(_side_by_side, parts, counts.settings.dim)
            yield MultiRateState.of(counts, parts, vectors), snapshots[0][1]

    def fit(self, counts: CooccurrenceCounts, run: Run, training: TrainingContext) -> ModelState:
        corpus_info, earlier = counts.corpus_info, training.earlier
        if len(corpus_info.drift.rates) > max(1, corpus_info.separate_rates):
            run.progress.note("these counts hold only the mean of their drift rates, which share one M and S")
        learn = self._joint_snapshots if corpus_info.separate_rates else self.snapshots
        for model, finished in learn(counts, run, training):
            if training.hook and not finished:
                training.hook.show(model)
        if not earlier or model.keeps_coordinates:
            return model
        vectors = model.arrays["vectors"]
        vectors = aligned(vectors, corpus_info, earlier.stored_vectors, earlier.corpus_info, run)
        return self.open(model.cooccurrences, model.arrays | {"vectors": vectors}, model.report)
