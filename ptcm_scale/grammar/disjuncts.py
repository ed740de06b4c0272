"""Count disjuncts and connectors (sections 4.1 and 5.3), and weigh them (4.8 and 6.1)."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora import WordFrequencies, WordTable
from ptcm_scale.grammar.parsing import Parses
from ptcm_scale.grammar.similarity_measures import indicator
from ptcm_scale.linalg import Csr, CsrRows, offsets_of
from ptcm_scale.runtime import Run, slices

Encoded = tuple[np.ndarray, np.ndarray]  # disjuncts as bytes, and the start and end of each
_MAX_PENDING_CELLS = 1 << 22
_PRIOR_TOKENS = 20.0  # smooths a sense's disjuncts towards those of its class


def encode(labels: np.ndarray, heads: np.ndarray, starts: np.ndarray) -> Encoded:
    connectors, edges = np.empty(3 * len(labels), labels.dtype), np.empty(2 * len(labels), np.int64)
    kernels.disjuncts.cut_links(labels, heads, starts, connectors, edges)
    return connectors.view(np.uint8), edges


def ranges(firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The concatenation of range(first, first + length) for each first and length."""
    return np.arange(lengths.sum()) + np.repeat(firsts - offsets_of(lengths)[:-1], lengths)


def count_ids(stream: np.ndarray, size: int) -> np.ndarray:
    """How often each id below `size` occurs. Sentence boundaries (-1) are not counted."""
    counts = (np.bincount(stream[part] + 1, minlength=size + 1)[1:] for part in slices(len(stream), 1 << 22))
    return sum(counts, np.zeros(size, np.int64))


def count_cells(entries: Iterable[tuple[np.ndarray, np.ndarray]], rows: int) -> Csr:
    """How often each (row, column) occurs."""
    from scipy.sparse import csr_matrix

    total, waiting = csr_matrix((rows, 1)), [np.zeros(0, np.int64)]

    def flush() -> Csr:
        keys, counts = np.unique(np.concatenate(waiting), return_counts=True)
        del waiting[1:]
        columns = keys & 0xFFFFFFFF
        total.resize(rows, max(total.shape[1], columns.max(initial=0) + 1))
        starts = np.searchsorted(keys >> 32, np.arange(rows + 1))
        return total + csr_matrix((counts, columns, starts), total.shape)

    for row, column in entries:
        waiting.append(row.astype(np.int64) << 32 | column)
        if sum(map(len, waiting)) > _MAX_PENDING_CELLS:
            total = flush()
    return flush()


def intern(labels: np.ndarray, parses: Parses, run: Run) -> tuple[WordFrequencies, np.ndarray]:
    """The distinct disjuncts, and the index of each token's disjunct. Connectors are named by `labels`."""
    table = WordTable(1 << 16)

    def encode_part(part: tuple[slice, np.ndarray]) -> Encoded:
        span, starts = part
        return encode(labels[span], parses.steps[span], starts)

    def found() -> Iterator[np.ndarray]:
        for disjuncts in run.pool.map(encode_part, parses.parts()):
            run.scratch.require(table.footprint, f"the {table.size:,} disjuncts found so far")
            yield table.intern(*disjuncts)

    numbers = run.scratch.joined(found(), np.int32)
    return table.frequencies(), numbers


def count(owners: np.ndarray, numbers: np.ndarray, rows: int) -> Csr:
    """N(w, d), from each token's row and disjunct."""
    return count_cells(((owners[part], numbers[part]) for part in slices(len(owners), 1 << 20)), rows)


def sparsity(matrix: Csr) -> float:
    """log2(rows * columns / nonzeros), over the rows and columns in use (section 6.1)."""
    rows, columns = np.count_nonzero(np.diff(matrix.indptr)), np.count_nonzero(np.bincount(matrix.indices))
    return math.log2(int(rows) * int(columns) / matrix.nnz) if matrix.nnz else 0.0


class Disjuncts:
    """N(sense, d), where the connectors of d name classes."""

    def __init__(self, kinds: WordFrequencies, matrix: CsrRows, classes: np.ndarray) -> None:
        self.kinds, self.matrix, self._classes = kinds, matrix, classes

    def connectors(self, disjunct: int) -> tuple[list[int], list[int]]:
        """The classes on the left and on the right, nearest first."""
        start, stop = self.kinds.offsets[disjunct : disjunct + 2]
        lefts, *classes = self.kinds.text[start:stop].view("<u2").tolist()
        return classes[:lefts], classes[lefts:]

    @cached_property
    def by_class(self) -> Csr:
        members = indicator(self._classes, int(self._classes.max()) + 1).T.tocsr()
        return (members @ self.matrix.to_scipy(self.kinds.size)).sorted_indices()

    @cached_property
    def _table(self) -> WordTable:
        return WordTable.of(self.kinds)

    @cached_property
    def _totals(self) -> tuple[np.ndarray, np.ndarray]:
        by_sense = np.asarray(self.matrix.to_scipy(self.kinds.size).sum(1)).ravel()
        return by_sense, np.bincount(self._classes, by_sense)

    def information(self, senses: np.ndarray, disjuncts: Encoded) -> np.ndarray:
        """MI(w, d) of section 4.8, smoothed towards the class and then towards chance.

        A disjunct that was never seen scores as if it had occurred once, with another class.
        """
        found, classes = self._table.intern(*disjuncts, adding=False), self._classes[senses]
        seen, found = found >= 0, np.maximum(found, 0)
        by_sense, by_class = self._totals
        chance = np.where(seen, self.kinds.counts[found], 1) / by_sense.sum()
        shared = CsrRows(self.by_class.indptr, self.by_class.indices, self.by_class.data)
        in_class = (seen * shared.entries_at(classes, found) + chance) / (by_class[classes] + 1)
        own = seen * self.matrix.entries_at(senses, found)
        return np.log2((own + _PRIOR_TOKENS * in_class) / (by_sense[senses] + _PRIOR_TOKENS) / chance)
