"""`ptcm-mi` as a method, and what its models answer."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.counting import CONTEXTS, MATRICES, Census, CooccurrenceSpool, Counted
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.linalg import products, reciprocal, unit
from ptcm_scale.methods.alignment import aligned, rotated
from ptcm_scale.methods.fitted import Fitted
from ptcm_scale.methods.mi import recipe, spelling, updating
from ptcm_scale.methods.mi.embedding import WeightedMatrix, embed, passes_for
from ptcm_scale.methods.mi.placing import Keep, Local, Remote
from ptcm_scale.methods.mi.surroundings import FromCounts, FromText
from ptcm_scale.methods.mi.weighting import Information, channel_sums
from ptcm_scale.methods.mi.word_forms import Forms
from ptcm_scale.methods.packing import PACKED
from ptcm_scale.methods.protocol import History, Method
from ptcm_scale.runtime import Run, flush_in_background
from ptcm_scale.settings import Settings
from ptcm_scale.store import Json

_MORE_DIMENSIONS_FROM = (10e6, 30e6)  # tokens
_DIMENSIONS = {"fast": (180, 180, 180), "default": (300, 440, 500), "best": (380, 560, 700)}
_LEARNED_ALONE_FROM = 1.5  # times the earlier text: an update of this size is first factorised by itself


class Weighted(Fitted):
    """Feedback goes into its vectors only: it predicts from M0."""

    measures = ("cosine", "meaning", "association")
    not_in_slim = (*CONTEXTS, "mi")

    @cached_property
    def directions(self) -> np.ndarray:
        return self.arrays["vectors"]

    @cached_property
    def meanings(self) -> np.ndarray:
        """The unit vectors before spelling was blended in."""
        if "meanings" in self.arrays:
            self.arrays.require(self.arrays["meanings"].shape == self.stored_vectors.shape, "meanings")
            return unit(self.arrays["meanings"].astype(np.float32))
        if self.census.settings.spelling:
            raise PtcmError(
                f"{self.arrays.origin}: this model was stored without its vectors of meaning alone, "
                f"which {option('measure')} meaning needs: derive it again"
            )
        return self.directions

    @property
    def likeness(self) -> str:
        return "meaning" if "meanings" in self.arrays else "cosine"

    def directions_under(self, measure: str | None) -> np.ndarray:
        return self.meanings if measure == "meaning" else self.directions

    def contributions(self, words: Sequence[int]) -> np.ndarray:
        return weighted_row(self, words[0]) * weighted_row(self, words[-1])


class MutualInformation(Method):
    name, fitted, own_settings = "ptcm-mi", Weighted, ("spelling",)
    defaults, keeps_m0 = {"spelling": 0.5}, False
    presets = {"fast": {"dim": 180, "tail": 0.15}, "default": {}, "best": {"dim": 380, "spelling": 0.6}}

    def dimensions(self, settings: Settings, tokens: int) -> int:
        """More text supports more of them."""
        steps = sum(tokens >= least for least in _MORE_DIMENSIONS_FROM)
        return _DIMENSIONS[settings.preset][steps]

    def fit(self, counted: Counted, run: Run, history: History) -> Fitted:
        census, earlier = counted.census, history.earlier
        words, weight = census.vocabulary, census.settings.spelling or 0
        forms = run.pool.submit(Forms.of, words.lexicon) if weight else None  # meanwhile, on a spare thread
        if earlier and history.added and census.pruned:
            meanings, report = _updated(history.added, earlier, census, run), earlier.report
        elif counted.index:
            spool = CooccurrenceSpool(counted.counter().dtype, census.settings.keep_counts, run.scratch)
            meanings, report = _factorised(counted, run, spool.append)
            counted = counted.with_pairs(spool.finish(), run)
            flush_in_background(counted.arrays.sources.values())
        else:
            meanings, report = _factorised(counted, run)
            if earlier:
                meanings = aligned(meanings, census, _earlier_meanings(earlier), earlier.census, run)
        margins = _margins(counted)
        arrays = {"m.sums": margins[0], "mi.sums": channel_sums(margins, report["recipe"]["taken_out"])}
        with run.progress.stage("spelling"):
            if forms:
                blended = spelling.blending(meanings, forms.result(), words.counts, weight, run.pool)
                arrays[PACKED] = _in_bytes(blended, meanings, run)
                del blended
            arrays["meanings" if forms else PACKED] = _in_bytes(meanings.__getitem__, meanings, run)
        return Weighted(counted, arrays, report)


def _margins(counted: Counted) -> np.ndarray:
    return np.vstack([counted.margins(name) for name in MATRICES])


def weighted_matrix(counted: Counted, tokens: int, run: Run, keep: Keep = lambda _: None) -> WeightedMatrix:
    """Of a text of so many tokens."""
    census = counted.census
    plan = recipe.RECIPES[census.settings.preset].grown(census.tokens, tokens)
    plan = plan._replace(taken_out=recipe.ADJACENT_OUT * census.drift.newest_weight)
    source = FromText(counted.counter()) if counted.index else FromCounts(*map(counted.matrix, MATRICES))
    information = Information(source, _margins(counted), plan)
    site = (
        Remote(information, run.workers, run, keep)
        if run.workers and counted.index
        else Local(information, run, keep)
    )
    return WeightedMatrix(site, run)


def _earlier_meanings(earlier: Fitted) -> np.ndarray:
    return earlier.arrays.get("meanings", earlier.stored_vectors)


def _factorised(
    counted: Counted, run: Run, keep: Keep = lambda _: None
) -> tuple[np.ndarray, dict[str, Json]]:
    settings, matrix = counted.census.settings, weighted_matrix(counted, counted.census.tokens, run, keep)
    used = matrix.information.plan._asdict() | {"passes": passes_for(matrix)}
    del used["more_passes"]
    return embed(matrix, settings.dim, float(settings.phi), run), {"recipe": used}


def _updated(added: Counted, earlier: Fitted, census: Census, run: Run) -> np.ndarray:
    """`added` has the new text, in the vocabulary of `census`."""
    assert added.index
    words, dim, stored = census.vocabulary, census.settings.dim, _earlier_meanings(earlier)
    places, tokens = words.ids_of(earlier.census.vocabulary), census.tokens - earlier.census.tokens
    old, before = run.scratch.empty((words.size, dim)), words.counts - added.index.counts
    old[:] = 0
    for rows in products.dense_slices(stored):
        old[places[rows], : stored.shape[1]] = unit(stored[rows].astype(np.float32))
    matrix, start = weighted_matrix(added, tokens, run), old
    if tokens >= _LEARNED_ALONE_FROM * earlier.census.tokens:  # the earlier vectors span too little of it
        alone = rotated(embed(matrix, dim, float(census.settings.phi), run), stored, places, run)
        start = updating.average(old, before, alone, added.index.counts, run.pool)
    return updating.updated(matrix, old, before, added.index.counts, start, run)


def _in_bytes(vectors: Callable[[slice], np.ndarray], like: np.ndarray, run: Run) -> np.ndarray:
    out, spans = run.scratch.empty(like.shape, np.int8), products.dense_slices(like)
    run.pool.each(lambda rows: kernels.word_forms.quantise(vectors(rows), out[rows]), spans)
    return out


def weighted_row(model: Fitted, word: int) -> np.ndarray:
    """A word's row of the matrix that was factorised, as far as its pairs were kept: a line a channel."""
    plan, sums, counts = (
        recipe.UNRECORDED | model.report["recipe"],
        model.arrays["mi.sums"],
        np.zeros((3, model.size)),
    )
    drift, adjacent = map(model.counted.matrix, MATRICES)
    for channel, matrix in ((0, drift), (1, adjacent)):
        columns, values = matrix.row(word)
        counts[channel, columns] = values
    rows = np.arange(min(plan["contexts"], model.size))
    for channel, matrix in ((0, drift), (2, adjacent)):
        counts[channel, rows] += matrix.entries_at(rows, np.full(len(rows), word))
    counts[0] -= plan["taken_out"] * counts[1:].sum(0)
    counts[0, plan["contexts"] :] = counts[1:, plan["order_contexts"] :] = 0
    weights = np.empty_like(counts)
    for channel, mirror in enumerate((0, 2, 1)):  # a channel's column sums are its transpose's row sums
        ratios = counts[channel] * reciprocal(sums[channel])[word] * recipe.context_scales(sums[mirror])
        weights[channel] = np.maximum(ratios, 1)
        recipe.weigh(
            weights[channel], counts[channel], plan["half_trusted"], plan["order_weight"] if channel else 1
        )
    return np.where(weights > plan["least"], weights, 0)
