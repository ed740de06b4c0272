import numpy as np
import pytest
from scipy.stats import linregress

import ptcm_scale
from ptcm_scale import fit_learners, simulate
from tests import dense
from tests.samples import random_records

RECORDS, ITEMS = random_records(2), ["w1 w2 w3", "w4 w0 w0", "w2 w5", "w6 w1"]


@pytest.mark.parametrize("method", ["ptcm", "ptcm-a"])
def test_a_learner_knows_what_a_trained_model_does(method):
    options = {"rho": 0.6, "phi": 0.3, "method": method}
    model = ptcm_scale.train(RECORDS, min_count=1, tail=0, **options)
    last, mean = (
        simulate(RECORDS, ITEMS[0], learners=1, measure=name, **options)[0] for name in ("last", "mean")
    )
    probabilities = [
        dict(model.predict(text, topn=99))[word] for text, word in (("w1", "w2"), ("w1 w2", "w3"))
    ]
    assert (last.value, mean.value) == pytest.approx((probabilities[1], np.mean(probabilities)), abs=1e-6)


def test_a_learning_curve_follows_the_equations():
    tokens, words = RECORDS[0] + RECORDS[1], [f"w{i}" for i in range(7)]
    table = simulate(
        [tokens], ["w2 w5"], rho=[0, 0.5], phi=0.4, tokens=[10, 20], measure="distance", learners=1
    )
    assert [(row.rho, row.tokens) for row in table] == [(0, 10), (0, 20), (0.5, 10), (0.5, 20)]
    for row in table:
        s = dense.by_columns(dense.online([tokens[: row.tokens]], words, row.rho, 0.4)[1])
        assert row.value == pytest.approx(np.abs(s[:, 2] - s[:, 5]).sum())


def test_learners_of_the_toy_language_give_figure_3():
    options = {"phi": [0, 0.5], "tokens": 100, "measure": "distance", "learners": 400}
    table = simulate(ptcm_scale.toy_language(), ["a1 a2", "b1 b2", "c1 c2"], **options, threads=3)
    assert [np.mean([row.value for row in table if row.phi == phi]) for phi in (0, 0.5)] == pytest.approx(
        [0.47, 0.3], abs=0.04
    )
    assert table == simulate(ptcm_scale.toy_language(), ["a1 a2", "b1 b2", "c1 c2"], **options, threads=1)


def test_the_fit_is_a_regression_on_the_learners_means():
    table = simulate(lambda random: random_records(random.integers(99)), ITEMS, rho=[0, 0.5], learners=3)
    scores = dict(zip(ITEMS, [3, 1, 4, 1.5], strict=True))
    best, other = fit_learners(table, scores)
    means = [
        np.mean([row.value for row in table if (row.item, row.rho) == (item, best.rho)]) for item in ITEMS
    ]
    line = linregress(means, list(scores.values()))
    assert best[3:] == pytest.approx((line.rvalue**2, line.slope, line.intercept)) and other[3] < best[3]
    with pytest.raises(ptcm_scale.PtcmError, match="'w1 w1', which was not simulated"):
        fit_learners(table, scores | {"w1 w1": 2})


@pytest.mark.parametrize(
    "language, options, message",
    [
        (["a", "b", "c"], {}, "sentences, not words"),
        (ptcm_scale.toy_language(), {}, "tokens must say"),
        (RECORDS, {"tokens": 10**6}, "hears only"),
        (RECORDS, {"rho": [0.5, 1]}, "rho must be"),
        (RECORDS, {"measure": "distance"}, "two words"),
        ([[f"w{i}" for i in range(2000)]], {}, "may have 1,000"),
    ],
)
def test_bad_input_is_refused(language, options, message):
    with pytest.raises(ptcm_scale.PtcmError, match=message):
        simulate(language, ITEMS, **options)


def test_an_item_with_a_word_that_nobody_heard_is_noted(caplog):
    assert simulate(RECORDS, ["w1 typo"], learners=1)[0].value == 0 and "typo" in caplog.text
