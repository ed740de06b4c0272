"""`ptcm-mi` as a method, and what its models answer."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ptcm_scale.counting import MATRICES, Census, Counted
from ptcm_scale.linalg import reciprocal
from ptcm_scale.methods.fitted import Fitted
from ptcm_scale.methods.mi import recipe, word_forms
from ptcm_scale.methods.mi.embedding import embed
from ptcm_scale.methods.mi.weighting import Information
from ptcm_scale.methods.protocol import History, Method
from ptcm_scale.methods.steadying import needs_replay
from ptcm_scale.runtime import Run


class Weighted(Fitted):
    """Feedback goes into its vectors only: it predicts from M0."""

    not_in_slim = (*MATRICES, "mi")

    @cached_property
    def directions(self) -> np.ndarray:
        return self.arrays["vectors"]

    def contributions(self, words: Sequence[int]) -> np.ndarray:
        return weighted_row(self, words[0]) * weighted_row(self, words[-1])


class MutualInformation(Method):
    name, fitted, own_settings = "ptcm-mi", Weighted, ("spelling",)
    defaults = {"spelling": 0.5}
    presets = {"fast": {"dim": 180, "tail": 0.15}, "default": {}, "best": {"dim": 380, "spelling": 0.6}}

    def fit(self, counted: Counted, run: Run, history: History) -> Fitted:
        census, plan = counted.census, recipe.RECIPES[counted.census.settings.preset]

        def weighted(counted: Counted) -> Information:
            with run.progress.stage("weight"):
                return Information(counted.matrix("drift"), counted.matrix("adjacent"), plan, run.pool)

        finish, information = _finishing(census, run), weighted(counted)
        embedding = embed(information, census.settings.dim, float(census.settings.phi), run)
        arrays = {"m.sums": information.drift_sums, "mi.sums": information.sums}
        used = plan._asdict() | {"least": information.least, "passes": embedding.passes}
        del used["more_passes"]
        model = Weighted(counted, arrays | {"vectors": finish(embedding.vectors)}, {"recipe": used})
        if (earlier := history.earlier) and needs_replay(earlier, census):
            places = census.vocabulary.ids_of(earlier.census.vocabulary)
            model.replayed = _finishing(earlier.census, run)(
                embedding.of(weighted(earlier.counted), places, run)
            )
        return model


def _finishing(census: Census, run: Run) -> Callable[[np.ndarray], np.ndarray]:
    """The last step. The words' spellings are compared meanwhile, on a spare thread."""
    words, spelling = census.vocabulary, census.settings.spelling
    spellings = run.pool.submit(word_forms.Spellings.of, words.lexicon) if spelling else None

    def finish(vectors: np.ndarray) -> np.ndarray:
        with run.progress.stage("spelling"):
            word_forms.centre(vectors, run.pool)
            if spellings and spelling:
                return word_forms.blended(vectors, spellings.result(), words.counts, spelling, run)
            return vectors

    return finish


def weighted_row(model: Fitted, word: int) -> np.ndarray:
    """A word's row of the matrix that was factorised: a line for each channel."""
    plan, sums, counts = model.report["recipe"], model.arrays["mi.sums"], np.zeros((3, model.size))
    drift, adjacent = map(model.counted.matrix, MATRICES)
    for channel, matrix in ((0, drift), (1, adjacent)):
        columns, values = matrix.row(word)
        counts[channel, columns] = values
    for channel, matrix, width in ((0, drift, plan["contexts"]), (2, adjacent, plan["order_contexts"])):
        rows = np.arange(min(width, model.size))
        counts[channel, rows] += matrix.entries_at(rows, np.full(len(rows), word))
    counts[0, plan["contexts"] :] = counts[1, plan["order_contexts"] :] = 0
    weights = np.empty_like(counts)
    for channel, mirror in enumerate((0, 2, 1)):  # a channel's column sums are its transpose's row sums
        ratios = counts[channel] * reciprocal(sums[channel])[word] * recipe.context_scales(sums[mirror])
        weights[channel] = np.maximum(ratios, 1)
        recipe.weigh(weights[channel], counts[channel], recipe.ORDER_WEIGHT if channel else 1)
    return np.where(weights > plan["least"], weights, 0)
