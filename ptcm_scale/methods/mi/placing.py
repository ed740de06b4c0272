"""Where the weighted rows are made and multiplied: here, or on workers that each have the text."""

import operator
from collections.abc import Iterator
from functools import partial

import numpy as np

from ptcm_scale.linalg import Held, Here, Operand, Rows, Spread
from ptcm_scale.methods.mi.weighting import Information, Weights
from ptcm_scale.runtime import Run, Workers, balanced_slices, running

Projected = tuple[np.ndarray, np.ndarray]  # of some rows with a dense matrix; and the rows' norms

_MOST_SPANS = 32  # in a worker's task, which must search the whole text for their words
_MOST_ROWS = 1 << 13  # in one too, since it holds their products


def _stacked(information: Information, spans: list[slice], run: Run) -> Weights:
    lengths = []

    def rows() -> Iterator[Rows]:
        for block in run.pool.map(operator.call, information.blocks(spans, run)):
            lengths.append(block.lengths)
            run.progress.advance()
            yield block.rows

    return Weights(Rows.stacked(rows(), np.float32, run.scratch), np.concatenate(lengths))


class Local:
    def __init__(self, information: Information, run: Run) -> None:
        self.information, self._run = information, run

    def held(self, spans: list[slice]) -> tuple[Held, np.ndarray]:
        """These rows, and their norms."""
        rows, lengths = _stacked(self.information, spans, self._run)
        return Here(rows, self._run.pool, self._run.scratch), lengths

    def products(self, spans: list[slice], operand: Operand) -> Iterator[Projected]:
        """The rows are not kept."""
        yield from self._run.pool.map(
            lambda make: _times(make(), operand), self.information.blocks(spans, self._run)
        )


def _times(block: Weights, operand: Operand) -> Projected:
    return operand.times(block.rows), block.lengths


def _rows_there(information: Information, spans: list[slice]) -> Weights:
    with running(1) as run:
        return _stacked(information, spans, run)


def _products_there(information: Information, operand: Operand, spans: list[slice]) -> list[Projected]:
    with running(1) as run:
        return list(Local(information, run).products(spans, operand))


def _summary(block: Weights) -> tuple[int, np.ndarray]:
    return block.rows.entries, block.lengths


class Remote(Local):
    def __init__(self, information: Information, workers: Workers, run: Run) -> None:
        super().__init__(information, run)
        self._workers, self._shared = workers, workers.share(information)

    def _batches(self, spans: list[slice]) -> list[list[slice]]:
        size = max(1, min(_MOST_SPANS, len(spans) // (2 * self._workers.threads)))
        costs = np.array([max(1 / size, (span.stop - span.start) / _MOST_ROWS) for span in spans])
        return [spans[batch] for batch in balanced_slices(costs, 1)]

    def held(self, spans: list[slice]) -> tuple[Held, np.ndarray]:
        submit, batches, entries, lengths = self._workers.submit, self._batches(spans), 0, []
        made = [submit(_rows_there, self._shared, spans=batch) for batch in batches]
        for batch, summary in zip(batches, [submit(_summary, block) for block in made], strict=True):
            more, norms = self._workers.result(summary)
            entries += more
            lengths.append(norms)
            self._run.progress.advance(len(batch))
        blocks = list(map(partial(submit, operator.attrgetter("rows")), made))
        return Spread(self._workers, blocks, spans[-1].stop, entries), np.concatenate(lengths)

    def products(self, spans: list[slice], operand: Operand) -> Iterator[Projected]:
        submit = partial(self._workers.submit, _products_there, self._shared, self._workers.share(operand))
        for products in self._workers.results(submit(spans=batch) for batch in self._batches(spans)):
            yield from products
