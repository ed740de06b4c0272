import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy import sparse

from ptcm_scale.grammar import learn
from ptcm_scale.grammar.learning.disjunct_senses import share_out
from ptcm_scale.runtime import running
from tests.grammar.test_trees import disjuncts_of
from tests.samples import PARTS_OF_SPEECH, ambiguous_language, known_language


@pytest.fixture(scope="module", params=["contexts", "projection", "joint"])
def grammar(request):
    """The paper's methods get the paper's links: ours parse a word by one class, whatever its sense."""
    links = "content" if request.param == "contexts" else "distance"
    return learn(ambiguous_language(5000)[0], classes=9, sense_method=request.param, links=links)


def senses_of_fish(grammar, sentences):
    parses = (grammar.parse(tokens)[0] for tokens in sentences)
    return [
        s for parse in parses for word, s in zip(parse.tokens, parse.senses, strict=True) if word == "fish"
    ]


def test_a_merged_word_comes_apart_in_fresh_text(grammar):
    sentences, originals = ambiguous_language(500, seed=1)
    pairs = Counter(zip(senses_of_fish(grammar, sentences), originals, strict=True))
    assert (pairs["a", "cat"] + pairs["b", "likes"]) / len(originals) > 0.97


def test_senses_show_their_share_class_neighbours_and_contexts(grammar):
    noun, verb = grammar.senses("fish", topn=3)
    originals = ambiguous_language(5000)[1]
    assert noun.share == pytest.approx(originals.count("cat") / len(originals), abs=0.02)
    assert (noun.word_class, verb.word_class) == (grammar.classes["dog"], grammar.classes["sees"])
    assert grammar.membership("fish") == {
        sense.word_class: pytest.approx(sense.share) for sense in (noun, verb)
    }
    assert set(noun.nearest) <= set(PARTS_OF_SPEECH["noun"].split())
    assert set(verb.nearest) <= set(PARTS_OF_SPEECH["transitive"].split())
    assert "a" in noun.before and "sleeps" in noun.after and "dog" in verb.before and "the" in verb.after


@pytest.mark.parametrize("keep_counts, least", [(True, 1), (False, 5)])
def test_sense_pairs_are_counted_from_the_tagged_text(keep_counts, least):
    sentences, counts = ambiguous_language(2500)[0], Counter()
    grammar = learn(sentences, classes=9, window=2, keep_counts=keep_counts)
    for (parse,) in map(grammar.parse, sentences):
        names = [f"{word}.{s}" if s else word for word, s in zip(parse.tokens, parse.senses, strict=True)]
        counts.update([*zip(names, names[1:], strict=False), *zip(names, names[2:], strict=False)])
    assert counts["the", "fish.a"] and min(counts.values()) == 1
    counts = {pair: times for pair, times in counts.items() if times >= least}
    assert {pair[:2]: pair.times for pair in grammar.pairs(senses=True, topn=9999, min_count=1)} == counts


@pytest.mark.parametrize("method", ["contexts", "projection", "joint"])
def test_words_of_one_meaning_are_not_split(method):
    assert learn(known_language(5000), classes=8, sense_method=method).info()["words_with_senses"] == 0
    assert len(learn(ambiguous_language(2500)[0], senses=1, sense_method=method).senses("fish")) == 1


@pytest.mark.parametrize("method", ["projection", "joint"])
def test_a_disjunct_vector_is_shared_out_among_the_classes(method):
    """The last word is 6 parts noun and 4 parts verb. The one before it has too small a part of verb."""
    noun, verb, other = np.kron(np.eye(3), [30, 10])
    counts = sparse.csr_matrix([9 * noun, 9 * verb, 9 * other, 9 * noun + verb, 6 * noun + 4 * verb])
    with running(1, None, None, False) as run:
        found = share_out(counts, np.array([0, 1, 2, 0, 2]), [3, 4], method, 3, run)
    assert found.tolist() == [0, 0, 1, 1, 2, 2, 0, 0, 0, 0, 0, 0, 1, 1]


def test_a_sense_that_joins_a_class_draws_in_another(monkeypatch):
    """The third word's verb sense brings the last disjunct to the verbs, and so splits the fourth."""
    counts = sparse.csr_matrix([[900.0, 0, 0], [0, 90, 1], [500, 250, 250], [700, 0, 300], [90_000, 0, 0]])
    labels = np.array([0, 1, 0, 0, 0])
    with running(1, None, None, False) as run:
        found = share_out(counts, labels, [2, 3], "joint", 2, run)
        monkeypatch.setattr("ptcm_scale.grammar.learning.disjunct_senses._ROUNDS", 1)
        at_first = share_out(counts, labels, [2, 3], "joint", 2, run)
    assert at_first.tolist() == [0, 1, 1, 0, 1, 1, 0, 0, 0]
    assert found.tolist() == [0, 1, 1, 0, 1, 1, 0, 1, 0]


def test_disambiguation_finds_the_likeliest_senses_for_the_links():
    sentences = ambiguous_language(2500)[0]
    grammar, counts = learn(sentences, classes=9), Counter()
    for (parse,) in map(grammar.parse, sentences):
        counts.update(zip(parse.tokens, parse.senses, parse.classes, disjuncts_of(parse), strict=True))
    seen = list(counts.elements())
    senses, classes, kinds, pairs = (
        Counter(map(part, seen))
        for part in (lambda s: s[:3], lambda s: s[2], lambda s: s[3], lambda s: s[2:])
    )

    def bits(parse, choice):
        total, parse = 0, parse._replace(classes=[sense[2] for sense in choice])
        for sense, kind in zip(choice, disjuncts_of(parse), strict=True):
            chance = max(kinds[kind], 1) / len(seen)
            in_class = (pairs[sense[2], kind] + chance) / (classes[sense[2]] + 1)
            likelihood = (counts[*sense, kind] + 20 * in_class) / (senses[sense] + 20)
            total += math.log2(senses[sense] * likelihood / chance)
        return total

    random, changed = np.random.default_rng(0), 0
    for tokens in [random.permutation(s).tolist() for s in sentences if s.count("fish") == 1][:40]:
        (plain,), (found,) = grammar.parse(tokens), grammar.parse(tokens, disambiguate=True)
        choices = itertools.product(*([sense for sense in senses if sense[0] == word] for word in tokens))
        best = max(choices, key=lambda choice: bits(plain, choice))
        assert (found.senses, found.heads) == ([sense[1] for sense in best], plain.heads)
        changed += found.senses != plain.senses
        (both,) = grammar.parse(tokens, rerank=True, disambiguate=True)
        assert (
            bits(both, list(zip(tokens, both.senses, both.classes, strict=True))) >= bits(plain, best) - 0.01
        )
    assert changed
    assert grammar.parse("? Fish fish fish. !", disambiguate=True)[-1].tokens[-1] == "!"


@pytest.mark.parametrize("method", ["projection", "joint"])
def test_a_word_keeps_its_own_class_unless_others_explain_it(method):
    counts = sparse.csr_matrix([[900.0, 0, 0], [0, 900, 0], [300, 300, 400]])
    with running(1, None, None, False) as run:
        assert share_out(counts, np.arange(3), [2], method, 3, run).tolist() == [0, 1, 2, 2, 2]
