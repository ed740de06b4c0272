import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import v_measure_score

from ptcm_scale.grammar import learn
from ptcm_scale.grammar.learning import agglomeration
from ptcm_scale.grammar.learning.exchange import ExchangeClustering
from ptcm_scale.grammar.learning.features import ClassFeatures, ExtraFeatures
from ptcm_scale.grammar.query.treebank import class_scores
from ptcm_scale.grammar.settings import FEATURES, METHODS
from tests.samples import PARTS_OF_SPEECH, known_language

TRUE_CLASSES = {frozenset(words.split()) for words in PARTS_OF_SPEECH.values()}


def partition(classes):
    return {frozenset(word for word in classes if classes[word] == number) for number in classes.values()}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("sentences", [500, 8000])
@pytest.mark.parametrize("classes", [8, "auto"])
def test_the_classes_of_a_known_grammar_come_back(classes, sentences, seed):
    text = "\n".join(map(" ".join, known_language(sentences, seed)))
    assert partition(learn(texts=[text], classes=classes).classes) == TRUE_CLASSES


def test_capitals_and_stops_do_not_disturb_them():
    text = " ".join(" ".join(tokens).capitalize() + "." for tokens in known_language(3000))
    assert partition(learn(texts=[text], classes="auto").classes) == TRUE_CLASSES | {frozenset(".")}


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("method", METHODS)
def test_every_method_works_on_every_kind_of_feature(method, features):
    grammar = learn(known_language(2000), classes=8, method=method, features=features)
    parts = {word: part for part, words in PARTS_OF_SPEECH.items() for word in words.split()}
    assert v_measure_score([parts[word] for word in grammar.words], list(grammar.classes.values())) > 0.7
    assert set(grammar.classes.values()) <= set(range(8))
    assert all(sum(grammar.membership(word).values()) == pytest.approx(1) for word in grammar.words)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("text", ["word", "one two", "a\nb\nc", "so so so so ."])
def test_the_least_text_gives_a_grammar(text, method, features):
    grammar = learn(texts=[text], min_count=1, method=method, features=features)
    assert set(grammar.classes) == set(text.split())
    assert len(grammar.parse("word one unheard")[0].links) == 2


@pytest.mark.parametrize("merged", [("cat", "likes"), ("king", "helps")])
def test_factorisation_shares_a_word_between_classes(merged):
    sentences = [["fish" if word in merged else word for word in s] for s in known_language(3000)]
    grammar = learn(sentences, classes=8, method="nmf")
    assert set(list(grammar.membership("fish"))[:2]) == {grammar.classes["dog"], grammar.classes["sees"]}


def random_case(seed, sides, tempered, size=9):
    """Features of random sentences with a hint, and the log likelihood of labels by the textbook."""
    random = np.random.default_rng(seed)
    sentences = [
        list(range(size)),
        *(random.integers(size, size=random.integers(1, 6)).tolist() for _ in range(30)),
    ]
    before, hint = np.zeros((size, size)), random.integers(4, size=(size, 3)).astype(float)
    for sentence in sentences:
        np.add.at(before, (sentence[1:], sentence[:-1]), 1)
    counts = np.bincount(np.concatenate(sentences))
    features = ClassFeatures.of_pairs(sparse.csr_matrix(before), counts)._replace(
        sides=sides, hints=(ExtraFeatures(sparse.csr_matrix(hint), 0.5),)
    )

    def conditional(table, margin=1):
        return sum(n * (math.log(n) - margin * math.log(row.sum())) for row in table for n in row if n)

    def likelihood(labels):
        members = np.eye(labels.max() + 1)[labels].T
        if not sides:
            return conditional(members @ features.matrix.toarray())
        pairs = Counter(p for s in sentences for p in itertools.pairwise(["edge", *labels[s], "edge"]))
        firsts = Counter(first for first, _ in pairs.elements())
        moves = sum(n * math.log(n / firsts[first]) for (first, _), n in pairs.items())
        return moves + conditional(members * counts)

    def objective(labels):
        members, damped = np.eye(labels.max() + 1)[labels].T, features.matrix.toarray() ** 0.8
        total = conditional(members @ hint, 0.5)
        if not sides:
            return total + conditional(members @ damped)
        left, right = (
            members @ np.column_stack([damped[:, side * size :][:, :size] @ members.T, damped[:, side - 2]])
            for side in (0, 1)
        )
        return total + conditional(left) + conditional(right) - conditional(left[:, :-1], 0)

    exchange = ExchangeClustering(features, tempered)
    return exchange, objective if tempered else likelihood


@settings(max_examples=30)
@given(st.integers(0), st.sampled_from([0, 2]), st.booleans())
def test_exchange_ends_where_no_move_makes_the_text_likelier(seed, sides, tempered):
    exchange, likelihood = random_case(seed, sides, tempered)
    labels = exchange.sweep(np.arange(9) % 3, ((None, 100),))
    for word, other in itertools.product(range(9), range(3)):
        moved = np.where(np.arange(9) == word, other, labels)
        assert len(set(moved)) < 3 or likelihood(moved) <= likelihood(labels) + 1e-5


