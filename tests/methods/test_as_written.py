"""The paper's settings, its demonstration, and its proposals, against its equations and figures."""

import json

import numpy as np
import pytest

import ptcm_scale
from tests import dense
from tests.samples import TOPICS, counted, full, random_records

WORDS, T = ptcm_scale.toy_language()
FOOD = set(TOPICS["food"].split())
EXACT = {"min_count": 1, "tail": 0, "dim": 4}


def test_the_paper_preset_gives_the_error_of_its_figure_4():
    lists = (ptcm_scale.sample_bigrams(WORDS, T, 80_000, seed=seed) for seed in range(4))
    errors = []
    for model in (ptcm_scale.train([tokens], preset="paper") for tokens in lists):
        order = np.argsort(model.words)
        errors.append(np.abs(full(model.transition_matrix())[order][:, order] - T).sum())
    assert np.mean(errors) == pytest.approx(0.19, abs=0.04)


def test_categories_come_together_as_in_figure_3():
    model = ptcm_scale.train([ptcm_scale.sample_bigrams(WORDS, T, 15_000, seed=0)], preset="paper", phi=0.5)
    distances, same = model.matrix(WORDS, "distance"), np.kron(np.eye(3), np.ones((3, 3))) > 0
    s = model.matrix(WORDS, "S")
    np.testing.assert_allclose(distances, np.abs(s[:, :, None] - s[:, None]).sum(0), atol=1e-12)
    assert distances[same].max() < 0.02 and distances[~same].mean() == pytest.approx(0.32, abs=0.03)
    alike = model.matrix(WORDS, "semantic")  # a and c mostly follow b, and so are alike too
    assert alike[same].min() > 0.5 > -0.5 > alike[3:6, [0, 1, 2, 6, 7, 8]].max()


@pytest.mark.parametrize("method, keep", [("ptcm", None), ("ptcm", 16), ("ptcm-a", None)])
def test_one_sentence_teaches_a_new_word(method, keep, story_file):
    model = ptcm_scale.train(story_file, method=method, rho=0.2, keep=keep)
    column = dict(model.infer("the baker pulled out warm", topn=999))
    for context in ("The baker pulled out warm ___ again", ["baker", "pulled", "out", "warm", "[MASK]"]):
        assert {word for word, _ in model.infer([context], topn=8)} >= FOOD
    model.update(texts=["The baker pulled out warm floob."])
    for measure in ("mi", "s", "semantic"):
        assert {word for word, _ in model.most_similar("floob", topn=8, measure=measure)} >= FOOD
    if model.info().get("exact"):  # eq. 11: its column of S is the prediction that stood when it came
        learned = dict(model.most_similar("floob", topn=999, measure="s"))
        assert sum(abs(learned.get(word, 0) - share) for word, share in column.items()) < 0.05


def test_an_update_says_which_new_words_it_left_out(story_file, caplog, ptcm):
    model = ptcm_scale.train(story_file)
    model.save("m")
    assert "floob" not in model.update(texts=["warm floob"]) and "too rare: floob" in caplog.text
    assert "zib" in model.update(texts=["warm zib"], min_count=1) and "floob" not in model
    ptcm("update", "m", "-", "--min-count", 1, stdin=b"The baker pulled out warm floob.")
    assert "floob" in ptcm_scale.load("m")
    with pytest.raises(ptcm_scale.PtcmError, match="one slot"):
        model.infer("the ___ pulled out ___")
    assert dict(model.infer("bread ___ cake", topn=4)).keys() == FOOD - {"bread", "cake"}


