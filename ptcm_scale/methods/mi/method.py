"""`ptcm-mi` as a method, and what its models answer."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.counting import CONTEXTS, MATRICES, Census, Counted
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.linalg import products, reciprocal, unit
from ptcm_scale.methods.fitted import Fitted
from ptcm_scale.methods.mi import recipe, spelling
from ptcm_scale.methods.mi.embedding import embed
from ptcm_scale.methods.mi.placing import Local, Remote
from ptcm_scale.methods.mi.surroundings import surroundings_of
from ptcm_scale.methods.mi.weighting import Information
from ptcm_scale.methods.mi.word_forms import Forms
from ptcm_scale.methods.packing import PACKED
from ptcm_scale.methods.protocol import History, Method
from ptcm_scale.methods.steadying import needs_replay
from ptcm_scale.runtime import Run
from ptcm_scale.settings import Settings

_MORE_DIMENSIONS_FROM = (10e6, 30e6)  # tokens
_DIMENSIONS = {"fast": (180, 180, 180), "default": (300, 440, 500), "best": (380, 560, 700)}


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
    defaults, reads_text = {"spelling": 0.5}, True
    presets = {"fast": {"dim": 180, "tail": 0.15}, "default": {}, "best": {"dim": 380, "spelling": 0.6}}

    def dimensions(self, settings: Settings, tokens: int) -> int:
        """More text supports more of them."""
        steps = sum(tokens >= least for least in _MORE_DIMENSIONS_FROM)
        return _DIMENSIONS[settings.preset][steps]

    def fit(self, counted: Counted, run: Run, history: History) -> Fitted:
        census, plan = counted.census, recipe.RECIPES[counted.census.settings.preset]
        plan = plan.grown(census.tokens)._replace(taken_out=recipe.ADJACENT_OUT * census.drift.newest_weight)

        def weighted(counted: Counted) -> Local:
            with run.progress.stage("weight"):
                information = Information(surroundings_of(counted, run.pool), plan)
                if counted.workers and counted.is_compact:
                    return Remote(information, counted.workers, run)
                return Local(information, run)

        earlier = history.earlier
        packed = counted.is_compact and not earlier  # an update is packed once it is steadied
        finish, site = _finishing(census, packed, run), weighted(counted)
        replaying, information = bool(earlier and needs_replay(earlier, census)), site.information
        vectors, axes, passes = embed(site, census.settings.dim, float(census.settings.phi), run, replaying)
        arrays = {"m.sums": information.drift_sums, "mi.sums": information.sums}
        used = plan._asdict() | {"least": information.least, "passes": passes}
        del used["more_passes"], used["ample"]
        model = Weighted(counted, arrays | finish(vectors), {"recipe": used})
        if earlier and axes:
            places = census.vocabulary.ids_of(earlier.census.vocabulary)
            vectors = axes.vectors_of(weighted(earlier.counted), places, run)
            model.replayed = _finishing(earlier.census, False, run)(vectors)["vectors"]
        return model


def _finishing(census: Census, packed: bool, run: Run) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
    """The last step. The words' spellings are compared meanwhile, on a spare thread."""
    words, weight = census.vocabulary, census.settings.spelling
    forms = run.pool.submit(Forms.of, words.lexicon) if weight else None

    def quantised(vectors: np.ndarray) -> np.ndarray:
        out = run.scratch.empty(vectors.shape, np.int8)
        run.pool.each(
            lambda rows: kernels.word_forms.quantise(vectors[rows], out[rows]), products.dense_slices(vectors)
        )
        return out

    def finish(vectors: np.ndarray) -> dict[str, np.ndarray]:
        with run.progress.stage("spelling"):
            spelling.centre(vectors, run.pool)
            if not (forms and weight):
                return {PACKED: quantised(vectors)} if packed else {"vectors": vectors}
            dtype = np.int8 if packed else np.float32
            blended = spelling.blended(
                vectors, forms.result(), words.counts, weight, run.pool, run.scratch, dtype
            )
            return {PACKED if packed else "vectors": blended, "meanings": quantised(vectors)}

    return finish


def weighted_row(model: Fitted, word: int) -> np.ndarray:
    """A word's row of the matrix that was factorised: a line for each channel."""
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
