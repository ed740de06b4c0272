import json

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.methods import Method, ModelState
from ptcm_scale.methods.registry import METHODS
from tests.samples import TOPICS


class WordBefore(Method):
    """A word's vector is how often each word came just before it."""

    name, defaults = "word-before", {"min_count": 2}

    def fit(self, cooccurrences, run, training):
        before = cooccurrences.matrix("adjacent").to_scipy(cooccurrences.corpus_info.vocabulary.size)
        return ModelState(cooccurrences, {"vectors": before.toarray()}, {"pairs": before.nnz})


@pytest.fixture(autouse=True)
def registered(register):
    register(WordBefore())


def test_a_method_from_outside_trains_saves_loads_and_answers(story_file, tmp_path):
    ptcm_scale.train(story_file, method="word-before").save(tmp_path / "m")
    model = ptcm_scale.load(tmp_path / "m")
    assert {word for word, _ in model.most_similar("cat", topn=5)} == set(TOPICS["animal"].split()[1:])
    assert model.similarity("cat", "bread") == 0 and model.predict("the baker")[0][0] == "pulled"
    assert (model.info()["pairs"], model.info()["settings"]["min_count"]) == (
        np.count_nonzero(model.vectors),
        2,
    )
    assert np.allclose(model.transition_matrix().T @ np.ones(len(model)), 1)
    assert model.update(texts=["a hungry gnu " * 2]).most_similar("gnu")[0][0] in TOPICS["animal"].split()


def test_it_has_the_commands_too(ptcm, refused, story_file):
    ptcm_scale.count(story_file, output=(saved := "counts"))
    ptcm("derive", saved, "-o", "m", "--method", "word-before", "--slim")
    assert (
        json.loads(ptcm("neighbours", "m", "saw", "--json").out)["saw"][0]["word"] in TOPICS["tool"].split()
    )
    assert "only to --method ptcm-mi" in refused(
        "derive", saved, "-o", "n", "--method", "word-before", "--spelling", 0
    )
    del METHODS["word-before"]
    assert "its method, word-before," in refused("neighbours", "m", "saw")
