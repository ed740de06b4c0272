"""`ptcm`: the paper's online model: `looped` if it can be exact or `keep` asks, and else `replayed`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.counting import Counted, summed
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.linalg import Multiplier, add_alike, one_hot, reciprocal, summing_to_one
from ptcm_scale.methods.fitted import Fitted
from ptcm_scale.methods.paper import learner
from ptcm_scale.methods.paper.fitted import DEFAULTS, gram_sums, low_rank_vectors
from ptcm_scale.methods.paper.looped import Accumulated, after, loop
from ptcm_scale.methods.paper.profiles import landmarks
from ptcm_scale.methods.paper.replay import FRESH_START, LONGEST_TEXT, Replay
from ptcm_scale.methods.paper.replayed import FEEDBACK, Replayed, feedback
from ptcm_scale.methods.paper.several import PaperMethod, Stage
from ptcm_scale.methods.protocol import History
from ptcm_scale.runtime import SERIAL, Run, running, slices
from ptcm_scale.settings import Choices, Settings
from ptcm_scale.store import Arrays, Json

AUTOMATIC_DECAY = 2_000_000  # under phi="auto", the tokens after which phi has halved
_MOST_UNEVEN = 0.3  # real text has about 0.2 at phi = 0.4

Later = Callable[[], AbstractContextManager[Run]]  # for what a watcher may never look at


def _later(run: Run) -> Later:
    return partial(running, run.pool.threads, run.scratch.budget, run.scratch.folder)


def _vectors(model: Fitted, run: Run) -> np.ndarray:
    terms = model.m.sparse
    kept = add_alike(terms, np.float32, run.pool, run.scratch) if terms[1:] else terms[0]
    sparse = Multiplier(kept, run.pool, run.scratch)
    return low_rank_vectors(model.m, sparse, model.weights, model.census.settings.dim, run.progress)


def _counted_so_far(counted: Counted, stream: np.ndarray, earlier: Fitted | None, later: Later) -> Counted:
    census = counted.census

    @cache
    def arrays() -> Arrays:
        with later() as run:
            part = counted.reading(EncodedCorpus(stream, census.vocabulary.size), run).counting(run)
            return (summed([earlier.counted, part], part, run) if earlier else part).arrays

    return Counted(
        census, Arrays({name: partial(lambda name: arrays()[name], name) for name in counted.arrays})
    )


def _snapshot(model: Fitted, later: Later) -> Fitted:
    def vectors() -> np.ndarray:
        with later() as run:
            return _vectors(model, run)

    arrays = model.arrays | {"vectors": vectors, "gram.sums": lambda: gram_sums(model.m, SERIAL)}
    return type(model)(model.counted, arrays, model.report)


def _whole_text(counted: Counted, stream: np.ndarray, earlier: Fitted | None, run: Run) -> np.ndarray:
    """The earlier text and this one, in today's ids."""
    if earlier is None:
        return stream
    before = earlier.arrays["text"]
    earlier.arrays.require(
        FRESH_START <= before.min(initial=0) <= before.max(initial=0) < earlier.size, "text"
    )
    ids = counted.census.vocabulary.ids_of(earlier.census.vocabulary)
    names = np.concatenate([ids, [FRESH_START, -1]], dtype=np.int32)
    pieces = [names[before[span]] for span in slices(len(before), 1 << 22)]
    return run.scratch.joined([*pieces, names[-2:-1], stream], np.int32)


def _looped(
    counted: Counted, stream: np.ndarray, text: np.ndarray | None, run: Run, history: History
) -> Iterator[Stage]:
    later = _later(run)
    for model, at in loop(counted, stream, run, history):
        if at is not None:
            so_far = _counted_so_far(counted, stream[:at], history.earlier, later)
            yield _snapshot(Accumulated(so_far, model.arrays, model.report), later), False
    vectors = _vectors(model, run)
    arrays = model.arrays | {"gram.sums": gram_sums(model.m, run.pool), "vectors": vectors}
    model = Accumulated(counted, arrays if text is None else arrays | {"text": text}, model.report)
    model = model.with_profiles(model.s_rows(landmarks(model.size)), model.background())
    yield model, True


def _report(settings: Settings, learned: int) -> dict[str, Json]:
    return {
        "exact": False,
        "keep": None,
        "tokens_learned": learned,
        "phi_now": float(learner.phi_after(settings, learned)),
    }


