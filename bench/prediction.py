"""Perplexity on held-out Wikipedia beside n-gram models, and what the paper's proposed extensions gain."""

import sys
from typing import Any

import numpy as np

import ptcm_scale
from bench import harness, scoreboard
from bench.harness import SMALL_BYTES, Bench, print_table
from bench.ngrams import trigram_probabilities
from ptcm_scale.corpora.tokenize.tokenizer import Tokenizer
from ptcm_scale.model.prediction.contexts import EncodedPassages
from ptcm_scale.model.prediction.predictor import perplexity
from ptcm_scale.model.prediction.probabilities import mixing_weights

_TUNING, _SCORED = 30_000, 100_000  # the last tokens of the corpus
_EXTENSIONS: dict[str, dict[str, Any]] = {
    "ρ 0.7, φ 0": {"phi": 0.0},
    "ρ 0.7, φ 0.4": {},
    "φ 0.4, halved after 100,000 tokens": {"phi_decay": 100_000},
    "φ 0, ρ for each word by frequency": {"phi": 0.0, "word_rho": "frequency"},
    "φ 0, ρ 0 and 0.85 at once": {"phi": 0.0, "rho": (0.0, 0.85)},
    "φ 0, ρ 0.5 and 0.9 at once": {"phi": 0.0, "rho": (0.5, 0.9)},
}


def _chances(model: ptcm_scale.Model, tokens: list[str]) -> np.ndarray:
    return 2 ** -np.array([row.bits for row in model.surprisal(tokens)])[2:]


def _beside_ngrams(bench: Bench) -> None:
    """All on the same stream: words outside the vocabulary are taken out of both texts."""
    lines, known = scoreboard.tokens_of(bench, "en").read_text("utf-8").splitlines(), bench.work / "known.txt"
    split = len(lines) - (_TUNING + _SCORED) // 1000
    known.write_text("\n".join(lines[:split]), "utf-8")
    settings: dict[str, Any] = {"method": "ptcm-a", "phi": 0.0, "stopwords": "none", "dim": 10}
    model = ptcm_scale.train(known, tokenizer="whitespace", plain=True, threads=bench.threads, **settings)
    training, held_out = (
        np.fromiter(
            (i for line in part for i in map(model.key_to_index.get, line.split()) if i is not None), np.int32
        )
        for part in (lines[:split], lines[split:])
    )
    tokens = [model.index_to_key[i] for i in held_out]
    trigram = trigram_probabilities(training, held_out, len(model))
    predictor = model._predictor
    reading = EncodedPassages.of([tokens], model._lookup)
    each = {name: predictor.probabilities(reading, source)[2:] for name, source in predictor.sources.items()}
    others = np.array([probabilities for name, probabilities in each.items() if name != "recency"])
    found = {
        "Unigram": (model.counts / model.counts.sum())[held_out[2:]],
        "pTCM at ρ = 0.7": each["prediction"],
        "pTCM at ρ = 0": each["adjacent"],
        "Calibrated, without recency": mixing_weights(others[:, :_TUNING]) @ others,
        "Calibrated": _chances(model.calibrate([tokens[:_TUNING]]), tokens),
        "Recency alone": each["recency"],
    }

    def scored(*parts: np.ndarray) -> float:
        mixed = mixing_weights(np.array(parts)[:, :_TUNING]) @ np.array(parts)[:, _TUNING:]
        with np.errstate(divide="ignore"):
            return float(np.exp(-np.log(mixed).mean()))

    rows = [[name, f"{scored(own):,.0f}", f"{scored(own, trigram):,.0f}"] for name, own in found.items()]
    title = f"{len(trigram) - _TUNING:,} tokens, {len(model):,} words"
    print_table(
        [title, "Alone", "With the trigram"], [["Kneser-Ney trigram", f"{scored(trigram):,.0f}", ""], *rows]
    )
    for name in ("Calibrated", "Calibrated, without recency"):
        bench.target(
            f"{name}, with the trigram over it alone",
            scored(found[name], trigram) / scored(trigram),
            most=0.9,
        )


def _extensions(bench: Bench) -> None:
    held_out = Tokenizer().records(bench.corpus(SMALL_BYTES, SMALL_BYTES + 50_000).read_text())[0]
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
        scores = bench.scores(bench.work / "extended", "--measure", "semantic", analogies=False)
        rows.append([name, *scores.values(), f"{perplexity(model.surprisal(held_out)):,.0f}"])
    print_table(["Online model", "WordSim-353", "SimLex-999", "Perplexity"], rows)


if __name__ == "__main__":
    _beside_ngrams(run := Bench(harness.parser(__doc__).parse_args()))
    _extensions(run)
    sys.exit(run.missed > 0)
