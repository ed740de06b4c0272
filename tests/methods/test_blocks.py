"""The online model of a large vocabulary, against the dense equations."""

import pickle

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.linalg import unit
from ptcm_scale.methods.paper.online import increments
from ptcm_scale.methods.paper.online.method import OnlineMethod
from ptcm_scale.store import folders
from tests import dense
from tests.samples import full, zipf_tokens

TOKENS = zipf_tokens(5000, 240, topics=1)
RECORDS = [TOKENS[at : at + 25] for at in range(0, len(TOKENS), 25)]


def train(records=RECORDS, **options):
    """With a `keep` under the size of the vocabulary, it learns in blocks."""
    usual = {"min_count": 1, "tail": 0, "dim": 4, "keep": 200}
    return ptcm_scale.train(records, method="ptcm", **usual | options)


def errors(model, *arguments, records=RECORDS, **options):
    m_bar, s_bar = dense.online(records, model.words, *arguments, **options)
    m, s = full(model.M) - dense.by_rows(m_bar), full(model.S) - dense.by_columns(s_bar)
    return np.abs(m).sum(1).mean(), np.abs(s).sum(0).mean()


def assert_is_a_model(model):
    """Each product is the transpose of the other, and both matrices sum to one."""
    m, s = full(model.M), full(model.S)
    np.testing.assert_allclose([full(model.M.T), full(model.S.T)], [m.T, s.T], atol=1e-7)
    np.testing.assert_allclose(m.sum(1)[m.any(1)], 1, atol=1e-4)
    np.testing.assert_allclose(s.sum(0)[s.any(0)], 1, atol=1e-4)


@pytest.mark.parametrize(
    "options, rho, phi",
    [
        ({}, 0.7, 0.4),
        ({"rho": 0.2, "phi": 0.2}, 0.2, 0.2),
        ({"phi": 0}, 0.7, 0),
        ({"phi_decay": 1000}, 0.7, lambda n: 0.4 / (1 + n / 1000)),
        ({"word_rho": {"w1": 0.95, "w2": 0}}, lambda word: {"w1": 0.95, "w2": 0}.get(word, 0.7), 0.4),
        ({"carry": 0.6}, 0.7, 0.4),
    ],
)
def test_it_stays_close_to_the_equations(options, rho, phi, register):
    register(OnlineMethod(max_exact_words=5))
    written_out, model = train(keep=None, **options), train(**options)
    m, s = errors(written_out, rho, phi, carry=options.get("carry", 0))
    assert not written_out.info()["exact"] and m < 0.025 and s < 0.06
    m, s = errors(model, rho, phi, carry=options.get("carry", 0))
    assert model.info()["tokens_per_block"] == 16 and m < 0.03 and s < 0.06
    assert_is_a_model(model)
    expected = dense.online(RECORDS, model.words, rho, 0, carry=options.get("carry", 0))[0]
    np.testing.assert_allclose(model.M0.toarray(), dense.by_rows(expected), atol=1e-6)


def test_more_blocks_are_closer():
    found = np.array([errors(train(keep=keep), 0.7, 0.4) for keep in (1, 8, 64)])
    assert (found[1:] < 0.75 * found[:-1]).all()


def test_on_topics_that_share_no_word_it_is_rougher_and_says_so(caplog):
    assert train() and "rough" not in caplog.text
    records = [zipf_tokens(5000, 240)]
    m, s = errors(train(records), 0.7, 0.4, records=records)
    assert m < 0.12 and s < 0.33 and "rough approximations" in caplog.text


def test_low_rank_feedback_reports_its_error(register):
    register(OnlineMethod(max_rank=64))
    model = train()
    copy = model._state.m.dot(np.eye(len(model)))
    error = np.abs(copy - full(model.M)).sum(1).mean()
    assert model.info()["rank"] == 64 and error < 0.2
    assert model.info()["rank_error"] == pytest.approx(error, rel=0.25)
    np.testing.assert_allclose(copy.sum(1), 1, atol=1e-4)


