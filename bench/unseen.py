"""Spelling: look-alikes among neighbours, and vectors for unseen words beside fastText's."""

import random
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from nltk.stem import SnowballStemmer

import ptcm_scale
from bench import harness, peers
from bench.harness import Bench, print_table
from bench.judgements import HALVES, SIMILARITY, read_half
from bench.scoreboard import CORPORA, text_of
from ptcm_scale.analysis.evaluation.scoring import spearman
from ptcm_scale.linalg import unit

_BYTES = 25_000_000  # of each Wikipedia: few enough that many rated words are missing
_TYPOS = 500

WordLookup = Callable[[str], np.ndarray]


def typos(words: list[str], seed: int) -> dict[str, str]:
    """Misspellings of common words, with one slip or, for every fifth, two. None is a known word."""
    draw, known, made = random.Random(seed), set(words), dict[str, str]()
    common = [word for word in words[:10_000] if len(word) >= 5 and word.isalpha()]
    while len(made) < _TYPOS:
        typo = word = draw.choice(common)
        for _ in range(1 + (len(made) % 5 == 0)):
            at, letter = draw.randrange(len(typo) - 1), draw.choice(draw.choice(common))
            first, second = typo[at], typo[at + 1]
            slip = draw.choice([second, second + first, letter + second, first + letter + second])
            typo = typo[:at] + slip + typo[at + 2 :]
        if typo not in known:
            made[typo] = word
    return made


def judge_unseen(data: Path, language: str, words: list[str], vector: WordLookup, half: str) -> list[float]:
    """How often a typo is nearest to its word; the score on pairs with an unseen word; their number."""
    known, directions = set(words), unit(np.array([vector(word) for word in words]))
    found = [
        words[(directions @ vector(typo)).argmax()] == word
        for typo, word in typos(words, HALVES.index(half)).items()
    ]
    scores, sizes = [], []
    for file in SIMILARITY[language].values():
        rated = read_half(data / file, half)
        pairs = [
            (" ".join(pair).lower().split(), rating)
            for pair, rating in zip(rated.items, rated.ratings, strict=True)
        ]
        rows = [
            (unit(vector(w[0])) @ unit(vector(w[1])), rating)
            for w, rating in pairs
            if len(w) == 2 and not known >= set(w)
        ]
        scores.append(spearman(np.array(rows)))
        sizes.append(len(rows))
    return [float(np.mean(found)), float(np.average(scores, weights=sizes)), sum(sizes)]


def guessing(model: ptcm_scale.Model) -> WordLookup:
    def vector(word: str) -> np.ndarray:
        try:
            return model.vector(word, guess=True)
        except KeyError:
            return np.zeros(model.vectors.shape[1], np.float32)

    return vector


def _words(bench: Bench, language: str, half: str) -> None:
    import fasttext

    corpus = bench.corpus(0, _BYTES, CORPORA[language].file)
    if not (kept := corpus.with_suffix(".fasttext")).exists():
        options = {"thread": bench.threads, "verbose": 0}
        fasttext.train_unsupervised(str(peers.tokens_of(corpus)), **options).save_model(str(kept))
    model = ptcm_scale.train(corpus, threads=bench.threads, progress=False)
    ours, theirs = (
        judge_unseen(bench.data, language, model.words, vector, half)
        for vector in (guessing(model), fasttext.load_model(str(kept)).get_word_vector)
    )
    header = [language, "Typos that find their word", "Pairs with an unseen word", "Pairs"]
    print_table(header, [["ptcm-scale", *ours], ["fastText", *theirs]])
    for name, own, least in zip(header[1:3], ours, theirs, strict=False):
        bench.target(f"{language}, {name.lower()}", own, least)


def _look_alikes(model: ptcm_scale.Model, whole: ptcm_scale.Model) -> float:
    """The share of short, common words with a close neighbour that is like them in spelling alone."""
    stem, words, found = SnowballStemmer("english").stem, whole.words, []
    short = [word for word in words[:5000] if len(word) <= 5 and word.isalpha()]
    by_meaning = whole.neighbours(short, topn=200, measure="meaning")
    for word, nearest in model.neighbours(short).items():
        others = dict(nearest).keys() - dict(by_meaning[word]).keys()
        alike = [
            other for other in others if len(word) > 2 and (other[:3] == word[:3] or other.endswith(word))
        ]
        found.append(any(stem(other) != stem(word) for other in alike))
    return float(np.mean(found))


def _short_words(bench: Bench) -> None:
    model = ptcm_scale.train(text_of(bench, "speeches"), threads=bench.threads, progress=False)
    for name, own in {"default": model, "shrunk": model.shrink()}.items():
        bench.target(f"short words with a look-alike, {name}", _look_alikes(own, model), most=0.05)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument(
        "--tuning", action="store_true", help="score the halves that settings may be chosen on"
    )
    arguments = parser.parse_args()
    bench = Bench(arguments)
    warnings.filterwarnings("ignore", ".* guessed from its spelling")
    _short_words(bench)
    for language in ("en", "de"):
        _words(bench, language, HALVES[not arguments.tuning])
    sys.exit(bench.missed > 0)


if __name__ == "__main__":
    main()
