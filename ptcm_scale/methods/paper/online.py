"""`ptcm`: the paper's online model. It runs token by token on a small vocabulary, and else block by block."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.counting import DRIFT_ENTRIES, Counted, summed
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.kernels import PANEL
from ptcm_scale.linalg import Rows, one_hot
from ptcm_scale.methods.fitted import Fitted
from ptcm_scale.methods.paper import summaries
from ptcm_scale.methods.paper.accumulated import Accumulated, Accumulators
from ptcm_scale.methods.paper.block_loop import BlockLoop
from ptcm_scale.methods.paper.blockwise import Blockwise
from ptcm_scale.methods.paper.exact import ExactLoop
from ptcm_scale.methods.paper.fitted import DEFAULTS, gram_sums, phi_after
from ptcm_scale.methods.paper.increments import (
    Increments,
    counted_blocks,
    empty_block,
    token_spans,
    tokens_per_block,
    whole_text_block,
)
from ptcm_scale.methods.paper.profiles import landmarks
from ptcm_scale.methods.paper.several import PaperMethod, Stage
from ptcm_scale.methods.paper.vectors import low_rank_vectors
from ptcm_scale.methods.protocol import History
from ptcm_scale.runtime import SERIAL, Run, flush_in_background, running, slices
from ptcm_scale.runtime.mapping import releasing_pages
from ptcm_scale.settings import Choices, Settings
from ptcm_scale.store import NO_CHECKPOINTS, Arrays, Json, flattened, replayed_text

AUTOMATIC_DECAY = 2_000_000  # under phi="auto", the tokens after which phi has halved

# Without `keep`:
MOST_EXACT_WORDS = 1000
MOST_WRITTEN_OUT_WORDS = 3000  # up to which M-bar and S-bar are stored in place of their blocks
_WRITTEN_OUT_BLOCKS, _SHORT_TEXT_BLOCKS, _SHORT_TEXT_TOKENS = 512, 2048, 1 << 17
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


def _with_lazy_vectors(model: Fitted, later: Later) -> Fitted:
    def vectors(run: Run) -> dict[str, np.ndarray]:
        return {"vectors": low_rank_vectors(model.m, model.weights, model.census.settings.dim, run)}

    arrays = _lazy(["vectors"], vectors, later) | {"gram.sums": lambda: gram_sums(model.m, SERIAL)}
    return type(model)(model.counted, arrays | model.arrays, model.report)


class _Learning:
    """A stream of word ids, on top of an earlier model if there is one."""

    def __init__(self, counted: Counted, stream: np.ndarray, earlier: Fitted | None) -> None:
        self.counted, self.stream, self.earlier = counted, stream, earlier
        self.settings, self.size = settings, size = counted.census.settings, counted.census.vocabulary.size
        self.before = earlier.report["tokens_learned"] if earlier else 0
        added = sum(int(np.count_nonzero(stream[span] >= 0)) for span in slices(len(stream), 1 << 22))
        self.exact = settings.keep == "all" or size <= int(settings.keep or MOST_EXACT_WORDS)
        self.exact &= not earlier or earlier.report["exact"]
        if settings.start == "uniform" and not self.exact:
            raise PtcmError(f"{option('start')} uniform needs the exact loop: set {option('keep')} to all")
        in_blocks = earlier.report if isinstance(earlier, Blockwise) else {}
        self.written_out = self.exact or not (settings.keep or in_blocks or size > MOST_WRITTEN_OUT_WORDS)
        usual = min(_MOST_BLOCKS, max(_LEAST_BLOCKS, _BLOCKS_TIMES_WORDS // size))
        finest = _SHORT_TEXT_BLOCKS if self.before + added < _SHORT_TEXT_TOKENS else _WRITTEN_OUT_BLOCKS
        self.least_blocks = finest if self.written_out else int(settings.keep or usual)
        self.in_blocks_before, earlier_length = (
            in_blocks.get("tokens_in_blocks", 0),
            in_blocks.get("tokens_per_block", 1),
        )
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

    def _ids(self, earlier: Fitted) -> np.ndarray:
        return self.counted.census.vocabulary.ids_of(earlier.census.vocabulary)

    def first(self) -> Accumulators | None:
        """The earlier model's written-out matrices, in today's ids."""
        earlier = self.earlier
        if not isinstance(earlier, Accumulated | Blockwise):
            return None
        found = earlier.accumulators if isinstance(earlier, Accumulated) else earlier.first
        return found.renumbered(self._ids(earlier), self.size) if found else None

    def exact_loop(self, run: Run) -> ExactLoop:
        return ExactLoop(self.counted.census, self.stream, run, self.first(), self.before)

    def increments(self, run: Run) -> Increments:
        earlier, size, blocks = self.earlier, self.size, -(-self.in_blocks // self.per_block)
        run.scratch.require(
            size * (_BYTES_PER_BLOCK_AND_WORD * blocks + _BYTES_PER_WORD),
            f"the online model with {option('keep')} {self.least_blocks} on {size:,} words",
        )
        old, uses, merged = [empty_block(size)], np.zeros(size), 1
        ids = self._ids(earlier) if earlier else np.arange(size)
        if earlier:
            uses[ids] = earlier.census.vocabulary.counts
        if isinstance(earlier, Blockwise):
            old, merged = earlier.increments.blocks, self.per_block // earlier.report["tokens_per_block"]
        elif earlier:
            old = [whole_text_block(earlier.counted, (earlier.phi + float(self.settings.phi)) / 2)]
        spans = token_spans(self.stream, self.in_blocks_before, self.per_block)
        numbered = itertools.chain(
            (
                (-(-i // merged), b)
                for i, b in enumerate(run.pool.map(lambda b: b.renumbered(ids, size), old))
            ),
            enumerate(
                counted_blocks(self.counted.census, self.stream, spans, uses, run),
                1 + self.in_blocks_before // self.per_block,
            ),
        )
        return Increments.summed(run.progress.track("blocks", numbered, len(old) + len(spans)), run)

    def written_out_arrays(self, run: Run) -> Found:
        if self.exact:
            loop = self.exact_loop(run)
            list(loop.run(NO_CHECKPOINTS, None))
            return loop.accumulators().arrays, {}
        blockwise = BlockLoop(self.increments(run), self.first(), self.counted.census)
        m_bar, s_bar_transposed = (run.scratch.empty((self.size, self.size)) for _ in range(2))
        steps = slices(self.size, PANEL * run.pool.threads)
        for columns in run.progress.track("learn", steps, len(steps)):
            cues = one_hot(self.size, np.arange(self.size)[columns], np.float32)
            for whole, part in zip((m_bar, s_bar_transposed), blockwise.both(cues, run.pool), strict=True):
                whole[:, columns] = np.maximum(part, 0)
        arrays = Accumulators.of(m_bar, s_bar_transposed, run.scratch).arrays
        uneven = summaries.unevenness(
            s_bar_transposed[:, landmarks(self.size)], arrays["s.sums"], arrays["m.sums"]
        )
        return arrays, {"uneven_feedback": self.report["phi_now"] * uneven}

    def blockwise(self, run: Run) -> Blockwise:
        """With only its increments."""
        arrays, first = flattened(increments=self.increments(run)), self.first()
        flush_in_background(arrays.values())
        arrays |= {f"first.{name}": array for name, array in first.arrays.items()} if first else {}
        return Blockwise(self.counted, arrays, self.report)

    def lazily(self, later: Later) -> Fitted:
        """The model without its vectors. It learns when it is first asked something."""
        if self.written_out:
            arrays = _lazy(Accumulators.names(), lambda run: self.written_out_arrays(run)[0], later)
            return Accumulated(self.counted, arrays, self.report)

        def make(run: Run) -> Arrays:
            model = self.blockwise(run)
            return model.arrays | summaries.Fitting(model, run).feedback()[0]

        names = [*summaries.FEEDBACK, *(f"increments.{part}" for part in (*Rows._fields, "margins"))]
        if isinstance(self.earlier, Accumulated) or (self.earlier and "first" in self.earlier.arrays.groups):
            names += [f"first.{name}" for name in Accumulators.names()]
        return Blockwise(self.counted, _lazy(names, make, later), self.report)

    def counted_until(self, at: int, later: Later) -> Counted:
        counted, earlier = self.counted, self.earlier

        def arrays(run: Run) -> Arrays:
            part = counted.reading(EncodedCorpus(self.stream[:at], self.size), run).counting(run)
            return (summed([earlier.counted, part], part, run) if earlier else part).arrays

        return Counted(counted.census, _lazy({*counted.arrays, *DRIFT_ENTRIES}, arrays, later))


def _finished(model: Accumulated, run: Run) -> Accumulated:
    vectors = low_rank_vectors(model.m, model.weights, model.census.settings.dim, run)
    arrays = model.arrays | {"gram.sums": gram_sums(model.m, run.pool), "vectors": vectors}
    model = Accumulated(model.counted, arrays, model.report)
    return model.with_profiles(model.s_rows(landmarks(model.size)), model.background())


def _learned_again(counted: Counted, arrays: Arrays, report: Mapping[str, Json]) -> Fitted:
    """A model of 0.2.0 that has its text in place of S. Its vectors and profiles stay."""
    census = counted.census
    stream = replayed_text(
        arrays, census.vocabulary.size, census.drift.lags(1 << 20) if census.drift.carry else 1
    )
    model = _Learning(counted, stream, None).lazily(partial(running, bars=True))
    kept = arrays.without(arrays.groups - {"vectors", "profiles", "text"})
    outdated = ("uneven_feedback", "rank", "rank_error")
    report = {name: value for name, value in report.items() if name not in outdated} | model.report
    return _with_lazy_vectors(type(model)(counted, model.arrays | kept, report), running)


class Online(PaperMethod):
    name, sequential, own_settings = "ptcm", True, ("keep", "start", "phi_decay")
    defaults: Choices = {**DEFAULTS, "start": "zero"}

    def settled(self, settings: Settings, tokens: int) -> Settings:
        return replace(settings, phi=0.4, phi_decay=settings.phi_decay or AUTOMATIC_DECAY)

    def opened_one(self, counted: Counted, arrays: Arrays, report: Mapping[str, Json]) -> Fitted:
        if "increments" in arrays.groups:
            return Blockwise(counted, arrays, report)
        return (Accumulated if "semantic" in arrays.groups else _learned_again)(counted, arrays, report)

    def stages(self, counted: Counted, run: Run, history: History) -> Iterator[Stage]:
        earlier, checkpoints, watcher, added = history
        assert added and added.index
        learning = _Learning(counted, stream := added.index.corpus.ids, earlier)
        later = partial(running, run.pool.threads, run.scratch.budget, run.scratch.folder)
        if learning.exact:
            loop = learning.exact_loop(run)
            for _ in loop.run(checkpoints, watcher.every if watcher else None):
                so_far, report = learning.counted_until(loop.at, later), learning.report_after(loop.learned)
                yield (
                    _with_lazy_vectors(Accumulated(so_far, loop.accumulators().arrays, report), later),
                    False,
                )
            yield _finished(Accumulated(counted, loop.accumulators().arrays, learning.report), run), True
            return
        for span in token_spans(stream, learning.before, watcher.every) if watcher else ():
            part = _Learning(learning.counted_until(span.stop, later), stream[: span.stop], earlier)
            if watcher and not part.report["tokens_learned"] % watcher.every:
                yield _with_lazy_vectors(part.lazily(later), later), False
        model: Fitted
        if learning.written_out:
            arrays, report = learning.written_out_arrays(run)
            model = _finished(Accumulated(counted, arrays, learning.report | report), run)
        else:
            with releasing_pages(above=_RESIDENT_BYTES_PER_WORD * max(learning.size, 1 << 16)):
                model = learning.blockwise(run)
                if isinstance(earlier, Blockwise) and summaries.is_small_update(model, earlier):
                    model = summaries.brought_up_to_date(model, earlier, added.matrix("drift"), run)
                else:
                    model = summaries.summarised(model, run, history)
        if model.report["uneven_feedback"] > _MOST_UNEVEN:
            run.progress.note(
                f"with so high a {option('phi')}, or such distinct topics, M and S are rough approximations; "
                f"{option('keep')} all is exact, and slow"
            )
        yield model, True
