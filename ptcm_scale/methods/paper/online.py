"""`ptcm`: the paper's online model. Feeds the stream to a Learner, and makes a model of its state."""

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from ptcm_scale.counting import MATRICES, Counted, count_stream, summed
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.linalg import Csr, Factored, Multiplier, add_alike, reciprocal
from ptcm_scale.methods.fitted import Fitted
from ptcm_scale.methods.paper.fitted import (
    DEFAULTS,
    PAPER_PRESET,
    WithSemantics,
    gram_sums,
    low_rank_vectors,
    with_replay,
)
from ptcm_scale.methods.paper.learner import ACCUMULATORS, EXACT_UP_TO, Learner
from ptcm_scale.methods.protocol import History, Method
from ptcm_scale.runtime import SERIAL, Run, Scratch, running, slices
from ptcm_scale.settings import Choices, Settings
from ptcm_scale.store import Arrays, Json, Stored

AUTOMATIC_DECAY = 2_000_000  # under phi="auto", the tokens after which phi has halved
_CHECKPOINT_SECONDS = 60
_PIECE = 1 << 20


class Accumulated(WithSemantics):
    """M and S as the loop left them: what it kept, and what it cut spread over a background."""

    not_in_slim = (*MATRICES, "loop")

    def _normalised(self, name: str, *parts: str) -> Factored:
        scales = reciprocal(self.arrays[f"{name}.sums"])
        sparse = [self.arrays.matrix(part, self.size) for part in parts]
        cut, background = self.arrays[f"{name}.cut"], self.arrays[f"{name}.background"]
        return Factored(scales, sparse, np.ones(self.size), (cut * scales)[:, None], background[:, None])

    @cached_property
    def m(self) -> Factored:
        return self._normalised("m", "direct", "fed")

    @cached_property
    def _s_transposed(self) -> Factored:
        return self._normalised("s", "semantic")

    def s(self, x: np.ndarray) -> np.ndarray:
        return self._s_transposed.transposed_dot(x)

    def s_transposed(self, x: np.ndarray) -> np.ndarray:
        return self._s_transposed.dot(x)

    def pair_score(self, first: int, second: int, measure: str) -> float:
        if measure == "s":
            return float(self.scores([first], measure)[second, 0])
        return super().pair_score(first, second, measure)

    def accumulator(self, name: str) -> Csr:
        direct, fed, semantic = (self.arrays.matrix(n, self.size).to_scipy(self.size) for n in ACCUMULATORS)
        return direct + fed if name == "M_bar" else semantic.T.tocsr()


def _by_first_appearance(
    stream: np.ndarray, size: int, known: np.ndarray, scratch: Scratch
) -> tuple[np.ndarray, np.ndarray]:
    """The vocabulary's ids in that order, after the `known` ones, and the stream in the new numbers."""
    number = np.full(size + 1, -1, np.int32)  # the spare last entry maps a reset to itself
    number[known] = np.arange(len(known))
    met, renumbered = len(known), scratch.spool(np.int32)
    for piece in slices(len(stream), _PIECE):
        ids = stream[piece]
        new, first = np.unique(ids[(number[ids] < 0) & (ids >= 0)], return_index=True)
        number[new[np.argsort(first)]] = np.arange(met, met + len(new))
        met += len(new)
        renumbered.append(number[ids])
    return np.argsort(number[:-1]).astype(np.int32), renumbered.finish()


def _vectors(model: Fitted, run: Run) -> tuple[np.ndarray, np.ndarray]:
    kept = Multiplier(add_alike(model.m.sparse, np.float32, run.pool, run.scratch), run.pool, run.scratch)
    return low_rank_vectors(model.m, kept, model.weights, model.census.settings.dim, run.progress)


def _as_model(counted: Counted, learner: Learner, order: np.ndarray) -> Fitted:
    """It has no vectors yet."""
    loop, arrays = learner.export(order)
    cut = {m: float(arrays[f"{m}.cut"].sum() / max(arrays[f"{m}.sums"].sum(), 1e-300)) for m in "ms"}
    report: dict[str, Json] = {"exact": learner.exact, "keep": "all" if learner.exact else learner.keep}
    report |= {"tokens_learned": learner.learned, "phi_now": float(learner.phi(learner.learned))}
    return Accumulated(
        counted, arrays, report | {"loop": loop, "cut_from_M": cut["m"], "cut_from_S": cut["s"]}
    )


