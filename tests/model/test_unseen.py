import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.corpora import Vocabulary, WordFrequencies
from ptcm_scale.linalg import unit
from ptcm_scale.model.unseen_words import UnseenWordGuesser
from tests.samples import story

WORDS = ["their", "thief", "house", "schutz", "helm", "книга", "汽车", "火车", "necessary", "unrelated"]


@pytest.fixture(scope="module")
def guesser():
    words = WordFrequencies.of(WORDS)._replace(counts=np.array([900, *[10] * 9]))
    return UnseenWordGuesser(Vocabulary(words), np.eye(len(WORDS), dtype=np.float32))


@pytest.mark.parametrize(
    ("unseen", "meant"),
    [
        ("hosue", "house"),
        ("hoise", "house"),
        ("huse", "house"),
        ("rhouse", "house"),
        ("thier", "their"),
        ("neccesary", "necessary"),
        ("кнгиа", "книга"),
        ("schutzhelm", "schutz helm"),
        ("车站", "汽车 火车"),
    ],
)
def test_slips_and_compounds_find_their_words(unseen, meant, guesser):
    nearest = np.argsort(-guesser.guess(unseen))[: len(meant.split())]
    assert {WORDS[i] for i in nearest} == set(meant.split())


@pytest.mark.parametrize("word", ["", "q", "zzzz", "\ud800", "z" * 10**6], ids=len)
def test_nothing_alike_gives_no_guess(word, guesser):
    assert guesser.guess(word) is None


def test_embed_equals_its_formula(model):
    times = {"the": 3, "bread": 2, "cake": 1, "cat": 1}
    vectors, shares = model[times], model.counts[[model.key_to_index[w] for w in times]] / model.counts.sum()
    weights = np.log(1 + 0.1 / shares) * (1 + np.log(list(times.values())))
    weights *= np.sqrt(np.minimum(1, weights / (vectors @ vectors.T @ weights)))
    found = model.embed("The bread, the cake, the cat: Bread!")
    np.testing.assert_allclose(found, unit(weights @ vectors), atol=1e-5)


def test_unseen_words_count_in_a_text(model):
    typo, right, other, bare = model.embed(["the hamemr", "the hammer", "the bread", "the"])
    assert typo @ right > max(0.9, typo @ other, bare @ right)
    first, same, different = model.embed(["the 1984", "a 1984", "the 1985"])
    assert first @ same > first @ different + 0.3


@pytest.mark.parametrize(
    "settings", [{"stopwords": ["the"]}, {"vocabulary": ["bread", "cake", "cat", "they"]}]
)
def test_words_left_out_on_purpose_stay_out(settings):
    model = ptcm_scale.train(texts=[story(200)], **settings)
    np.testing.assert_allclose(model.embed([["The", "bread", ","]])[0], model["bread"], atol=1e-6)
