"""Are disjuncts better contexts than windows? Word vectors from each, with all else the same.

Every kind has all its contexts, the weighting of `ptcm-mi`, the same words and the same factorisation.
"""

import numpy as np
from scipy import linalg, sparse

from bench.harness import Bench, print_table
from bench.judgements import judge
from ptcm_scale.grammar.learning import contexts, link_scores
from ptcm_scale.grammar.learning.corpus import Corpus
from ptcm_scale.grammar.learning.stage import parse_text, parser_and_classes
from ptcm_scale.grammar.parsing import Parses
from ptcm_scale.grammar.settings import GrammarSettings
from ptcm_scale.linalg import reciprocal, unit
from ptcm_scale.methods.mi import recipe
from ptcm_scale.runtime import Run, slices

_WORDS, _DIMENSIONS, _PASSES = 50_000, 300, 4
_PLAN = recipe.RECIPES["default"]
_BASE = "window + adjacent words"  # the channels that `train` has


def weighted(counts: sparse.csr_matrix, words: np.ndarray, weight: float = 1) -> sparse.csr_matrix:
    scales = recipe.context_scales(np.asarray(counts.sum(0), np.float64).ravel())
    counts = counts[words].astype(np.float32)
    totals = np.repeat(np.asarray(counts.sum(1, np.float64)).ravel(), np.diff(counts.indptr))
    ratios = np.maximum(counts.data / totals * scales[counts.indices], 1).astype(np.float32)
    recipe.weigh(ratios, counts.data, _PLAN.half_trusted, weight)
    counts.data = ratios
    counts.eliminate_zeros()
    return counts


def embedded(matrix: sparse.csr_matrix, run: Run) -> np.ndarray:
    """By subspace iteration on M M'. A context of one word alone adds only to its diagonal."""
    lengths = np.sqrt(np.asarray(matrix.power(2).sum(1)).ravel())
    columns = (sparse.diags(reciprocal(lengths) ** _PLAN.evenness) @ matrix).T.tocsr().astype(np.float32)
    own = np.asarray(columns[columns.getnnz(1) == 1].power(2).sum(0)).T
    columns = columns[columns.getnnz(1) > 1]
    blocks = [columns[part] for part in slices(columns.shape[0], 1 << 15)]

    def times(basis: np.ndarray) -> np.ndarray:
        return sum(run.pool.map(lambda block: block.T @ (block @ basis), blocks), own * basis)

    product = np.random.default_rng(0).standard_normal((len(own), _DIMENSIONS + 40), np.float32)
    for _ in range(_PASSES + 1):
        basis = np.ascontiguousarray(linalg.qr(product, mode="economic")[0])
        product = times(basis)
    squares, axes = (part[..., -_DIMENSIONS:] for part in linalg.eigh(basis.T @ product))
    vectors = unit(product @ axes * squares ** (_PLAN.sigma_power / 2 - 1))
    return unit(vectors - vectors.mean(0))


def chain(parses: Parses) -> Parses:
    steps = np.ones(len(parses.steps), np.int8)
    steps[parses.starts[1:] - 1] = 0
    return parses._replace(steps=steps)


def measure(bench: Bench, language: str, corpus: Corpus, run: Run) -> None:
    lexis, rows = corpus.lexis, []
    words = np.flatnonzero(lexis.real)[:_WORDS]

    def score(name: str, *channels: sparse.csr_matrix) -> None:
        matrix, names = sparse.hstack(channels, "csr"), [lexis.words[word] for word in words]
        found = judge(bench.data, language, names, embedded(matrix, run), "reported", run.pool)
        rows.append([name, f"{matrix.shape[1]:,}", found["similarity"], found["analogies"]])
        print(name, found, flush=True)

    pairs = corpus.pairs.matrix.to_scipy(lexis.size)
    window = weighted((pairs + pairs.T).tocsr(), words)
    base = [window, weighted(corpus.neighbours.matrix, words, _PLAN.order_weight)]
    score("window", window)
    score(_BASE, *base)
    ours = parse_text(corpus, parser_and_classes(corpus, GrammarSettings(), run).parser, run)[0]
    papers = parse_text(corpus, link_scores.papers("mi", corpus), run)[0]
    for source, parses in {
        "our parses": ours,
        "the paper's parses": papers,
        "the chain": chain(ours),
    }.items():
        for kind in ("disjuncts", "connectors"):
            channel = weighted(contexts.of_parses(kind, parses, corpus, run).matrix, words)
            score(f"{kind} of {source}", channel)
            score(f"{_BASE} + {kind} of {source}", *base, _PLAN.order_weight * channel)
    print_table([f"Contexts, {language}", "Number", "Similarity", "Analogies"], rows)
