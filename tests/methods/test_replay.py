"""The online model of a large vocabulary, against the dense equations."""

import pickle

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.methods.paper import learner, replayed
from tests import dense
from tests.samples import full, zipf_tokens

TOKENS = zipf_tokens(5000, 240, topics=1)
RECORDS = [TOKENS[at : at + 25] for at in range(0, len(TOKENS), 25)]


@pytest.fixture(autouse=True)
def never_exact(monkeypatch):
    monkeypatch.setattr(learner, "EXACT_UP_TO", 5)


def train(records=RECORDS, **options):
    return ptcm_scale.train(records, method="ptcm", **{"min_count": 1, "tail": 0, "dim": 4} | options)


def errors(model, *arguments, records=RECORDS, **options):
    m_bar, s_bar = dense.online(records, model.words, *arguments, **options)
    m, s = full(model.M) - dense.by_rows(m_bar), full(model.S) - dense.by_columns(s_bar)
    return np.abs(m).sum(1).mean(), np.abs(s).sum(0).mean()


@pytest.mark.parametrize(
    "options, rho, phi",
    [
        ({}, 0.7, 0.4),
        ({"rho": 0.2, "phi": 0.2}, 0.2, 0.2),
        ({"phi_decay": 1000}, 0.7, lambda n: 0.4 / (1 + n / 1000)),
        ({"word_rho": {"w1": 0.95, "w2": 0}}, lambda word: {"w1": 0.95, "w2": 0}.get(word, 0.7), 0.4),
        ({"carry": 0.6}, 0.7, 0.4),
    ],
)
def test_it_stays_close_to_the_equations(options, rho, phi):
    model = train(**options)
    m, s = errors(model, rho, phi, carry=options.get("carry", 0))
    assert not model.info()["exact"] and m < 0.025 and s < 0.06
    np.testing.assert_allclose(
        [full(model.M.T), full(model.S.T)], [full(model.M).T, full(model.S).T], atol=1e-9
    )
    np.testing.assert_allclose([full(model.M).sum(1), full(model.S).sum(0)], 1, atol=1e-4)


def test_on_topics_that_share_no_word_it_is_rougher_and_says_so(caplog):
    assert train() and "rough" not in caplog.text
    records = [zipf_tokens(5000, 240)]
    m, s = errors(train(records), 0.7, 0.4, records=records)
    assert m < 0.12 and s < 0.33 and "rough approximations" in caplog.text


def test_without_feedback_and_with_every_row_renewed_it_is_exact(monkeypatch):
    monkeypatch.setattr(
        "ptcm_scale.methods.paper.replay._renewal_counts", lambda tokens: np.arange(tokens + 2)
    )
    assert max(errors(train(phi=0), 0.7, 0)) < 1e-4


def test_low_rank_feedback_reports_its_error(monkeypatch):
    whole = train()
    monkeypatch.setattr(replayed, "FULL_RANK_UP_TO", 0)
    monkeypatch.setattr(replayed, "_MOST_RANK", 64)
    model = train()
    error = np.abs(model._fitted.m.dot(np.eye(len(model))) - full(model.M)).sum(1).mean()
    assert (whole.info()["rank_error"], model.info()["rank"]) == (0, 64) and error < 0.2
    assert model.info()["rank_error"] == pytest.approx(error, rel=0.25)
    np.testing.assert_allclose(whole._fitted.m.dot(np.eye(len(model))), full(model.M), atol=1e-5)
    np.testing.assert_allclose(model._fitted.m.dot(np.ones(len(model))), 1, atol=1e-4)


def test_neither_threads_nor_storing_change_it(tmp_path):
    model = train(threads=1)
    model.save(tmp_path / "slim", slim=True)
    for other in (train(threads=3), ptcm_scale.load(tmp_path / "slim"), pickle.loads(pickle.dumps(model))):
        for measure in ("mi", "s", "semantic", "cosine"):
            assert other.most_similar("w3", measure=measure) == model.most_similar("w3", measure=measure)


def test_a_callback_sees_what_the_text_so_far_would_give():
    seen = []
    train(callback=seen.append, callback_every=2000)
    so_far = train(RECORDS[:80])
    assert [model.info()["tokens_learned"] for model in seen] == [2000, 4000]
    for name in ("M", "S"):
        np.testing.assert_allclose(seen[0].matrix(so_far.words, name), full(getattr(so_far, name)), atol=1e-5)


def test_its_accumulators_are_those_of_the_bounded_loop():
    assert 0 < train().S_bar.sum() < dense.online(RECORDS, train().words, 0.7, 0.4)[1].sum()


def test_its_prediction_uses_its_own_m_and_s():
    model = train()
    *_, step = model.trace(["w3", "w1"])
    f = np.eye(len(model))[model.key_to_index["w3"]]
    np.testing.assert_allclose(step.context, 0.3 * (0.6 * f + 0.4 * (model.S @ f)), atol=1e-6)
