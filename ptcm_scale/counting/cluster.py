"""Tokenize and count on a Dask cluster."""

import operator
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ptcm_scale.corpora import (
    Lexicon,
    Part,
    ReadingOptions,
    Text,
    Tokenizer,
    Tokens,
    find_mends,
    mended,
    share_out,
    tokenize_part,
)
from ptcm_scale.counting.census import Rules, keeps_text
from ptcm_scale.counting.counted import Census, Counted
from ptcm_scale.counting.drift import Drift
from ptcm_scale.counting.kept_text import KeptText
from ptcm_scale.counting.matrices import count_shard, count_type
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.linalg import Rows, add_block
from ptcm_scale.runtime import SERIAL, Run, Scratch, Workers, balanced_slices, running, slices

if TYPE_CHECKING:
    from distributed import Future

_SMALLEST_PART, _LARGEST_PART = 1 << 18, 1 << 27  # bytes of text
_MOST_BLOCKS, _BLOCK_ENTRIES = 512, 1 << 23

Block = dict[str, Rows]  # the same rows of each matrix


class _Read(NamedTuple):
    tokens: Tokens
    report: tuple[list[Lexicon], list[str], bool]  # its words, its notes, and whether it held fields


def _read(part: Part, options: ReadingOptions, tokenizer: Tokenizer) -> _Read:
    with running(1) as run:
        tokens, structured = tokenize_part(part, options, tokenizer, run)
    return _Read(tokens, (tokens.lexicons, run.progress.notes, structured))


def _renumber(read: _Read, words: Lexicon, mends: Mapping[str, str]) -> np.ndarray:
    return read.tokens.with_mends(mends).stream(words, SERIAL, Scratch())


def _count(
    stream: np.ndarray, before: np.ndarray, drifts: dict[str, Drift], spans: list[slice]
) -> list[Block]:
    """`before` is the end of the stream so far, since contexts run on across a cut in a file."""
    ids = np.concatenate([before, stream])
    with running(1) as run:
        matrices = count_shard(ids, slice(len(before), len(ids)), spans[-1].stop, drifts, np.float64, run)
    return [{name: matrix.block(span).trimmed() for name, matrix in matrices.items()} for span in spans]


def _reduce(*blocks: Block, size: int) -> Block:
    same, total = np.arange(size, dtype=np.int32), {}
    for name, first in blocks[0].items():
        summed = add_block([(block[name], same[: first.size], same) for block in blocks], size, np.float64)
        total[name] = Rows(*(array.copy() for array in summed.trimmed()))
    return total


class RemoteTokens:
    """A text whose tokens stay on the workers. They are read when they are first needed."""

    def __init__(self, workers: Workers, text: Text, tokenizer: Tokenizer) -> None:
        if not text.inputs:
            raise PtcmError(f"{text.name}: a cluster needs files that its workers can open")
        self.workers, self._text, self._tokenizer = workers, text, tokenizer

    def count(self, rules: Rules, run: Run) -> Counted:
        for name, used in {"phrases": rules.phrases, "carry": rules.census.settings.carry}.items():
            if used:
                raise PtcmError(f"{option(name)} cannot be used on a cluster")
        counted, streams = self._streams(rules, run)
        if not keeps_text(rules, counted.census, run.scratch):
            return counted.with_matrices(self._matrices(counted.census, streams, run))
        pieces = run.progress.track("gather", map(self.workers.result, streams), len(streams))
        return replace(counted, arrays=counted.arrays | KeptText.arrays_of(pieces, run.scratch))

    def _streams(self, rules: Rules, run: Run) -> tuple[Counted, list["Future"]]:
        """The census, and each part's ids in its vocabulary."""
        text, submit, total = (
            self._text,
            self.workers.submit,
            sum(source.size or 0 for source in self._text.inputs),
        )
        part_bytes = min(_LARGEST_PART, max(_SMALLEST_PART, total // (4 * self.workers.threads)))
        parts = share_out(text.inputs, part_bytes, text.options, self._tokenizer, run.progress)
        reads = [submit(_read, part=part, options=text.options, tokenizer=self._tokenizer) for part in parts]
        lexicons, structured = [], False
        for report in run.progress.track(
            "read", [submit(operator.attrgetter("report"), r) for r in reads], len(reads)
        ):
            found, notes, held_fields = self.workers.result(report)
            lexicons += [Lexicon(*run.scratch.spill(*lexicon)) for lexicon in found]
            structured |= held_fields
            for note in notes:
                run.progress.note(note)
        text.options.check_field_was_used(structured)
        with run.progress.stage("vocabulary"):
            mends = find_mends(lexicons, self._tokenizer, rules.known)
            counted = rules.take([mended(lexicon, mends) for lexicon in lexicons], text.name, run)
        words, shared = map(self.workers.share, (counted.census.vocabulary.lexicon, mends))
        return counted, [submit(_renumber, read, words, shared) for read in reads]

    def _matrices(self, census: Census, streams: list["Future"], run: Run) -> dict[str, Rows]:
        submit, words, lags = self.workers.submit, census.vocabulary, census.drift.lags(census.tokens)
        ends = list(
            map(self.workers.result, [submit(operator.itemgetter(slice(-lags, None)), s) for s in streams])
        )
        costs, dtype = np.minimum(words.counts * lags, words.size), count_type(words.counts)
        block_cost = max(
            costs.sum() / _MOST_BLOCKS, min(_BLOCK_ENTRIES, costs.sum() / (2 * self.workers.threads))
        )
        spans, before = balanced_slices(costs, block_cost), np.zeros(0, np.int32)
        drifts = census.drifts
        totals: list[list[Future]] = [[] for _ in spans]
        with run.progress.stage("count", len(streams)):
            # In waves, so that the workers hold the running totals and only a few parts' counts.
            for wave in slices(len(streams), 2 * self.workers.threads):
                for stream, end in zip(streams[wave], ends[wave], strict=True):
                    shard = submit(_count, stream, before=before, drifts=drifts, spans=spans)
                    before = np.concatenate([before, end])[-lags:]
                    for number, blocks in enumerate(totals):
                        blocks.append(submit(operator.itemgetter(number), shard))
                del shard
                totals = [[submit(_reduce, *blocks, size=words.size)] for blocks in totals]
                self.workers.wait(total for (total,) in totals)
                run.progress.advance(wave.stop - wave.start)

        def fetch(name: str) -> Rows:
            blocks = (self.workers.result(submit(operator.itemgetter(name), total)) for (total,) in totals)
            return Rows.stacked(blocks, dtype, run.scratch, lasting=True)

        return {name: fetch(name) for name in run.progress.track("gather", drifts, len(drifts))}
