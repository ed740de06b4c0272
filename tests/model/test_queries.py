import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ptcm_scale
from tests.samples import TOPICS, counted, full, gensim_models, zipf_tokens


def assert_same_ranking(ours, theirs):
    assert [word for word, _ in ours] == [word for word, _ in theirs]
    np.testing.assert_allclose([score for _, score in ours], [score for _, score in theirs], atol=1e-5)


@pytest.fixture(scope="module")
def large(zipf_file):
    return ptcm_scale.train(zipf_file, dim=40)


def test_queries_agree_with_gensim(large):
    gensim_models()
    peer, vector = large.to_gensim(), large["w5"] + 0.8 * large["w6"]
    for query in (
        {"positive": "w7"},
        {"positive": ["w1", "w2"], "negative": ["w3"], "topn": 4},
        {"positive": [vector], "restrict_vocab": 500},
        {"positive": [("w1", 0.2), ("w2", 1)]},
    ):
        assert_same_ranking(large.wv.most_similar(**query), peer.most_similar(**query))
    words = ["w1", "w13", "w25", "w2"]
    assert large.doesnt_match(words) == peer.doesnt_match(words) == "w2"
    assert large.n_similarity(words[:2], words[2:]) == pytest.approx(
        peer.n_similarity(words[:2], words[2:]), abs=1e-5
    )
    assert (large.key_to_index, large.index_to_key, list(large)) == (
        peer.key_to_index,
        large.words,
        large.words,
    )


def test_the_neighbour_graph_holds_each_word_s_neighbours(large):
    graph = large.neighbour_graph(4)
    assert graph.shape == (len(large),) * 2 and graph.nnz == 4 * len(large) and not graph.diagonal().any()
    for i in range(0, len(large), 97):
        found = sorted(zip(graph[i].indices, graph[i].data, strict=True), key=lambda entry: -entry[1])
        assert_same_ranking(
            [(large.words[j], score) for j, score in found], large.most_similar(large.words[i], topn=4)
        )


def test_min_count_hides_rare_words(large):
    assert all(
        large.counts[large.key_to_index[word]] >= 500 for word, _ in large.most_similar("w900", min_count=500)
    )


def test_query_words_are_normalised_and_unknown_ones_get_suggestions(model):
    assert model.most_similar("BREAD") == model.most_similar("bread") and 3 not in model
    with pytest.raises(KeyError, match="did you mean 'bread'"):
        model["braed"]
    for keep_counts, advice in ((True, "its count in the text is 1"), (False, "seen under 2 times")):
        with pytest.raises(KeyError, match=advice):
            ptcm_scale.train([["a", "a", "b"]], min_count=2, keep_counts=keep_counts).similarity("a", "b")


def test_a_guess_is_never_silent(model, ptcm, saved):
    with pytest.warns(UserWarning, match="guessed"):
        assert model.most_similar(model.vector("hammers", guess=True))[0][0] == "hammer"
    for word, guess in (("hammers", False), ("ÿÿÿ", True), ("", True)):
        with pytest.raises(KeyError):
            model.vector(word, guess=guess)
    result = ptcm("neighbours", saved, "hammers", "--guess")
    assert "guessed" in result.out and "guessed" in result.err


def test_embed_weights_down_common_words(model):
    with pytest.warns(UserWarning, match="1 of the texts"):
        food, empty = model.embed(["the the bread", "???"])
    assert food @ model["bread"] > food @ model["the"] and not empty.any()
    np.testing.assert_allclose(model.embed("Bread!"), model["bread"], atol=1e-6)


def test_models_cross_threads_and_processes(saved, model):
    loaded = ptcm_scale.load(saved)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(loaded.most_similar, model.words)) == list(map(model.most_similar, model.words))
    assert pickle.loads(pickle.dumps(loaded)).predict("the baker") == model.predict("the baker")


def test_explanations_name_shared_contexts_and_sides(model, ptcm, saved):
    contexts = model.explain("bread", "cake", topn=999)
    assert sum(context.share for context in contexts) == pytest.approx(1)
    assert {("warm", "before"), ("from", "after"), ("butter", "nearby")} <= {
        context[:2] for context in contexts
    }
    assert ("warm", "after") not in {context[:2] for context in contexts}
    assert json.loads(ptcm("explain", saved, "baker", "--json").out)[0]["word"] in ("pulled", "the")


def test_explanations_of_the_paper_s_model_are_the_terms_of_its_score(story_file):
    model = ptcm_scale.train(story_file, method="ptcm-a")
    terms = full(model.M)[[model.key_to_index[word] for word in ("bread", "cake")]].prod(0)
    word, side, share = model.explain("bread", "cake")[0]
    assert (word, side) == (model.words[terms.argmax()], "before")
    assert share == pytest.approx(terms.max() / terms.sum())
    own, weights = full(model.M)[model.key_to_index["bread"]], counted(model).sum(1).A1
    terms = own * np.log(np.maximum(own / (weights @ full(model.M) / weights.sum()), 1))
    assert model.explain("bread")[0][::2] == (
        model.words[terms.argmax()],
        pytest.approx(terms.max() / terms.sum(), rel=1e-4),
    )


def test_compare_finds_swapped_words(ptcm, large):
    large.save("a")
    swap = {"w120": "w125", "w125": "w120"}
    ptcm_scale.train([[swap.get(token, token) for token in zipf_tokens(400_000, 3000, 1)]], dim=30).save("b")
    assert {entry["word"] for entry in json.loads(ptcm("compare", "a", "b", "--json").out)[:2]} == set(swap)
    assert json.loads(ptcm("compare", "a", "a", "w120", "--json").out)[0]["distance"] < 1e-5


def test_neighbours_and_analogy_commands(ptcm, saved, model):
    expected = [{"word": word, "score": score} for word, score in model.most_similar("bread", topn=3)]
    assert json.loads(ptcm("neighbors", saved, "-n", 3, "bread", "--json").out) == {"bread": expected}
    assert list(json.loads(ptcm("neighbours", saved, "--json", stdin=b"cat\r\ndog pie\n").out)) == [
        "cat",
        "dog",
        "pie",
    ]
    partly = ptcm("neighbours", saved, "braed", "cat", status=1)
    assert "dog" in partly.out and "did you mean 'bread'" in partly.err
    best = json.loads(ptcm("analogy", saved, "bread", "cake", "cat", "--json").out)[0]
    assert best["word"] in TOPICS["animal"].split()[1:]
    assert tuple(best.values()) == model.most_similar(["cake", "cat"], "bread")[0]


def test_each_caller_has_a_word_list_of_their_own(saved):
    model = ptcm_scale.load(saved)
    before, words = model.words, model.words
    words.sort()
    model.index_to_key.reverse()
    model.M0.data[:] = 0
    assert words == sorted(before) != before and model.words == before and model.M0.sum() > 1
    assert all(model.key_to_index[word] == i for i, word in enumerate(model.words))
    model.key_to_index.clear()
    with pytest.raises(ValueError, match="read-only"):
        model.counts.sort()
    assert model.most_similar("bread") == ptcm_scale.load(saved).most_similar("bread")
