"""The state of the online model while it learns: exact and dense at first, bounded and sparse after.

Words are numbered by first appearance, and nothing depends on words or tokens still to come. That
is why learning can pause anywhere and go on to the same result.
"""

from collections.abc import Mapping

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.counting import Drift
from ptcm_scale.errors import option
from ptcm_scale.linalg import Factored, Rows, offsets_of, products, reciprocal, summing_to_one, sums
from ptcm_scale.methods.paper.accumulator import Accumulator
from ptcm_scale.runtime import Run, Scratch
from ptcm_scale.settings import Settings
from ptcm_scale.store import Arrays, Json, flattened

EXACT_UP_TO, DEFAULT_KEEP = 1000, 32  # without `keep`: the words learned exactly; the bound after
ACCUMULATORS = ("direct", "fed", "semantic")  # M-bar's two parts, and S-bar transposed
_RUNNING_SUMS = ("m", "s", "predicted", "fed", "contexts", "columns")
_ROW_LIMIT = 8  # times `keep`: the entries that a row of `fed` or `semantic` holds after a refresh
_GROWTH = 16  # heads are refreshed each time the text has grown by this part of itself
_MOST_APPENDED = 1 << 25  # entries between refreshes
_CALL_WORK = 1 << 27  # multiplications in one kernel call

Heads = tuple[np.ndarray, np.ndarray]


def phi_after(settings: Settings, learned: np.ndarray | int) -> np.ndarray:
    return np.float64(settings.phi) / np.asarray(1 + learned / (settings.phi_decay or np.inf))


def _sparse(dense: np.ndarray, size: int, scratch: Scratch) -> Rows:
    def block(span: slice) -> Rows:
        rows, columns = np.nonzero(dense[span])
        indptr = offsets_of(np.bincount(rows, minlength=span.stop - span.start))
        return Rows(indptr, columns.astype(np.int32), dense[span][rows, columns])

    blocks = [*map(block, products.dense_slices(dense)), Rows.blank(size - len(dense), 0)]
    return Rows.stacked(blocks, np.float64, scratch)


