"""`ptcm-mi`, our extension: the pTCM_A scheme on mutual information, with context from both sides."""

import itertools
from collections.abc import Callable

import numpy as np

from ptcm_scale import products, recipe
from ptcm_scale.corpora.job import Job
from ptcm_scale.corpora.lexicon import offsets_of
from ptcm_scale.methods import word_forms
from ptcm_scale.methods.information import Information, Task
from ptcm_scale.nearest import nearest
from ptcm_scale.record import Record
from ptcm_scale.rows import Rows
from ptcm_scale.scaling import reciprocal, summing_to_one, unit

Product = Callable[[np.ndarray], np.ndarray]

_FEW_ENTRIES = 10**7  # a noisier matrix converges more slowly, and its passes are cheap
_EARLY_BLOCKS = 24  # made while the factorisation leaves a thread idle
_MEMORY_PER_EARLY_BLOCK = 64 << 20  # of the budget: some ten times the size of one


def _product(matrix: Rows, job: Job) -> Product:
    def apply(dense: np.ndarray) -> np.ndarray:
        job.advance()
        return products.multiply(matrix, dense, job, rough=True)

    return apply


def _scaled_axes(basis: np.ndarray, dim: int, job: Job) -> np.ndarray:
    """With basis = A' U for orthonormal U, `A @ basis @ this` is the leading part of U sigma^p."""
    sigma, axes = products.principal_axes(basis, job)
    return (axes * reciprocal(sigma) ** (2 - recipe.SIGMA_POWER))[:, :dim]


def _mixing(vectors: np.ndarray, phi: float, columns: int, job: Job) -> Rows:
    """(1 - phi) I + phi S' (eq. 26) on the columns that have vectors, and I on the rest."""
    vectors, words = unit(vectors), len(vectors)
    names, cosines = nearest(vectors, vectors[: recipe.CANDIDATES], recipe.NEAREST, job)
    names = np.column_stack([names, np.arange(words, dtype=np.int32)])
    weights = np.column_stack([phi * summing_to_one(np.maximum(cosines, 1e-6)), np.full(words, 1 - phi)])
    order = np.argsort(names, axis=1, kind="stable")
    return Rows(
        offsets_of(np.where(np.arange(columns) < words, names.shape[1], 1)),
        np.concatenate(
            [np.take_along_axis(names, order, 1).ravel(), np.arange(words, columns)], dtype=np.int32
        ),
        np.concatenate(
            [np.take_along_axis(weights, order, 1).ravel(), np.ones(columns - words)], dtype=np.float32
        ),
    )


def _fit(fitted: Rows, widths: list[int], dim: int, phi: float, passes: int, job: Job) -> np.ndarray:
    """The matrix that turns a word's row into its vector. This is Claim 1: M M' in factored form."""
    # Common contexts have the most entries, as common words do.
    shape = np.concatenate([1 / np.sqrt(np.arange(width) + 100.0) for width in widths])
    transposed = products.transposed(fitted, shape * (fitted.entries / shape.sum()), job)
    forward, backward = _product(fitted, job), _product(transposed, job)
    basis = products.sketch(transposed, min(products.padded(dim), fitted.size), job)
    for _ in range(passes):
        basis = backward(products.orthonormal(forward(basis), job))
    if not phi:
        return products.rotate(basis, _scaled_axes(basis, dim, job), job)
    vectors = products.rotate(forward(basis), _scaled_axes(basis, dim, job), job)[: widths[0]]
    mixing = _mixing(vectors, phi, sum(widths), job)
    mix, unmix = _product(mixing, job), _product(products.transposed(mixing, mixing.lengths, job), job)
    basis = unmix(backward(products.orthonormal(forward(mix(unmix(basis))), job)))
    return mix(products.rotate(basis, _scaled_axes(basis, dim, job), job))


def derive(counts: Record, job: Job) -> Record:
    settings = counts.settings
    plan, dim = recipe.RECIPES[settings.preset], min(settings.dim, recipe.RECIPES[settings.preset].fitted)
    spellings = job.workers.submit(word_forms.Spellings.of, counts.lexicon) if settings.spelling else None
    with job.stage("weight"):
        information = Information(counts, plan, job)
        blocks = information.blocks()
        first = itertools.islice(blocks, information.fitted_blocks)
        fitted = Rows.stacked(job.map(lambda make: make(), first, advancing=True), np.float32, job)
    blocks = job.workers.early(blocks, min(_EARLY_BLOCKS, job.working_memory // _MEMORY_PER_EARLY_BLOCK))
    passes = plan.passes + (fitted.entries < _FEW_ENTRIES and settings.preset == "default") * 2
    with job.stage("factorise", 2 * passes + (7 if settings.phi else 0)):
        projection = _fit(fitted, information.widths, dim, settings.phi, passes, job)
    vectors, own = job.empty((counts.size, dim)), projection[: information.widths[0]]

    def project(task: tuple[slice, Task]) -> None:
        rows, block = task[0], task[1]()
        out = np.empty((block.size, products.padded(dim)), np.float32)
        products.multiply_block(block, panels, out)
        vectors[rows] = out[:, :dim]
        # A word is part of the context that it leaves behind, which draws together words that meet.
        if len(itself := own[rows]):
            vectors[rows][: len(itself)] += (
                plan.itself * information.lengths[rows][: len(itself), None] * itself
            )

    spans = information.spans
    with job.stage("project", len(spans)):
        panels = products.panels_of(projection, job, rough=True)
        made = [lambda rows=rows: fitted.block(rows) for rows in spans[: information.fitted_blocks]]
        job.each(project, zip(spans, itertools.chain(made, blocks), strict=True), advancing=True)
    with job.stage("spelling"):
        vectors = word_forms.finish(
            vectors, spellings.result() if spellings else None, counts.counts, settings.spelling, job
        )
    arrays = {"vectors": vectors, "m.sums": information.drift_sums, "mi.sums": information.sums}
    return counts.changed(
        arrays, fit={"recipe": plan._asdict() | {"least": information.least, "passes": passes}}
    )
