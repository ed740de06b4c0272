"""What a blockwise model keeps beside its increments, so that queries are quick.

That is the copy of M whose feedback has low rank, the vectors and the profiles. `fit_query_arrays` fits them.
After a small update, `update_query_arrays` keeps their axes, and renews the rows that have changed.
"""

from dataclasses import replace

import numpy as np

from ptcm_scale import thresholds
from ptcm_scale.kernels import PANEL
from ptcm_scale.linalg import (
    CsrRows,
    SparsePlusLowRank,
    add_matrices,
    one_hot,
    products,
    reciprocal,
    scaled,
    subspaces,
    summing_to_one,
)
from ptcm_scale.methods.alignment import rotation_onto
from ptcm_scale.methods.base import TrainingContext
from ptcm_scale.methods.paper.online.block_loop import BlockLoop
from ptcm_scale.methods.paper.online.block_state import BlockState
from ptcm_scale.methods.paper.semantic_profiles import SemanticProfiles, landmarks
from ptcm_scale.methods.paper.state import gram_sums
from ptcm_scale.methods.paper.vectors import FrequentWordsSubmatrix, leading_axes, projected
from ptcm_scale.runtime import Run
from ptcm_scale.store import Json, flattened

FEEDBACK = ("m.sums", "m.direct", "m.left", "m.right", "s.sums", "s.left")
_MIN_RANK, MAX_RANK, _PROBES = 32, 256, 32
_MAX_RANK_TIMES_ENTRIES = 1 << 31
_RENEWED_GROWTH = 17 / 16  # of a word's count, at which an update renews its vector and profile

NamedArrays = dict[str, np.ndarray]


def unevenness(s_bar_rows: np.ndarray, s_sums: np.ndarray, weights: np.ndarray) -> float:
    """The mean L1 distance of a token's column of S from the mean column. The rows come as columns."""
    rows, shares = scaled(reciprocal(s_sums), s_bar_rows), summing_to_one(weights * (s_sums > 0))
    mean = shares @ rows
    return float((shares @ np.abs(rows - mean)).sum() / max(mean.sum(), 1e-300))


def _basis(m0: SparsePlusLowRank, submatrix: FrequentWordsSubmatrix, rank: int, run: Run) -> np.ndarray:
    """The constant vector, which keeps the sums of M's rows exact, and the range of M0 M0' M0'."""
    size, pool = len(m0.row_scales), run.pool
    if rank == size:
        return np.eye(size, dtype=np.float32)
    basis = subspaces.random_start(submatrix.size, rank, pool, run.scratch)
    for _ in range(2):
        basis = submatrix.sparse.transposed_dot(submatrix.of(m0), basis)
    basis = projected(m0, subspaces.orthonormal(basis, pool), run)
    basis -= basis.mean(0, dtype=float).astype(np.float32)
    subspaces.orthonormal(subspaces.orthonormal(basis[:, 1:], pool), pool)
    basis[:, 0] = size**-0.5
    return basis


def _direct_shares(model: BlockState) -> np.ndarray:
    totals = model.increments.totals
    return 1 - totals.fed_uses * reciprocal(totals.uses)