class Learner:
    def __init__(self, settings: Settings, drift: Drift, size: int, tokens: int, run: Run) -> None:
        """`drift` is in order of first appearance, and `tokens` bounds the length of a context."""
        self._settings, self._drift, self.size = settings, drift, size
        self._pool, self._scratch, self._advance = run.pool, run.scratch, run.progress.advance
        self._rates = np.ascontiguousarray(drift.table(size))
        limit = size if settings.keep == "all" else int(settings.keep or EXACT_UP_TO)
        self._dense_size, self.keep = min(size, limit), min(size, limit if settings.keep else DEFAULT_KEEP)
        self.exact, self.learned, self.met, self._refresh_at = True, 0, 0, 0
        self._shares = np.zeros(drift.lags(tokens) + 1)
        self._vectors = {name: np.zeros(size) for name in _RUNNING_SUMS}
        self._background_sum = 0.0
        self._heads: dict[str, Heads] = {}
        self._sparse: dict[str, Accumulator] = {}
        dense = self._dense_size
        run.scratch.require(
            8 * dense * (5 * dense + len(self._shares)) + (dense < size) * 16 * size * self.keep,
            f"the online loop with {option('keep')} {settings.keep or DEFAULT_KEEP} on {size:,} words",
        )
        self._m_transposed, self._s_transposed = np.zeros((2, dense, dense))
        self._inputs = np.zeros((len(self._shares), dense))

    def start_uniform(self) -> None:
        self.met = self.size
        self._m_transposed[:] = self._s_transposed[:] = 1 / self.size
        self._vectors["m"][:] = self._vectors["s"][:] = 1

    def learn(self, ids: np.ndarray, start: int, stop: int) -> int:
        """Learn a stretch from `start`, ending at `stop` or before. Returns where it ended."""
        if self.exact:
            step = _CALL_WORK // (self._dense_size * (self._dense_size + len(self._shares)))
            stop = min(stop, start + max(1, min(step, 1 << 20)))
            beyond = np.flatnonzero(ids[start:stop] >= self._dense_size)
            stop = start + beyond[0] if len(beyond) else stop
            first = 1 / self.size if self._settings.start == "uniform" else 0.0
            matrices = (self._m_transposed, self._vectors["m"], self._s_transposed, self._vectors["s"])
            stretch = self._stretch(ids, start, stop)
            kernels.online.learn_exactly(*stretch, first, self._inputs, self._shares, *matrices, self.met)
            if len(beyond):
                self._become_bounded()
            return stop
        if self.learned >= self._refresh_at:
            self._refresh()
        words = np.flatnonzero(ids[start:stop][: 2 * (self._refresh_at - self.learned) + 64] >= 0)
        if not len(words):
            return min(stop, start + 64)
        stop = start + words[: self._refresh_at - self.learned][-1] + 1
        self._learn_bounded(ids, start, stop)
        return stop

    def _stretch(
        self, ids: np.ndarray, start: int, stop: int
    ) -> tuple[np.ndarray, int, int, np.ndarray, float, float, np.ndarray]:
        """The kernels' first arguments. The stretch counts as learned from here on."""
        words = ids[start:stop] >= 0
        phis = phi_after(self._settings, self.learned + np.cumsum(words) - words)
        self.learned += int(words.sum())
        self.met = max(self.met, int(ids[start:stop].max(initial=-1)) + 1)
        self._advance(stop - start)
        return ids, int(start), int(stop), self._rates, self._drift.tail, self._drift.carry, phis

    def _learn_bounded(self, ids: np.ndarray, start: int, stop: int) -> None:
        counts = np.bincount(ids[start:stop] + 1, minlength=self.size + 1)[1:]
        for name, room in zip(ACCUMULATORS, (len(self._shares), self.keep, self.keep), strict=True):
            self._sparse[name].make_room(counts * room)
        step = max(1, _CALL_WORK // 4 // (self.keep * (self.keep + 2 * len(self._shares))))
        (direct, fed, semantic), state = (self._sparse[name].arrays for name in ACCUMULATORS), self._vectors
        read_outs = (state["m"], state["s"], self._heads["m"], self._heads["s"], state["columns"])
        for at in range(start, stop, step):
            stretch = self._stretch(ids, at, min(stop, at + step))
            kernels.online.learn_bounded(
                *stretch, self._shares, direct, fed, semantic, *read_outs, self._background_sum
            )

    def matrices(self) -> dict[str, Rows]:
        if not self.exact:
            found = self._pool.map(lambda name: self._sparse[name].rows(), ACCUMULATORS)
            return dict(zip(ACCUMULATORS, found, strict=True))
        dense = (self._m_transposed.T, np.zeros((0, 0)), self._s_transposed)
        return dict(zip(ACCUMULATORS, (_sparse(d, self.size, self._scratch) for d in dense), strict=True))

    def _accumulate(self, matrices: Mapping[str, Rows]) -> None:
        self._sparse = {name: Accumulator(rows, self._pool, self._scratch) for name, rows in matrices.items()}
        self._m_transposed = self._s_transposed = self._inputs = np.zeros((0, 0))
        self.exact = False

    def _become_bounded(self) -> None:
        self._vectors["predicted"][: self._dense_size] = self._s_transposed.sum(0)
        self._vectors["contexts"][: self._dense_size] = self._m_transposed.sum(1)
        self._accumulate(self.matrices())

    def cut_mass(self, matrices: Mapping[str, Rows]) -> dict[str, np.ndarray]:
        """For M and S: each word's cut mass, and the background over which it is spread.

        The background is what the vectors would have added up to, less what was kept of them.
        """
        pool, state, nothing = self._pool, self._vectors, np.zeros(self.size)
        if self.exact:
            return dict.fromkeys(("m.cut", "m.background", "s.cut", "s.background"), nothing)
        (direct, direct_columns), (fed, fed_columns), (semantic, semantic_columns) = (
            products.margins(matrices[name], self.size, pool) for name in ACCUMULATORS
        )
        m_cut, s_cut = np.maximum(state["m"] - direct - fed, 0), np.maximum(state["s"] - semantic, 0)

        def rest(whole: np.ndarray, kept: np.ndarray) -> np.ndarray:
            left_over = np.maximum(whole - kept, 0)
            return summing_to_one(left_over if left_over.any() else 1.0 * (state["m"] > 0))

        more_fed = max(0, (fed + m_cut).sum() - state["fed"].sum())
        all_fed = state["fed"] + summing_to_one(state["predicted"]) * more_fed
        m_background = rest(all_fed, fed_columns)
        m = self._m(matrices, m_cut, m_background)
        contexts = direct_columns + all_fed
        recent = m.dot(np.maximum(contexts - state["contexts"], 0), pool)
        more_predicted = max(0, state["s"].sum() - state["predicted"].sum())
        predicted = state["predicted"] + summing_to_one(recent) * more_predicted
        found = {"m.cut": m_cut, "m.background": m_background, "s.cut": s_cut}
        totals = {"fed": all_fed, "contexts": contexts, "predicted": predicted}
        return found | totals | {"s.background": rest(predicted, semantic_columns)}

    def _m(self, matrices: Mapping[str, Rows], cut: np.ndarray, background: np.ndarray) -> Factored:
        scales, sparse = reciprocal(self._vectors["m"]), [matrices["direct"], matrices["fed"]]
        return Factored(scales, sparse, np.ones(self.size), cut[:, None], background[:, None], scales)

    def _find_heads(self, terms: list[Rows], scales: np.ndarray, by_column: bool) -> Heads:
        shape = (self.size, self.keep)
        heads = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        floors = np.zeros(self.size, np.float32)
        for term in terms:
            for span in reversed(term.slices(1 << 22)):
                kernels.online.offer_heads(*term.block(span), span.start, scales, by_column, heads, floors)
        for span in products.dense_slices(heads[1][: self.met]):
            order = np.argsort(-heads[1][span], axis=1, kind="stable")
            for part in heads:
                part[span] = np.take_along_axis(part[span], order, 1)
        return heads

    def _refresh(self) -> None:
        """Prune the accumulators, and read off them what the loop predicts from until the next refresh."""
        self.matrices()
        for name in ("fed", "semantic"):
            self._sparse[name].prune(_ROW_LIMIT * self.keep)
        matrices, state = self.matrices(), self._vectors
        found = self.cut_mass(matrices)
        state.update({name: found[name] for name in ("fed", "contexts", "predicted")})
        m = self._m(matrices, found["m.cut"], found["m.background"])
        state["columns"] = m.transposed_dot(np.ones(self.size), self._pool)
        self._background_sum = float(state["columns"] @ found["m.background"])
        tasks = [
            (list(m.sparse), m.row_scales, True),
            ([matrices["semantic"]], reciprocal(state["s"]), False),
        ]
        self._heads["m"], self._heads["s"] = self._pool.map(lambda task: self._find_heads(*task), tasks)
        longest = _MOST_APPENDED // (self._drift.lags(1 << 20) + 2 * self.keep)
        self._refresh_at = self.learned + max(1, min(self.learned // _GROWTH, longest))

    def _renamed(self, matrix: Rows, names: np.ndarray) -> Rows:
        return sums.add([(matrix, names)], self.size, np.float64, self._pool, self._scratch)

    def export(self, order: np.ndarray) -> tuple[dict[str, Json], dict[str, np.ndarray]]:
        """The state as a manifest's fields and arrays. `order` is each word's id in the vocabulary."""
        matrices, place = self.matrices(), np.argsort(order)
        cut = self.cut_mass(matrices) | {"m.sums": self._vectors["m"], "s.sums": self._vectors["s"]}
        arrays = {name: values[place] for name, values in cut.items() if "." in name}
        for name, matrix in matrices.items():
            arrays |= flattened(**{name: self._renamed(matrix, order)})
        arrays |= {f"loop.{name}": values.copy() for name, values in self._vectors.items()}
        for name, (indices, values) in self._heads.items():
            arrays |= {f"loop.{name}_head_indices": indices, f"loop.{name}_head_values": values}
        loop: dict[str, Json] = {"exact": self.exact, "learned": self.learned, "met": self.met}
        loop |= {"refresh_at": int(self._refresh_at), "background_sum": self._background_sum}
        return loop, arrays | {"loop.order": order}

    def context_arrays(self) -> dict[str, np.ndarray]:
        """What else it takes to go on in the middle of a text."""
        return {"context.shares": self._shares, "context.inputs": self._inputs}

    def restore(self, loop: Mapping[str, Json], arrays: Arrays) -> None:
        """Take up an exported state. The words that are new since then come after its words."""
        self.exact, self.learned, self.met = loop["exact"], loop["learned"], loop["met"]
        self._refresh_at, self._background_sum = loop["refresh_at"], loop["background_sum"]
        names = np.argsort(arrays["loop.order"]).astype(np.int32)
        added = self.size - len(names)
        self._vectors = {name: np.pad(arrays[f"loop.{name}"], (0, added)) for name in self._vectors}
        ours = {name: self._renamed(arrays.matrix(name, len(names)), names) for name in ACCUMULATORS}
        if "context.shares" in arrays:
            self._shares, self._inputs = (np.array(arrays[name]) for name in self.context_arrays())
        if self.exact:
            dense = slice(0, self._dense_size)
            self._m_transposed[:] = ours["direct"].block(dense).to_scipy(self._dense_size).toarray().T
            self._s_transposed[:] = ours["semantic"].block(dense).to_scipy(self._dense_size).toarray()
            return
        self._accumulate(ours)
        for name in "ms" if "loop.m_head_indices" in arrays else "":
            indices, values = (
                np.pad(arrays[f"loop.{name}_head_{p}"], ((0, added), (0, 0))) for p in ("indices", "values")
            )
            self._heads[name] = np.clip(indices, 0, self.size - 1), values