def _snapshot(model: Fitted, stream: np.ndarray, earlier: Fitted | None, run: Run) -> Fitted:
    """The model after `stream`. What a watcher may not look at is worked out only if it does."""
    later, census = partial(running, run.pool.threads, run.scratch.budget, run.scratch.folder), model.census

    @cache
    def counted() -> Arrays:
        with later() as own:
            matrices = count_stream(stream, census.vocabulary.counts, census.drifts, own)
            part = model.counted.with_matrices(matrices)
            return (summed([earlier.counted, part], part, own) if earlier else part).arrays

    def vectors() -> np.ndarray:
        with later() as own:
            return _vectors(model, own)[0]

    so_far = Arrays({name: partial(lambda name: counted()[name], name) for name in model.counted.arrays})
    arrays = model.arrays | {"vectors": vectors, "gram.sums": lambda: gram_sums(model.m, SERIAL)}
    return Accumulated(Counted(census, so_far), arrays, model.report)


def _after(ids: np.ndarray, start: int, tokens: int) -> int:
    """Where the stream has had so many more tokens, or some way towards that."""
    words = np.flatnonzero(ids[start : start + min(2 * tokens + 64, 2 * _PIECE)] >= 0)
    return start + int(words[:tokens][-1]) + 1 if len(words) else min(len(ids), start + 64)


class Online(Method):
    name, fitted, drops_common_words, sequential = "ptcm", Accumulated, True, True
    own_settings = ("keep", "start", "phi_decay")
    defaults: Choices = {**DEFAULTS, "start": "zero"}
    presets: Mapping[str, Choices] = {"default": {}, "paper": PAPER_PRESET}

    def settled(self, settings: Settings, tokens: int) -> Settings:
        return replace(settings, phi=0.4, phi_decay=settings.phi_decay or AUTOMATIC_DECAY)

    def fit(self, counted: Counted, run: Run, history: History) -> Fitted:
        model = _learn(counted, run, history)
        vectors, axes = _vectors(model, run)
        arrays = model.arrays | {"gram.sums": gram_sums(model.m, run.pool), "vectors": vectors}
        return with_replay(Accumulated(counted, arrays, model.report), axes, history.earlier, run)


def _learn(counted: Counted, run: Run, history: History) -> Fitted:
    (earlier, checkpoints, watcher), census, stream = history, counted.census, counted.stream
    settings, size, known = census.settings, census.vocabulary.size, np.zeros(0, np.int32)
    assert stream is not None
    if settings.start == "uniform" and settings.keep != "all" and size > int(settings.keep or EXACT_UP_TO):
        raise PtcmError(f"{option('start')} uniform needs the exact loop: set {option('keep')} to all")
    if earlier:
        known = census.vocabulary.ids_of(earlier.census.vocabulary)[earlier.arrays["loop.order"]]
    order, ids = _by_first_appearance(stream, size, known, run.scratch)
    drift = replace(census.drift, by_word=census.drift.by_word[order[: len(census.drift.by_word)]])
    learner, at = Learner(settings, drift, size, len(ids), run), 0
    if checkpoint := checkpoints.restore("online"):
        learner.restore(checkpoint.meta, checkpoint.arrays)
        at = checkpoint.meta["at"]
    elif earlier:
        learner.restore(earlier.report["loop"], earlier.arrays)
    elif settings.start == "uniform":
        learner.start_uniform()
    kept_at, pause = time.monotonic(), _CHECKPOINT_SECONDS
    with run.progress.stage("learn", len(ids), " tokens"):
        run.progress.advance(at)
        while at < len(ids):
            before = learner.learned
            stop = _after(ids, at, watcher.every - before % watcher.every) if watcher else len(ids)
            at = int(learner.learn(ids, at, stop))
            if watcher and learner.learned > before and not learner.learned % watcher.every:
                watcher.show(_snapshot(_as_model(counted, learner, order), stream[:at], earlier, run))
            if checkpoints.active and (now := time.monotonic()) > kept_at + pause:
                loop, arrays = learner.export(order)
                arrays |= learner.context_arrays()
                checkpoints.keep("online", Stored("checkpoint", loop | {"at": at}, Arrays(arrays)))
                kept_at = time.monotonic()
                pause = max(pause, int(10 * (kept_at - now)))
    return _as_model(counted, learner, order)