def test_neither_threads_nor_storing_change_it(tmp_path):
    model = train(threads=1)
    model.save(tmp_path / "slim", slim=True)
    for other in (train(threads=3), ptcm_scale.load(tmp_path / "slim"), pickle.loads(pickle.dumps(model))):
        for measure in ("mi", "s", "semantic", "association", "cosine"):
            assert other.most_similar("w3", measure=measure) == model.most_similar("w3", measure=measure)


def test_it_stores_its_counts_once_and_others_can_be_derived_from_them(tmp_path):
    train(output=tmp_path / "m")
    assert "drift.data" not in folders.read(tmp_path / "m", "model").arrays
    derived = ptcm_scale.derive(tmp_path / "m", method="ptcm-a")
    trained = ptcm_scale.train(RECORDS, method="ptcm-a", min_count=1, tail=0, dim=4)
    np.testing.assert_allclose(full(derived.M), full(trained.M), atol=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_a_stream_is_cut_where_the_tokens_come_to_a_multiple(seed):
    random = np.random.default_rng(seed)
    stream, (before, every) = random.integers(-1, 3, random.integers(40)), random.integers(1, 9, 2)
    spans = increments.token_spans(stream, before, every)
    tokens = np.array([(stream[span] >= 0).sum() for span in spans], int)
    assert tokens.sum() == (stream >= 0).sum() and (tokens > 0).all() and (tokens <= every).all()
    assert not ((before + np.cumsum(tokens))[:-1] % every).any()


@pytest.mark.parametrize("keep_counts", [False, True])
@pytest.mark.parametrize("cuts", [[100], [197], [60, 61, 130], range(20, 200, 15)])
def test_updates_have_the_blocks_of_one_run(cuts, keep_counts, tmp_path):
    parts = [RECORDS[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
    train(parts[0], keep=8, keep_counts=keep_counts).save(tmp_path / "m")
    for part in parts[1:]:
        ptcm_scale.load(tmp_path / "m").update(part).save(tmp_path / "m")
    model, whole = ptcm_scale.load(tmp_path / "m"), train(keep=8)
    assert model.words == whole.words and model.info()["tokens_per_block"] == 512
    np.testing.assert_allclose(model.M0.toarray(), whole.M0.toarray(), atol=1e-6)
    for name, axis in (("M", 1), ("S", 0)):  # feedback is shared out by the blocks of the time
        assert np.abs(full(getattr(model, name) - getattr(whole, name))).sum(axis).mean() < 0.01


def test_a_small_update_renews_only_what_changed_and_stays_close(register):
    register(OnlineMethod(max_rank=64, always_refit_max_entries=0))
    more = [*RECORDS[190:], ["w0", "w1", "floob", "w2"] * 9]
    model, whole = train(RECORDS[:190], keep=8, dim=20), train([*RECORDS[:190], *more], keep=8, dim=20)
    words, before = model.words, model.vectors.copy()
    model.update(more)
    assert model.info()["fitted_at"] == 4750 and 30 < (model[words] == before).all(1).sum() < 200
    assert (unit(model[words]) * unit(before)).sum(1).mean() > 0.98
    copy = model._state.m.dot(np.eye(len(model)))
    np.testing.assert_allclose(copy.sum(1), 1, atol=1e-4)
    assert np.abs(copy - full(whole.M)).sum(1).mean() < 1.3 * whole.info()["rank_error"] + 0.01
    for measure in ("mi", "semantic", "association", "cosine"):
        ours, theirs = (each.matrix(whole.words, measure) for each in (model, whole))
        ours, theirs = np.log([ours + 1e-6, theirs + 1e-6]) if measure == "association" else (ours, theirs)
        assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.85, measure
        new = whole.key_to_index["floob"]
        assert np.corrcoef(ours[new], theirs[new])[0, 1] > 0.8
    assert model.update(RECORDS[:60]).info()["fitted_at"] == model.info()["tokens"]


def test_by_default_it_goes_from_exact_to_written_out_to_blocks_and_stays_close(register):
    register(OnlineMethod(max_exact_words=60, max_dense_words=130))
    parts = [[zipf_tokens(1200, size, size, topics=1)] for size in (60, 100, 120, 200, 240)]
    model, kinds = train(parts[0], keep=None), []
    for end in range(1, 6):
        model = pickle.loads(pickle.dumps(model.update(parts[end - 1]) if end > 1 else model))
        kinds.append((model.info()["exact"], "tokens_per_block" in model.info()))
        m, s = errors(model, 0.7, 0.4, records=[part[0] for part in parts[:end]])
        assert m < 0.025 and s < 0.06, (end, m, s)
        assert_is_a_model(model)
    assert kinds == [(True, False), (False, False), (False, False), (False, True), (False, True)]


def test_a_vocabulary_of_middle_size_has_its_accumulators_whole(register):
    register(OnlineMethod(max_exact_words=60))
    model = train(keep=None)
    m_bar, s_bar = dense.online(RECORDS, model.words, 0.7, 0.4)
    assert not model.info()["exact"] and np.abs(model.M_bar - m_bar).sum() < 0.02 * m_bar.sum()
    np.testing.assert_allclose(dense.by_columns(model.S_bar.toarray()), full(model.S), atol=1e-6)
    assert model.S_bar.sum() == pytest.approx(s_bar.sum(), rel=0.1)


def test_the_accumulators_of_a_blockwise_model_have_each_word_s_largest_entries(monkeypatch):
    monkeypatch.setattr("ptcm_scale.methods.paper.online.block_state._ENTRIES_PER_WORD", 20)
    model = train()
    m_bar, s_bar = dense.online(RECORDS, model.words, 0.7, 0.4)
    for ours, theirs in ((model.M_bar.toarray(), m_bar), (model.S_bar.toarray().T, s_bar.T)):
        assert np.median((ours > 0).sum(1)) == 20
        assert ours.sum() == pytest.approx(np.sort(theirs, 1)[:, -20:].sum(), rel=0.05)
        assert np.abs(ours - theirs * (ours > 0)).sum() < 0.06 * ours.sum()


@pytest.mark.parametrize("earlier", [0, 40])
def test_a_callback_sees_what_the_text_so_far_would_give(earlier):
    seen, watch = [], {"callback_every": 2000}
    if earlier:
        train(RECORDS[:earlier], keep=32).update(RECORDS[earlier:], callback=seen.append, **watch)
    else:
        train(keep=32, callback=seen.append, **watch)
    so_far = train(RECORDS[:80], keep=32)
    assert [model.info()["tokens_learned"] for model in seen] == [2000, 4000]
    for name, axis in (("M", 1), ("S", 0)):
        difference = seen[0].matrix(so_far.words, name) - full(getattr(so_far, name))
        assert np.abs(difference).sum(axis).mean() < (0.01 if earlier else 1e-5)


def test_its_prediction_uses_its_own_m_and_s():
    model = train()
    *_, step = model.trace(["w3", "w1"])
    f = np.eye(len(model))[model.key_to_index["w3"]]
    np.testing.assert_allclose(step.context, 0.3 * (0.6 * f + 0.4 * (model.S @ f)), atol=1e-6)


def test_inside_a_block_a_word_is_predicted_by_the_words_after_it_and_not_before():
    records = [[*TOKENS[:3000], "first", "second", *TOKENS[3000:]]]
    model = train(records, keep=8, phi=0)
    s = dense.by_columns(dense.online(records, model.words, 0.7, 0)[1])
    ids = [model.key_to_index[word] for word in ("first", "second")]
    found, expected = model.matrix(["first", "second"], "S"), s[np.ix_(ids, ids)]
    assert expected[1, 0] == 0 and abs(found[1, 0]) < 0.25 * expected[0, 1]
    assert found[0, 1] == pytest.approx(expected[0, 1], rel=0.25)
