import csv

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.methods.paper.analytic import AnalyticMethod
from tests import dense
from tests.samples import full, random_records, zipf_tokens

WORDS, T = ptcm_scale.toy_language()


def train(records, method="ptcm", **options):
    return ptcm_scale.train(records, method=method, **{"min_count": 1, "tail": 0, "dim": 4} | options)


def assert_equals_dense(model, records, rho, phi, uniform=False):
    m_bar, s_bar = dense.online(records, model.words, rho, phi, uniform)
    np.testing.assert_allclose(model.M_bar.toarray(), m_bar, atol=1e-9)
    np.testing.assert_allclose(model.S_bar.toarray(), s_bar, atol=1e-9)
    np.testing.assert_allclose(full(model.M), dense.by_rows(m_bar), atol=1e-9)
    np.testing.assert_allclose(full(model.S), dense.by_columns(s_bar), atol=1e-9)


@pytest.mark.parametrize("seed", range(25))
def test_the_online_loop_equals_the_equations(seed):
    random, records = np.random.default_rng(seed), random_records(seed, size=3 + seed)
    rho, phi = random.choice([0, *random.random(3)], 2).tolist()
    assert_equals_dense(train(records, rho=rho, phi=phi), records, rho, phi)


@pytest.mark.parametrize(
    "options, rho, phi",
    [
        ({"phi_decay": 30}, 0.7, lambda n: 0.4 / (1 + n / 30)),
        ({"word_rho": {"w1": 0.95, "w2": 0}}, lambda word: {"w1": 0.95, "w2": 0}.get(word, 0.7), 0.4),
        ({"start": "uniform"}, 0.7, 0.4),
    ],
)
def test_the_extensions_equal_their_equations(options, rho, phi):
    records = random_records(3)
    assert_equals_dense(train(records, **options), records, rho, phi, "start" in options)


def test_the_paper_preset_drops_nothing():
    records = random_records(1, size=40)
    assert_equals_dense(ptcm_scale.train(records, preset="paper"), records, 0, 0)


@pytest.mark.parametrize("seed", range(8))
def test_the_analytic_model_equals_the_dense_iteration(seed):
    records, phi = [["first"], ["opener", "w0"], *random_records(seed)], seed / 10
    model = train(records, "ptcm-a", phi=phi)
    m, s = dense.analytic(dense.by_rows(dense.counts(records, model.words, 0.7, 0)), phi)
    np.testing.assert_allclose(full(model.M), m, atol=1e-6)
    np.testing.assert_allclose(full(model.S), s, atol=1e-6)
    np.testing.assert_allclose(full(model.S.T), s.T, atol=1e-6)
    assert (0 < model.info()["rounds"] < 200) == bool(phi) and model.info()["residual"] < 1e-9
    a, b = model.words.index("w1"), model.words.index("w2")
    with np.errstate(all="ignore"):
        assert model.similarity("w1", "w2") == pytest.approx(dense.symmetric_mi(m)[a, b], abs=1e-5)
    assert model.similarity("w1", "w2", measure="s") == pytest.approx(s[b, a], abs=1e-6)
    for measure in ("mi", "s", "cosine"):
        word, score = model.most_similar("w1", measure=measure)[0]
        assert score == pytest.approx(model.similarity("w1", word, measure=measure), abs=1e-6)


def test_low_rank_feedback_stays_close_to_the_dense_iteration():
    model = train([["opener", *zipf_tokens(100_000, 800)]], "ptcm-a", tail=0.01)
    m, s = dense.analytic(model.M0.toarray(), 0.4)
    info = model.info()
    assert info["rank"] < len(model) / 2 and info["converged"] and 1 < info["rounds"] < 30
    assert 0 < info["rank_error"] < 0.005 and info["rank"] == 256
    assert np.abs(full(model.M) - m).sum(1).mean() < 0.005
    assert np.abs(full(model.S) - s).sum(0).mean() < 0.005
    np.testing.assert_allclose(model.M @ np.ones(len(model)), m.sum(1), atol=1e-4)


def test_stopping_short_of_the_fixed_point_is_reported(register, caplog):
    assert train(random_records(0), "ptcm-a").info()["converged"] and "converged" not in caplog.text
    register(AnalyticMethod(max_rounds=1))
    records = [zipf_tokens(20_000, 800)]
    assert not train(records, "ptcm-a").info()["converged"] and "not converged" in caplog.text


