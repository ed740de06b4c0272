"""`ptcm`: the paper's online model. It runs token by token on a small vocabulary, and else block by block."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ptcm_scale import thresholds
from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.counting import DRIFT_ENTRIES, CooccurrenceCounts, summed
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.kernels import PANEL
from ptcm_scale.linalg import CsrRows, one_hot
from ptcm_scale.methods.base import TrainingContext
from ptcm_scale.methods.paper.multi_rate import PaperMethod, Stage
from ptcm_scale.methods.paper.online import query_arrays
from ptcm_scale.methods.paper.online.accumulators import Accumulators, AccumulatorState
from ptcm_scale.methods.paper.online.block_loop import BlockLoop
from ptcm_scale.methods.paper.online.block_state import BlockState
from ptcm_scale.methods.paper.online.exact_loop import ExactLoop
from ptcm_scale.methods.paper.online.increments import (
    Increments,
    counted_blocks,
    empty_block,
    token_spans,
    tokens_per_block,
    whole_text_block,
)
from ptcm_scale.methods.paper.semantic_profiles import landmarks
from ptcm_scale.methods.paper.state import DEFAULTS, gram_sums, phi_after
from ptcm_scale.methods.paper.vectors import low_rank_vectors
from ptcm_scale.methods.state import ModelState
from ptcm_scale.runtime import SERIAL, Run, flush_in_background, running, slices
from ptcm_scale.runtime.memory_maps import releasing_pages
from ptcm_scale.settings import GivenSettings, Settings
from ptcm_scale.store import NO_CHECKPOINTS, Arrays, Json, flattened, replayed_text

AUTOMATIC_DECAY = 2_000_000  # under phi="auto", the tokens after which phi has halved

# Without `keep`:
_WRITTEN_OUT_BLOCKS, _SHORT_TEXT_BLOCKS = 512, 2048
_LEAST_BLOCK_TOKENS = 16
_LEAST_BLOCKS, _MOST_BLOCKS, _BLOCKS_TIMES_WORDS = 16, 64, 1 << 20

_BYTES_PER_BLOCK_AND_WORD, _BYTES_PER_WORD = 96, 4096
_RESIDENT_BYTES_PER_WORD = 8000  # above which mapped blocks leave the resident set
_MOST_UNEVEN = 0.3  # real text has about 0.2 at phi = 0.4

Later = Callable[[], AbstractContextManager[Run]]  # for what may never be looked at
Found = tuple[Mapping[str, np.ndarray], dict[str, Json]]  # arrays, and what to report of them


def _lazy(names: Iterable[str], make: Callable[[Run], Mapping[str, np.ndarray]], later: Later) -> Arrays:
    @cache
    def arrays() -> Mapping[str, np.ndarray]:
        with later() as run:
            return make(run)

    return Arrays({name: partial(lambda name: arrays()[name], name) for name in names})


def _with_lazy_vectors(model: ModelState, later: Later) -> ModelState:
    def vectors(run: Run) -> dict[str, np.ndarray]:
        return {"vectors": low_rank_vectors(model.m, model.weights, model.corpus_info.settings.dim, run)}

    arrays = _lazy(["vectors"], vectors, later) | {"gram.sums": lambda: gram_sums(model.m, SERIAL)}
    return type(model)(model.cooccurrences, arrays | model.arrays, model.report)


class _OnlineTraining:
    """A stream of word ids, on top of an earlier model if there is one."""

    def __init__(
        self, cooccurrences: CooccurrenceCounts, stream: np.ndarray, earlier: ModelState | None
    ) -> None:
        self.cooccurrences, self.stream, self.earlier = cooccurrences, stream, earlier
        self.settings = settings = cooccurrences.corpus_info.settings
        self.size = size = cooccurrences.corpus_info.vocabulary.size
        self.before = earlier.report["tokens_learned"] if earlier else 0
        added = sum(int(np.count_nonzero(stream[span] >= 0)) for span in slices(len(stream), 1 << 22))
        self.exact = settings.keep == "all" or size <= int(settings.keep or thresholds.MAX_EXACT_WORDS)
        self.exact &= not earlier or earlier.report["exact"]
        if settings.start == "uniform" and not self.exact:
            raise PtcmError(f"{option('start')} uniform needs the exact loop: set {option('keep')} to all")
        in_blocks = earlier.report if isinstance(earlier, BlockState) else {}
        self.written_out = self.exact or not (settings.keep or in_blocks or size > thresholds.MAX_DENSE_WORDS)
        usual = min(_MOST_BLOCKS, max(_LEAST_BLOCKS, _BLOCKS_TIMES_WORDS // size))
        finest = (
            _SHORT_TEXT_BLOCKS
            if self.before + added < thresholds.MORE_BLOCKS_UNDER_TOKENS
            else _WRITTEN_OUT_BLOCKS
        )
        self.least_blocks = finest if self.written_out else int(settings.keep or usual)
        self.in_blocks_before = in_blocks.get("tokens_in_blocks", 0)
        earlier_length = in_blocks.get("tokens_per_block", 1)
        self.in_blocks = self.in_blocks_before + added
        self.per_block = max(
            earlier_length, _LEAST_BLOCK_TOKENS, tokens_per_block(self.in_blocks, self.least_blocks)
        )
        self.report = self.report_after(self.before + added)

    def report_after(self, learned: int) -> dict[str, Json]:
        report: dict[str, Json] = {"exact": self.exact, "keep": "all" if self.exact else self.least_blocks}
        report |= {"tokens_learned": learned, "phi_now": float(phi_after(self.settings, learned))}
        blocks = {"tokens_in_blocks": self.in_blocks, "tokens_per_block": self.per_block}
        return report if self.written_out else report | blocks

    def _ids(self, earlier: ModelState) -> np.ndarray:
        return self.cooccurrences.corpus_info.vocabulary.ids_of(earlier.corpus_info.vocabulary)

    def first(self) -> Accumulators | None:
        """The earlier model's written-out matrices, in today's ids."""
        earlier = self.earlier
        if not isinstance(earlier, AccumulatorState | BlockState):
            return None
        found = earlier.accumulators if isinstance(earlier, AccumulatorState) else earlier.first
        return found.renumbered(self._ids(earlier), self.size) if found else None

    def exact_loop(self, run: Run) -> ExactLoop:
        return ExactLoop(self.cooccurrences.corpus_info, self.stream, run, self.first(), self.before)

    def increments(self, run: Run) -> Increments:
        earlier, size, blocks = self.earlier, self.size, -(-self.in_blocks // self.per_block)
        run.scratch.require(
            size * (_BYTES_PER_BLOCK_AND_WORD * blocks + _BYTES_PER_WORD),
            f"the online model with {option('keep')} {self.least_blocks} on {size:,} words",
        )
        old, uses, merged = [empty_block(size)], np.zeros(size), 1
        ids = self._ids(earlier) if earlier else np.arange(size)
        if earlier:
            uses[ids] = earlier.corpus_info.vocabulary.counts
        if isinstance(earlier, BlockState):
            old, merged = earlier.increments.blocks, self.per_block // earlier.report["tokens_per_block"]
        elif earlier:
            old = [whole_text_block(earlier.cooccurrences, (earlier.phi + float(self.settings.phi)) / 2)]
        spans = token_spans(self.stream, self.in_blocks_before, self.per_block)
        numbered = itertools.chain(
            (
                (-(-i // merged), b)
                for i, b in enumerate(run.pool.map(lambda b: b.renumbered(ids, size), old))
            ),
            enumerate(
                counted_blocks(self.cooccurrences.corpus_info, self.stream, spans, uses, run),
                1 + self.in_blocks_before // self.per_block,
            ),
        )
        return Increments.summed(run.progress.track("blocks", numbered, len(old) + len(spans)), run)

    def written_out_arrays(self, run: Run) -> Found:
        if self.exact:
            loop = self.exact_loop(run)
            list(loop.run(NO_CHECKPOINTS, None))
            return loop.accumulators().arrays, {}
        blockwise = BlockLoop(self.increments(run), self.first(), self.cooccurrences.corpus_info)
        m_bar, s_bar_transposed = (run.scratch.empty((self.size, self.size)) for _ in range(2))
        steps = slices(self.size, PANEL * run.pool.threads)
        for columns in run.progress.track("learn", steps, len(steps)):
            cues = one_hot(self.size, np.arange(self.size)[columns], np.float32)
            for whole, part in zip((m_bar, s_bar_transposed), blockwise.both(cues, run.pool), strict=True):
                whole[:, columns] = np.maximum(part, 0)
        arrays = Accumulators.of(m_bar, s_bar_transposed, run.scratch).arrays
        uneven = query_arrays.unevenness(
            s_bar_transposed[:, landmarks(self.size)], arrays["s.sums"], arrays["m.sums"]
        )
        return arrays, {"uneven_feedback": self.report["phi_now"] * uneven}

    def blockwise(self, run: Run) -> BlockState:
        """With only its increments."""
        arrays, first = flattened(increments=self.increments(run)), self.first()
        flush_in_background(arrays.values())
        arrays |= {f"first.{name}": array for name, array in first.arrays.items()} if first else {}
        return BlockState(self.cooccurrences, arrays, self.report)

    def lazily(self, later: Later) -> ModelState:
        """The model without its vectors. It learns when it is first asked something."""
        if self.written_out:
            arrays = _lazy(Accumulators.names(), lambda run: self.written_out_arrays(run)[0], later)
            return AccumulatorState(self.cooccurrences, arrays, self.report)

        def make(run: Run) -> Arrays:
            model = self.blockwise(run)
            return model.arrays | query_arrays.FeedbackFitter(model, run).feedback()[0]

        names = [*query_arrays.FEEDBACK, *(f"increments.{part}" for part in (*CsrRows._fields, "margins"))]
        if isinstance(self.earlier, AccumulatorState) or (
            self.earlier and "first" in self.earlier.arrays.groups
        ):
            names += [f"first.{name}" for name in Accumulators.names()]
        return BlockState(self.cooccurrences, _lazy(names, make, later), self.report)

    def counted_until(self, at: int, later: Later) -> CooccurrenceCounts:
        cooccurrences, earlier = self.cooccurrences, self.earlier

        def arrays(run: Run) -> Arrays:
            part = cooccurrences.reading(EncodedCorpus(self.stream[:at], self.size), run).counting(run)
            return (summed([earlier.cooccurrences, part], part, run) if earlier else part).arrays

        return CooccurrenceCounts(
            cooccurrences.corpus_info, _lazy({*cooccurrences.arrays, *DRIFT_ENTRIES}, arrays, later)
        )


def _finished(model: AccumulatorState, run: Run) -> AccumulatorState:
    vectors = low_rank_vectors(model.m, model.weights, model.corpus_info.settings.dim, run)
    arrays = model.arrays | {"gram.sums": gram_sums(model.m, run.pool), "vectors": vectors}
    model = AccumulatorState(model.cooccurrences, arrays, model.report)
    return model.with_profiles(model.s_rows(landmarks(model.size)), model.background())


def _learned_again(
    cooccurrences: CooccurrenceCounts, arrays: Arrays, report: Mapping[str, Json]
) -> ModelState:
    """A model of 0.2.0 that has its text in place of S. Its vectors and profiles stay."""
    corpus_info = cooccurrences.corpus_info
    stream = replayed_text(
        arrays, corpus_info.vocabulary.size, corpus_info.drift.lags(1 << 20) if corpus_info.drift.carry else 1
    )
    model = _OnlineTraining(cooccurrences, stream, None).lazily(partial(running, bars=True))
    kept = arrays.without(arrays.groups - {"vectors", "profiles", "text"})
    outdated = ("uneven_feedback", "rank", "rank_error")
    report = {name: value for name, value in report.items() if name not in outdated} | model.report
    return _with_lazy_vectors(type(model)(cooccurrences, model.arrays | kept, report), running)


class OnlineMethod(PaperMethod):
    name, sequential, own_settings = "ptcm", True, ("keep", "start", "phi_decay")
    defaults: GivenSettings = {**DEFAULTS, "start": "zero"}

    def settled(self, settings: Settings, tokens: int) -> Settings:
        return replace(settings, phi=0.4, phi_decay=settings.phi_decay or AUTOMATIC_DECAY)

    def opened_one(
        self, cooccurrences: CooccurrenceCounts, arrays: Arrays, report: Mapping[str, Json]
    ) -> ModelState:
        if "increments" in arrays.groups:
            return BlockState(cooccurrences, arrays, report)
        return (AccumulatorState if "semantic" in arrays.groups else _learned_again)(
            cooccurrences, arrays, report
        )

    def stages(
        self, cooccurrences: CooccurrenceCounts, run: Run, history: TrainingContext
    ) -> Iterator[Stage]:
        earlier, checkpoints, watcher, added = history
        assert added and added.index
        learning = _OnlineTraining(cooccurrences, stream := added.index.corpus.ids, earlier)
        later = partial(running, run.pool.threads, run.scratch.budget, run.scratch.folder)
        if learning.exact:
            loop = learning.exact_loop(run)
            for _ in loop.run(checkpoints, watcher.every if watcher else None):
                so_far, report = learning.counted_until(loop.at, later), learning.report_after(loop.learned)
                yield (
                    _with_lazy_vectors(AccumulatorState(so_far, loop.accumulators().arrays, report), later),
                    False,
                )
            yield (
                _finished(AccumulatorState(cooccurrences, loop.accumulators().arrays, learning.report), run),
                True,
            )
            return
        for span in token_spans(stream, learning.before, watcher.every) if watcher else ():
            part = _OnlineTraining(learning.counted_until(span.stop, later), stream[: span.stop], earlier)
            if watcher and not part.report["tokens_learned"] % watcher.every:
                yield _with_lazy_vectors(part.lazily(later), later), False
        model: ModelState
        if learning.written_out:
            arrays, report = learning.written_out_arrays(run)
            model = _finished(AccumulatorState(cooccurrences, arrays, learning.report | report), run)
        else:
            with releasing_pages(above=_RESIDENT_BYTES_PER_WORD * max(learning.size, 1 << 16)):
                model = learning.blockwise(run)
                if isinstance(earlier, BlockState) and query_arrays.is_small_update(model, earlier):
                    model = query_arrays.brought_up_to_date(model, earlier, added.matrix("drift"), run)
                else:
                    model = query_arrays.summarised(model, run, history)
        if model.report["uneven_feedback"] > _MOST_UNEVEN:
            run.progress.note(
                f"with so high a {option('phi')}, or such distinct topics, M and S are rough approximations; "
                f"{option('keep')} all is exact, and slow"
            )
        yield model, True
