"""M-bar-0, kept apart by the block of the text in which it grew.

Blocks have a fixed number of tokens, which is a power of two. So a text that comes in parts has the same
blocks as one that comes whole: an update fills up the last block, and adds neighbours up as blocks lengthen.
"""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.counting import CooccurrenceCounts, CorpusInfo, InvertedIndex, Occurrences, PairCounter
from ptcm_scale.linalg import BLOCK_ENTRIES, CsrRows, CsrSpool, products, reciprocal, sums
from ptcm_scale.methods.paper.state import phi_after
from ptcm_scale.runtime import SERIAL, Run, Scratch, balanced_slices, slices
from ptcm_scale.store import Arrays


class BlockMargins(NamedTuple):
    """Sums for each word in one block."""

    uses: np.ndarray
    fed_uses: np.ndarray  # phi, summed over the uses but the first of all
    rows: np.ndarray
    fed_rows: np.ndarray  # the part of `rows` that is feedback
    columns: np.ndarray


class Block(NamedTuple):
    matrix: CsrRows
    margins: np.ndarray  # a row for each field of BlockMargins

    @classmethod
    def empty(cls, size: int) -> Self:
        return cls(CsrRows.blank(size, 0), np.zeros((len(BlockMargins._fields), size), np.float32))

    def renumbered(self, ids: np.ndarray, size: int) -> Self:
        margins = np.zeros((len(self.margins), size), np.float32)
        margins[:, ids] = self.margins
        return type(self)(sums.renumbered(self.matrix, ids, size), margins)


def whole_text_block(counts: CooccurrenceCounts, phi: float) -> Block:
    """All the counted text as one block."""
    uses, (rows, columns) = counts.vocabulary.counts, counts.margins("drift")
    fed_uses = phi * np.maximum(uses - 1, 0)
    fed_rows = rows * fed_uses.sum() / max(1, uses.sum())
    margins = BlockMargins(uses, fed_uses, rows, fed_rows, columns)
    return Block(counts.matrix("drift"), np.array(margins))


def tokens_per_block(tokens: int, min_blocks: int) -> int:
    return 1 << max(0, (tokens // min_blocks).bit_length() - 1)


def token_spans(stream: np.ndarray, before: int, every: int) -> list[slice]:
    """The stream, cut wherever its tokens and the `before` earlier ones come to a multiple of `every`."""
    cuts = [0]
    for piece in slices(len(stream), 1 << 22):
        places = np.flatnonzero(stream[piece] >= 0)
        cuts += (piece.start + 1 + places[(-before - 1) % every :: every]).tolist()
        before += len(places)
    if (stream[cuts[-1] :] >= 0).any():
        cuts.append(len(stream))
    return [slice(*span) for span in itertools.pairwise(cuts)]


def _counted_block(counter: PairCounter, task: tuple[slice, np.ndarray, np.ndarray]) -> Block:
    """Count the tokens of one span. Their contexts may begin before it."""
    (span, fed_uses, shares), ids, size = task, counter.index.corpus.ids, len(counter.index.counts)
    index = InvertedIndex(EncodedCorpus(ids[span], size), SERIAL)
    positions = index.positions(slice(0, size), SERIAL, Scratch()).astype(np.int64) + span.start
    positions = positions.astype(np.uint32) if len(ids) < 1 << 32 else positions
    matrix = CsrRows.concatenated(
        counter.count(rows, Occurrences(ids, positions, index.starts[rows.start : rows.stop + 1]))[0].weighted
        for rows in balanced_slices(np.minimum(index.counts * counter.lags, size) + 1, 2 * BLOCK_ENTRIES)
    )
    rows, columns = products.margins(matrix, size, SERIAL)
    margins = BlockMargins(index.counts, fed_uses, rows, matrix.to_scipy(size) @ shares, columns)
    return Block(matrix, np.array(margins, np.float32))


def counted_blocks(
    corpus_info: CorpusInfo, stream: np.ndarray, spans: list[slice], earlier_uses: np.ndarray, run: Run
) -> Iterator[Block]:
    """A Block for each span of the stream."""
    size = len(earlier_uses)

    def with_feedback() -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Each span, with each word's `fed_uses` there, and its latest share of feedback."""
        learned, met, shares = int(earlier_uses.sum()), earlier_uses > 0, np.zeros(size, np.float32)
        for span in spans:
            words = stream[span][stream[span] >= 0]
            uses = np.bincount(words, minlength=size)
            phis = np.bincount(words, phi_after(corpus_info.settings, learned + np.arange(len(words))), size)
            fed_uses = phis * (1 - ~met * reciprocal(uses))
            shares = np.where(uses > 0, fed_uses * reciprocal(uses), shares).astype(np.float32)
            yield span, fed_uses, shares
            learned, met = learned + len(words), met | (uses > 0)

    counter = PairCounter(InvertedIndex(EncodedCorpus(stream, size), run.pool), corpus_info.drift)
    return run.pool.map(partial(_counted_block, counter), with_feedback())


class Increments(NamedTuple):
    """The blocks of M-bar-0. Block 0 holds any text that was learned before the model had blocks."""

    matrix: CsrRows  # the blocks' rows, one block after another
    margins: np.ndarray  # each block's

    @classmethod
    def of(cls, arrays: Arrays, size: int) -> Self:
        margins = arrays["increments.margins"]
        arrays.require(margins.shape[1:] == (len(BlockMargins._fields), size), "increments.margins")
        return cls(arrays.matrix("increments", len(margins) * size, size), margins)

    @classmethod
    def summed(cls, numbered: Iterator[tuple[int, Block]], run: Run) -> Self:
        """Stack blocks that come in order, adding up those with the same number."""
        spool, margins = CsrSpool(np.float32, run.scratch, lasting=True), []
        for _, alike in itertools.groupby(numbered, lambda item: item[0]):
            matrices, own = zip(*(block for _, block in alike), strict=True)
            if len(matrices) > 1:
                matrices = (sums.add_matrices(matrices, np.float32, run.pool, Scratch()),)
            spool.append(matrices[0])
            margins.append(np.sum(own, 0, dtype=np.float32))
        return cls(spool.finish(), np.array(margins))

    @property
    def blocks(self) -> list[Block]:
        spans = slices(self.matrix.size, self.margins.shape[2])
        return [Block(self.matrix.block(span), own) for span, own in zip(spans, self.margins, strict=True)]

    @property
    def totals(self) -> BlockMargins:
        return BlockMargins(*self.margins.sum(0, dtype=float))
