import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.linalg.scaling import lengths, unit
from ptcm_scale.linalg.subspaces import signs_by_rule
from tests.samples import zipf_tokens

FIRST, MORE = zipf_tokens(60_000, 1800), zipf_tokens(6000, 2400, 1)


@pytest.mark.parametrize("method", ["ptcm-mi", "ptcm-a", "ptcm"])
def test_a_small_update_keeps_the_coordinates(method, tmp_path):
    ptcm_scale.train([FIRST], method=method, dim=50, min_count=3).save(tmp_path / "m")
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


def test_a_large_update_is_one_run_rotated():
    second = zipf_tokens(60_000, 1800, 1)
    model, whole = (ptcm_scale.train(records, dim=12, min_count=1) for records in ([FIRST], [FIRST, second]))
    words, before = model.words[:500], model.vectors[:500]
    after = model.update([second])[words]
    np.testing.assert_allclose(after @ after.T, whole[words] @ whole[words].T, atol=0.02)
    assert (before * after).sum(1).mean() > 0.9


def test_signs_go_by_a_rule():
    columns = np.random.default_rng(0).standard_normal((3000, 9))
    flipped = columns * [1, -1, -1, 1, -1, 1, 1, -1, -1]
    assert np.array_equal(columns * signs_by_rule(columns), flipped * signs_by_rule(flipped))


@pytest.mark.parametrize("method", ["ptcm-mi", "ptcm-a"])
def test_counting_in_shards_changes_no_vector(method, monkeypatch):
    whole = ptcm_scale.train([FIRST], method=method, dim=20)
    monkeypatch.setattr("ptcm_scale.counting.matrices._LONGEST_SHARD", 7001)
    np.testing.assert_allclose(
        ptcm_scale.train([FIRST], method=method, dim=20).vectors, whole.vectors, atol=1e-4
    )
