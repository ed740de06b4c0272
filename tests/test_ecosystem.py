"""Python calls for what the commands do, and pandas, scikit-learn and gensim."""

import gzip
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, get_tags

import ptcm_scale
from ptcm_scale.sklearn import TextVectorizer
from tests.corpora.test_files import zipped
from tests.samples import TOPICS, gensim_models, story, zipf_tokens

LINES = story(400).splitlines()


def test_results_are_tables(model):
    found = model.most_similar("bread", topn=3)
    assert (
        found.to_frame().columns.tolist() == ["word", "score"] and pickle.loads(pickle.dumps(found)).columns
    )
    assert pd.DataFrame(model.surprisal("the baker")).equals(model.surprisal("the baker").to_frame())
    page = model.surprisal(["<b>", *["the"] * 99])._repr_html_()
    assert "&lt;b&gt;" in page and "60 of 100 rows" in page
    assert model.most_similar("bread", topn=0).to_frame().shape == (0, 2)


def test_python_gives_what_the_commands_print(ptcm, model, tmp_path):
    model.save("m")
    (tmp_path / "pairs.txt").write_text("bread cake 9\nbread cat 2\ncat dog 8\n")
    assert [row._asdict() for row in ptcm_scale.evaluate(model, "pairs.txt")] == json.loads(
        ptcm("evaluate", "m", "pairs.txt", "--json").out
    )
    other = ptcm_scale.train(
        texts=[story().replace("bread", "@").replace("axe", "bread").replace("@", "axe")]
    )
    assert {row.word for row in ptcm_scale.compare("m", other, topn=2)} == {"bread", "axe"}


def test_compare_lists_nothing_that_chance_explains(ptcm):
    for seed, name in enumerate("ab"):
        ptcm_scale.train([zipf_tokens(60_000, 1200, seed)], dim=20, output=name)
    assert ptcm_scale.compare("a", "b") == [] and "no word differs" in ptcm("compare", "a", "b").out
    assert [row.word for row in ptcm_scale.compare("a", "b", "w1")] == ["w1"]
    moved = [{"w1": "w2", "w2": "w1"}.get(token, token) for token in zipf_tokens(60_000, 1200, 1)]
    assert {row.word for row in ptcm_scale.compare("a", ptcm_scale.train([moved], dim=20))} == {"w1", "w2"}


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "glove.txt.gz"])
def test_exported_vectors_load_for_the_same_queries(name, model, ptcm):
    ptcm_scale.export(model, name)
    ptcm_scale.load_vectors(name).save("m")
    theirs = gensim_models().KeyedVectors.load_word2vec_format(
        name, binary="bin" in name, no_header="glove" in name
    )
    for ours in (ptcm_scale.load_vectors(name), ptcm_scale.load("m")):
        assert dict(ours.similar_by_word("cat", 5)) == pytest.approx(
            dict(theirs.similar_by_word("cat", 5)), abs=1e-5
        )
        assert ours.distance("cat", "pie") == pytest.approx(theirs.distance("cat", "pie"), abs=1e-5)
        assert (
            ours.vector_size == theirs.vector_size
            and (ours.get_vector("cat") == theirs.get_vector("cat")).all()
        )
        with pytest.raises(ptcm_scale.PtcmError, match="neighbour queries only"):
            ours.update(texts=["more"])
    assert "dog" in ptcm("neighbours", name, "cat").out and ptcm("compare", name, "m").out


def test_a_fasttext_model_loads(tmp_path):
    theirs = gensim_models().FastText(
        [line.split() for line in LINES], vector_size=8, bucket=100, epochs=1, workers=1
    )
    gensim_models().fasttext.save_facebook_model(theirs, str(tmp_path / "ft.bin"))
    np.testing.assert_allclose(
        ptcm_scale.load_vectors(tmp_path / "ft.bin")["cat"], theirs.wv["cat"], atol=1e-6
    )
    (tmp_path / "cut.bin").write_bytes((tmp_path / "ft.bin").read_bytes()[:300])
    with pytest.raises(ptcm_scale.PtcmError, match="cut.bin"):
        ptcm_scale.load_vectors(tmp_path / "cut.bin")


def test_gensims_keywords_work_or_name_ours(model):
    sentences = [line.split() for line in LINES]
    settings = ptcm_scale.train(sentences=sentences, vector_size=7, window=10, workers=1).info()["settings"]
    assert (settings["dim"], settings["rho"]) == (7, 0.75)
    for options, message in [({"epochs": 5}, "preset"), ({"vector_size": 5, "dim": 5}, "only one")]:
        with pytest.raises(ptcm_scale.PtcmError, match=message):
            ptcm_scale.train(sentences, **options)
    with pytest.raises(AttributeError, match="ptcm_scale.load_vectors"):
        model.wv.load_word2vec_format("v.txt")
    with pytest.raises(AttributeError, match="belongs to method ptcm"):
        model.S.dot([1])


