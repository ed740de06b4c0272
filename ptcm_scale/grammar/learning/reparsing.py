"""Iterative reparsing: learn the classes' disjuncts from the parses, and parse again with them.

Whole disjuncts are too sparse to give new text a probability, so they are factored: on each side a word
takes a nearest dependent or none, and then farther ones until it stops. No treebank is used.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.grammar.learning.classes import Classes
from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.parsing import Parser, SentenceBatch, ValenceScores, spans
from ptcm_scale.grammar.settings import MAX_PARSE_WORDS, MAX_ROUNDS
from ptcm_scale.linalg import summing_to_one
from ptcm_scale.runtime import Run

_SAMPLED_SPANS = 32
_HELD_OUT_ONE_IN = 10
_MIN_GAIN_BITS = 0.002  # per word
_PRIOR_TOKENS = 10.0  # smooths each estimate towards a broader one


def is_held_out(batch: SentenceBatch) -> np.ndarray:
    return np.arange(1, len(batch.starts)) % _HELD_OUT_ONE_IN == 0


class DisjunctModel(NamedTuple):
    valence: ValenceScores
    by_word: np.ndarray  # log2 p(word) + log2 p(no dependents), which every tree includes

    @classmethod
    def of(
        cls, parses: Iterable[tuple[SentenceBatch, np.ndarray]], labels: np.ndarray, counts: np.ndarray
    ) -> Self:
        """Estimate the model from parses. `counts` has each word's frequency, and 0 for punctuation."""
        number = int(labels.max()) + 1
        links, roots, tokens = np.zeros((number, 2, 2, number)), np.zeros(number), np.zeros(number)
        for batch, steps in parses:
            classes, places = labels[batch.words], np.flatnonzero(steps)
            places = places[np.argsort(abs(steps[places]), kind="stable")]
            heads, sides = places + steps[places], (steps[places] < 0) * 1
            farther = np.ones(len(places), np.int64)
            farther[np.unique(2 * heads + sides, return_index=True)[1]] = 0
            np.add.at(links, (classes[heads], sides, farther, classes[places]), 1)
            roots += np.bincount(classes[steps == 0], minlength=number)
            tokens += np.bincount(classes, minlength=number)
        shares = summing_to_one(np.bincount(labels, counts) + 1e-9)
        taken = links.sum(3)
        trials = np.stack([tokens[:, None].repeat(2, 1), taken.sum(2)], 2)
        going_on = (taken + 0.5) / (trials + 1)
        stops = np.log2(1 - going_on)
        by_side = summing_to_one(links.sum(2, keepdims=True) + _PRIOR_TOKENS * shares)
        links = np.log2(summing_to_one(links + _PRIOR_TOKENS * by_side) * going_on[..., None] / shares)
        links[:, :, 0] += (stops[:, :, 1] - stops[:, :, 0])[..., None]  # it now stops after one or more
        roots = np.log2(summing_to_one(roots + _PRIOR_TOKENS * shares) / shares)
        by_word = np.log2((counts + 1e-9) / counts.sum()) + stops[labels, :, 0].sum(1)
        return cls(ValenceScores(labels, links, roots), by_word)

    def log_likelihood(self, batch: SentenceBatch) -> float:
        """The log2 probability of the sentences, each summed over all its projective trees."""
        scores = np.zeros((np.diff(batch.starts) ** 2).sum(), np.int32)
        nearest, limits = self.valence.added(batch, scores), (MAX_PARSE_WORDS, kernels.trees.UNIT)
        trees = kernels.valence.sum_over_trees(scores, nearest, batch.starts, *limits)
        return trees + float(self.by_word[batch.words].sum())


class ReparsingResult(NamedTuple):
    parser: Parser
    classes: Classes
    held_out_bits: list[float]  # per word, after each round that was kept


def reparse(
    start: Parser, classify: Callable[[Parser], Classes], rounds: int | str, corpus: SentenceCorpus, run: Run
) -> ReparsingResult:
    """Reparse `rounds` times, or with "auto" for as long as the held-out likelihood rises.

    Each round's model is added to the scores of `start`, at equal weight.
    """
    parts, vocabulary = list(spans(corpus.stream)), corpus.vocabulary
    sampled_parts = parts[:: -(-len(parts) // _SAMPLED_SPANS)]
    sample = [SentenceBatch.of(corpus.stream[part], vocabulary.is_punct) for part in sampled_parts]
    seen = [batch.only(~is_held_out(batch)) for batch in sample]
    unseen = [batch.only(is_held_out(batch)) for batch in sample]
    words, kept = sum(len(batch.words) for batch in unseen), ReparsingResult(start, classify(start), [])
    if rounds == "auto" and not words:
        run.progress.note("the text has too few sentences to hold any out, so it was parsed only once")
        return kept
    for done in run.progress.track("links", range(MAX_ROUNDS if isinstance(rounds, str) else rounds)):
        classes = classify(kept.parser) if done else kept.classes
        parses = zip(seen, run.pool.map(kept.parser.heads, seen), strict=True)
        model = DisjunctModel.of(parses, classes.labels, vocabulary.counts * ~vocabulary.is_punct)
        bits = [-sum(run.pool.map(model.log_likelihood, unseen)) / words] if words else []
        if rounds == "auto" and done and bits[0] > kept.held_out_bits[-1] - _MIN_GAIN_BITS:
            break
        kept = ReparsingResult(replace(start, valence=model.valence), classes, kept.held_out_bits + bits)
    return kept
