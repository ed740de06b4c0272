"""One text gives one model, wherever and in whatever pieces the work is done."""

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.counting import InvertedIndex, inverted_index
from ptcm_scale.linalg.subspaces import canonical_rotation, canonical_signs
from ptcm_scale.methods import recipe
from ptcm_scale.methods.mi.method import PpmiMethod
from ptcm_scale.runtime import Scratch
from tests.samples import zipf_tokens

TOKENS = zipf_tokens(30_000, 1200)
RECORDS = [TOKENS[:5], [], TOKENS[5:6], TOKENS[6:9000], TOKENS[9000:]]
RECIPES = {"default": recipe.Recipe(200, 333, 130, 0.5, 1, 0.45)}
SETTINGS = [
    {},
    {"rho": 0.6, "tail": 0.001},
    {"rho": (0.5, 0.8)},
    {"word_rho": "frequency", "tail": 0.2},
    {"carry": 0.5},
]


@pytest.fixture(autouse=True)
def caps_below_the_vocabulary(register):
    register(PpmiMethod(RECIPES))


def assert_same_arrays(first, second):
    ours, theirs = (model._state.stored().arrays for model in (first, second))
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_array_equal(ours[name], theirs[name], err_msg=name, strict=True)


@pytest.mark.parametrize("settings", SETTINGS)
def test_counts_give_the_very_model_that_the_text_does(settings):
    model, whole = (ptcm_scale.train(RECORDS, dim=20, keep_counts=keep, **settings) for keep in (False, True))
    assert np.array_equal(whole.vectors, model.vectors)
    assert_same_arrays(ptcm_scale.derive(whole), model)
    assert_same_arrays(ptcm_scale.derive(ptcm_scale.count(RECORDS, **settings), dim=20), model)


@pytest.mark.parametrize("settings", [*SETTINGS, {"method": "ptcm-a"}, {"keep_counts": True}])
def test_a_corpus_that_does_not_fit_in_memory_gives_the_same_arrays(settings, monkeypatch):
    for module in ("counting.pair_counting", "methods.mi.weighting"):
        monkeypatch.setattr(f"ptcm_scale.{module}.BLOCK_ENTRIES", 3000)
    monkeypatch.setattr(inverted_index, "_IDS_PER_CALL", 7001)
    monkeypatch.setattr(inverted_index, "_MAX_ADDITIONS_PER_CALL", 2000)
    expected = ptcm_scale.train(RECORDS, dim=20, threads=1, **settings)
    calls = []
    excerpts = InvertedIndex._excerpts
    occurrences, scratch = InvertedIndex.occurrences, Scratch()
    scratch.budget, scratch.working_memory = 100_000, 1_000_000
    monkeypatch.setattr(
        InvertedIndex,
        "occurrences",
        lambda *given: occurrences(*given[:-1], given[-1]._replace(scratch=scratch)),
    )
    monkeypatch.setattr(InvertedIndex, "_excerpts", lambda *given: calls.append(1) or excerpts(*given))
    assert_same_arrays(ptcm_scale.train(RECORDS, dim=20, threads=2, **settings), expected)
    assert len(calls) > 1


def test_vectors_have_one_stored_precision(register):
    for least in (0, 10**9):
        register(PpmiMethod(RECIPES, more_dimensions_from_tokens=(least, least)))
        model = ptcm_scale.train(RECORDS, max_vocab=40)
        assert model._state.stored().arrays["packed"].dtype == np.int8 and model.vectors.dtype == np.float32


def test_signs_go_by_a_rule():
    columns = np.random.default_rng(0).standard_normal((3000, 9))
    flipped = columns * [1, -1, -1, 1, -1, 1, 1, -1, -1]
    assert np.array_equal(columns * canonical_signs(columns), flipped * canonical_signs(flipped))


def test_axes_that_rounding_has_mixed_or_flipped_come_out_the_same():
    random = np.random.default_rng(0)
    columns, mixing = random.standard_normal((500, 21)), np.diag(random.choice([-1.0, 1.0], 21))
    mixing[9:15, 9:15] = np.linalg.qr(random.standard_normal((6, 6)))[0]
    fixed, also = (each @ canonical_rotation(each) for each in (columns, columns @ mixing))
    np.testing.assert_allclose(fixed, also, atol=1e-4)
    np.testing.assert_allclose(fixed[:, :8] @ fixed[:, :8].T, columns[:, :8] @ columns[:, :8].T, atol=1e-4)
