"""A large model keeps its text in place of its counts. Here every model counts as large."""

import pickle

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.counting import ADJACENT, Drift, KeptText, census
from ptcm_scale.linalg import unit
from ptcm_scale.methods.mi.surroundings import FromText
from ptcm_scale.runtime import Scratch, running
from ptcm_scale.store import Arrays, folders
from tests.samples import assert_same_counts, story, zipf_tokens

FIRST, MORE = [zipf_tokens(9000, 300), zipf_tokens(500, 300, 1)], [zipf_tokens(900, 360, 2)]


@pytest.fixture(autouse=True)
def always(monkeypatch):
    monkeypatch.setattr(census, "COMPACT_FROM", 0)


def kept(ids, size):
    return KeptText(Arrays(KeptText.arrays_of(np.array_split(ids, 3), Scratch())), size)


@pytest.mark.parametrize("seed", range(3))
def test_ids_past_16_bits_have_the_surroundings_that_a_plain_loop_finds(seed, monkeypatch):
    for module in ("counting.kept_text", "methods.mi.surroundings"):
        monkeypatch.setattr(f"ptcm_scale.{module}.STEP", 37)
    size, chosen = 70_000, [-1, 0, 1, 2, 9, 65_533, 65_534, 65_535, 65_536, 69_999]
    ids = np.random.default_rng(seed).choice(chosen, 600).astype(np.int32)
    weights, text = Drift((0.6,), 0.05, ADJACENT.by_word, 0.0).weights(600), kept(ids, size)
    assert np.concatenate(list(text.pieces())).tolist() == [-1, *ids, -1]
    margins, channels = np.zeros((4, size)), np.zeros((3, size, 10))
    for at in np.flatnonzero(ids >= 0):
        for lag, weight in enumerate(weights[:at]):
            if (earlier := ids[at - lag - 1]) < 0:
                break
            margins[range(4), [ids[at], earlier] * 2] += [weight, weight, not lag, not lag]
            for side, (word, other) in enumerate([(ids[at], earlier), (earlier, ids[at])], 1):
                if other < 10:
                    channels[[0, side], word, other] += [weight - 0.1 * (not lag), not lag]
    with running(2) as run:
        source = FromText(text, weights, run.pool)
        np.testing.assert_allclose(source.margins, margins, atol=1e-12)
        for rows in (slice(0, 65_534), slice(65_534, size)):
            (block,) = source.blocks([rows], [10, 2, 2], 0.1, run)
            for (found,), expected, width in zip(block(), channels, [10, 2, 2], strict=True):
                np.testing.assert_allclose(found.to_scipy(width).toarray(), expected[rows, :width], rtol=1e-6)


@pytest.mark.parametrize("spelling", [0, 0.5])
def test_it_answers_as_a_model_with_counts_does(spelling, tmp_path):
    trained, counts = ptcm_scale.train(FIRST, dim=30, spelling=spelling), ptcm_scale.count(FIRST)
    trained.save(tmp_path / "m")
    model, plain = ptcm_scale.load(tmp_path / "m"), ptcm_scale.derive(counts, dim=30, spelling=spelling)
    stored = folders.read(tmp_path / "m", "model").arrays
    assert {"kept", "packed"} <= stored.groups and not {"drift", "vectors"} & stored.groups
    assert model.vectors.dtype == np.float32 and np.array_equal(model.vectors, trained.vectors)
    assert (model.vectors * plain.vectors).sum(1).min() > 0.9999
    assert_same_counts(model, counts, rtol=0)
    assert dict(model.predict(["w0", "w12"])) == pytest.approx(dict(plain.predict(["w0", "w12"])))
    assert [row.word for row in model.explain("w0", "w12")] == [
        row.word for row in plain.explain("w0", "w12")
    ]
    copy = pickle.loads(pickled := pickle.dumps(model))
    assert np.array_equal(copy.vectors, model.vectors) and len(pickled) < len(pickle.dumps(plain)) / 3
    assert np.array_equal(model.calibrate(MORE).vectors, model.vectors)


def test_an_update_adds_to_the_text_and_keeps_the_coordinates():
    model = ptcm_scale.train(FIRST, dim=30, min_count=1)
    words = model.words[:50]
    before = model[words]
    model.update(MORE)
    assert model._counted.is_compact and "packed" in model._fitted.stored().arrays
    assert_same_counts(model, ptcm_scale.count(FIRST + MORE, min_count=1))
    assert (unit(model[words]) * before).sum(1).mean() > 0.98


def test_a_text_that_outgrows_the_memory_becomes_counts(monkeypatch):
    model = ptcm_scale.train(FIRST, dim=30, min_count=1)
    monkeypatch.setattr(census, "_MOST_KEPT", 10_000)
    assert not model.update(MORE)._counted.is_compact and "packed" not in model._fitted.stored().arrays
    assert_same_counts(model, ptcm_scale.count(FIRST + MORE, min_count=1))


def test_it_stands_in_for_its_counts():
    model, counts = ptcm_scale.train(FIRST, dim=30), ptcm_scale.count(FIRST)
    assert_same_counts(ptcm_scale.merge([model, model]), ptcm_scale.merge([counts, counts]))
    analytic, expected = (ptcm_scale.derive(each, method="ptcm-a", dim=30) for each in (model, counts))
    assert not analytic._counted.is_compact and np.array_equal(analytic.vectors, expected.vectors)
    assert np.array_equal(ptcm_scale.derive(model).vectors, model.vectors)


@pytest.mark.parametrize(
    "settings", [{"method": "ptcm-a"}, {"rho": (0.5, 0.8)}, {"word_rho": "frequency"}, {"carry": 0.5}]
)
def test_other_contexts_are_counted(settings):
    assert not ptcm_scale.train(FIRST, dim=5, **settings)._counted.is_compact


def test_the_commands_work_on_it_and_small_copies_hold_no_text(ptcm, tmp_path):
    (tmp_path / "a.txt").write_text(story())
    ptcm("train", "a.txt", "-o", "m")
    ptcm("update", "m", "a.txt")
    ptcm("derive", "m", "-o", "slim", "--slim")
    ptcm("shrink", "m", "-o", "small")
    ptcm("report", "m", "-o", "m.html")
    for name in ("m", "slim", "small"):
        assert ("kept" in folders.read(name, "model").arrays.groups) == (name == "m")
        assert "cake" in ptcm("neighbours", name, "bread").out and ptcm("info", name).out


def test_a_text_that_does_not_fit_its_vocabulary_is_refused():
    with pytest.raises(ptcm_scale.PtcmError, match="damaged"):
        list(kept(np.array([0, 5, 1], np.int32), 5).pieces())
