"""`ptcm`: the paper's online model. It runs token by token on a small vocabulary, and else block by block."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from ptcm_scale import thresholds
from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.counting import DRIFT_ENTRIES, CooccurrenceCounts, summed
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.kernels import PANEL
from ptcm_scale.linalg import CsrRows, one_hot
from ptcm_scale.methods.base import TrainingContext
from ptcm_scale.methods.paper.multi_rate import PaperMethod, Snapshots
from ptcm_scale.methods.paper.online import increments, query_arrays
from ptcm_scale.methods.paper.online.accumulators import Accumulators, AccumulatorState
from ptcm_scale.methods.paper.online.block_loop import BlockLoop
from ptcm_scale.methods.paper.online.block_state import BlockState
from ptcm_scale.methods.paper.online.exact_loop import ExactLoop
from ptcm_scale.methods.paper.online.increments import Block, Increments
from ptcm_scale.methods.paper.semantic_profiles import landmarks
from ptcm_scale.methods.paper.state import DEFAULTS, gram_sums, phi_after
from ptcm_scale.methods.paper.vectors import low_rank_vectors
from ptcm_scale.methods.state import ModelState, Report
from ptcm_scale.runtime import SERIAL, Run, flush_in_background, running, slices
from ptcm_scale.runtime.memory_maps import releasing_pages
from ptcm_scale.settings import Settings
from ptcm_scale.store import NO_CHECKPOINTS, Arrays, Json, flattened, replayed_text

AUTOMATIC_DECAY = 2_000_000  # under phi="auto", the tokens after which phi has halved

# Without `keep`:
_DENSE_BLOCKS, _SHORT_TEXT_BLOCKS = 512, 2048
_MIN_BLOCK_TOKENS = 16
_MIN_BLOCKS, _MAX_BLOCKS, _BLOCKS_TIMES_WORDS = 16, 64, 1 << 20

_BYTES_PER_BLOCK_AND_WORD, _BYTES_PER_WORD = 96, 4096
_RESIDENT_BYTES_PER_WORD = 7000  # above which mapped blocks leave the resident set
_MAX_UNEVENNESS = 0.3  # real text has about 0.2 at phi = 0.4

RunFactory = Callable[[], AbstractContextManager[Run]]  # for work that is put off until it is needed
NamedArrays = Mapping[str, np.ndarray]


def _lazy(names: Iterable[str], make: Callable[[Run], NamedArrays], open_run: RunFactory) -> Arrays:
    @cache
    def arrays() -> NamedArrays:
        with open_run() as run:
            return make(run)

    return Arrays({name: partial(lambda name: arrays()[name], name) for name in names})


def _with_lazy_vectors(model: ModelState, open_run: RunFactory) -> ModelState:
    def vectors(run: Run) -> dict[str, np.ndarray]:
        return {"vectors": low_rank_vectors(model.m, model.weights, model.settings.dim, run)}

    arrays = _lazy(["vectors"], vectors, open_run) | {"gram.sums": lambda: gram_sums(model.m, SERIAL)}
    return type(model)(model.cooccurrences, arrays | model.arrays, model.report)


class _OnlineTraining:
    """Learns a stream of word ids, on top of an earlier model if there is one."""

    def __init__(
        self, limits: "OnlineMethod", counts: CooccurrenceCounts, ids: np.ndarray, earlier: ModelState | None
    ) -> None:
        self.cooccurrences, self.stream, self.earlier = counts, ids, earlier
        self.max_rank = limits.max_rank
        self.settings = settings = counts.settings
        self.size = size = counts.size
        self.before = earlier.report["tokens_learned"] if earlier else 0
        added = sum(int(np.count_nonzero(ids[span] >= 0)) for span in slices(len(ids), 1 << 22))
        self.exact = settings.keep == "all" or size <= int(settings.keep or limits.max_exact_words)
        self.exact &= not earlier or earlier.report["exact"]
        if settings.start == "uniform" and not self.exact:
            raise PtcmError(f"{option('start')} uniform needs the exact loop: set {option('keep')} to all")
        in_blocks = earlier.report if isinstance(earlier, BlockState) else {}
        self.dense = self.exact or not (settings.keep or in_blocks or size > limits.max_dense_words)
        usual = min(_MAX_BLOCKS, max(_MIN_BLOCKS, _BLOCKS_TIMES_WORDS // size))
        is_short = self.before + added < thresholds.MORE_BLOCKS_UNDER_TOKENS
        finest = _SHORT_TEXT_BLOCKS if is_short else _DENSE_BLOCKS
        self.min_blocks = finest if self.dense else int(settings.keep or usual)
        self.in_blocks_before = in_blocks.get("tokens_in_blocks", 0)
        earlier_length = in_blocks.get("tokens_per_block", 1)
        self.in_blocks = self.in_blocks_before + added
        length = increments.tokens_per_block(self.in_blocks, self.min_blocks)
        self.per_block = max(earlier_length, _MIN_BLOCK_TOKENS, length)
        self.report = self.report_after(self.before + added)

    def report_after(self, learned: int) -> dict[str, Json]:
        report: dict[str, Json] = {"exact": self.exact, "keep": "all" if self.exact else self.min_blocks}
        report |= {"tokens_learned": learned, "phi_now": float(phi_after(self.settings, learned))}
        blocks = {"tokens_in_blocks": self.in_blocks, "tokens_per_block": self.per_block}
        return report if self.dense else report | blocks

    def first(self) -> Accumulators | None:
        """The earlier model's accumulators, in the current vocabulary's ids."""
        earlier = self.earlier
        if not isinstance(earlier, AccumulatorState | BlockState):
            return None
        found = earlier.accumulators if isinstance(earlier, AccumulatorState) else earlier.first
        if not found:
            return None
        return found.renumbered(self.cooccurrences.vocabulary.ids_of(earlier.vocabulary), self.size)

    def exact_loop(self, run: Run) -> ExactLoop:
        return ExactLoop(self.cooccurrences.corpus_info, self.stream, run, self.first(), self.before)

    def count_increments(self, run: Run) -> Increments:
        earlier, size, blocks = self.earlier, self.size, -(-self.in_blocks // self.per_block)
        run.scratch.require(
            size * (_BYTES_PER_BLOCK_AND_WORD * blocks + _BYTES_PER_WORD),
            f"the online model with {option('keep')} {self.min_blocks} on {size:,} words",
        )
        old, uses, merged = [Block.empty(size)], np.zeros(size), 1
        ids = self.cooccurrences.vocabulary.ids_of(earlier.vocabulary) if earlier else np.arange(size)
        if earlier:
            uses[ids] = earlier.vocabulary.counts
        if isinstance(earlier, BlockState):
            old, merged = earlier.increments.blocks, self.per_block // earlier.report["tokens_per_block"]
        elif earlier:
            mean_phi = (earlier.phi + float(self.settings.phi)) / 2
            old = [increments.whole_text_block(earlier.cooccurrences, mean_phi)]
        spans = increments.token_spans(self.stream, self.in_blocks_before, self.per_block)
        renumbered = run.pool.map(lambda block: block.renumbered(ids, size), old)
        kept = ((-(-number // merged), block) for number, block in enumerate(renumbered))
        new = increments.counted_blocks(self.cooccurrences.corpus_info, self.stream, spans, uses, run)
        numbered = itertools.chain(kept, enumerate(new, 1 + self.in_blocks_before // self.per_block))
        return Increments.summed(run.progress.track("blocks", numbered, len(old) + len(spans)), run)

    def dense_arrays(self, run: Run) -> tuple[NamedArrays, dict[str, Json]]:
        if self.exact:
            loop = self.exact_loop(run)
            list(loop.run(NO_CHECKPOINTS, None))
            return loop.accumulators().arrays, {}
        blockwise = BlockLoop(self.count_increments(run), self.first(), self.cooccurrences.corpus_info)
        m_bar, s_bar_transposed = (run.scratch.empty((self.size, self.size)) for _ in range(2))
        steps = slices(self.size, PANEL * run.pool.threads)
        for columns in run.progress.track("learn", steps, len(steps)):
            cues = one_hot(self.size, np.arange(self.size)[columns], np.float32)
            for whole, part in zip((m_bar, s_bar_transposed), blockwise.both(cues, run.pool), strict=True):
                whole[:, columns] = np.maximum(part, 0)
        arrays = Accumulators.of(m_bar, s_bar_transposed, run.scratch).arrays
        landmark_rows = s_bar_transposed[:, landmarks(self.size)]
        uneven = query_arrays.unevenness(landmark_rows, arrays["s.sums"], arrays["m.sums"])
        return arrays, {"uneven_feedback": self.report["phi_now"] * uneven}

    def blockwise(self, run: Run) -> BlockState:
        """A blockwise model that has only its increments."""
        arrays, first = flattened(increments=self.count_increments(run)), self.first()
        flush_in_background(arrays.values())
        arrays |= {f"first.{name}": array for name, array in first.arrays.items()} if first else {}
        return BlockState(self.cooccurrences, arrays, self.report)

    def lazily(self, open_run: RunFactory) -> ModelState:
        """The model without its vectors. It learns when it is first asked something."""
        if self.dense:
            arrays = _lazy(Accumulators.names(), lambda run: self.dense_arrays(run)[0], open_run)
            return AccumulatorState(self.cooccurrences, arrays, self.report)

        def make(run: Run) -> Arrays:
            model = self.blockwise(run)
            return model.arrays | query_arrays.FeedbackFitter(model, run).feedback(self.max_rank)[0]

        names = [*query_arrays.FEEDBACK, *(f"increments.{part}" for part in (*CsrRows._fields, "margins"))]
        earlier = self.earlier
        if isinstance(earlier, AccumulatorState) or (earlier and "first" in earlier.arrays.groups):
            names += [f"first.{name}" for name in Accumulators.names()]
        return BlockState(self.cooccurrences, _lazy(names, make, open_run), self.report)

    def counted_until(self, at: int, open_run: RunFactory) -> CooccurrenceCounts:
        counts, earlier = self.cooccurrences, self.earlier

        def arrays(run: Run) -> Arrays:
            part = counts.reading(EncodedCorpus(self.stream[:at], self.size), run).counting(run)
            return (summed([earlier.cooccurrences, part], part, run) if earlier else part).arrays

        names = {*counts.arrays, *DRIFT_ENTRIES}
        return CooccurrenceCounts(counts.corpus_info, _lazy(names, arrays, open_run))


def _finished(model: AccumulatorState, run: Run) -> AccumulatorState:
    vectors = low_rank_vectors(model.m, model.weights, model.settings.dim, run)
    model = model.extended({"gram.sums": gram_sums(model.m, run.pool), "vectors": vectors})
    return model.with_profiles(model.s_rows(landmarks(model.size)), model.background())


def _relearn(
    method: "OnlineMethod", counts: CooccurrenceCounts, arrays: Arrays, report: Report
) -> ModelState:
    """Open a model of 0.2.0 that stored its text in place of S. Its vectors and profiles are kept."""
    drift = counts.corpus_info.drift
    stream = replayed_text(arrays, counts.size, drift.lags(1 << 20) if drift.carry else 1)
    model = _OnlineTraining(method, counts, stream, None).lazily(partial(running, bars=True))
    kept = arrays.without(arrays.groups - {"vectors", "profiles", "text"})
    outdated = ("uneven_feedback", "rank", "rank_error")
    report = {name: value for name, value in report.items() if name not in outdated} | model.report
    return _with_lazy_vectors(type(model)(counts, model.arrays | kept, report), running)


@dataclass
class OnlineMethod(PaperMethod):
    max_exact_words: int = thresholds.MAX_EXACT_WORDS
    max_dense_words: int = thresholds.MAX_DENSE_WORDS
    max_rank: int = query_arrays.MAX_RANK
    always_refit_max_entries: int = thresholds.ALWAYS_REFIT_MAX_ENTRIES

    name, sequential, own_settings = "ptcm", True, ("keep", "start", "phi_decay")
    defaults = {**DEFAULTS, "start": "zero"}

    def with_auto_phi(self, settings: Settings, tokens: int) -> Settings:
        return replace(settings, phi=0.4, phi_decay=settings.phi_decay or AUTOMATIC_DECAY)

    def open_single_rate(self, counts: CooccurrenceCounts, arrays: Arrays, report: Report) -> ModelState:
        if "increments" in arrays.groups:
            return BlockState(counts, arrays, report)
        if "semantic" in arrays.groups:
            return AccumulatorState(counts, arrays, report)
        return _relearn(self, counts, arrays, report)

    def snapshots(self, counts: CooccurrenceCounts, run: Run, training: TrainingContext) -> Snapshots:
        earlier, checkpoints, hook, added = training
        assert added and added.index
        stream = added.index.corpus.ids
        trainer = _OnlineTraining(self, counts, stream, earlier)
        open_run = partial(running, run.pool.threads, run.scratch.budget, run.scratch.folder)
        if trainer.exact:
            loop = trainer.exact_loop(run)
            for _ in loop.run(checkpoints, hook.every if hook else None):
                so_far, report = trainer.counted_until(loop.at, open_run), trainer.report_after(loop.learned)
                snapshot = AccumulatorState(so_far, loop.accumulators().arrays, report)
                yield _with_lazy_vectors(snapshot, open_run), False
            snapshot = AccumulatorState(counts, loop.accumulators().arrays, trainer.report)
            yield _finished(snapshot, run), True
            return
        for span in increments.token_spans(stream, trainer.before, hook.every) if hook else ():
            so_far = trainer.counted_until(span.stop, open_run)
            part = _OnlineTraining(self, so_far, stream[: span.stop], earlier)
            if hook and not part.report["tokens_learned"] % hook.every:
                yield _with_lazy_vectors(part.lazily(open_run), open_run), False
        model: ModelState
        if trainer.dense:
            arrays, report = trainer.dense_arrays(run)
            model = _finished(AccumulatorState(counts, arrays, trainer.report | report), run)
        else:
            with releasing_pages(above=_RESIDENT_BYTES_PER_WORD * max(trainer.size, 1 << 16)):
                model = trainer.blockwise(run)
                limit = self.always_refit_max_entries
                if isinstance(earlier, BlockState) and query_arrays.is_small_update(model, earlier, limit):
                    model = query_arrays.update_query_arrays(model, earlier, added.matrix("drift"), run)
                else:
                    model = query_arrays.fit_query_arrays(model, run, training, self.max_rank)
        if model.report["uneven_feedback"] > _MAX_UNEVENNESS:
            run.progress.note(
                f"with so high a {option('phi')}, or such distinct topics, M and S are rough approximations; "
                f"{option('keep')} all is exact, and slow"
            )
        yield model, True
