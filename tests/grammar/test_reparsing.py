import itertools
import math
from collections import Counter

import numpy as np
import pytest

from ptcm_scale.grammar import learn, load
from ptcm_scale.grammar.learning.reparsing import DisjunctModel
from ptcm_scale.grammar.parsing import SentenceBatch, best_trees
from tests.grammar.test_trees import TREES
from tests.samples import PARTS_OF_SPEECH, known_language

LABELS, COUNTS = np.array([0, 1, 1, 2], np.uint16), np.array([5.0, 3, 1, 7])


def batch_of(words):
    return SentenceBatch.of(np.array(words, np.int32), np.zeros(4, bool))


def events(classes, heads):
    """The root, and on each side of each word its dependents, nearest first, and a stop."""
    for at, own in enumerate(classes):
        if heads[at] == at:
            yield "root", own
        for side, places in enumerate((range(at - 1, -1, -1), range(at + 1, len(heads)))):
            taken = [classes[other] for other in places if heads[other] == at]
            for number, other in enumerate([*taken, None]):
                yield (own, side, number > 0), other


@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_and_the_best_tree_equal_brute_force(seed):
    random, shares = np.random.default_rng(seed), np.bincount(LABELS, COUNTS) / COUNTS.sum()
    text = [(random.integers(4, size=5), random.choice(TREES[5, False])) for _ in range(30)]
    model = DisjunctModel.of([(batch_of(w), heads - np.arange(5)) for w, heads in text], LABELS, COUNTS)
    seen = Counter(event for words, heads in text for event in events(LABELS[words], heads))

    def leaning(states, prior):
        counts = np.array([sum(seen[state, other] for state in states) for other in range(3)]) + 10 * prior
        return counts / counts.sum()

    def chance(state, other):
        if state == "root":
            return leaning([state], shares)[other]
        taken = sum(seen[state, each] for each in range(3))
        going_on = (taken + 0.5) / (taken + seen[state, None] + 1)
        by_side = leaning([(*state[:2], farther) for farther in (False, True)], shares)
        return 1 - going_on if other is None else going_on * leaning([state], by_side)[other]

    for n in (1, 2, 5):
        words = random.integers(4, size=n)
        spelled = np.prod(COUNTS[words] / COUNTS.sum() / shares[LABELS[words]])
        trees = [math.prod(itertools.starmap(chance, events(LABELS[words], h))) for h in TREES[n, False]]
        assert model.log_likelihood(batch_of(words)) == pytest.approx(
            math.log2(spelled * sum(trees)), abs=0.02
        )
        scores = np.zeros(n * n, np.int32)
        nearest = model.valence.added(batch_of(words), scores)
        heads = np.arange(n) + best_trees(scores, np.array([0, n]), False, nearest)
        assert trees[(TREES[n, False] == heads).all(1).argmax()] == pytest.approx(max(trees), rel=0.02)


@pytest.mark.parametrize("features", ["neighbours", "connectors"])
def test_rounds_go_on_while_held_out_text_grows_likelier(features, tmp_path):
    sentences, options = known_language(1500), {"links": "mi", "classes": 8, "features": features}
    grammar = learn(sentences, rounds="auto", **options)
    bits = grammar.info()["held_out_bits"]
    more = learn(sentences, rounds=len(bits) + 1, **options).info()["held_out_bits"]
    assert len(bits) > 1 and more[:-1] == bits == sorted(bits, reverse=True) and more[-1] > bits[-1] - 0.002
    grammar.save(tmp_path)
    assert load(tmp_path).parse(sentences[0]) == grammar.parse(sentences[0])


def test_too_little_text_to_hold_any_out():
    assert "too few sentences" in learn(texts=["a b"], min_count=1, rounds="auto").info()["notes"][0]


@pytest.mark.parametrize("step", [1, -1])
def test_articles_hang_on_their_nouns_whichever_way_the_language_runs(step):
    sentences = [tokens[::step] for tokens in known_language(3000)]
    grammar, found = learn(sentences), []
    parts = {word: part for part, words in PARTS_OF_SPEECH.items() for word in words.split()}
    for (parse,) in map(grammar.parse, sentences[:200]):
        tags = [parts[word] for word in parse.tokens]
        found += [
            tags[head - 1] == "noun"
            for tag, head in zip(tags, parse.heads, strict=True)
            if tag == "determiner"
        ]
    assert np.mean(found) > 0.9
