import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.corpora import Vocabulary, WordFrequencies
from ptcm_scale.linalg import unit
from ptcm_scale.model.unseen_words import UnseenWordGuesser
from tests.samples import story, zipf_tokens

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


@pytest.mark.parametrize("word", ["", "q", "zzzz", "xqzouse", "thx", "\ud800", "z" * 10**6], ids=len)
def test_nothing_alike_gives_no_guess(word, guesser):
    assert guesser.guess(word) is None


def test_embed_equals_its_formula(model):
    times = {"the": 3, "bread": 2, "cake": 1, "cat": 1}
    vectors, shares = model[times], model.counts[[model.key_to_index[w] for w in times]] / model.counts.sum()
    weights = np.log(1 + 0.1 / shares) * (1 + np.log(list(times.values())))
    weights *= np.sqrt(weights / np.maximum(vectors @ vectors.T @ weights, weights))
    found = model.embed("The bread, the cake, the cat: Bread!")
    np.testing.assert_allclose(found, unit(weights @ vectors), atol=1e-5)


def test_unseen_words_count_in_a_text(model):
    typo, right, other, bare = model.embed(["the hamemr", "the hammer", "the bread", "the"])
    assert typo @ right > max(0.85, typo @ other, bare @ right)
    first, same, different = model.embed(["the 1984", "a 1984", "the 1985"])
    assert first @ same > first @ different + 0.3


@pytest.mark.parametrize(
    "settings", [{"stopwords": ["the"]}, {"vocabulary": ["bread", "cake", "cat", "they"]}]
)
def test_words_left_out_on_purpose_stay_out(settings):
    model = ptcm_scale.train(texts=[story(200)], **settings)
    np.testing.assert_allclose(model.embed([["The", "bread", ","]])[0], model["bread"], atol=1e-6)


DOCUMENTS = [" ".join(zipf_tokens(60, 900, seed)) for seed in range(400)]


@pytest.fixture(scope="module")
def collection():
    return ptcm_scale.train(texts=DOCUMENTS, min_count=2)


def test_a_collection_s_vectors_equal_their_formula(collection):
    from sklearn.feature_extraction.text import CountVectorizer

    counts = CountVectorizer(vocabulary=collection.words).transform(DOCUMENTS).toarray()
    documents, own = (counts > 0).sum(0), np.where(counts, 1 + np.log(np.maximum(counts, 1)), 0)
    idf, burstiness = np.log(401 / (documents + 0.5)), np.clip((counts.sum(0) + 2) / (documents + 2), 1, 4)
    parts = (own * idf * burstiness) @ collection.vectors, own * (idf + 1) * burstiness**0.5
    known = counts.sum(1) == 60
    expected = np.hstack([0.6**0.5 * unit(parts[0]), 0.4**0.5 * unit(parts[1])])
    np.testing.assert_allclose(collection.embed(DOCUMENTS)[known], expected[known], atol=1e-5)
    np.testing.assert_allclose(
        collection.embed(DOCUMENTS, meaning_only=True)[known], unit(parts[0])[known], atol=1e-5
    )
    assert collection.most_similar(collection.embed("w5"))[0][0] == "w5"
    assert ptcm_scale.train(texts=DOCUMENTS, dim=20).embed("w5").shape == (20,)


@pytest.mark.parametrize(
    "settings", [{}, {"phrases": True, "boundary": "sentence"}, {"stem": "english"}, {"keep_case": True}]
)
def test_many_texts_get_the_vectors_that_each_gets_alone(settings):
    model = ptcm_scale.train(texts=[story(300)], **settings)
    texts = [*story(600, 1).splitlines(), "The HAMEMR, l'été and ham-\nmer in 1984: Işık the", "the"]
    alone = np.array([model.embed(text) for text in texts[-30:]])
    np.testing.assert_allclose(model.embed(texts)[-30:], alone, atol=1e-5)


def test_an_update_keeps_the_columns_of_text_vectors():
    model = ptcm_scale.train(texts=DOCUMENTS, min_count=2)
    before = model.embed("w300 w5")
    after = model.update(texts=["w300 w7 new"] * 200).embed("w300 w5")
    assert (np.flatnonzero(after[300:]) == np.flatnonzero(before[300:])).all() and after.shape == before.shape
