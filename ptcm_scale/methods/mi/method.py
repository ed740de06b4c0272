"""The method `ptcm-mi` and its model state."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from ptcm_scale import kernels, thresholds
from ptcm_scale.counting import CONTEXTS, MATRICES, CooccurrenceCounts, CorpusInfo, PairCountSpool
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.linalg import products, reciprocal, unit
from ptcm_scale.methods.alignment import aligned, rotated
from ptcm_scale.methods.base import Method, TrainingContext
from ptcm_scale.methods.mi import recipe, spelling, updating
from ptcm_scale.methods.mi.context_counts import CorpusContextCounts, StoredContextCounts
from ptcm_scale.methods.mi.document_frequencies import document_arrays
from ptcm_scale.methods.mi.embedding import WeightedMatrix, embed, passes_for
from ptcm_scale.methods.mi.executors import ClusterExecutor, Keep, LocalExecutor
from ptcm_scale.methods.mi.recipe import RECIPES, Recipe
from ptcm_scale.methods.mi.weighting import PpmiWeighting, channel_sums
from ptcm_scale.methods.mi.word_forms import WordForms
from ptcm_scale.methods.state import ModelState, Report
from ptcm_scale.methods.vector_packing import PACKED
from ptcm_scale.runtime import Run, flush_in_background
from ptcm_scale.settings import Settings
from ptcm_scale.store import Json, Lazy

Recipes = Mapping[str, Recipe]  # by preset
_DIMENSIONS = {"fast": (180, 180, 180), "default": (300, 440, 500), "best": (380, 560, 700)}


class PpmiState(ModelState):
    """A model whose feedback affects only its vectors. It predicts from M0."""

    measures = ("cosine", "meaning", "association")
    not_in_slim = (*CONTEXTS, "mi")

    def __init__(self, counts: CooccurrenceCounts, arrays: Mapping[str, Lazy], report: Report) -> None:
        super().__init__(counts, arrays, report)
        self.likeness = "meaning" if "meanings" in self.arrays else "cosine"

    @cached_property
    def directions(self) -> np.ndarray:
        return self.arrays["vectors"]

    @cached_property
    def meanings(self) -> np.ndarray:
        """The unit vectors before spelling was blended in."""
        if "meanings" in self.arrays:
            self.arrays.require(self.arrays["meanings"].shape == self.stored_vectors.shape, "meanings")
            return unit(self.arrays["meanings"].astype(np.float32))
        if self.settings.spelling:
            raise PtcmError(
                f"{self.arrays.origin}: this model was stored without its vectors of meaning alone, "
                f"which {option('measure')} meaning needs: derive it again"
            )
        return self.directions

    def directions_under(self, measure: str | None) -> np.ndarray:
        return self.meanings if measure == "meaning" else self.directions

    def contributions(self, words: Sequence[int]) -> np.ndarray:
        return weighted_row(self, words[0]) * weighted_row(self, words[-1])


class PpmiMethod(Method):
    name, state, own_settings = "ptcm-mi", PpmiState, ("spelling",)
    defaults, keeps_m0 = {"spelling": 0.5}, False
    presets = {"fast": {"dim": 180, "tail": 0.15}, "default": {}, "best": {"dim": 380, "spelling": 0.6}}

    def __init__(
        self,
        recipes: Recipes = RECIPES,
        more_dimensions_from_tokens: Sequence[float] = thresholds.MORE_DIMENSIONS_FROM_TOKENS,
    ) -> None:
        self.recipes = recipes
        self.more_dimensions_from_tokens = more_dimensions_from_tokens

    def dimensions(self, settings: Settings, tokens: int) -> int:
        steps = sum(tokens >= threshold for threshold in self.more_dimensions_from_tokens)
        return _DIMENSIONS[settings.preset][steps]

    def fit(self, counts: CooccurrenceCounts, run: Run, training: TrainingContext) -> ModelState:
        corpus_info, earlier = counts.corpus_info, training.earlier
        words, weight = corpus_info.vocabulary, corpus_info.settings.spelling or 0
        forms = run.pool.submit(WordForms.of, words.frequencies) if weight else None  # in the background
        documents = document_arrays((training.added or counts).index, corpus_info, earlier)
        if earlier and training.added and corpus_info.pruned:
            meanings = _packed(
                _updated_meanings(training.added, earlier, corpus_info, run, self.recipes), run
            )
            report = earlier.report
        elif counts.index:
            spool = PairCountSpool(counts.counter().dtype, counts.settings.keep_counts, run.scratch)
            meanings, report = _factorised(counts, run, self.recipes, spool.extend)
            counts = counts.with_pairs(spool.finish(), run)
            flush_in_background(counts.arrays.sources.values())
        else:
            meanings, report = _factorised(counts, run, self.recipes)
            if earlier:
                old = _earlier_meanings(earlier)
                meanings = _packed(aligned(meanings, corpus_info, old, earlier.corpus_info, run), run)
        margins = _margins(counts)
        arrays = {"m.sums": margins[0], "mi.sums": channel_sums(margins, report["recipe"]["taken_out"])}
        with run.progress.stage("spelling"):
            if forms:
                blended = spelling.blending(meanings, forms.result(), words.counts, weight, run.pool)
                arrays[PACKED] = _quantized(blended, meanings, run)
                del blended
            arrays["meanings" if forms else PACKED] = meanings
        return PpmiState(counts, arrays | documents, report)


def _margins(counts: CooccurrenceCounts) -> np.ndarray:
    return np.vstack([counts.margins(name) for name in MATRICES])


def weighted_matrix(
    counts: CooccurrenceCounts, tokens: int, run: Run, recipes: Recipes = RECIPES, keep: Keep = lambda _: None
) -> WeightedMatrix:
    """The PPMI matrix of counts that come from `tokens` tokens."""
    plan = recipes[counts.settings.preset].grown(counts.corpus_info.tokens, tokens)
    plan = plan._replace(taken_out=recipe.ADJACENT_OUT * counts.corpus_info.drift.newest_weight)
    if counts.index:
        weighting = PpmiWeighting(CorpusContextCounts(counts.counter()), _margins(counts), plan)
    else:
        weighting = PpmiWeighting(StoredContextCounts(*map(counts.matrix, MATRICES)), _margins(counts), plan)
    if run.workers and counts.index:
        return WeightedMatrix(ClusterExecutor(weighting, run.workers, run, keep), run)
    return WeightedMatrix(LocalExecutor(weighting, run, keep), run)


def _earlier_meanings(earlier: ModelState) -> np.ndarray:
    return earlier.arrays.get("meanings", earlier.stored_vectors)


def _factorised(
    counts: CooccurrenceCounts, run: Run, recipes: Recipes, keep: Keep = lambda _: None
) -> tuple[np.ndarray, dict[str, Json]]:
    settings = counts.settings
    matrix = weighted_matrix(counts, counts.corpus_info.tokens, run, recipes, keep)
    used = matrix.information.plan._asdict() | {"passes": passes_for(matrix)}
    del used["more_passes"]
    return embed(matrix, settings.dim, float(settings.phi), run), {"recipe": used}


def _updated_meanings(
    added: CooccurrenceCounts, earlier: ModelState, corpus_info: CorpusInfo, run: Run, recipes: Recipes
) -> np.ndarray:
    """The earlier vectors, updated from the new text's counts in `added`."""
    assert added.index
    words, dim, stored = corpus_info.vocabulary, corpus_info.settings.dim, _earlier_meanings(earlier)
    ids = words.ids_of(earlier.vocabulary)
    tokens = corpus_info.tokens - earlier.corpus_info.tokens
    old, before = run.scratch.empty((words.size, dim)), words.counts - added.index.counts
    old[:] = 0
    for rows in products.dense_slices(stored):
        old[ids[rows], : stored.shape[1]] = unit(stored[rows].astype(np.float32))
    matrix, start = weighted_matrix(added, tokens, run, recipes), old
    if tokens >= thresholds.UPDATE_FACTORISED_FROM_RATIO * earlier.corpus_info.tokens:
        # The earlier vectors span too little of so much new text.
        alone = rotated(embed(matrix, dim, float(corpus_info.settings.phi), run), stored, ids, run)
        start = updating.average(old, before, alone, added.index.counts, run.pool)
    return updating.updated(matrix, old, before, added.index.counts, start, run)


def _quantized(vectors: Callable[[slice], np.ndarray], like: np.ndarray, run: Run) -> np.ndarray:
    out, spans = run.scratch.empty(like.shape, np.int8), products.dense_slices(like)
    run.pool.each(lambda rows: kernels.word_forms.quantise(vectors(rows), out[rows]), spans)
    return out


def _packed(vectors: np.ndarray, run: Run) -> np.ndarray:
    return _quantized(vectors.__getitem__, vectors, run)


def weighted_row(model: ModelState, word: int) -> np.ndarray:
    """A word's row of the PPMI matrix, from the pairs that were kept. Each channel is one row."""
    plan = model.report["recipe"]
    sums = model.arrays["mi.sums"]
    counts = np.zeros((3, model.size))
    drift, adjacent = map(model.cooccurrences.matrix, MATRICES)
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
        channel_weight = plan["order_weight"] if channel else 1
        recipe.weigh(weights[channel], counts[channel], plan["half_trusted"], channel_weight)
    return np.where(weights > plan["least"], weights, 0)
