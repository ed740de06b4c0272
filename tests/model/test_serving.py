import pickle

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale import PtcmError


def cosines(vectors):
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors @ vectors.T


@pytest.fixture(scope="module", params=["ptcm-mi", "ptcm-a"])
def any_model(request, story_file):
    return ptcm_scale.train(story_file, dim=30, method=request.param)


@pytest.mark.parametrize(("dtype", "error"), [("int8", 0.02), ("float16", 0.001)])
def test_a_shrunk_model_has_the_cosines_of_the_truncated_svd(any_model, dtype, error, tmp_path):
    unit = any_model.vectors / np.linalg.norm(any_model.vectors, axis=1, keepdims=True)
    left, sigma, _ = np.linalg.svd(unit.astype(float), full_matrices=False)
    small = any_model.shrink(words=20, dim=8, dtype=dtype)
    assert small.words == any_model.words[:20] and small.counts.tolist() == any_model.counts[:20].tolist()
    np.testing.assert_allclose(cosines(small.vectors), cosines((left * sigma)[:20, :8]), atol=error)
    small.save(tmp_path / "small")
    (stored,) = [np.load(file) for file in tmp_path.rglob("*.npy") if not file.name.startswith("words")]
    assert (stored.dtype, stored.shape) == (dtype, (20, 8))
    for copy in (ptcm_scale.load(tmp_path / "small"), pickle.loads(pickle.dumps(small))):
        assert copy.most_similar(small.words[3]) == small.most_similar(small.words[3])
        assert copy.info()["settings"]["dim"] == 8 and copy.info()["shrunk_to"] == dtype


def test_shrinking_keeps_the_coordinates_of_vectors_that_are_short_enough(model):
    small = model.shrink(dtype="int8")
    np.testing.assert_allclose(small.vectors, model.vectors, atol=0.005)
    np.testing.assert_allclose(small.embed(model.words[5]), model.embed(model.words[5]), atol=0.005)


@pytest.mark.parametrize("dim", [1, 64, 301])
def test_four_bits_keep_directions_and_zeros(dim, tmp_path):
    vectors = np.random.default_rng(0).standard_normal((50, dim))
    vectors[3], vectors[4, 0] = 0, 1000
    lines = (" ".join([f"w{i}", *map(str, row)]) for i, row in enumerate(vectors))
    (tmp_path / "in.vec").write_text("\n".join([f"50 {dim}", *lines]))
    ptcm_scale.load_vectors(tmp_path / "in.vec").shrink().save(tmp_path / "small")
    found = ptcm_scale.load(tmp_path / "small").vectors
    assert ((found * vectors).sum(1) >= 0.985 * np.linalg.norm(vectors, axis=1)).all() and not found[3].any()
    assert np.load(next(tmp_path.rglob("packed.npy"))).nbytes == 50 * ((dim + 1) // 2)


@pytest.mark.parametrize("bad", [{"words": 0}, {"dim": 1.5}, {"dtype": "int2"}])
def test_shrinking_refuses_bad_sizes(model, bad):
    with pytest.raises(PtcmError, match=next(iter(bad))):
        model.shrink(**bad)


def test_every_command_answers_for_a_shrunk_model_or_says_why_not(any_model, ptcm, refused, story_file):
    any_model.save("model")
    word, other, third = any_model.words[5:8]
    assert "in 12 dimensions" in ptcm("shrink", "model", "-o", "small", "--dim", 12).err
    assert "--force" in refused("shrink", "model", "-o", "small")
    assert "int4" in ptcm("info", "small").out
    for command in (["neighbours", word], ["analogy", word, other, third], ["compare", "model"]):
        assert ptcm(command[0], "small", *command[1:]).out
    for command, name in (("export", "small.vec"), ("report", "small.html")):
        ptcm(command, "small", "-o", name)
    assert ptcm_scale.load_vectors("small.vec").vectors.shape == (len(any_model), 12)
    for command in (["predict", word], ["explain", word], ["update", story_file], ["derive", "-o", "again"]):
        assert "slim" in refused(command[0], "small", *command[1:])
    assert "cosine" in refused("neighbours", "small", word, "--measure", "meaning")


@pytest.mark.parametrize("options", [{}, {"topn": 3, "restrict_vocab": 12}, {"min_count": 10**9}])
def test_neighbours_of_many_words_are_those_of_each(any_model, options):
    words = [word.upper() for word in any_model.words[::3]]
    for measure in any_model._state.measures:
        found = any_model.neighbours(iter(words), measure=measure, **options)
        assert list(found) == words
        for word, ranking in found.items():
            expected = any_model.most_similar(word, measure=measure, **options)
            scores = [score for _, score in ranking]
            assert scores == pytest.approx([score for _, score in expected], abs=1e-4)
            own = [any_model.similarity(word, name, measure=measure) for name, _ in ranking[:2]]
            assert scores[:2] == pytest.approx(own, abs=1e-4)
    assert any_model.neighbours([]) == {}
    with pytest.raises(KeyError, match="floob"):
        any_model.neighbours([words[0], "floob"])
