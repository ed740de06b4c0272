import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.corpora import ReadingOptions, TextSource
from ptcm_scale.counting import read_corpus
from ptcm_scale.linalg.csr import CsrRows
from ptcm_scale.linalg.scaling import unit
from ptcm_scale.methods import rules_for
from ptcm_scale.methods.mi import recipe
from ptcm_scale.methods.mi.method import PpmiMethod, weighted_matrix, weighted_row
from ptcm_scale.methods.registry import METHODS
from ptcm_scale.runtime import running, slices
from ptcm_scale.runtime.scratch import Scratch
from ptcm_scale.settings import Settings
from tests.samples import TOPICS, assert_same_counts, counted, zipf_tokens

PLAN, TAKEN_OUT = recipe.RECIPES["default"], recipe.ADJACENT_OUT * (1 - 0.75)


def dense_information(model, contexts, order_contexts):
    def channel(counts, width):
        columns = counts.sum(0) ** recipe.SMOOTHING
        with np.errstate(all="ignore"):
            information = np.nan_to_num(np.log(counts / np.outer(counts.sum(1), columns / columns.sum())))
        return (np.maximum(information, 0) * np.sqrt(counts / (counts + PLAN.half_trusted)))[:, :width]

    drift, adjacent = (counted(model, name).toarray().astype(float) for name in ("drift", "adjacent"))
    order = [PLAN.order_weight * channel(counts, order_contexts) for counts in (adjacent, adjacent.T)]
    rows = np.hstack([channel(drift + drift.T - TAKEN_OUT * (adjacent + adjacent.T), contexts), *order])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True) ** PLAN.evenness


@pytest.mark.parametrize("from_text", [False, True])
def test_the_weighted_matrix_equals_dense_mutual_information(from_text, monkeypatch, register):
    monkeypatch.setattr("ptcm_scale.counting.inverted_index._MAX_ADDITIONS_PER_CALL", 500)
    recipes = {"default": recipe.Recipe(50, 90, 40, 0, 2, 0)}
    register(PpmiMethod(recipes))
    tokens = zipf_tokens(6000, 120)
    records = [tokens[:7], [], tokens[7:8], tokens[8:900], tokens[900:]]
    model = ptcm_scale.train(records, min_count=1, dim=20)
    with running(2) as run:
        text = TextSource(records, None, ReadingOptions(), run.progress)
        rules = rules_for({"min_count": 1}, None, run.progress)
        source = read_corpus(text, rules, run) if from_text else model._cooccurrences
        information, spans = weighted_matrix(source, 6000, run, recipes).information, slices(120, 17)
        blocks = [make().rows for some in (spans[:3], spans[3:]) for make in information.blocks(some, run)]
    found = CsrRows.stacked(blocks, np.float32, Scratch()).to_scipy(170).toarray()
    np.testing.assert_allclose(found, dense_information(model, 90, 40), atol=1e-5)
    nearby, before, after = weighted_row(model._state, 100)
    row = np.concatenate([nearby[:90], before[:40], after[:40]])
    np.testing.assert_allclose(row / np.linalg.norm(row) ** PLAN.evenness, found[100], atol=1e-5)


def test_the_vectors_equal_a_dense_svd(register):
    register(PpmiMethod({"default": PLAN._replace(itself=0, passes=12)}))
    model = ptcm_scale.train([zipf_tokens(30_000, 240)], phi=0, spelling=0, dim=11, keep_counts=True)
    left, sigma, _ = np.linalg.svd(dense_information(model, 999, 999), full_matrices=False)
    expected = unit(left[:, :11] * sigma[:11] ** PLAN.sigma_power)
    expected = unit(expected - expected.sum(0) / (len(expected) + 30))
    np.testing.assert_allclose(model.vectors @ model.vectors.T, expected @ expected.T, atol=0.01)


@pytest.mark.parametrize("preset", ["fast", "default", "best"])
def test_presets_find_the_topics_and_honour_phi(preset, story_file):
    plain, fed = (ptcm_scale.train(story_file, preset=preset, phi=phi, dim=20) for phi in (0, 0.6))
    for words in map(str.split, TOPICS.values()):
        assert {word for word, _ in fed.most_similar(words[0], topn=5)} == set(words[1:])
    assert np.abs(plain.vectors @ plain.vectors.T - fed.vectors @ fed.vectors.T).max() > 0.01


def test_automatic_phi_falls():
    def automatic_phi(tokens):
        return METHODS["ptcm-mi"].with_auto_phi(Settings(), tokens).phi

    assert automatic_phi(10**5) == 0.4 > automatic_phi(5 * 10**6) > automatic_phi(10**8) == 0


def test_caps_and_dimensions_grow_with_the_text(register, zipf_file):
    assert PLAN.grown(10**6) == PLAN._replace(least=PLAN.least / 10) and PLAN.grown(10**7) == PLAN
    assert PLAN.grown(64 * 10**6)[:3] == tuple(2 * cap for cap in PLAN[:3])
    assert PLAN.grown(10**10)[:3] == (3 * PLAN.fitted, 65_534, 3 * PLAN.order_contexts)
    counts = ptcm_scale.count(zipf_file, max_vocab=520)
    tokens = counts.info()["tokens"]
    register(PpmiMethod(more_dimensions_from_tokens=(tokens, tokens + 1)))
    model = ptcm_scale.derive(counts, keep_counts=True)
    assert (model.vectors.shape[1], ptcm_scale.derive(counts, dim=300).vectors.shape[1]) == (440, 300)
    assert model.update(texts=["w1 w2 w3"]).vectors.shape[1] == 440
    assert ptcm_scale.derive(model).vectors.shape[1] == 500


def test_settings_reach_the_vectors(story_file):
    model = ptcm_scale.train(story_file, dim=10, phi=0, preset="fast", keep_counts=True)
    assert not np.allclose(ptcm_scale.derive(model, phi=0.5).vectors, model.vectors, atol=0.01)
    np.testing.assert_array_equal(ptcm_scale.derive(model).vectors, model.vectors)
    settings = ptcm_scale.derive(model, method="ptcm-a").info()["settings"]
    assert [settings[name] for name in ("dim", "preset", "spelling", "tail")] == [10, "default", None, 0.15]


@pytest.mark.parametrize("method", ["ptcm-mi", "ptcm-a", "ptcm"])
def test_threads_and_memory_change_nothing(method, zipf_file, monkeypatch):
    options = {"method": method, "dim": 200, "max_vocab": 2800 if method == "ptcm-mi" else 600}
    options |= {"keep": 8} if method == "ptcm" else {}
    one = ptcm_scale.train(zipf_file, threads=1, **options)
    monkeypatch.setattr("ptcm_scale.runtime.spool.IN_MEMORY_BYTES", 1000)
    two = ptcm_scale.train(zipf_file, threads=2, memory="450M", **options)
    assert_same_counts(one, two, rtol=0)
    np.testing.assert_array_equal(one.vectors, two.vectors)


@pytest.mark.parametrize("method", ["ptcm-mi", "ptcm-a", "ptcm"])
@pytest.mark.parametrize("text", ["word", "a a", "a b", "The cat sat. The dog sat. A bird flew."])
def test_tiny_texts_train(method, text):
    model = ptcm_scale.train(texts=[text], method=method, min_count=1)
    assert model.vectors.shape == (len(model),) * 2 and model.vectors.dtype == np.float32
    assert np.isfinite(model.vectors).all()
    assert all(np.isfinite(score) for _, score in model.most_similar(model.words[0]))
