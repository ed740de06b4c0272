"""Where the weighted rows are made and multiplied: here, or on workers that each have the text."""

import operator
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ptcm_scale.counting import Cooccurrences, worker_batches
from ptcm_scale.linalg import Held, Here, Operand, Rows, RowSpool, Spread
from ptcm_scale.methods.mi.weighting import Information, Weights
from ptcm_scale.runtime import Run, Workers, running

Projected = tuple[np.ndarray, np.ndarray]  # of some rows with a dense matrix; and the rows' norms
Keep = Callable[[Cooccurrences], object]


class Local:
    """The pairs that are counted on the way go to `keep`, in the order of their rows."""

    def __init__(self, information: Information, run: Run, keep: Keep = lambda _: None) -> None:
        self.information, self._run, self._keep = information, run, keep

    def _kept(self, pairs: list[Cooccurrences]) -> None:
        for block in pairs:
            self._keep(block)

    def stacked(self, spans: list[slice]) -> tuple[Rows, np.ndarray]:
        rows, lengths = RowSpool(np.float32, self._run.scratch), []
        for block in self._run.pool.map(operator.call, self.information.blocks(spans, self._run)):
            rows.append(block.rows)
            lengths.append(block.lengths)
            self._kept(block.pairs)
            self._run.progress.advance()
        return rows.finish(), np.concatenate(lengths)

    def held(self, spans: list[slice]) -> tuple[Held, np.ndarray]:
        """These rows, and their norms."""
        rows, lengths = self.stacked(spans)
        return Here(rows, self._run.pool, self._run.scratch), lengths

    def products(self, spans: list[slice], operand: Operand) -> Iterator[Projected]:
        """The rows are not kept."""

        def times(make: Callable[[], Weights]) -> tuple[Projected, list[Cooccurrences]]:
            block = make()
            return (operand.times(block.rows), block.lengths), block.pairs

        for product, pairs in self._run.pool.map(times, self.information.blocks(spans, self._run)):
            self._kept(pairs)
            yield product


def _rows_there(information: Information, spans: list[slice]) -> Weights:
    pairs: list[Cooccurrences] = []
    with running(1) as run:
        return Weights(*Local(information, run, pairs.append).stacked(spans), pairs)


def _products_there(
    information: Information, operand: Operand, spans: list[slice]
) -> tuple[list[Projected], list[Cooccurrences]]:
    pairs: list[Cooccurrences] = []
    with running(1) as run:
        return list(Local(information, run, pairs.append).products(spans, operand)), pairs


def _summary(block: Weights) -> tuple[int, np.ndarray, list[Cooccurrences]]:
    return block.rows.entries, block.lengths, block.pairs


class Remote(Local):
    def __init__(self, information: Information, workers: Workers, run: Run, keep: Keep) -> None:
        super().__init__(information, run, keep)
        self._workers, self._shared = workers, workers.share(information)

    def held(self, spans: list[slice]) -> tuple[Held, np.ndarray]:
        submit, batches, entries, lengths = self._workers.submit, worker_batches(spans, self._workers), 0, []
        made = [submit(_rows_there, self._shared, spans=batch) for batch in batches]
        for batch, summary in zip(batches, [submit(_summary, block) for block in made], strict=True):
            more, norms, pairs = self._workers.result(summary)
            entries += more
            lengths.append(norms)
            self._kept(pairs)
            self._run.progress.advance(len(batch))
        blocks = list(map(partial(submit, operator.attrgetter("rows")), made))
        return Spread(self._workers, blocks, spans[-1].stop, entries), np.concatenate(lengths)

    def products(self, spans: list[slice], operand: Operand) -> Iterator[Projected]:
        submit = partial(self._workers.submit, _products_there, self._shared, self._workers.share(operand))
        batches = worker_batches(spans, self._workers)
        for products, pairs in self._workers.results(submit(spans=batch) for batch in batches):
            self._kept(pairs)
            yield from products
