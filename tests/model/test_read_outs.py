"""Many scores at once, the read-outs without the background, and calibrated predictions."""

import itertools

import numpy as np
import pytest

import ptcm_scale
from tests.samples import TOPICS, full, story

WORDS = [TOPICS["food"].split()[0], "baker", "the", TOPICS["food"].split()[1], "baker"]
KINDS = {
    "mi": {},
    "analytic": {"method": "ptcm-a"},
    "exact": {"method": "ptcm"},
    "blocks": {"method": "ptcm", "keep": 30},
    "several": {"method": "ptcm-a", "rho": [0.2, 0.7]},
}


@pytest.fixture(scope="module", params=KINDS)
def each(request, story_file):
    return ptcm_scale.train(story_file, **KINDS[request.param])


def test_matrices_pairs_and_rankings_agree(each):
    first, second = zip(*itertools.product(WORDS, repeat=2), strict=True)
    for measure in each._state.measures:
        matrix = each.matrix(WORDS, measure)
        np.testing.assert_allclose(each.similarity(first, second, measure=measure), matrix.ravel(), atol=1e-5)
        np.testing.assert_allclose(each.similarity(WORDS[0], WORDS, measure=measure), matrix[0], atol=1e-5)
        ranking = dict(each.most_similar(WORDS[0], topn=999, measure=measure))
        np.testing.assert_allclose([ranking[word] for word in WORDS[1:]], matrix[0, 1:], atol=1e-5)
        assert each.similarity(*WORDS[:2], measure=measure) == pytest.approx(matrix[0, 1], abs=1e-5)
    assert each.similarity([], []).shape == (0,)


def test_m_and_s_of_a_word_list_are_the_raw_entries(each):
    if "s" not in each._state.measures:
        with pytest.raises(ptcm_scale.PtcmError, match="one of cosine, meaning, association"):
            each.matrix(WORDS, "S")
        return
    places = np.ix_(*[[each.key_to_index[word] for word in WORDS]] * 2)
    np.testing.assert_allclose(each.matrix(WORDS, "M"), full(each.M)[places], atol=1e-9)
    np.testing.assert_allclose(each.matrix(WORDS, "S"), full(each.S)[places], atol=1e-9)
    alike = each.matrix(WORDS, "semantic")
    np.testing.assert_allclose(alike, alike.T, atol=1e-6)
    assert alike[1, 4] == 1 == alike.max() and alike[0, 3] > 0.3 + max(alike[0, 1:3])


def test_associations_are_probabilities_that_follow_the_topic(each):
    found = dict(each.most_similar(WORDS[0], topn=999, measure="association"))
    assert sum(found.values()) == pytest.approx(1) and min(found.values()) > 0
    food, *others = (np.mean([found[w] for w in words.split() if w in found]) for words in TOPICS.values())
    assert next(iter(TOPICS)) == "food" and food > 3 * max(others)


def test_lists_that_do_not_pair_up_are_refused(model):
    with pytest.raises(ptcm_scale.PtcmError, match="pair up"):
        model.similarity(WORDS, WORDS[:2])
    with pytest.raises(ptcm_scale.PtcmError, match="from 1 to 20,000"):
        model.matrix(["the"] * 20_001)


def test_calibrated_predictions_are_probabilities_and_better(each, tmp_path):
    tuning = story(seed=1)[:9000]
    held_out = story(seed=2)[:9000]
    prompt = ["the", "baker", "unseen", "pulled"]
    each.calibrate(tuning).save(tmp_path / "m")
    model = ptcm_scale.load(tmp_path / "m")
    before, after = (np.nanmean([row.bits for row in one.surprisal(held_out)]) for one in (each, model))
    assert after < before - 0.5 and "calibration" not in each.info()
    for start in (prompt, []):
        probabilities = {word: 2 ** -model.surprisal([*start, word])[-1].bits for word in model.words}
        assert sum(probabilities.values()) == pytest.approx(1, abs=1e-4)
        assert dict(model.predict(start, topn=999)) == pytest.approx(probabilities, abs=1e-5)
    assert len(model.generate(5, seed=0)) == 5
    assert model.update(texts=[tuning]).info()["calibration"] == each.calibrate(tuning).info()["calibration"]


def test_the_calibrate_command(ptcm, model, tmp_path):
    model.save("m")
    (tmp_path / "more.txt").write_text(story(seed=1)[:5000])
    ptcm("calibrate", "m", "more.txt")
    expected = model.calibrate(story(seed=1)[:5000]).info()["calibration"]
    assert ptcm_scale.load("m").info()["calibration"] == pytest.approx(expected)