def test_the_transformer_works_in_a_grid_search_and_pickles():
    labels = [bool(set(line.split()) & set(TOPICS["food"].split())) for line in LINES]
    pipeline = make_pipeline(TextVectorizer(min_count=1), LogisticRegression())
    search = GridSearchCV(clone(pipeline), {"textvectorizer__dim": [1, 16]}, cv=2).fit(
        pd.Series(LINES), labels
    )
    assert search.best_params_ == {"textvectorizer__dim": 16} and search.best_score_ > 0.95
    assert pickle.loads(pickle.dumps(search)).predict(["we ate cake", "a hungry cat"]).tolist() == [
        True,
        False,
    ]
    frame = TextVectorizer(dim=3).set_output(transform="pandas").fit_transform(pd.DataFrame({"text": LINES}))
    assert frame.shape == (400, 3)
    with pytest.raises(ptcm_scale.PtcmError, match="float at place 1"):
        TextVectorizer().fit(["a text", np.nan])


def test_scikit_learn_s_own_checks_and_a_generator():
    vectorizer = TextVectorizer(dim=3, min_count=1)
    assert get_tags(vectorizer).input_tags.string
    names = (
        "estimator_cloneable estimator_repr estimator_tags_renamed valid_tag_types no_attributes_set_in_init"
    )
    names += " get_params_invariance set_params parameters_default_constructible mixin_order"
    for name in f"{names} do_not_raise_errors_in_init_or_set_params".split():  # the others fit numbers
        getattr(estimator_checks, f"check_{name}")("TextVectorizer", vectorizer)
    texts = ["data/notes.txt", *LINES]
    np.testing.assert_array_equal(
        vectorizer.fit_transform(iter(texts)), vectorizer.fit(texts).transform(texts)
    )


@pytest.mark.parametrize("imported", [False, True])
def test_each_of_gensim_s_names_gives_gensim_s_result(imported, model, tmp_path):
    gensim_models()
    theirs = model.to_gensim()
    if imported:
        theirs.vectors *= np.random.default_rng(0).uniform(0.1, 9, (len(model), 1)).astype(np.float32)
        theirs.save_word2vec_format(tmp_path / "a.txt")
    ours, some = ptcm_scale.load_vectors(tmp_path / "a.txt") if imported else model, ["cat", "bread", "dog"]
    calls = [
        ("n_similarity", some, ["axe", "hill"]),
        ("similarity", "cat", "axe"),
        ("distance", "cat", "axe"),
    ]
    calls += [("get_vector", "cat"), ("get_vector", "cat", True), ("__getitem__", some), ("__len__",)]
    for name, *arguments in calls + [("get_vecattr", "cat", "count")] * (not imported):
        np.testing.assert_allclose(
            *(getattr(each, name)(*arguments) for each in (ours.wv, theirs)), atol=1e-5
        )
    calls = [
        ("most_similar", some, ["axe"], 3),
        ("similar_by_word", "cat", 3, 40),
        ("similar_by_vector", theirs["cat"], 3),
    ]
    for name, *arguments in [*calls, ("most_similar", [("cat", 0.3), 2 * theirs["axe"]], None, 4)]:
        assert dict(getattr(ours, name)(*arguments)) == pytest.approx(
            dict(getattr(theirs, name)(*arguments)), abs=1e-5
        )
    assert ours.doesnt_match(some) == theirs.doesnt_match(some) and ours.vector_size == theirs.vector_size
    assert (ours.key_to_index, ours.index_to_key) == (theirs.key_to_index, theirs.index_to_key)
    assert "Cat" in ours.key_to_index and ours.key_to_index["Cat"] == theirs.key_to_index["cat"]
    for binary in (False, True):
        ours.wv.save_word2vec_format(tmp_path / "b", binary=binary)
        again = type(theirs).load_word2vec_format(tmp_path / "b", binary=binary)
        np.testing.assert_array_equal(again.vectors, ours.vectors)


def test_files_of_vectors_that_are_packed_or_not_utf_8(tmp_path):
    def loaded(data, **options):
        (tmp_path / "v").write_bytes(data)
        return ptcm_scale.load_vectors(tmp_path / "v", **options)

    rows = "café 1 0\nthé 0 1\n"
    assert loaded(zipped({"README": "Some vectors.", "v.txt": rows})).words == ["café", "thé"]
    assert loaded(rows.encode("latin-1"), encoding="latin-1").words == ["café", "thé"]
    for data, message in [
        (rows.encode("latin-1"), "not UTF-8"),
        (zipped({"a.txt": rows, "b.txt": rows}), "several files"),
        (pickle.dumps({}), "save_word2vec_format"),
    ]:
        with pytest.raises(ptcm_scale.PtcmError, match=message):
            loaded(data)
    theirs = gensim_models().FastText([line.split() for line in LINES], vector_size=4, bucket=50, epochs=1)
    gensim_models().fasttext.save_facebook_model(theirs, str(tmp_path / "f.bin"))
    np.testing.assert_allclose(
        loaded(gzip.compress((tmp_path / "f.bin").read_bytes()))["cat"], theirs.wv["cat"], atol=1e-6
    )
