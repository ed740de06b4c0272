"""What each idea in `ptcm-mi` adds, and how well explanations fit the scores."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np

import ptcm_scale
from bench import harness
from bench.harness import Bench, Result, print_table
from bench.judgements import judge
from bench.scoreboard import CORPORA, text_of
from ptcm_scale.analysis.evaluation.datasets import read_dataset
from ptcm_scale.analysis.evaluation.scoring import spearman
from ptcm_scale.linalg.scaling import unit
from ptcm_scale.methods import registry
from ptcm_scale.methods.mi import method, recipe, spelling
from ptcm_scale.methods.mi.word_forms import WordForms
from ptcm_scale.runtime import running

_NO_WEIGHT = spelling._FadingWeight(0, 1)
_SPELLING: dict[str, Result] = {
    "Adding other forms": {"_FORM_WEIGHT": _NO_WEIGHT},
    "The offsets of rules": {"_OFFSET_WEIGHT": _NO_WEIGHT},
    "Shared Han characters": {"_CHARACTER_WEIGHT": _NO_WEIGHT},
}
_FITTING: dict[str, Result] = {
    "More dimensions for more text": {"more_dimensions_from_tokens": ()},
    "More rows and columns for more text": {"_MAX_GROWTH": 1},
    "Adjacent words left to the before and after channels": {"ADJACENT_OUT": 0},
    "Rows of more even length": {"evenness": 0},
}


@contextmanager
def _without(changes: Result) -> Iterator[None]:
    with ExitStack() as stack:
        for name, value in changes.items():
            if name in recipe.Recipe._fields:
                stack.enter_context(
                    patch.dict(recipe.RECIPES, default=recipe.RECIPES["default"]._replace(**changes))
                )
            elif name == "more_dimensions_from_tokens":
                stack.enter_context(patch.dict(registry.METHODS, {"ptcm-mi": method.PpmiMethod(**changes)}))
            else:
                owner = next(module for module in (recipe, spelling, method) if hasattr(module, name))
                stack.enter_context(patch.object(owner, name, value))
        yield


def _explained(bench: Bench, model: ptcm_scale.Model) -> None:
    pairs = [
        pair
        for name in ("wordsim353.tsv", "simlex999.txt")
        for pair in read_dataset(str(bench.data / name)).items
        if all(word in model for word in pair)
    ]
    rows = []
    for pair in pairs:
        first, second = (
            unit(method.weighted_row(model._state, model._lookup.id(word)).ravel()) for word in pair
        )
        terms = np.sort(first * second)
        rows.append((model.similarity(*pair), terms.sum(), terms[-10:].sum() / max(terms.sum(), 1e-12)))
    table = np.array(rows)
    print(
        f"explain, on {len(pairs):,} rated pairs: Spearman {spearman(table[:, :2]):.2f} between the score and"
    )
    print(f"the cosine of the weighted rows; ten contexts hold {np.median(table[:, 2]):.0%} (median)")


def _look_alikes(words: list[str], vectors: np.ndarray) -> float:
    """The share of ten nearest words with the same first four letters, for every 50th of 30,000 words."""
    asked = np.arange(0, min(len(words), 30_000), 50)
    nearest = np.argsort(-vectors[asked] @ vectors[:30_000].T)[:, 1:11]
    return float(
        np.mean([words[i][:4] == words[j][:4] for i, row in zip(asked, nearest, strict=True) for j in row])
    )


def _gains(bench: Bench, name: str) -> dict[str, str]:
    """What the default loses without each idea: mean similarity / analogies."""
    options: Result = {"threads": bench.threads, "progress": False}
    model = ptcm_scale.train(text_of(bench, name), keep_counts=True, **options)
    plain, words = ptcm_scale.derive(model, spelling=0, **options).vectors, model.words
    shares = (_look_alikes(words, vectors) for vectors in (model.vectors, plain))
    print("{}: neighbours that begin alike: {:.0%}, and {:.0%} by meaning alone".format(name, *shares))
    if name == "en":
        _explained(bench, ptcm_scale.derive(model, **options))
    with running(bench.threads) as run:

        def scores(vectors: np.ndarray) -> np.ndarray:
            found = judge(bench.data, CORPORA[name].language, words, vectors, "reported", run.pool)
            return np.array([found["similarity"], found["analogies"]])

        forms, whole, gains = WordForms.of(model._vocabulary.frequencies), scores(model.vectors), {}
        gains["Spelling as a whole"] = whole - scores(plain)
        for idea, changes in (_SPELLING | _FITTING).items():
            with _without(changes):
                if idea in _SPELLING:
                    vectors = spelling.blending(plain, forms, model.counts, 0.5, run.pool)(
                        slice(0, len(plain))
                    )
                else:
                    vectors = ptcm_scale.derive(model, **options).vectors
            gains[idea] = whole - scores(vectors)
    return {idea: "{:+.3f} / {:+.3f}".format(*gain) for idea, gain in gains.items()}


if __name__ == "__main__":
    harnessed = Bench(harness.parser(__doc__).parse_args())
    columns = {CORPORA[name].title: _gains(harnessed, name) for name in ("en", "de", "zh")}
    ideas = next(iter(columns.values()))
    print_table(["Idea", *columns], ([idea, *(gains[idea] for gains in columns.values())] for idea in ideas))
