"""How close the paper's methods stay to the dense equations on real text, and how much faster they are."""

import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import ptcm_scale
from bench import harness
from bench.harness import SMALL_BYTES, Bench, print_table
from ptcm_scale.corpora.tokenize.rules import Tokenizer
from tests import dense

_PAPER = {"rho": 0.7, "phi": 0.4, "tail": 0.0, "min_count": 1, "stopwords": "none", "dim": 10}


def _commonest(corpus: Path, size: int, length: int) -> list[str]:
    """The first tokens of the corpus that are among its commonest words."""
    words = set(ptcm_scale.count(corpus, max_vocab=size).words)
    return [token for token in Tokenizer().records(corpus.read_text()[: 12 * length])[0] if token in words][
        :length
    ]


def _error(ours: np.ndarray, theirs: np.ndarray, axis: int) -> float:
    return float(np.abs(ours - theirs).sum(axis).mean())


def _analytic(bench: Bench) -> None:
    for stopwords in ("none", "top:100"):
        model = ptcm_scale.train(
            bench.corpus(0, SMALL_BYTES), method="ptcm-a", max_vocab=2000, stopwords=stopwords
        )
        (m, s), identity = dense.analytic(model.M0.toarray(), 0.4), np.eye(2000)
        bench.target(
            f"ptcm-a, stopwords {stopwords}, error of M", _error(model.M @ identity, m, 1), most=0.005
        )
        bench.target(
            f"ptcm-a, stopwords {stopwords}, error of S", _error(model.S @ identity, s, 0), most=0.005
        )


def _online_errors(bench: Bench) -> None:
    tokens, rows = _commonest(bench.corpus(0, SMALL_BYTES), 2000, 40_000), []
    words = ptcm_scale.count([tokens], min_count=1).words
    m_bar, s_bar = dense.online([tokens], words, 0.7, 0.4)
    m, s, identity = dense.by_rows(m_bar), dense.by_columns(s_bar), np.eye(len(words))
    # The best that one shared vector can do is the median of the true columns.
    alone = _error(np.median(s, axis=1, keepdims=True), s, 0)
    for keep in (32, 100, 200):
        model = ptcm_scale.train([tokens], method="ptcm", keep=keep, **_PAPER)  # type: ignore[arg-type]
        errors = _error(model.M @ identity, m, 1), _error(model.S @ identity, s, 0)
        own = _error(model._fitted.arrays["s.background"][:, None], s, 0)
        rows.append([keep, *errors, own, alone, model.info()["cut_from_S"]])
    header = ["keep", "Error of M", "Error of S", "Its background alone", "Best background", "Cut from S"]
    print(f"{len(tokens):,} tokens, {len(words):,} words")
    print_table(header, rows)
    bench.target("error of S at keep 200, over the best background's", errors[1] / alone, most=0.75)


def _online_speed(bench: Bench) -> None:
    rows = []
    for size in (500, 2000, 8000):
        tokens = _commonest(bench.corpus(0, SMALL_BYTES), size, 400_000)
        started = time.perf_counter()
        model = ptcm_scale.train(
            [tokens], method="ptcm", min_count=1, stopwords="none", threads=bench.threads
        )
        ours, sample = len(tokens) / (time.perf_counter() - started), tokens[: 3 * 10**6 // size]
        with threadpool_limits(bench.threads):
            started = time.perf_counter()
            dense.online([sample], model.words, 0.7, 0.4)
            theirs = len(sample) / (time.perf_counter() - started)
        rows.append(
            [f"{size:,}", model.info()["keep"], f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:,.1f}"]
        )
    print_table(["Words", "keep", "Ours, tokens/s", "Dense NumPy, tokens/s", "Times faster"], rows)
    bench.target("online loop at 8,000 words, times faster than dense", ours / theirs, 100)


if __name__ == "__main__":
    run = Bench(harness.parser(__doc__).parse_args())
    for part in (_analytic, _online_errors, _online_speed):
        part(run)
    sys.exit(run.missed > 0)
