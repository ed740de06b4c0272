"""Count disjuncts and connectors (sections 4.1 and 5.3), and weigh them (4.8 and 6.1)."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora import WordFrequencies, WordTable
from ptcm_scale.grammar.parsing import Parses
from ptcm_scale.grammar.similarity_measures import indicator
from ptcm_scale.linalg import Csr, CsrRows
from ptcm_scale.runtime import Run, slices

Cut = tuple[np.ndarray, np.ndarray]  # disjuncts as bytes, and the start and end of each
_SUMMED_AT_ONCE = 1 << 22
_CLASS_WEIGHT = 20.0  # in tokens: how far a sense's disjuncts lean on those of its class


def cut(labels: np.ndarray, heads: np.ndarray, starts: np.ndarray) -> Cut:
    connectors, edges = np.empty(3 * len(labels), labels.dtype), np.empty(2 * len(labels), np.int64)
    kernels.disjuncts.cut_links(labels, heads, starts, connectors, edges)
    return connectors.view(np.uint8), edges


def occurrences(stream: np.ndarray, size: int) -> np.ndarray:
    """Of each number but the negative ones."""
    counts = (np.bincount(stream[part] + 1, minlength=size + 1)[1:] for part in slices(len(stream), 1 << 22))
    return sum(counts, np.zeros(size, np.int64))


def tally(entries: Iterable[tuple[np.ndarray, np.ndarray]], rows: int) -> Csr:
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
        if sum(map(len, waiting)) > _SUMMED_AT_ONCE:
            total = flush()
    return flush()


def numbered(labels: np.ndarray, parses: Parses, run: Run) -> tuple[WordFrequencies, np.ndarray]:
    """The different disjuncts, and which of them each token has. Connectors are named by `labels`."""
    table = WordTable(1 << 16)

    def cut_part(part: tuple[slice, np.ndarray]) -> Cut:
        span, starts = part
        return cut(labels[span], parses.steps[span], starts)

    def found() -> Iterator[np.ndarray]:
        for disjuncts in run.pool.map(cut_part, parses.parts()):
            run.scratch.require(table.footprint, f"the {table.size:,} disjuncts found so far")
            yield table.intern(*disjuncts)

    numbers = run.scratch.joined(found(), np.int32)
    return table.frequencies(), numbers


def count(owners: np.ndarray, numbers: np.ndarray, rows: int) -> Csr:
    """N(w, d), from each token's row and disjunct."""
    return tally(((owners[part], numbers[part]) for part in slices(len(owners), 1 << 20)), rows)


def sparsity(matrix: Csr) -> float:
    """In bits (section 6.1), over the rows and columns in use."""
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

    def information(self, senses: np.ndarray, disjuncts: Cut) -> np.ndarray:
        """MI(w, d) of section 4.8, smoothed towards the class and then towards chance.

        A disjunct that was never seen scores as a single sighting elsewhere would.
        """
        found, classes = self._table.intern(*disjuncts, adding=False), self._classes[senses]
        seen, found = found >= 0, np.maximum(found, 0)
        by_sense, by_class = self._totals
        chance = np.where(seen, self.kinds.counts[found], 1) / by_sense.sum()
        shared = CsrRows(self.by_class.indptr, self.by_class.indices, self.by_class.data)
        in_class = (seen * shared.entries_at(classes, found) + chance) / (by_class[classes] + 1)
        own = seen * self.matrix.entries_at(senses, found)
        return np.log2((own + _CLASS_WEIGHT * in_class) / (by_sense[senses] + _CLASS_WEIGHT) / chance)
