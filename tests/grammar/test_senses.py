from collections import Counter

import pytest

from ptcm_scale.grammar import learn
from tests.samples import PARTS_OF_SPEECH, ambiguous_language, known_language


@pytest.fixture(scope="module", params=["contexts", "projection"])
def grammar(request):
    return learn(ambiguous_language(5000)[0], classes=9, sense_method=request.param)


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


def test_sense_pairs_are_counted_from_the_tagged_text():
    sentences, counts = ambiguous_language(2500)[0], Counter()
    grammar = learn(sentences, classes=9, window=2)
    for (parse,) in map(grammar.parse, sentences):
        names = [f"{word}.{s}" if s else word for word, s in zip(parse.tokens, parse.senses, strict=True)]
        counts.update([*zip(names, names[1:], strict=False), *zip(names, names[2:], strict=False)])
    assert counts["the", "fish.a"]
    assert {pair[:2]: pair.times for pair in grammar.pairs(senses=True, topn=9999, min_count=1)} == counts


def test_words_of_one_meaning_are_not_split():
    assert learn(known_language(5000), classes=8).info()["words_with_senses"] == 0
    assert len(learn(ambiguous_language(2500)[0], senses=1).senses("fish")) == 1
