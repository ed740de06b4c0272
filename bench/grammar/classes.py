"""Word classes by every method and over every kind of feature, against UPOS."""

import time

import numpy as np
from scipy import sparse

from bench.harness import Bench, print_table
from ptcm_scale.grammar import disjuncts
from ptcm_scale.grammar.learning.classes import find_classes
from ptcm_scale.grammar.learning.corpus import Corpus
from ptcm_scale.grammar.learning.stage import features_of, make_parser
from ptcm_scale.grammar.query.treebank import Gold, class_scores
from ptcm_scale.grammar.settings import FEATURES, METHODS, GrammarSettings
from ptcm_scale.linalg.scaling import unit
from ptcm_scale.runtime.run import Run


def k_means(corpus: Corpus, classes: int) -> np.ndarray:
    """The simple baseline: count-weighted k-means on the SVD of positive neighbour MI."""
    from sklearn.cluster import KMeans
    from sklearn.utils.extmath import randomized_svd

    counts = corpus.neighbours.commonest(4000).tocoo()
    rows, columns = (np.asarray(counts.sum(axis)).ravel() for axis in (1, 0))
    mi = np.log(counts.data * rows.sum() / (rows[counts.row] * columns[counts.col]))
    matrix = sparse.csr_matrix((np.maximum(mi, 0), (counts.row, counts.col)), counts.shape)
    left, sigma, _ = randomized_svd(matrix, 100, random_state=0)
    return KMeans(classes, random_state=0).fit_predict(unit(left * sigma), sample_weight=corpus.lexis.counts)


def measure(bench: Bench, treebank: list[Gold], corpus: Corpus, run: Run) -> None:
    lexis = corpus.lexis
    entries = lexis.entries(gold.tokens[word - 1] for gold in treebank for word in gold.words)
    tags = [gold.tags[word - 1] for gold in treebank for word in gold.words]

    def cell(labels: np.ndarray) -> str:
        return " / ".join(f"{100 * score:.1f}" for score in class_scores(labels[entries], tags).values())

    parser = make_parser(corpus, GrammarSettings(), None, run)
    features = {name: features_of(name, corpus, parser, run) for name in FEATURES[1:]}
    features, rows = {"neighbours": corpus.neighbours} | features, []
    for method in METHODS:
        cells = []
        for name, matrix in features.items():
            started = time.perf_counter()
            labels = find_classes(matrix, lexis.counts, 64, method, run).labels
            cells.append(f"{cell(labels)} ({time.perf_counter() - started:.0f} s)")
            if (method, name) == (METHODS[0], FEATURES[0]):
                scores = class_scores(labels[entries], tags)
        rows.append([f"`{method}`", *cells])
    plain = find_classes(corpus.neighbours._replace(hints=()), lexis.counts, 64, "exchange", run).labels
    baselines = {
        "`exchange` without spelling": plain,
        "k-means on the SVD of MI": k_means(corpus, 64),
        "The 63 commonest words, and the rest": np.minimum(np.cumsum(lexis.real) - 1, 63),
    }
    rows += [[name, cell(labels), "", ""] for name, labels in baselines.items()]
    print_table(["64 classes", *features], rows)
    for number in (17, 256, "auto"):
        found = find_classes(corpus.neighbours, lexis.counts, number, "exchange", run)
        print(f"--classes {number}: {found.number} classes, {cell(found.labels)}")
    by_word = features["disjuncts"].matrix
    once = np.mean(np.asarray(by_word.sum(0)) == 1)
    print(
        f"of words: {by_word.shape[1]:,} disjuncts, {once:.0%} once, {disjuncts.sparsity(by_word):.1f} bits"
    )
    bench.target("many-to-one", scores["many_to_one"], 0.8)
    bench.target("V-measure", scores["v_measure"], 0.6)