def _replayed_so_far(counted: Counted, text: np.ndarray, learned: int, later: Later) -> Fitted:
    @cache
    def arrays() -> dict[str, np.ndarray]:
        with later() as run:
            sparse = Multiplier(counted.matrix("drift"), run.pool, run.scratch)
            return feedback(Replay(text, counted.census, run.pool), sparse, float(settings.phi), run)[0]

    settings, lazy = (
        counted.census.settings,
        {name: partial(lambda name: arrays()[name], name) for name in FEEDBACK},
    )
    return _snapshot(Replayed(counted, Arrays(lazy) | {"text": text}, _report(settings, learned)), later)


def _replayed(
    counted: Counted, stream: np.ndarray, text: np.ndarray, run: Run, history: History
) -> Iterator[Stage]:
    (earlier, _, watcher, _), (pool, scratch, progress, _), settings = history, run, counted.census.settings
    if len(text) > LONGEST_TEXT:
        raise PtcmError(
            f"{option('method')} ptcm takes up to {LONGEST_TEXT:,} tokens, unless {option('keep')} is set"
        )
    size, at, learned = counted.census.vocabulary.size, 0, earlier.report["tokens_learned"] if earlier else 0
    scratch.require(36 * len(text) + 2048 * size, f"the online model of {len(text):,} tokens")
    while watcher and at < len(stream):
        start, at = at, after(stream, at, watcher.every - learned % watcher.every)
        learned += (more := int(np.count_nonzero(stream[start:at] >= 0)))
        if more and not learned % watcher.every:
            so_far = _counted_so_far(counted, stream[:at], earlier, _later(run))
            yield _replayed_so_far(so_far, text[: len(text) - len(stream) + at], learned, _later(run)), False
    with progress.stage("learn"):
        sparse, replay = (
            Multiplier(counted.matrix("drift"), pool, scratch),
            Replay(text, counted.census, pool),
        )
        background = pool.submit(replay.s_bar, np.ones(size))
        arrays, report = feedback(replay, sparse, float(settings.phi), run)
    report = _report(settings, int(np.count_nonzero(text >= 0))) | report
    if report["uneven_feedback"] > _MOST_UNEVEN:
        progress.note(
            f"with so high a {option('phi')}, or such distinct topics, M and S are rough approximations; "
            f"{option('keep')} all is exact, and slow"
        )
    with progress.stage("profiles"):
        rows = replay.s_bar(one_hot(size, landmarks(size), np.float32), pool, transposed=True)
        rows *= reciprocal(arrays["s.sums"])[:, None]
        model = Replayed(counted, arrays | {"text": text}, report)
        model = model.with_profiles(rows, summing_to_one(np.maximum(background.result(), 0)))
        del rows, replay
    vectors = low_rank_vectors(model.m, sparse, model.weights, settings.dim, progress)
    model = Replayed(
        counted, model.arrays | {"gram.sums": gram_sums(model.m, pool), "vectors": vectors}, report
    )
    yield model, True


class Online(PaperMethod):
    name, sequential, own_settings = "ptcm", True, ("keep", "start", "phi_decay")
    defaults: Choices = {**DEFAULTS, "start": "zero"}

    def settled(self, settings: Settings, tokens: int) -> Settings:
        return replace(settings, phi=0.4, phi_decay=settings.phi_decay or AUTOMATIC_DECAY)

    def opened_one(self, counted: Counted, arrays: Arrays, report: Mapping[str, Json]) -> Fitted:
        return (Accumulated if "loop" in report else Replayed)(counted, arrays, report)

    def stages(self, counted: Counted, run: Run, history: History) -> Iterator[Stage]:
        assert history.added and history.added.index
        census, stream, earlier = counted.census, history.added.index.corpus.ids, history.earlier
        keep, uniform = census.settings.keep, census.settings.start == "uniform"
        exact = keep == "all" or census.vocabulary.size <= int(keep or learner.EXACT_UP_TO)
        exact = exact and not isinstance(earlier, Replayed)
        if uniform and not exact:
            raise PtcmError(f"{option('start')} uniform needs the exact loop: set {option('keep')} to all")
        if keep or uniform or len(census.drift.rates) > 1 or (earlier and "text" not in earlier.arrays):
            return _looped(counted, stream, None, run, history)
        text = _whole_text(counted, stream, earlier, run)  # an exact model keeps it, in case it outgrows that
        return (_looped if exact else _replayed)(counted, stream, text, run, history)
