"""Products with the online M-bar and S-bar of a large vocabulary, by one pass over the blocks' increments.

Both matrices are dense, so they are never formed. Three things are approximated: the order inside a block;
a row of M, which is held still until its word's count has grown by some share; and the feedback inside a
prediction, which stands as an even spread over the words met so far.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ptcm_scale import kernels, thresholds
from ptcm_scale.counting import CorpusInfo
from ptcm_scale.kernels import LANES, PANEL
from ptcm_scale.linalg import products, reciprocal, summing_to_one
from ptcm_scale.methods.paper.online.accumulators import Accumulators
from ptcm_scale.methods.paper.online.increments import BlockMargins, Increments
from ptcm_scale.runtime import SERIAL, Pool, Scratch, slices

_MAX_USES_WITH_RECENCY = 128  # a commoner word's row is hardly changed by one use
_ROWS_PER_CHUNK = 64  # given to one thread, so that it reads memory in sequence
_MAX_SINGLE_COLUMNS = 3  # an operand this narrow is faster a column at a time


class _Step(NamedTuple):
    """What the kernels need to know of one block."""

    # The words whose rows of M are renewed; the block of each one's last renewal; and for each its scale
    # after and before, the changes in its sums of feedback and of the direct part, and its `_recency`.
    renewed: tuple[np.ndarray, np.ndarray, np.ndarray]
    # The words in its contexts, each with half the product of its direct shares in t and in M.
    contexts: tuple[np.ndarray, np.ndarray]
    # The words that it uses. For each: its contexts' mass and feedback, per word met; its own share of
    # feedback; the share of its uses in the block that precede one of them; and its contexts' mean mass.
    words: tuple[np.ndarray, np.ndarray]


def _recency(block: BlockMargins, words: np.ndarray, scales: np.ndarray, rho: float) -> np.ndarray:
    """Corrections for a token predicting by half of each row in its block, whatever the order.

    That errs most for neighbours, whose contexts overlap by rho / (1 + rho) times their weight in M-bar-0. So
    these are, for each word's row: the factors of M-bar-0 that it adds too little to the words after it and
    too much to those before it; and what it adds too much to itself.
    """
    tokens, uses, mass = max(1.0, float(block.uses.sum())), block.uses[words], block.rows[words]
    in_one_block = 1 - (1 - rho**tokens) / (tokens * (1 - rho))  # the share of such pairs, by weight
    half = scales * (1 - block.fed_rows[words] * reciprocal(mass)) ** 2 / (2 + 2 * rho)
    half *= scales > 1 / _MAX_USES_WITH_RECENCY
    pairs = half * rho * in_one_block
    return np.column_stack([pairs * mass / uses, pairs, half * (1 - rho) * uses])


def _direct_entries(increments: Increments) -> np.ndarray:
    """The entries of the increments, each less the share that was feedback in its own block."""
    shares, parts = np.zeros(increments.margins.shape[2], np.float32), []
    for matrix, own in increments.blocks:
        block, (_, contexts, weights) = BlockMargins(*own), matrix.trimmed()
        np.divide(block.fed_uses, block.uses, out=shares, where=block.uses > 0)
        parts.append(weights * (1 - shares[contexts]))
    return np.concatenate(parts)


def _steps(margins: np.ndarray, rho: float, mean_shares: bool) -> Iterator[_Step]:
    """Each block's kernel arguments. With `mean_shares`, all of a word's uses have one direct share in M."""
    size, short = margins.shape[2], margins[:, 0].sum() <= thresholds.FINE_RENEWAL_MAX_TOKENS
    min_growth, steady_from = (1 / 16, 2048) if short else (1 / 4, 128)  # common words' rows hardly move
    so_far, (scales, fed, shares, due) = np.zeros(margins.shape[1:]), np.zeros((4, size))
    last, met = np.full(size, -1), 0
    for number, own in enumerate(margins):
        so_far += own
        block, total = BlockMargins(*own), BlockMargins(*so_far)
        words, contexts = np.flatnonzero(block.uses), np.flatnonzero(block.columns)
        uses, rows = block.uses[words], words[(total.uses[words] >= due[words]) & (total.rows[words] > 0)]

        new_scales, count = 1 / total.rows[rows], total.uses[rows]
        more_fed = total.fed_rows[rows] * new_scales - fed[rows]
        changes = np.column_stack([new_scales, scales[rows], more_fed, (last[rows] < 0) - more_fed])
        recency = _recency(block, rows, new_scales, rho) * bool(number)
        changes = np.hstack([changes, recency], dtype=np.float32)
        renewed = (rows, last[rows], changes)
        last[rows], scales[rows], fed[rows] = number, new_scales, fed[rows] + more_fed
        due[rows] = count + np.maximum(1, np.floor(count * np.clip(count / steady_from, min_growth, 1)))

        shares[words] = block.fed_uses[words] / uses
        direct = 1 - shares[contexts]
        if mean_shares:
            direct *= 1 - total.fed_uses[contexts] * reciprocal(total.uses[contexts])
        met, before = int(np.count_nonzero(total.uses)), met
        spread = [mass[words] * 2 / max(1, met + before) for mass in (block.rows, block.fed_rows)]
        about = np.column_stack([*spread, shares[words], (uses - 1) / (2 * uses), block.rows[words] / uses])
        predicting = slice(None if number else 0)  # block 0 has its own accumulators
        yield _Step(
            renewed,
            (np.append(contexts, [size, size + 1]), np.append(direct, [1, 1]) / 2),
            (words[predicting], about[predicting].astype(np.float32)),
        )


def _padded(x: np.ndarray) -> np.ndarray:
    """A copy that has one column, or a multiple of LANES."""
    width = x.shape[1]
    out = np.zeros((len(x), width + -width % LANES * (width > 1)), x.dtype)
    out[:, :width] = x
    return out


class BlockLoop:
    """Products are in float32 if the operand is. Their results do not depend on the threads."""

    def __init__(self, increments: Increments, first: Accumulators | None, corpus_info: CorpusInfo) -> None:
        """`first` holds the accumulators of block 0: the text learned before the model had blocks."""
        self._first = first
        self._matrix = (*increments.matrix[:2], increments.matrix.data)  # Numba takes a plain tuple
        by_word, counts = corpus_info.drift.by_word, corpus_info.vocabulary.counts
        rho = float(by_word @ summing_to_one(counts) if len(by_word) else np.mean(corpus_info.drift.rates))
        copied = increments.matrix.entries <= thresholds.BLOCK_SHARES_MAX_ENTRIES
        self._direct = _direct_entries(increments) if copied else increments.matrix.data
        self._steps = list(_steps(increments.margins, rho, not copied))
        self.size = increments.margins.shape[2]

    def _pass(
        self,
        x: np.ndarray,
        forwards: bool,
        wanted: np.ndarray,
        m_operand: np.ndarray | None = None,
        s_sums: list[np.ndarray] | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Run the kernel over all blocks. Returns its `out`, and the updated copy of `m_operand`."""
        width, first = x.shape[1], self._first
        x, m_rows = _padded(x), _padded(x[:0] if m_operand is None else m_operand)
        out, inputs, used = np.zeros_like(x), np.zeros_like(m_rows), np.asarray(x.any(1))
        tables = products.aligned((3, self.size + 2, x.shape[1]), x.dtype, Scratch())
        tables[:] = 0
        if first and forwards:
            out += first.s_bar_transposed.dot(x, SERIAL)
            m_rows += first.m_bar.dot(x, SERIAL) if len(m_rows) else 0
        kernel = kernels.block_loop.forwards if forwards else kernels.block_loop.backwards
        for number in range(len(self._steps))[:: 1 if forwards else -1]:
            feedback = (m_rows, inputs, s_sums[number] if s_sums else np.zeros(0))
            step = self._steps[number]
            kernel(self._matrix, self._direct, number, *step, x, used, wanted, tables, out, feedback)
        if first and not forwards:
            out += first.s_bar_transposed.transposed_dot(x)
            out += first.m_bar.transposed_dot(m_rows) if len(m_rows) else 0
        return out[:, :width], m_rows[:, :width]

    @cached_property
    def _s_sums(self) -> tuple[np.ndarray, list[np.ndarray]]:
        """The sums of S-bar's columns at the end, and for each block's words as they feed back."""
        by_block = [np.zeros(len(step.words[0])) for step in self._steps]
        sums = self._pass(np.ones((self.size, 1)), True, np.ones(self.size, bool), None, by_block)[0][:, 0]
        return np.where(sums > 1e-9, sums, 0), by_block

    @property
    def s_sums(self) -> np.ndarray:
        return self._s_sums[0]

    def _panels(self, x: np.ndarray) -> tuple[np.ndarray, list[slice]]:
        dtype = np.float32 if x.dtype == np.float32 else np.float64
        wide = x.reshape(self.size, -1).astype(dtype, copy=False)
        return wide, slices(wide.shape[1], 1 if wide.shape[1] <= _MAX_SINGLE_COLUMNS else PANEL)

    def s_bar(
        self, x: np.ndarray, pool: Pool = SERIAL, transposed: bool = False, rows: np.ndarray | None = None
    ) -> np.ndarray:
        """S-bar x, or S-bar' x. If `rows` is given, only those rows are filled in."""
        (wide, panels), rows = self._panels(x), np.arange(self.size) if rows is None else rows
        out, parts = np.zeros(wide.shape, wide.dtype), max(1, pool.threads // max(1, len(panels)))
        owners = rows // _ROWS_PER_CHUNK % parts

        def fill(task: tuple[slice, np.ndarray]) -> None:
            (columns, own), wanted = task, np.zeros(self.size, bool)
            wanted[own] = True
            out[own, columns] = self._pass(wide[:, columns], transposed, wanted)[0][own]

        pool.each(fill, [(columns, rows[owners == part]) for columns in panels for part in range(parts)])
        return out.reshape(x.shape)

    def both(self, x: np.ndarray, pool: Pool, width: int = PANEL) -> tuple[np.ndarray, np.ndarray]:
        """M-bar x and S-bar' x, with `width` columns for each thread."""
        (wide, _), everyone = self._panels(x), np.ones(self.size, bool)
        m_out, s_out = np.empty((2, *wide.shape), wide.dtype)
        s_sums = self._s_sums[1]

        def fill(columns: slice) -> None:
            part = wide[:, columns]
            zeros = np.zeros(part.shape, part.dtype)
            s_out[:, columns], m_out[:, columns] = self._pass(part, True, everyone, zeros, s_sums)

        pool.each(fill, slices(wide.shape[1], width))
        return m_out.reshape(x.shape), s_out.reshape(x.shape)

    def m_bar_transposed(self, x: np.ndarray, pool: Pool) -> np.ndarray:
        (wide, panels), everyone = self._panels(x), np.ones(self.size, bool)
        out, s_sums = np.empty(wide.shape, wide.dtype), self._s_sums[1]

        def fill(columns: slice) -> None:
            part = wide[:, columns]
            out[:, columns] = self._pass(np.zeros(part.shape, part.dtype), False, everyone, part, s_sums)[0]

        pool.each(fill, panels)
        return out.reshape(x.shape)
