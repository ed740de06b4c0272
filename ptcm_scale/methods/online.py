"""`ptcm`: the paper's online model. Feeds the stream to a Learner, and makes a model of its state."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ptcm_scale import counting
from ptcm_scale.corpora.errors import PtcmError, option
from ptcm_scale.corpora.job import Job, slices
from ptcm_scale.methods import summary
from ptcm_scale.methods.learner import ACCUMULATORS, EXACT_UP_TO, Learner
from ptcm_scale.operators import Operators
from ptcm_scale.record import MATRICES, Record
from ptcm_scale.rows import Rows
from ptcm_scale.workfolder import Checkpoints

AUTOMATIC_DECAY = 2_000_000  # under phi="auto", the tokens after which phi has halved
_CHECKPOINT_SECONDS = 60
_PIECE = 1 << 20


class Observer(NamedTuple):
    """Is shown the model as it stands after every so many tokens."""

    every: int
    show: Callable[[Record], object]
    counted_so_far: Callable[[int], Record] | None = None


def _by_first_appearance(
    stream: np.ndarray, size: int, known: np.ndarray, job: Job
) -> tuple[np.ndarray, np.ndarray]:
    """The vocabulary's ids in that order, after the `known` ones, and the stream in the new numbers."""
    number = np.full(size + 1, -1, np.int32)  # the spare last entry maps a reset to itself
    number[known] = np.arange(len(known))
    met, renumbered = len(known), job.spool(np.int32)
    for piece in slices(len(stream), _PIECE):
        ids = stream[piece]
        new, first = np.unique(ids[(number[ids] < 0) & (ids >= 0)], return_index=True)
        number[new[np.argsort(first)]] = np.arange(met, met + len(new))
        met += len(new)
        renumbered.append(number[ids])
    return np.argsort(number[:-1]).astype(np.int32), job.finish(renumbered)


def _vectors(model: Record, job: Job) -> np.ndarray:
    operators, same = Operators(model), np.arange(model.size, dtype=np.int32)
    kept = counting.add([(term, same) for term in operators.m.sparse], model.size, np.float32, job)
    return summary.vectors(
        operators.m, summary.Multiplier(kept, job), operators.weights, model.settings.dim, job
    )


def _as_model(counts: Record, learner: Learner, order: np.ndarray, job: Job) -> Record:
    loop, arrays = learner.export(order)
    cut = {
        name: float(arrays[f"{name}.cut"].sum() / max(arrays[f"{name}.sums"].sum(), 1e-300)) for name in "ms"
    }
    fit = {"exact": learner.exact, "keep": "all" if learner.exact else learner.keep, "loop": loop}
    fit |= {"tokens_learned": learner.learned, "phi_now": float(learner.phi(learner.learned))}
    return counts.changed(arrays, fit=fit | {"cut_from_M": cut["m"], "cut_from_S": cut["s"]})


def _snapshot(model: Record, counted: Callable[[], Record], job: Job) -> Record:
    """What a callback may not look at is worked out only if it does."""

    def later(work: Callable[[Job], np.ndarray]) -> np.ndarray:
        with job.again() as own:
            return work(own)

    def counted_array(name: str) -> np.ndarray:
        return counted().arrays[name]

    names = [f"{matrix}.{part}" for matrix in MATRICES for part in Rows._fields]
    return model.changed(
        {name: partial(counted_array, name) for name in names}
        | {"vectors": partial(later, partial(_vectors, model))}
        | {"gram.sums": partial(later, lambda own: summary.gram_sums(Operators(model).m, own))}
    )


def _after(ids: np.ndarray, start: int, tokens: int) -> int:
    """Where the stream has had so many more tokens, or some way towards that."""
    words = np.flatnonzero(ids[start : start + min(2 * tokens + 64, 2 * _PIECE)] >= 0)
    return start + int(words[:tokens][-1]) + 1 if len(words) else min(len(ids), start + 64)


def learn(
    counts: Record,
    stream: np.ndarray,
    earlier: Record | None,
    job: Job,
    checkpoints: Checkpoints,
    observer: Observer | None,
) -> Record:
    settings, size = counts.settings, counts.size
    if settings.start == "uniform" and settings.keep != "all" and size > (settings.keep or EXACT_UP_TO):
        raise PtcmError(f"{option('start')} uniform needs the exact loop: set {option('keep')} to all")
    known = np.zeros(0, np.int32)
    if earlier:
        known = counting.renaming(earlier.words, counts.index)[earlier.arrays["loop.order"]]
    order, ids = _by_first_appearance(stream, size, known, job)
    drift = replace(counts.drift, by_word=counts.drift.by_word[order[: len(counts.drift.by_word)]])
    learner, at = Learner(settings, drift, size, len(ids), job), 0
    if checkpoint := checkpoints.restore("online"):
        earlier, at = Record(checkpoint.meta, checkpoint.arrays), checkpoint.meta["at"]
    if earlier:
        matrices = {name: earlier.matrix(name) for name in ACCUMULATORS}
        learner.restore(earlier.meta["fit"]["loop"], earlier.arrays, matrices)
    elif settings.start == "uniform":
        learner.start_uniform()
    kept_at, pause = time.monotonic(), _CHECKPOINT_SECONDS
    with job.stage("learn", len(ids), " tokens"):
        job.advance(at)
        while at < len(ids):
            before = learner.learned
            stop = _after(ids, at, observer.every - before % observer.every) if observer else len(ids)
            at = int(learner.learn(ids, at, stop))
            if (
                observer
                and observer.counted_so_far
                and learner.learned > before
                and not learner.learned % observer.every
            ):
                counted = cache(partial(observer.counted_so_far, at))
                observer.show(_snapshot(_as_model(counts, learner, order, job), counted, job))
            if checkpoints.active and (now := time.monotonic()) > kept_at + pause:
                state = _as_model(Record(counts.meta, counts.arrays.only("words")), learner, order, job)
                checkpoints.keep("online", state.changed(learner.context_arrays(), at=at).store("checkpoint"))
                kept_at = time.monotonic()
                pause = max(pause, int(10 * (kept_at - now)))
    model = _as_model(counts, learner, order, job)
    del learner
    return model.changed(
        {"gram.sums": summary.gram_sums(Operators(model).m, job), "vectors": _vectors(model, job)}
    )
