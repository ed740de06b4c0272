"""Text vectors beside TF-IDF and BM25, in quality and time. Each model learns from its collection alone."""

import json
import re
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from nltk.stem import SnowballStemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfVectorizer
from sklearn.svm import LinearSVC

import ptcm_scale
from bench import harness
from bench.harness import Bench, Result, print_table
from bench.judgements import read_half
from bench.scoreboard import text_of
from ptcm_scale.analysis.evaluation.datasets import read_dataset
from ptcm_scale.analysis.evaluation.scoring import spearman
from ptcm_scale.linalg import Csr

_FEW, _DRAWS = 10, 5
_K1, _B = 1.2, 0.75  # of BM25


def _rows(bench: Bench, name: str) -> list[Result]:
    return list(map(json.loads, bench.corpus(file=f"documents/{name}.jsonl").read_bytes().splitlines()))


def _seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(3))


def _vectors(bench: Bench, name: str, learned: list[str], texts: list[str]) -> tuple[np.ndarray, Csr, float]:
    """Ours, TF-IDF's, and our time over that of TF-IDF's `transform`."""
    model = ptcm_scale.train(texts=learned, threads=bench.threads, progress=False)
    tfidf = TfidfVectorizer(sublinear_tf=True).fit(learned)
    ratio = _seconds(partial(model.embed, texts)) / _seconds(partial(tfidf.transform, texts))
    bench.target(f"{name}, time over TF-IDF's", ratio, most=2)
    return model.embed(texts), tfidf.transform(texts), ratio


def _accuracies(vectors: Csr, labels: np.ndarray, train: np.ndarray) -> list[float]:
    def accuracy(chosen: np.ndarray) -> float:
        return LinearSVC().fit(vectors[chosen], labels[chosen]).score(vectors[~train], labels[~train])

    classes = [np.flatnonzero(train & (labels == label)) for label in np.unique(labels[train])]
    draws = (
        np.concatenate([np.random.default_rng(seed).permutation(own)[:_FEW] for own in classes])
        for seed in range(_DRAWS)
    )
    return [accuracy(np.flatnonzero(train)), float(np.mean(list(map(accuracy, draws))))]


def classification(bench: Bench, name: str) -> list[object]:
    rows = _rows(bench, name)
    labels, train = (
        np.array([row["label"] for row in rows]),
        np.array([row["split"] == "train" for row in rows]),
    )
    texts = [row["text"] for row in rows]
    ours, theirs, ratio = _vectors(
        bench, name, [text for text, own in zip(texts, train, strict=True) if own], texts
    )
    found, baseline = _accuracies(type(theirs)(ours), labels, train), _accuracies(theirs, labels, train)
    bench.target(f"{name}, all labels", found[0], baseline[0] - 0.02)
    bench.target(f"{name}, ten a class", found[1], baseline[1])
    return [name, *("{:.3f} / {:.3f}".format(*own) for own in (found, baseline)), ratio]


def _bm25(documents: list[str], queries: list[str]) -> np.ndarray:
    stem = SnowballStemmer("english").stem
    counter = CountVectorizer(
        analyzer=lambda text: [
            stem(w) for w in re.findall(r"\w+", text.lower()) if w not in ENGLISH_STOP_WORDS
        ]
    )
    counts = counter.fit_transform(documents).toarray()
    having, lengths = (counts > 0).sum(0), counts.sum(1, keepdims=True)
    weights = counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * lengths / lengths.mean()))
    return counter.transform(queries) @ (weights * np.log1p((len(counts) - having + 0.5) / (having + 0.5))).T


def search(bench: Bench) -> list[object]:
    rows, queries = _rows(bench, "cranfield"), _rows(bench, "cranfield-queries")
    documents, asked = ([row["text"] for row in own] for own in (rows, queries))
    ours, _, ratio = _vectors(bench, "cranfield", documents, documents + asked)
    discounts = 1 / np.log2(np.arange(2, 12))

    def ndcg(scores: np.ndarray) -> float:
        hits = (
            [rows[i]["id"] in query["relevant"] for i in np.argsort(-own)[:10]]
            for own, query in zip(scores, queries, strict=True)
        )
        return float(
            np.mean(
                [
                    discounts @ own / discounts[: len(query["relevant"])].sum()
                    for own, query in zip(hits, queries, strict=True)
                ]
            )
        )

    found, baseline = ndcg(ours[len(rows) :] @ ours[: len(rows)].T), ndcg(_bm25(documents, asked))
    bench.target("cranfield, nDCG@10", found, baseline)
    return ["cranfield", found, baseline, ratio]


def sentences(bench: Bench, language: str) -> list[object]:
    path = bench.data / "judgements" / language / f"stsb-{language}-dev.csv"
    tfidf = TfidfVectorizer().fit([text for pair in read_dataset(str(path)).items for text in pair])
    model = ptcm_scale.train(text_of(bench, language), threads=bench.threads, progress=False)
    rated = read_half(path, "reported")
    ours, theirs = (
        spearman(
            np.column_stack([np.multiply(*map(embed, zip(*rated.items, strict=True))).sum(1), rated.ratings])
        )
        for embed in (model.embed, lambda texts: tfidf.transform(texts).toarray())
    )
    bench.target(f"{language}, lead on {len(rated.items)} pairs of sentences", ours - theirs, 0.03)
    return [f"Sentences, {language}", ours, theirs, ""]


def main() -> None:
    bench = Bench(harness.parser(__doc__).parse_args())
    warnings.filterwarnings("ignore", ".* get zeros")
    rows = [search(bench), *(classification(bench, name) for name in ("banking77", "mr", "ohsumed"))]
    print_table(
        ["", "embed", "Baseline", "Time"], [*rows, *(sentences(bench, each) for each in ("en", "de"))]
    )
    sys.exit(bench.missed > 0)


if __name__ == "__main__":
    main()
