"""The online model token by token: feeds the stream to a Learner, and makes a model of its state."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from ptcm_scale.counting import CONTEXTS, Counted
from ptcm_scale.linalg import Csr, Factored, reciprocal
from ptcm_scale.methods.paper.fitted import WithOwnS
from ptcm_scale.methods.paper.learner import ACCUMULATORS, Learner, phi_after
from ptcm_scale.methods.protocol import History
from ptcm_scale.runtime import Run, Scratch, slices
from ptcm_scale.store import Arrays, Json, Stored

_CHECKPOINT_SECONDS = 60
_PIECE = 1 << 20


class Accumulated(WithOwnS):
    """M and S as the loop left them: what it kept, and what it cut spread over a background."""

    not_in_slim = (*CONTEXTS, "loop", "text")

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

    def accumulator(self, name: str) -> Csr:
        direct, fed, semantic = (self.arrays.matrix(n, self.size).to_scipy(self.size) for n in ACCUMULATORS)
        return direct + fed if name == "M_bar" else semantic.T.tocsr()


def _by_first_appearance(
    stream: np.ndarray, size: int, known: np.ndarray, scratch: Scratch
) -> tuple[np.ndarray, np.ndarray]:
    """The vocabulary's ids in that order, after the `known` ones, and the stream in the new numbers."""
    number = np.full(size + 2, -1, np.int32)  # the spare last entries map a boundary to -1
    number[known] = np.arange(len(known))
    met, renumbered = len(known), scratch.spool(np.int32)
    for piece in slices(len(stream), _PIECE):
        ids = stream[piece]
        new, first = np.unique(ids[(number[ids] < 0) & (ids >= 0)], return_index=True)
        number[new[np.argsort(first)]] = np.arange(met, met + len(new))
        met += len(new)
        renumbered.append(number[ids])
    return np.argsort(number[:-2]).astype(np.int32), renumbered.finish()


def _as_model(counted: Counted, learner: Learner, order: np.ndarray) -> Accumulated:
    """It has no vectors yet."""
    loop, arrays = learner.export(order)
    cut = {m: float(arrays[f"{m}.cut"].sum() / max(arrays[f"{m}.sums"].sum(), 1e-300)) for m in "ms"}
    report: dict[str, Json] = {"exact": learner.exact, "keep": "all" if learner.exact else learner.keep}
    report |= {
        "tokens_learned": learner.learned,
        "phi_now": float(phi_after(counted.census.settings, learner.learned)),
    }
    return Accumulated(
        counted, arrays, report | {"loop": loop, "cut_from_M": cut["m"], "cut_from_S": cut["s"]}
    )


def after(ids: np.ndarray, start: int, tokens: int) -> int:
    """Where the stream has had so many more tokens, or some way towards that."""
    words = np.flatnonzero(ids[start : start + min(2 * tokens + 64, 2 * _PIECE)] >= 0)
    return start + int(words[:tokens][-1]) + 1 if len(words) else min(len(ids), start + 64)


def loop(
    counted: Counted, stream: np.ndarray, run: Run, history: History
) -> Iterator[tuple[Accumulated, int | None]]:
    """The model wherever the watcher is to see it, with its place in the stream; and last, with None."""
    (earlier, checkpoints, watcher, _), census = history, counted.census
    settings, size, known = census.settings, census.vocabulary.size, np.zeros(0, np.int32)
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
            stop = after(ids, at, watcher.every - before % watcher.every) if watcher else len(ids)
            at = int(learner.learn(ids, at, stop))
            if watcher and learner.learned > before and not learner.learned % watcher.every:
                yield _as_model(counted, learner, order), at
            if checkpoints.active and (now := time.monotonic()) > kept_at + pause:
                loop, arrays = learner.export(order)
                arrays |= learner.context_arrays()
                checkpoints.keep("online", Stored("checkpoint", loop | {"at": at}, Arrays(arrays)))
                kept_at = time.monotonic()
                pause = max(pause, int(10 * (kept_at - now)))
    yield _as_model(counted, learner, order), None


def loop_over(counted: Counted, stream: np.ndarray, run: Run) -> Accumulated:
    return next(loop(counted, stream, run, History()))[0]
