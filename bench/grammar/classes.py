"""Word classes by every method and over every kind of feature, against UPOS."""

import numpy as np
from scipy import sparse

from bench.grammar import Language
from bench.harness import Bench, print_table
from ptcm_scale.grammar import disjuncts
from ptcm_scale.grammar.learning import agglomeration, context_counts, link_scores
from ptcm_scale.grammar.learning.classes import find_classes
from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.learning.pipeline import parse_text, parser_and_classes
from ptcm_scale.grammar.query.treebank import class_scores
from ptcm_scale.grammar.settings import FEATURES, METHODS, GrammarSettings
from ptcm_scale.linalg.scaling import unit
from ptcm_scale.runtime.run import Run


def k_means(corpus: SentenceCorpus, classes: int) -> np.ndarray:
    """The simple baseline: count-weighted k-means on the SVD of positive neighbour MI."""
    from sklearn.cluster import KMeans
    from sklearn.utils.extmath import randomized_svd

    counts = corpus.neighbours.commonest(4000).tocoo()
    rows, columns = (np.asarray(counts.sum(axis)).ravel() for axis in (1, 0))
    mi = np.log(counts.data * rows.sum() / (rows[counts.row] * columns[counts.col]))
    matrix = sparse.csr_matrix((np.maximum(mi, 0), (counts.row, counts.col)), counts.shape)
    left, sigma, _ = randomized_svd(matrix, 100, random_state=0)
    return KMeans(classes, random_state=0).fit_predict(
        unit(left * sigma), sample_weight=corpus.vocabulary.counts
    )


def scored(labels: np.ndarray, language: Language) -> dict[str, float]:
    words = [(gold.tokens[at - 1], gold.tags[at - 1]) for gold in language.treebank for at in gold.words]
    tokens, tags = zip(*words, strict=True)
    return class_scores(labels[language.corpus.vocabulary.entries(tokens)].tolist(), tags)


def cell(labels: np.ndarray, language: Language) -> str:
    return " / ".join(f"{100 * score:.1f}" for score in scored(labels, language).values())


def measure(bench: Bench, language: Language, run: Run) -> None:
    corpus, features = language.corpus, context_counts.neighbours(language.corpus, run)
    found = {
        number: find_classes(features, corpus, number, "exchange", run)
        for number in (17, 64, 128, 256, "auto")
    }
    rows = [
        [f"--classes {number}", each.number, cell(each.labels, language)] for number, each in found.items()
    ]
    rows.append(["k-means on the SVD of MI", 64, cell(k_means(corpus, 64), language)])
    commonest = np.minimum(np.cumsum(corpus.vocabulary.is_word) - 1, 63)
    rows.append(["The 63 commonest words, and the rest", 64, cell(commonest, language)])
    print_table([language.name, "Classes", "Many-to-one / V-measure"], rows)
    scores = scored(found[64].labels, language)
    bench.target("many-to-one", scores["many_to_one"], 0.85)
    if language.name == "en":
        bench.target("V-measure", scores["v_measure"], 0.6)


def methods(bench: Bench, language: Language, run: Run) -> None:
    """Every method on every kind of feature, with the share of the words that its largest class holds."""
    corpus, features = language.corpus, {"neighbours": context_counts.neighbours(language.corpus, run)}
    parsers = {
        "": parser_and_classes(corpus, GrammarSettings(), run).parser,
        ", --links mi": link_scores.paper_parser("mi", corpus),
    }
    for flags, parser in parsers.items():
        parses = parse_text(corpus, parser, run)[0]
        features |= {
            name + flags: context_counts.of_parses(name, parses, corpus, run)
            for name in FEATURES[1 + bool(flags) :]
        }

    def largest(labels: np.ndarray) -> str:
        return f"{np.bincount(labels).max() / len(labels):.0%}"

    rows = []
    for method in METHODS:
        found = [find_classes(each, corpus, 64, method, run).labels for each in features.values()]
        rows.append([method, *(f"{cell(labels, language)} ({largest(labels)})" for labels in found)])
    print_table([f"64 classes, {language.name}", *features], rows)
    papers, rows = features["disjuncts, --links mi"]._replace(words=len(corpus.vocabulary.words)), []
    for method, single in (("agglomerative", False), ("spanning-tree", True)):
        limits = (np.inf, agglomeration.MAX_SIZE_RATIO)
        shares = [agglomeration.agglomerate(papers, 63, single, limit) for limit in limits]
        sizes = [largest(np.asarray(each[papers.top_words].argmax(1)).ravel()) for each in shares]
        rows.append([method, *sizes, f"{np.mean(shares[0].getnnz(1) == 0):.0%}"])
    print_table(
        [
            "Of the commonest words",
            "In the largest class",
            "With our limit",
            "Words that share no disjunct with them",
        ],
        rows,
    )
    once, bits = np.mean(np.asarray(papers.matrix.sum(0)) == 1), disjuncts.sparsity(papers.matrix)
    print(f"--links mi: {papers.matrix.shape[1]:,} disjuncts, {once:.0%} once, {bits:.1f} bits of sparsity")
