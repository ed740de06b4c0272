import json

import numpy as np
import pytest

import ptcm_scale
from tests import dense
from tests.samples import TOPICS, counted, full, random_records

PROMPT = ["w1", "w3", "unseen", "w2"]


@pytest.fixture(params=["ptcm-mi", "ptcm-a", "ptcm"], scope="module")
def case(request):
    """A model, and its dense M, S, W and phi."""
    records = [["opener", "w0"], *random_records(0, longest=200)]
    model = ptcm_scale.train(records, method=request.param, min_count=1, rho=0.5, phi=0.3, tail=0)
    weights = counted(model).sum(1).A1
    if request.param == "ptcm-mi":
        return model, model.M0.toarray(), np.eye(len(model)), weights, 0
    return model, full(model.M), full(model.S), weights, 0.3


def context(case, tokens):
    model, _, s, _, phi = case
    t = np.zeros(len(model))
    for f in (np.eye(len(model))[model.words.index(token)] for token in tokens if token in model):
        t = 0.5 * t + 0.5 * ((1 - phi) * f + phi * dense.acting(s) @ f)
    return t


def assert_ranking(model, ranking, expected):
    found = [dict(ranking).get(word, 0) for word in model.words]
    np.testing.assert_allclose(found, expected / expected.sum(), atol=1e-6)
    assert [score for _, score in ranking] == sorted(found, reverse=True)[: len(ranking)]


def test_read_outs_equal_the_equations(case):
    model, m, s, weights, phi = case
    t = context(case, PROMPT)
    assert_ranking(model, model.predict(" ".join(PROMPT), topn=99), weights * (m @ t))
    assert_ranking(model, model.infer([PROMPT, "w5"], topn=99), m @ (t + context(case, ["w5"])))
    assert_ranking(model, model.associates("w4", topn=99), m @ context(case, ["w4"]))
    expected = dense.transitions(m, s, weights, 0.5, phi)
    np.testing.assert_allclose(full(model.transition_matrix()), expected, atol=1e-6)
    np.testing.assert_allclose(full(model.transition_matrix().T), expected.T, atol=1e-6)
    *_, last = steps = list(model.trace([*PROMPT, "w0"]))
    assert [step.dropped for step in steps] == [False, False, True, False, False]
    np.testing.assert_allclose([last.context, last.prediction], [t, m @ t], atol=1e-6)


@pytest.mark.parametrize("prompt", [[], PROMPT])
def test_surprisal_is_finite_and_sums_to_one(case, prompt):
    model = case[0]
    rows = [model.surprisal([*prompt, word]) for word in model.words]
    assert sum(2 ** -found[-1].bits for found in rows) == pytest.approx(1, abs=1e-6)
    assert all(
        np.isnan(row.bits) if row.dropped else np.isfinite(row.bits) for found in rows for row in found
    )
    assert [(row.token, row.dropped) for row in rows[0][:-1]] == [
        (token, token == "unseen") for token in prompt
    ]


def test_generation_is_seeded_and_follows_the_language():
    tokens = ptcm_scale.sample_bigrams(*ptcm_scale.toy_language(), 3000, seed=0)
    model = ptcm_scale.train([tokens], method="ptcm", rho=0, phi=0)
    words = model.generate(300, prompt="b1", seed=1)
    assert words == model.generate(300, prompt="b1", seed=1) != model.generate(300, prompt="b1", seed=2)
    assert len(words) == 300 and "bb" not in "".join(word[0] for word in ["b1", *words])


def test_a_new_word_means_what_would_fit_its_place(story_file):
    model = ptcm_scale.train(story_file, method="ptcm-a", rho=0.2)
    assert {word for word, _ in model.infer("the baker pulled out warm", topn=6)} == set(
        TOPICS["food"].split()
    )


def test_the_commands(ptcm, saved, tmp_path):
    assert json.loads(ptcm("predict", saved, "the baker", "--json").out)[0]["probability"] > 0.05
    assert len(json.loads(ptcm("generate", saved, "-n", 7, "--seed", 1, "--json").out)) == 7
    assert len(json.loads(ptcm("infer", saved, "out warm", "ate sweet", "-n", 3, "--json").out)) == 3
    assert json.loads(ptcm("associates", saved, "baker", "--json").out)["baker"][0]["word"] == "pulled"
    assert list(json.loads(ptcm("transition-matrix", saved, "baker", "--json").out)) == ["baker"]
    (tmp_path / "text").write_text("The baker floob", "utf-16")
    result = ptcm("surprisal", saved, "text")
    assert [line.split("\t")[::2] for line in result.out.splitlines()[1:]] == [
        ["the", "0"],
        ["baker", "0"],
        ["floob", "1"],
    ]
    found = json.loads(ptcm("surprisal", saved, "The baker floob", "--json").out)
    assert found["perplexity"] == pytest.approx(2 ** np.mean([row["bits"] for row in found["tokens"][:2]]))
    assert found["tokens"][2]["bits"] is None and "floob\tNA\t1" in result.out
    assert f"perplexity {found['perplexity']:.2f}" in result.err
