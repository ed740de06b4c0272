import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.linalg.scaling import lengths, unit
from tests.samples import counted, zipf_tokens

FIRST, MORE = zipf_tokens(60_000, 1800), zipf_tokens(6000, 2400, 1)


@pytest.mark.parametrize(
    "method, keep", [("ptcm-mi", False), ("ptcm-mi", True), ("ptcm-a", False), ("ptcm", False)]
)
def test_a_small_update_keeps_the_coordinates(method, keep, tmp_path):
    ptcm_scale.train([FIRST], method=method, dim=50, min_count=3, keep_counts=keep).save(tmp_path / "m")
    model = ptcm_scale.load(tmp_path / "m")
    words = model.words[:1000]
    for _ in range(2):
        before, after = model[words], model.update([MORE])[words]
        assert 0.98 < (unit(before) * unit(after)).sum(1).mean() < 0.9999
    assert method != "ptcm-mi" or np.allclose(lengths(model.vectors), 1, atol=1e-5)


def test_what_the_new_text_changes_does_change():
    """One word moves to another topic, and a new one joins that."""
    model = ptcm_scale.train([FIRST], dim=12)
    assert model.similarity("w480", "w1") < 0.3
    model.update([[{"w13": "w480", "w25": "new"}.get(token, token) for token in MORE * 2]])
    assert model.similarity("w480", "w1") > 0.5 and model.similarity("new", "w1") > 0.8


def cosines(model, words):
    return model[words] @ model[words].T


def test_with_its_counts_an_update_is_one_run_rotated():
    second, options = zipf_tokens(60_000, 1800, 1), {"dim": 12, "min_count": 1, "keep_counts": True}
    model, whole = (ptcm_scale.train(records, **options) for records in ([FIRST], [FIRST, second]))
    words, before = model.words[:500], model.vectors[:500]
    np.testing.assert_allclose(cosines(model.update([second]), words), cosines(whole, words), atol=0.02)
    assert (before * model[words]).sum(1).mean() > 0.9


def topic_accuracy(model, words):
    """How often a word's nearest word is of its topic."""
    nearest = model.neighbours(words, topn=1)
    return np.mean([int(word[1:]) % 12 == int(nearest[word][0][0][1:]) % 12 for word in words])


@pytest.mark.parametrize("first, parts", [(60_000, 1), (60_000, 20), (300, 1)])
def test_without_them_it_learns_as_much_as_one_run(first, parts):
    tokens = zipf_tokens(120_000, 6000)
    model, whole = (ptcm_scale.train([tokens[:stop]], dim=12) for stop in (first, None))
    known = set(model.words)
    for part in np.array_split(tokens[first:], parts):
        model.update([part.tolist()], min_count=5 if parts == 1 else 2)
    new = [word for word in whole.words if word in model and word not in known]
    assert len(new) > 400 and topic_accuracy(model, new) > topic_accuracy(whole, new) - 0.02 > 0.9


def test_one_sentence_teaches_a_word_and_leaves_the_others():
    model = ptcm_scale.train([FIRST], dim=24)
    words, before = model.words, model.vectors
    model.update([["w3", "w15", "w27", "floob", "w39", "w3", "w51"]], min_count=1)
    assert {int(word[1:]) % 12 for word, _ in model.most_similar("floob")} == {3}
    assert (model[words] * before).sum(1).min() > 0.995


def test_a_pair_that_was_kept_goes_on_being_counted():
    first, more = ["a", "b"] * 6 + ["c"] * 6, ["a", "b", "c", "a"]
    model, whole = ptcm_scale.train([first], rho=0).update([more]), ptcm_scale.count([first, more], rho=0)
    expected = counted(whole).toarray()
    np.testing.assert_array_equal(counted(model).toarray(), expected * (expected >= 5))