@pytest.mark.parametrize("method", ["ptcm", "ptcm-a"])
def test_each_drift_rate_has_matrices_of_its_own(method, tmp_path):
    records = random_records(3) + random_records(4)
    ptcm_scale.train(records[:3], method=method, rho=[0.1, 0.9], **EXACT).save(tmp_path / "m")
    model, each = ptcm_scale.load(tmp_path / "m").update(records[3:]), []
    for rho in (0.1, 0.9):
        m_bar, s_bar = dense.online(records, model.words, rho, 0.4)
        m, s = dense.by_rows(m_bar), dense.by_columns(s_bar)
        if method == "ptcm-a":
            m, s = dense.analytic(dense.by_rows(dense.counts(records, model.words, rho, 0)), 0.4)
        np.testing.assert_allclose([full(model.at_rho(rho).M), full(model.at_rho(rho).S)], [m, s], atol=1e-6)
        each.append([m, s])
    np.testing.assert_allclose([full(model.M), full(model.S)], np.mean(each, 0), atol=1e-6)
    predicted = [
        dict(one.predict("w1 w2", topn=99))["w3"] for one in (model.at_rho(0.1), model.at_rho(0.9), model)
    ]
    assert predicted[2] == pytest.approx(np.mean(predicted[:2])) and predicted[0] != predicted[1]
    model.at_rho(0.9).save(tmp_path / "slow")
    np.testing.assert_allclose(full(ptcm_scale.load(tmp_path / "slow").S), each[1][1], atol=1e-6)
    with pytest.raises(ptcm_scale.PtcmError, match="0.1, 0.9"):
        model.at_rho(0.5)


def test_several_rates_are_counted_merged_and_watched_together():
    records, seen, options = random_records(3), [], {"rho": [0.1, 0.9], "min_count": 1, "tail": 0}
    merged = ptcm_scale.merge([ptcm_scale.count(part, **options) for part in (records[:2], records[2:])])
    model = ptcm_scale.derive(merged, method="ptcm-a", phi=0)
    expected = dense.by_rows(dense.counts(records, model.words, 0.9, 0))
    np.testing.assert_allclose(full(model.at_rho(0.9).M), expected, atol=1e-6)
    tokens = [word for record in records for word in record]
    ptcm_scale.train([tokens], method="ptcm", callback=seen.append, callback_every=20, **options)
    expected = dense.by_columns(dense.online([tokens[:20]], seen[0].words, 0.9, 0.4)[1])
    np.testing.assert_allclose(full(seen[0].at_rho(0.9).S), expected, atol=1e-9)


@pytest.mark.parametrize("carry", [0.3, 0.9])
def test_context_drifts_part_of_the_way_across_a_boundary(carry):
    records = [record for record in random_records(5) if record]
    text = ".\n\n".join(" ".join(record) for record in records)  # each boundary is marked twice
    model = ptcm_scale.train(texts=[text], method="ptcm", boundary="sentence", carry=carry, **EXACT)
    m_bar, s_bar = dense.online(records, model.words, 0.7, 0.4, carry=carry)
    np.testing.assert_allclose([model.M_bar.toarray(), model.S_bar.toarray()], [m_bar, s_bar], atol=1e-9)
    plain = dense.online(records, model.words, 0.7, 0, carry=carry)[0]
    np.testing.assert_allclose(counted(model).toarray(), plain, atol=1e-5)
    within, across = (list(model.trace(text))[-1].context for text in ("w1 w2 w3", "w1 w2.\n\nW3"))
    np.testing.assert_allclose(across, carry * within)


def test_a_word_leaves_the_context_by_the_product_of_the_rates_since():
    tokens = ["the"] * 2000 + [f"w{i}" for i in range(20_000)] + ["cue", *["the"] * 30, "end"]
    counts = ptcm_scale.count([tokens], word_rho="frequency", rho=0.7, tail=0.01, min_count=1)
    end, cue = map(counts.words.index, ("end", "cue"))
    rho = 1 - 0.3 * np.sqrt(0.0003 * len(tokens) / 2030)
    assert 0.7**30 < 0.01 and counted(counts)[end, cue] == pytest.approx(0.3 * rho**30, rel=1e-4)


def test_the_commands_take_the_new_measures(ptcm, story_file):
    ptcm("train", story_file, "-o", "m", "--method", "ptcm", "--rho", "0.2,0.6", "-q")
    for measure in ("semantic", "association"):
        found = json.loads(ptcm("neighbours", "m", "bread", "--measure", measure, "--json").out)["bread"]
        assert len(FOOD & {row["word"] for row in found}) >= 4
    assert "rates" in ptcm("info", "m").out and ptcm("explain", "m", "bread").out
