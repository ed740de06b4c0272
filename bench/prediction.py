"""Perplexity on held-out text, and what each of the paper's proposed extensions gains."""

import math
import sys
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

import ptcm_scale
from bench import harness
from bench.harness import SMALL_BYTES, Bench, print_table
from ptcm_scale.corpora.tokenize.rules import Tokenizer
from ptcm_scale.model.prediction import perplexity

_HELD_OUT_BYTES, _SAMPLED = 1_000_000, 1500
_BEST: dict[str, Any] = {"method": "ptcm-a", "phi": 0.0, "stopwords": "none", "dim": 10}
_EXTENSIONS: dict[str, dict[str, Any]] = {
    "ρ 0.7, φ 0": {"phi": 0.0},
    "ρ 0.7, φ 0.4": {},
    "φ 0.4, halved after 100,000 tokens": {"phi_decay": 100_000},
    "φ 0, ρ for each word by frequency": {"phi": 0.0, "word_rho": "frequency"},
    "φ 0, ρ 0 and 0.85 at once": {"phi": 0.0, "rho": (0.0, 0.85)},
    "φ 0, ρ 0.5 and 0.9 at once": {"phi": 0.0, "rho": (0.5, 0.9)},
}


def _unigram(model: ptcm_scale.Model, tokens: list[str]) -> float:
    counts = model.counts[[model.key_to_index[token] for token in tokens]]
    return float(np.exp(-np.log(counts / model.counts.sum()).mean()))


def _against_ngrams(bench: Bench, held_out: list[str]) -> None:
    """All on the same stream: words outside the vocabulary are taken out of both texts."""
    from nltk.lm import KneserNeyInterpolated

    corpus = bench.corpus(0, SMALL_BYTES)
    model = ptcm_scale.train(corpus, rho=0, **_BEST)
    tokens = [token for token in held_out if token in model.key_to_index]
    rows, places = model.surprisal(tokens), range(1, len(tokens), len(tokens) // _SAMPLED)
    training = [token for token in Tokenizer().records(corpus.read_text())[0] if token in model.key_to_index]
    peer = KneserNeyInterpolated(2, discount=0.75)
    peer.fit([[*((token,) for token in training), *pairwise(training)]], model.words)
    # NLTK counts a word's predecessors afresh for every token; remembering them changes no score.
    peer.estimator.unigram_score = cache(peer.estimator.unigram_score)
    bits = [-math.log2(peer.score(tokens[i], [tokens[i - 1]])) for i in places]
    found = [
        _unigram(model, [tokens[i] for i in places]),
        perplexity(rows[i] for i in places),
        2 ** np.mean(bits),
    ]
    print(f"trained on 2M tokens, scored on {len(places):,} held-out tokens")
    print_table(
        ["Unigram", "pTCM, ρ 0, φ 0", "NLTK Kneser-Ney bigram"], [[f"{value:,.0f}" for value in found]]
    )


def measure(bench: Bench) -> None:
    split = bench.corpus().stat().st_size - _HELD_OUT_BYTES
    held_out, rows = Tokenizer().records(bench.corpus(split).read_text())[0], []
    for rho in (0.7, 0.3, 0.0):
        model = ptcm_scale.train(bench.corpus(0, split), rho=rho, **_BEST)
        scored = [row for row in model.surprisal(held_out) if not row.dropped]
        ours, unigram = perplexity(scored) or math.inf, _unigram(model, [row.token for row in scored])
        rows.append([rho, f"{ours:,.0f}", f"{unigram:,.0f}", f"{len(scored):,}"])
    print_table(["ρ, at φ 0", "Perplexity", "Unigram", "Tokens scored"], rows)
    bench.target("perplexity, over the unigram model's", ours / unigram, most=0.7)
    rows = []
    for name, settings in _EXTENSIONS.items():
        model = ptcm_scale.train(
            bench.corpus(0, SMALL_BYTES),
            method="ptcm",
            max_vocab=8000,
            stopwords="top:100",
            dim=10,
            **settings,
        )
        model.save(bench.work / "extended")
        scores = bench.scores(bench.work / "extended", analogies=False)
        rows.append([name, *scores.values(), f"{perplexity(model.surprisal(held_out[:8000])):,.0f}"])
    print_table(["Online model", "WordSim-353", "SimLex-999", "Perplexity"], rows)
    _against_ngrams(bench, held_out)


if __name__ == "__main__":
    measure(run := Bench(harness.parser(__doc__).parse_args()))
    sys.exit(run.missed > 0)
