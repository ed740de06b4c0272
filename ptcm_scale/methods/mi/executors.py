"""Where the weighted rows are made and multiplied: here, or on workers that each have the text."""

import operator
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ptcm_scale.counting import PairCounts, worker_batches
from ptcm_scale.linalg import (
    CsrRows,
    CsrSpool,
    DistributedRowBlocks,
    LocalRowBlocks,
    QuantizedMatrix,
    RowBlocks,
)
from ptcm_scale.methods.mi.weighting import PpmiWeighting, WeightedRows
from ptcm_scale.runtime import DaskWorkers, Run, running, worker_budget

Projected = tuple[np.ndarray, np.ndarray]  # some rows times a dense matrix, and the rows' norms
Keep = Callable[[list[PairCounts]], object]


class LocalExecutor:
    """Makes weighted rows in this process, and passes the pairs it counts to `keep` in row order."""

    def __init__(self, weighting: PpmiWeighting, run: Run, keep: Keep = lambda _: None) -> None:
        self.weighting, self._run, self._keep = weighting, run, keep

    def stacked(self, spans: list[slice]) -> tuple[CsrRows, np.ndarray]:
        rows, lengths = CsrSpool(np.float32, self._run.scratch), []
        for block in self._run.pool.map(operator.call, self.weighting.blocks(spans, self._run)):
            rows.append(block.rows)
            lengths.append(block.lengths)
            self._keep(block.pairs)
            self._run.progress.advance()
        return rows.finish(), np.concatenate(lengths)

    def row_blocks(self, spans: list[slice]) -> tuple[RowBlocks, np.ndarray]:
        """These rows, and their norms."""
        rows, lengths = self.stacked(spans)
        return LocalRowBlocks(rows, self._run.pool, self._run.scratch), lengths

    def products(self, spans: list[slice], operand: QuantizedMatrix) -> Iterator[Projected]:
        """Each range of rows times `operand`. The rows themselves are not kept."""

        def times(make: Callable[[], WeightedRows]) -> tuple[Projected, list[PairCounts]]:
            block = make()
            return (operand.times(block.rows), block.lengths), block.pairs

        for product, pairs in self._run.pool.map(times, self.weighting.blocks(spans, self._run)):
            self._keep(pairs)
            yield product


def _rows_on_worker(weighting: PpmiWeighting, spans: list[slice]) -> WeightedRows:
    pairs: list[PairCounts] = []
    with running(1, worker_budget()) as run:
        return WeightedRows(*LocalExecutor(weighting, run, pairs.extend).stacked(spans), pairs)


def _products_on_worker(
    weighting: PpmiWeighting, operand: QuantizedMatrix, spans: list[slice]
) -> tuple[list[Projected], list[PairCounts]]:
    pairs: list[PairCounts] = []
    with running(1, worker_budget()) as run:
        return list(LocalExecutor(weighting, run, pairs.extend).products(spans, operand)), pairs


def _summary(block: WeightedRows) -> tuple[int, np.ndarray, list[PairCounts]]:
    return block.rows.entries, block.lengths, block.pairs


class ClusterExecutor(LocalExecutor):
    def __init__(self, weighting: PpmiWeighting, workers: DaskWorkers, run: Run, keep: Keep) -> None:
        super().__init__(weighting, run, keep)
        self._workers, self._shared = workers, workers.share(weighting)

    def row_blocks(self, spans: list[slice]) -> tuple[RowBlocks, np.ndarray]:
        submit, batches, entries, lengths = self._workers.submit, worker_batches(spans, self._workers), 0, []
        made = [submit(_rows_on_worker, self._shared, spans=batch) for batch in batches]
        for batch, summary in zip(batches, [submit(_summary, block) for block in made], strict=True):
            more, norms, pairs = self._workers.result(summary)
            entries += more
            lengths.append(norms)
            self._keep(pairs)
            self._run.progress.advance(len(batch))
        blocks = list(map(partial(submit, operator.attrgetter("rows")), made))
        return DistributedRowBlocks(self._workers, blocks, spans[-1].stop, entries), np.concatenate(lengths)

    def products(self, spans: list[slice], operand: QuantizedMatrix) -> Iterator[Projected]:
        shared_operand = self._workers.share(operand)
        submit = partial(self._workers.submit, _products_on_worker, self._shared, shared_operand)
        batches = worker_batches(spans, self._workers)
        for products, pairs in self._workers.results(submit(spans=batch) for batch in batches):
            self._keep(pairs)
            yield from products