def test_a_loop_that_would_not_fit_is_refused():
    with pytest.raises(
        ptcm_scale.PtcmError, match="keep all on 3,000 words: the smallest that works is 6[45]\\dM"
    ):
        train([[f"w{i}" for i in range(3000)]], keep="all", memory="450M", threads=1)
    with pytest.raises(ptcm_scale.PtcmError, match="keep 2000 on 3,000 words: the smallest that works is"):
        train([[f"w{i}" for i in range(3000)] * 20], keep=2000, memory="450M", threads=1)


def test_learning_goes_on_after_saving_as_if_it_had_not_stopped(tmp_path):
    first, second = zipf_tokens(1500, 96), zipf_tokens(2500, 240, 1)
    train([first], tail=0.01).save(tmp_path / "m")
    resumed, whole = ptcm_scale.load(tmp_path / "m").update([second]), train([first, second], tail=0.01)
    assert resumed.words == whole.words and whole.info()["keep"] == "all" and resumed.info()["exact"]
    np.testing.assert_allclose(full(resumed.M), full(whole.M), atol=1e-9)
    np.testing.assert_allclose(full(resumed.S), full(whole.S), atol=1e-9)


@pytest.mark.parametrize("keep", [None, 5])
def test_a_callback_sees_the_model_so_far_and_changes_nothing(keep):
    tokens, seen = zipf_tokens(250, 24), []
    watched = train([tokens], keep=keep, callback=seen.append, callback_every=100)
    assert [model.info()["tokens_learned"] for model in seen] == [100, 200]
    np.testing.assert_allclose(full(watched.S), full(train([tokens], keep=keep).S), atol=1e-12)
    expected = dense.counts([tokens[:100]], watched.words, 0.7, 0)
    np.testing.assert_allclose(seen[0].M0.toarray(), dense.by_rows(expected), atol=1e-6)
    np.testing.assert_allclose(seen[0].M_bar.sum(1).A1 > 0, expected.sum(1) > 0)
    assert seen[0].most_similar(tokens[5]) and seen[0].vectors.shape == watched.vectors.shape


def _claim_errors(length, seed):
    records = [ptcm_scale.sample_bigrams(WORDS, T, length, seed=seed)]
    model, plain = train(records, rho=0.3, phi=0.4), train(records, rho=0, phi=0)
    m, s, m0, order = full(model.M), full(model.S), model.M0.toarray(), np.argsort(plain.words)
    return (
        np.abs(s - dense.by_columns(m @ m.T)).sum(),
        np.abs(m - 0.6 * m0 - 0.4 * m0 @ s.T).sum(),
        np.abs(full(plain.transition_matrix())[order][:, order] - T).sum(),
    )


def test_claims_1_2_and_3_hold_ever_more_closely():
    short, medium, long = (
        np.mean([_claim_errors(n, seed) for seed in range(3)], 0) for n in (300, 5000, 100_000)
    )
    assert (medium < short / 2).all() and (long < medium / 2).all()
    assert (long < [0.02, 0.02, 0.25]).all()


def test_order_matters_to_the_online_model_alone():
    records = [ptcm_scale.sample_bigrams(WORDS, T, 30, seed=seed) for seed in range(8)]
    change = {
        method: np.abs(full(train(records, method).M) - full(train(records[::-1], method).M)).max()
        for method in ("ptcm", "ptcm-a")
    }
    assert change["ptcm"] > 1e-3 and change["ptcm-a"] < 1e-6


def test_the_sampler_follows_its_matrix():
    tokens = ptcm_scale.sample_bigrams(WORDS, T, 100_000, seed=1)
    assert np.abs(dense.by_columns(dense.counts([tokens], WORDS, 0, 0.5)) - T).max() < 0.02
    with pytest.raises(ptcm_scale.PtcmError, match="column"):
        ptcm_scale.sample_bigrams(WORDS, T.T, 5)


def test_the_figures(ptcm, tmp_path):
    ptcm("paper", "-o", "figures", "--lists", 60)
    assert len(list((tmp_path / "figures").glob("fig*.png"))) == 5
    rows = csv.DictReader((tmp_path / "figures" / "fig2.csv").read_text().splitlines())
    means = {(row["model"], row["phi"], row["tokens"]): float(row["mean"]) for row in rows}
    assert means["ptcm", "0.0", "80000"] == pytest.approx(0.2, abs=0.03)  # both as the paper gives them
    assert means["ptcm-a", "0.5", "15000"] == pytest.approx(0.2, abs=0.06)
