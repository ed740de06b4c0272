"""Are disjuncts better contexts than windows? Word vectors from each, with all else the same.

Every kind has the weighting of `ptcm-mi` and the same words, and is read out in three ways: by the cosine
of whole rows; factorised; and factorised without its rare contexts, which hurt the sparsest kinds most.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from bench.harness import Bench, print_table
from bench.judgements import SIMILARITY, judge, read_half
from ptcm_scale.grammar.learning import context_counts, link_scores
from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.learning.pipeline import parse_text, parser_and_classes
from ptcm_scale.grammar.parsing import Parses
from ptcm_scale.grammar.settings import GrammarSettings
from ptcm_scale.linalg import CsrRows, products, reciprocal, subspaces, unit
from ptcm_scale.methods.mi import recipe
from ptcm_scale.runtime import Run

_WORDS, _DIMENSIONS, _PASSES = 50_000, 300, 4
_LEAST = 20  # sightings, of a context that is not rare
_PLAN = recipe.RECIPES["default"]
_BASE = "window + adjacent words"  # the channels that `train` has


class Channel(NamedTuple):
    weights: sparse.csr_matrix
    sightings: np.ndarray  # of each context


def weighted(counts: sparse.csr_matrix, words: np.ndarray, weight: float = 1) -> Channel:
    sightings = np.asarray(counts.sum(0), np.float64).ravel()
    scales = recipe.context_scales(sightings)
    counts = counts[words].astype(np.float32)
    totals = np.repeat(np.asarray(counts.sum(1, np.float64)).ravel(), np.diff(counts.indptr))
    ratios = np.maximum(counts.data / totals * scales[counts.indices], 1).astype(np.float32)
    recipe.weigh(ratios, counts.data, _PLAN.half_trusted, weight)
    counts.data = ratios
    counts.eliminate_zeros()
    return Channel(counts, sightings)


def embedded(matrix: sparse.csr_matrix, run: Run) -> np.ndarray:
    """By subspace iteration on M M'. A context of one word alone adds only to its diagonal."""
    lengths = np.sqrt(np.asarray(matrix.power(2).sum(1)).ravel())
    columns = (sparse.diags(reciprocal(lengths) ** _PLAN.evenness) @ matrix).T.tocsr().astype(np.float32)
    own = np.asarray(columns[columns.getnnz(1) == 1].power(2).sum(0)).T
    columns = columns[columns.getnnz(1) > 1]
    backward, forward = CsrRows.of(columns), CsrRows.of(columns.T.tocsr())

    def times(basis: np.ndarray) -> np.ndarray:
        by_context = products.multiply(backward, basis, run.pool, run.scratch)
        return products.multiply(forward, by_context, run.pool, run.scratch) + own * basis

    product = np.random.default_rng(0).standard_normal((len(own), _DIMENSIONS + 20), np.float32)
    for _ in range(_PASSES + 1):
        basis = subspaces.orthonormal(product, run.pool)
        product = times(basis)
    squares, axes = (part[..., -_DIMENSIONS:] for part in linalg.eigh(basis.T @ product))
    vectors = unit(product @ axes * squares ** (_PLAN.sigma_power / 2 - 1))
    return unit(vectors - vectors.mean(0))


def exact(rows: sparse.csr_matrix) -> np.ndarray:
    """Dense vectors with the same cosines."""
    squares, axes = linalg.eigh((rows @ rows.T).toarray())
    return unit(axes * np.sqrt(np.maximum(squares, 0))).astype(np.float32)


def chain(parses: Parses) -> Parses:
    steps = np.ones(len(parses.steps), np.int8)
    steps[parses.starts[1:] - 1] = 0
    return parses._replace(steps=steps)


def measure(bench: Bench, language: str, corpus: SentenceCorpus, run: Run) -> None:
    vocabulary, rows = corpus.vocabulary, []
    words = np.flatnonzero(vocabulary.is_word)[:_WORDS]

    names, sets = [vocabulary.words[word] for word in words], SIMILARITY[language].values()
    asked = {
        word.lower()
        for file in sets
        for item in read_half(bench.data / file, "reported").items
        for word in item
    }
    rated = [place for place, name in enumerate(names) if name in asked]

    def score(name: str, *channels: Channel) -> None:
        matrix = sparse.hstack([channel.weights for channel in channels], "csr")
        common = np.concatenate([channel.sightings >= _LEAST for channel in channels])
        whole = judge(
            bench.data, language, [names[i] for i in rated], exact(matrix[rated]), "reported", run.pool
        )
        rows.append([name, f"{len(common):,}", whole["similarity"]])
        for part in (matrix, matrix[:, common]):
            found = judge(bench.data, language, names, embedded(part, run), "reported", run.pool)
            rows[-1].append(f"{found['similarity']:.3f} / {found['analogies']:.3f}")
        print(*rows[-1], flush=True)

    pairs = corpus.pairs.matrix.to_scipy(vocabulary.size)
    window = weighted((pairs + pairs.T).tocsr(), words)
    base = [window, weighted(corpus.neighbours.matrix, words, _PLAN.order_weight)]
    score("window", window)
    score(_BASE, *base)
    ours = parse_text(corpus, parser_and_classes(corpus, GrammarSettings(), run).parser, run)[0]
    papers = parse_text(corpus, link_scores.paper_parser("mi", corpus), run)[0]
    for source, parses in {
        "our parses": ours,
        "the paper's parses": papers,
        "the chain": chain(ours),
    }.items():
        for kind in ("disjuncts", "connectors"):
            channel = weighted(
                context_counts.of_parses(kind, parses, corpus, run).matrix, words, _PLAN.order_weight
            )
            score(f"{kind} of {source}", channel)
            if source != "the chain":
                score(f"{_BASE} + {kind} of {source}", *base, channel)
    print_table(
        [
            f"Contexts, {language}",
            "Number",
            "Similarity of rows",
            "Factorised: similarity / analogies",
            "Without rare ones",
        ],
        rows,
    )
