"""How close the paper's methods stay to the dense equations on real text."""

import sys
from pathlib import Path

import numpy as np

import ptcm_scale
from bench import harness
from bench.harness import SMALL_BYTES, Bench, print_table
from ptcm_scale.corpora.tokenize.rules import Tokenizer
from tests import dense

_PAPER: harness.Result = {"rho": 0.7, "phi": 0.4, "tail": 0.0, "min_count": 1, "stopwords": "none", "dim": 10}


def _commonest(corpus: Path, size: int, length: int, skipped: int) -> list[str]:
    """The first tokens of the corpus that are among its commonest words."""
    words = set(ptcm_scale.count(corpus, max_vocab=size, stopwords=f"top:{skipped}").words)
    return [token for token in Tokenizer().records(corpus.read_text()[: 50 * length])[0] if token in words][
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


def _online(bench: Bench) -> None:
    texts = {"Benchmark corpus": "english.txt", "English Wikipedia": "wikipedia/en.txt"}
    rows = []
    for title, file in texts.items():
        tokens = _commonest(bench.corpus(0, SMALL_BYTES, file), 2000, 40_000, 100)
        models = {keep: ptcm_scale.train([tokens], method="ptcm", keep=keep, **_PAPER) for keep in (None, 32)}
        m_bar, s_bar = dense.online([tokens], models[None].words, 0.7, 0.4)
        m, s, identity = dense.by_rows(m_bar), dense.by_columns(s_bar), np.eye(len(m_bar))
        found = [
            (_error(model.M @ identity, m, 1), _error(model.S @ identity, s, 0)) for model in models.values()
        ]
        # The best that one shared vector can do is the median of the true columns.
        rows.append([title, len(m), *found[0], *found[1], _error(np.median(s, axis=1, keepdims=True), s, 0)])
        for name, error, most in zip("MS", found[0], (0.05, 0.1), strict=True):
            bench.target(f"ptcm, {title}, error of {name}", error, most=most)
    print_table(["Text", "Words", "M", "S", "M, keep 32", "S, keep 32", "S, one background"], rows)


if __name__ == "__main__":
    _online(run := Bench(harness.parser(__doc__).parse_args()))
    _analytic(run)
    sys.exit(run.missed > 0)
