"""Python calls for what the commands do, and pandas, scikit-learn and gensim."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import ptcm_scale
from ptcm_scale.sklearn import TextVectorizer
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
    with pytest.raises(AttributeError, match="ptcm_scale.export"):
        model.wv.save_word2vec_format("v.txt")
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