@settings(max_examples=20)
@given(st.integers(0), st.sampled_from([0, 2]), st.booleans())
def test_each_merger_loses_the_least_likelihood(seed, sides, tempered):
    exchange, likelihood = random_case(seed, sides, tempered)
    steps = list(exchange.mergers(np.arange(9) % 7))
    assert [labels.max() for labels in steps] == [6, 5, 4, 3, 2, 1, 0]
    for labels, merged in itertools.pairwise(steps):
        choices = itertools.combinations(range(labels.max() + 1), 2)
        assert likelihood(merged) == pytest.approx(
            max(likelihood(np.where(labels == b, a, labels)) for a, b in choices)
        )


def equation_12(first, second, joint):
    everything = joint.sum(0)
    return first @ second * (everything @ everything) / (first @ everything * (second @ everything))


@settings(max_examples=20)
@given(st.integers(0), st.booleans(), st.sampled_from([2, np.inf]))
def test_agglomeration_follows_equations_12_and_13(seed, single, largest):
    random = np.random.default_rng(seed)
    joint = 9 * random.random((12, 30)) * (random.random((12, 30)) < 0.6)

    def likeness(a, b):
        if single:
            return max(equation_12(joint[i], joint[j], joint) for i in a for j in b)
        return equation_12(*(np.prod(1 + joint[list(c)], 0) ** (1 / len(c)) - 1 for c in (a, b)), joint)

    expected = {frozenset([word]) for word in range(12)}
    while len(expected) > 4:
        pairs = [pair for pair in itertools.combinations(expected, 2) if sum(map(len, pair)) <= 3 * largest]
        a, b = max(pairs, key=lambda pair: likeness(*pair))
        expected = expected - {a, b} | {a | b}
    shares = agglomeration.agglomerate(ClassFeatures(sparse.csr_matrix(joint), 0), 4, single, largest)
    assert partition(dict(enumerate(shares.toarray().argmax(1)))) == expected


@pytest.mark.parametrize("method", ["agglomerative", "spanning-tree"])
def test_the_papers_settings_do_not_collapse_on_sparse_disjuncts(method):
    sentences, _ = evenly_used([60] * 8, 400)
    options = {"links": "mi", "features": "disjuncts", "classes": 16, "min_count": 1}
    sizes = Counter(learn(sentences, method=method, **options).classes.values())
    assert len(sizes) == 16 and max(sizes.values()) <= sizes.total() / 4


def test_a_word_with_no_disjunct_in_common_goes_by_its_neighbours(monkeypatch):
    monkeypatch.setattr("ptcm_scale.grammar.learning.features.LEADERS", 4)
    sentences = [[first, second] for first in ("cats", "dogs") for second in ("eat", "run")] * 9
    sentences += [["dogs", "nap", "eat"], ["owls", "eat", "run", "hens"]]
    classes = learn(sentences, method="agglomerative", features="disjuncts", classes=2, min_count=1).classes
    assert classes["hens"] == classes["nap"] == classes["eat"] != classes["owls"] == classes["cats"]


@given(st.lists(st.tuples(st.integers(0, 4), st.sampled_from("NVA")), min_size=1))
def test_class_scores(pairs):
    scores = class_scores(*zip(*pairs, strict=True))
    assert scores["v_measure"] == pytest.approx(v_measure_score(*zip(*pairs, strict=True)), abs=1e-9)
    best = (max(pairs.count((number, tag)) for tag in "NVA") for number in range(5))
    assert scores["many_to_one"] == pytest.approx(sum(best) / len(pairs))


def evenly_used(sizes, sentences):
    """Each sentence has a word of every part in turn, any as likely as the next. Returns the parts too."""
    parts = [[f"w{p}x{n}" for n in range(size)] for p, size in enumerate(sizes)]
    random = np.random.default_rng(0)
    columns = [random.choice(words, sentences).tolist() for words in parts]
    return list(map(list, zip(*columns, strict=True))), set(map(frozenset, parts))


@pytest.mark.parametrize("classes", [6, "auto"])
@pytest.mark.parametrize("scale", [1, 20])
def test_classes_of_rare_words_come_back_too(scale, classes):
    sentences, parts = evenly_used([scale * size for size in (4, 5, 20, 25, 30, 35)], 1000 * scale)
    assert partition(learn(sentences, classes=classes, senses=1).classes) == parts


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_number_of_plain_classes(method):
    sentences, parts = evenly_used([3, 8, 10, 12], 2000)
    assert partition(learn(sentences, classes="auto", method=method).classes) == parts


@pytest.mark.parametrize("method", ["agglomerative", "spanning-tree"])
def test_no_class_is_spent_on_shapes_alone(method):
    sentences = [
        [*tokens, str(n), f"x{n}", f"+{chr(0x2200 + n)}"] for n, tokens in enumerate(known_language(200))
    ]
    assert len(set(learn(sentences, method=method, classes=8).classes.values())) == 8