class FeedbackFitter:
    """Fits the low-rank feedback of M. Its summed M-bar-0 and submatrix also serve to fit the vectors."""

    def __init__(self, model: BlockState, run: Run) -> None:
        self.model, self.run, counts = model, run, model.cooccurrences
        if counts.has_summed_drift:
            self.drift = counts.matrix("drift")
        else:
            blocks = [block.matrix for block in model.increments.blocks]
            self.drift = add_matrices(blocks, np.float32, run.pool, run.scratch)
        self.submatrix = FrequentWordsSubmatrix([self.drift], run)

    def feedback(self, max_rank: int) -> tuple[NamedArrays, dict[str, Json]]:
        """The FEEDBACK arrays, and their rank and error."""
        model, (pool, scratch), size = self.model, self.run[:2], self.model.size
        weights, blank = model.increments.totals.rows, np.zeros((size, 0), np.float32)
        scales, direct, s_sums = reciprocal(weights), _direct_shares(model), model.loop.s_sums
        if not model.phi:
            parts = (weights, direct, blank, blank, s_sums, blank)
            report: dict[str, Json] = {"uneven_feedback": 0.0, "rank": 0, "rank_error": 0.0}
            return dict(zip(FEEDBACK, parts, strict=True)), report
        affordable = _MAX_RANK_TIMES_ENTRIES // (model.increments.matrix.entries + 1)
        rank = min(size, max(_MIN_RANK, min(max_rank, affordable) // PANEL * PANEL))
        m0 = SparsePlusLowRank(scales, [self.drift], np.ones(size), blank, blank)
        right = _basis(m0, self.submatrix, rank, self.run)
        probes = np.linspace(0, size - 1, 2 * _PROBES + 1).astype(int)[1::2]
        cues = np.hstack([right, one_hot(size, probes, np.float32)])
        left, meanings = model.loop.both(cues, pool, min(PANEL, rank))
        left -= products.multiply(self.drift, cues, pool, scratch, direct)
        left *= scales[:, None]
        errors = np.abs(left[:, rank:] - left[:, :rank] @ right[probes].T).sum(0, dtype=float)
        s_left = scaled(reciprocal(s_sums).astype(np.float32), meanings[:, :rank])
        parts = (weights, direct, left[:, :rank].copy(), right, s_sums, s_left)
        uneven = model.phi * unevenness(meanings[:, rank:], s_sums, weights)
        report = {"uneven_feedback": uneven, "rank": rank, "rank_error": float(errors.mean())}
        return dict(zip(FEEDBACK, parts, strict=True)), report


def _s_rows(loop: BlockLoop, words: np.ndarray, run: Run, columns: np.ndarray | None = None) -> np.ndarray:
    """The rows of S for these words, transposed."""
    rows = loop.s_bar(one_hot(loop.size, words, np.float32), run.pool, True, columns)
    rows *= reciprocal(loop.s_sums)[:, None]
    return rows


def _profiles(loop: BlockLoop, run: Run) -> SemanticProfiles:
    background = summing_to_one(np.maximum(loop.s_bar(np.ones(loop.size), run.pool), 0))
    return SemanticProfiles.of(_s_rows(loop, landmarks(loop.size), run), background)


def fit_query_arrays(model: BlockState, run: Run, training: TrainingContext, max_rank: int) -> BlockState:
    """Add the low-rank M, the vectors and the profiles to a model that has only its increments."""
    corpus_info, progress = model.corpus_info, run.progress
    with progress.stage("learn"):
        profiles = _profiles(model.loop, run)
        fitter = FeedbackFitter(model, run)
        arrays, report = fitter.feedback(max_rank)
    model = model.extended(arrays, report)
    m = replace(model.m, sparse=[fitter.drift])
    with progress.stage("vectors", 4):
        axes = leading_axes(m, fitter.submatrix, model.weights, corpus_info.settings.dim, run)
        del fitter
        arrays = {"gram.sums": gram_sums(m, run.pool)} | flattened(profiles=profiles)
        vectors = projected(m, axes, run)
        if earlier := training.earlier:  # the axes must stay in step with the vectors
            ids = corpus_info.vocabulary.ids_of(earlier.vocabulary)
            rotation = rotation_onto(vectors, earlier.stored_vectors, ids)
            axes, vectors = axes @ rotation, subspaces.rotate(vectors, rotation, run.pool)
    arrays |= {"vectors": vectors, "axes": axes, "axes.words": np.arange(len(axes))}
    return model.extended(arrays, {"fitted_at": corpus_info.tokens})


def is_small_update(model: BlockState, earlier: BlockState, always_refit_max_entries: int) -> bool:
    return (
        "axes" in earlier.arrays
        and model.corpus_info.tokens < thresholds.REFIT_FROM_GROWTH * earlier.report["fitted_at"]
        and model.settings.dim == earlier.settings.dim
        and earlier.report["rank"] < earlier.size
        and model.increments.matrix.entries > always_refit_max_entries
    )


def _more_feedback(
    model: BlockState, earlier: BlockState, ids: np.ndarray, added: CsrRows, run: Run
) -> NamedArrays:
    """The feedback arrays after an update, with the low-rank S fixed. A new word gets its mean column."""
    size, weights, direct = model.size, model.increments.totals.rows, _direct_shares(model)
    direct[ids], old = earlier.arrays["m.direct"], earlier.arrays
    left, right, s_left = np.zeros((3, size, old["m.left"].shape[1]), np.float32)
    if left.size:
        s_left[:] = summing_to_one(old["s.sums"]) @ old["s.left"]
        left[ids] = scaled(earlier.weights, old["m.left"])
        right[ids] = old["m.right"]
        s_left[ids] = old["s.left"]
        left[:, 0] *= (earlier.size / size) ** 0.5
        right[:, 0] = s_left[:, 0] = size**-0.5
        left += products.multiply(added, s_left, run.pool, run.scratch, 1 - direct)
        left *= reciprocal(weights)[:, None]
    return {"m.sums": weights, "m.direct": direct, "m.left": left, "m.right": right, "s.left": s_left}


def _renewed_vectors(model: BlockState, words: np.ndarray, run: Run) -> np.ndarray:
    m, axes, contexts = model.m, model.arrays["axes"], model.arrays["axes.words"]
    spread = np.zeros((contexts.max() + 1, axes.shape[1]), np.float32)
    spread[contexts] = axes
    terms = list(run.pool.map(lambda term: CsrRows.of(term.to_scipy(model.size)[words]), m.sparse))
    rows = replace(m, row_scales=m.row_scales[words], sparse=terms, left=m.left[words])
    return projected(rows, spread, run)


def update_query_arrays(model: BlockState, earlier: BlockState, added: CsrRows, run: Run) -> BlockState:
    """Renew the rows that have changed, on the earlier axes. `added` is M-bar-0 of the new text."""
    words, before, old = model.vocabulary, earlier.vocabulary, earlier.arrays
    ids, loop = words.ids_of(before), model.loop
    old.require(0 <= old["axes.words"].min() <= old["axes.words"].max() < earlier.size, "axes.words")

    def moved(rows: np.ndarray) -> np.ndarray:
        out = np.zeros((model.size, *rows.shape[1:]), rows.dtype)
        out[ids] = rows
        return out

    def step(counts: np.ndarray) -> np.ndarray:
        return np.floor(np.log(counts + 0.5) / np.log(_RENEWED_GROWTH))

    changed = np.flatnonzero(step(words.counts) != step(moved(before.counts)))
    landmark_words = ids[earlier.landmarks]
    with run.progress.stage("learn"):
        s_rows = run.pool.submit(lambda some: _s_rows(loop, some, run, changed)[changed], landmark_words)
        arrays = _more_feedback(model, earlier, ids, added, run) | {"s.sums": loop.s_sums}
    arrays |= {"axes": old["axes"], "axes.words": ids[old["axes.words"]], "landmarks": landmark_words}
    kept = {name: earlier.report[name] for name in ("uneven_feedback", "rank", "rank_error", "fitted_at")}
    model = model.extended(arrays, kept)
    with run.progress.stage("vectors"):
        arrays = {"vectors": moved(old["vectors"]), "gram.sums": gram_sums(model.m, run.pool)}
        if len(changed):
            arrays["vectors"][changed] = _renewed_vectors(model, changed, run)
        background, centre, axes, *by_word = earlier.profiles
        profiles = SemanticProfiles(moved(background), centre, axes, *map(moved, by_word))
        renewed = profiles.with_words(s_rows.result(), landmark_words)
        for whole, part in zip(profiles[3:], renewed[3:], strict=True):
            whole[changed] = part
    model = model.extended(arrays | flattened(profiles=profiles))
    model.keeps_coordinates = True
    return model
