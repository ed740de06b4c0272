import json
import math
from collections import Counter

import numpy as np
import pytest
from scipy.stats import entropy

from ptcm_scale import PtcmError
from ptcm_scale.grammar import learn, load
from ptcm_scale.grammar.parsing import Parses
from ptcm_scale.grammar.word_vectors import Sections
from ptcm_scale.runtime import running
from tests.grammar.test_trees import disjuncts_of
from tests.samples import STORED, known_language

SENTENCES = [[*tokens[:2], ",", *tokens[2:], "."] for tokens in known_language(2500)]


@pytest.fixture(scope="module")
def grammar():
    return learn(SENTENCES, classes=9, min_count=1, keep_counts=True)


@pytest.fixture(scope="module")
def parses(grammar):
    return list(grammar._parsed(iter(SENTENCES), False))


def test_the_papers_example():
    """Section 2: "the girl ran home" three times, and "the girl ran away" twice."""
    names = ["the", "girl", "ran", "home", "away"]
    words = np.array([0, 1, 2, 3] * 3 + [0, 1, 2, 4] * 2, np.int32)
    parses = Parses(words, np.array([1, 1, 0, -1] * 5, np.int8), np.arange(6) * 4)
    with running(1) as run:
        sections = Sections.from_parses(parses, 2, run)
    assert sections.listed(2, "disjunct", names, None) == [
        ("ran", ["girl"], ["home"], 3),
        ("ran", ["girl"], ["away"], 2),
    ]
    assert sections.listed(1, "connector", names, None) == [
        ("the", [], [None], 5),
        ("ran", [None], ["home"], 3),
        ("ran", [None], ["away"], 2),
    ]


def counted(parses, kind):
    """N(word, (germ, left, right)). In a disjunct vector the germ is the word itself, and is left out."""
    counts = Counter()
    for parse in parses:
        for word, (left, right) in zip(
            parse.tokens, disjuncts_of(parse._replace(classes=parse.tokens)), strict=True
        ):
            counts[word, (None, left, right)] += kind == "disjunct" and word.isalpha()
            for slot, other in enumerate(left + right):
                opened = tuple(None if at == slot else each for at, each in enumerate(left + right))
                counts[other, (word, opened[: len(left)], opened[len(left) :])] += kind == "connector"
    return +counts


@pytest.mark.parametrize("kind", ["disjunct", "connector"])
def test_vectors_and_their_similarities_are_those_of_the_parses(kind, grammar, parses):
    counts, words = counted(parses, kind), [word for word in grammar.words if word.isalpha()]
    found = {
        (word, (s.word if kind == "connector" else None, tuple(s.left), tuple(s.right))): s.times
        for word in grammar.words
        for s in getattr(grammar, f"{kind}_vector")(word)
    }
    assert found == counts
    contexts = {context for _, context in counts}
    joint = np.array([[counts[word, context] for context in contexts] for word in words]) / counts.total()
    products = joint @ joint.T
    q = products / products.sum()
    for a, b in np.random.default_rng(0).integers(len(words), size=(60, 2)):
        cosine, mi = grammar.similarity(words[a], words[b], vector=kind)
        assert cosine == pytest.approx(products[a, b] / math.sqrt(products[a, a] * products[b, b]))
        assert 2**mi == pytest.approx(q[a, b] / (q[a].sum() * q[:, b].sum()))
    assert grammar.similarity(".", "dog", vector=kind) == (0, -math.inf)


@pytest.mark.parametrize("kind", ["disjunct", "connector"])
def test_by_default_what_occurs_once_is_left_out(kind, grammar, monkeypatch):
    monkeypatch.setattr("ptcm_scale.grammar.word_vectors._SORTED_AT_ONCE", 3000)
    default, once = learn(SENTENCES, classes=9, min_count=1), 0
    for word in grammar.words:
        whole, kept = (getattr(each, f"{kind}_vector")(word) for each in (grammar, default))
        assert kept == [section for section in whole if section.times > 1]
        once += len(whole) - len(kept)
    assert once > 100


def test_class_pairs_are_equation_11(grammar, parses):
    groups, joint = grammar.disjunct_classes(topn=10**6), grammar.class_pairs()
    column = {(tuple(d.left), tuple(d.right)): number for number, group in enumerate(groups) for d in group}
    expected, links, by_kind = np.zeros(joint.shape), np.zeros((9, 9)), {kind: np.zeros(9) for kind in column}
    for parse in parses:
        for word, label, kind in zip(parse.tokens, parse.classes, disjuncts_of(parse), strict=True):
            if word.isalpha():
                expected[label, column[kind]] += 1
                by_kind[kind][label] += 1
        for left, right in parse.links:
            links[parse.classes[left], parse.classes[right]] += 1
    assert joint == pytest.approx(expected / expected.sum())
    assert grammar.class_pairs(of="links") == pytest.approx(links / links.sum())
    for kind, counts in by_kind.items():  # no move would lose less information
        assert np.argmin([entropy(counts, each + 1e-3) for each in expected.T]) == column[kind]


def test_the_commands_agree_with_python(grammar, ptcm):
    grammar.save("g")

    def answer(*arguments):
        assert ptcm("grammar", *arguments).out.strip()
        return json.loads(ptcm("grammar", *arguments, "--json").out)

    for flags, kind in (([], "disjunct"), (["--connector"], "connector")):
        expected = [section._asdict() for section in getattr(grammar, f"{kind}_vector")("dog", topn=3)]
        assert answer("vector", "g", "Dog", "-n", 3, *flags) == expected and len(expected) == 3
        assert (
            answer("similarity", "g", "dog", "cat", *flags)
            == grammar.similarity("dog", "cat", vector=kind)._asdict()
        )
    assert answer("similarity", "g", "dog", ".") == {"cosine": 0, "mi": None}
    for kind in ("disjuncts", "links"):
        assert answer("class-pairs", "g", "--of", kind)["joint"] == grammar.class_pairs(of=kind).tolist()
    assert "*" in ptcm("grammar", "vector", "g", "dog", "--connector").out


def test_a_grammar_without_its_parses_says_so(grammar, tmp_path, ptcm, refused):
    grammar.save("slim", slim=True)
    ptcm("grammar", "learn", "-", "-o", "also", "--slim", stdin=b"a dog runs. " * 9)
    assert load("slim").parse("a dog runs") == grammar.parse("a dog runs")
    for path in ("slim", "also", STORED / "1" / "grammar"):
        assert "learn it again" in refused("grammar", "vector", path, "dog")
        assert load(path).class_pairs().sum() == pytest.approx(1)


def test_bad_arguments_are_named(grammar):
    for name, call in {
        "vector": lambda: grammar.similarity("dog", "cat", vector="window"),
        "of": lambda: grammar.class_pairs(of="words"),
        "topn": lambda: grammar.disjunct_vector("dog", topn=-1),
        "cycles": lambda: grammar.parse("a dog", cycles=10**400),
    }.items():
        with pytest.raises(PtcmError, match=name):
            call()
