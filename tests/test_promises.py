"""Programs that were written against a release keep working, and what it stored still opens."""

import importlib
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.runtime import Scratch
from ptcm_scale.store import Arrays, folders, kept_text
from tests import stored_answers
from tests.released import MODELS, MORE, TEXT, answers, grammar_answers
from tests.samples import STORED, assert_same_counts
from tests.surface import surface

RELEASE = STORED / "0.1.0"  # written by commit bb95958
LATEST = STORED / "0.2.0"  # by commit 256f71a
EXPECTED = json.loads((RELEASE / "answers.json").read_text())
PROMISED = {folder.name: json.loads((folder / "surface.json").read_text()) for folder in (RELEASE, LATEST)}
SAMPLES = {
    f"{folder.name}/{name}": answers
    for folder in (LATEST, STORED / "3")
    for name, answers in json.loads((folder / "answers.json").read_text()).items()
}
for sample in SAMPLES.values():  # sentences that show a word equally well may come in any order
    sample.update({"evidence": set(sample["evidence"])} if "evidence" in sample else {})
NOW = surface()

# What `count` took by way of **options.
COUNT_OPTIONS = """rho word_rho tail min_count max_vocab stopwords vocabulary tokenizer keep_case stem
    boundary phrases method preset encoding field plain threads memory tmp client""".split()  # noqa: SIM905


def promised(kind):
    return [(release, name) for release, surface in PROMISED.items() for name in surface[kind]]


@pytest.mark.parametrize("release, name", promised("python"))
def test_a_function_takes_what_it_took(release, name):
    then, now = PROMISED[release]["python"][name], NOW["python"][name]
    if (release, name) == ("0.1.0", "count"):
        named = [f"KEYWORD_ONLY {option}={False if option == 'plain' else None}" for option in COUNT_OPTIONS]
        then = [*then[:-1], *named, "KEYWORD_ONLY progress=True"]
    if name == "train":  # None stands for the same method
        then = [parameter.replace("method='ptcm-mi'", "method=None") for parameter in then]
    if name == "Model.most_similar":  # it can now be passed by position too
        then = [parameter.replace("KEYWORD_ONLY topn", "POSITIONAL_OR_KEYWORD topn") for parameter in then]
    assert (then is None) == (now is None)
    positional = [parameter for parameter in then or () if parameter.startswith("POSITIONAL")]
    assert (now or [])[: len(positional)] == positional and set(then or ()) <= set(now or ())
    assert all("=" in parameter for parameter in set(now or ()) - set(then or ()))


@pytest.mark.parametrize("release, command", promised("commands"))
def test_a_command_takes_what_it_took(release, command):
    then, now = PROMISED[release]["commands"][command], NOW["commands"][command]
    positional = [form.split()[0].removeprefix("nargs=") for form in then[""]]
    each_alone = [count for own in positional for count in (["None"] * int(own) if own.isdigit() else [own])]
    assert now[""] == [f"nargs={count}" for count in each_alone]
    for flag in then.keys() - {""}:  # argparse wrote these
        assert now[flag] == then[flag].replace("=False required", "=None required").replace("[", "(").replace(
            "]", ")"
        )
    assert not any("required=True" in now[flag] for flag in now.keys() - then.keys())


@pytest.mark.parametrize("path", ["grammar", "corpora", "kernels"])
def test_the_import_paths_of_the_docs_work(path):
    assert importlib.import_module(f"ptcm_scale.{path}") is getattr(ptcm_scale, path)


def test_a_stored_model_says_how_to_get_meaning_alone():
    with pytest.raises(ptcm_scale.PtcmError, match="derive it again"):
        ptcm_scale.load(RELEASE / "plain").most_similar("cat", measure="meaning")
    assert ptcm_scale.derive(RELEASE / "plain").most_similar("cat", measure="meaning")


def assert_answers(model, name, derived=False):
    found = answers(model)
    assert found.keys() == EXPECTED[name].keys() and found["settings"].pop("carry") is None
    assert found["settings"].pop("keep_counts") == (name != "slim" and not derived)
    assert found["settings"].pop("phrase_list") is None
    expected = dict(EXPECTED[name])
    if derived or name in ("plain updated", "phrases updated"):  # its vectors were made by today's method
        assert found.pop("near").keys() == expected.pop("near").keys()
    for key, value in expected.items():
        assert found[key] == (pytest.approx(value, abs=2e-3) if key in ("near", "next") else value)


@pytest.mark.parametrize("name", [*MODELS, "slim"])
def test_a_stored_model_answers_and_can_be_stored_again(name, tmp_path):
    assert_answers(model := ptcm_scale.load(RELEASE / name), name)
    model.save(tmp_path / "again")
    assert_answers(ptcm_scale.load(tmp_path / "again"), name)


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"bounded"}))
def test_a_stored_model_updates_as_it_did(name, ptcm, tmp_path):
    assert_answers(ptcm_scale.load(RELEASE / name).update(texts=[MORE]), f"{name} updated")
    ptcm("update", shutil.copytree(RELEASE / name, tmp_path / "m"), "-", stdin=MORE.encode())
    assert_answers(ptcm_scale.load("m"), f"{name} updated")


@pytest.mark.parametrize("folder", [RELEASE, LATEST])
def test_a_model_of_the_bounded_loop_goes_on_in_blocks_from_what_it_had(folder):
    before, model = (ptcm_scale.load(folder / "bounded") for _ in range(2))
    again = pickle.loads(pickle.dumps(model.update([["the"]])))  # which has no context, and adds nothing
    for name in ("M", "S"):
        np.testing.assert_allclose(
            again.matrix(before.words, name), before.matrix(before.words, name), atol=1e-6
        )
    found = answers(ptcm_scale.load(RELEASE / "bounded").update(texts=[MORE]))
    expected = EXPECTED["bounded updated"]
    assert (found["words"], found["counts"]) == (expected["words"], expected["counts"])
    assert found["near"] == pytest.approx(expected["near"], abs=0.05)


def test_stored_counts_give_the_vectors_of_their_text(tmp_path):
    updated = ptcm_scale.load(RELEASE / "plain").update(texts=[MORE])
    updated.save(tmp_path / "updated")
    for stored, texts in ((RELEASE / "counts", [TEXT]), (tmp_path / "updated", [TEXT, MORE])):
        trained = ptcm_scale.train(texts=texts, vocabulary=stored, min_count=1, dim=4)
        np.testing.assert_allclose(ptcm_scale.derive(stored, dim=4).vectors, trained.vectors, atol=0.02)


def test_stored_counts_merge_and_make_a_model():
    assert_answers(ptcm_scale.derive(RELEASE / "counts", dim=4), "plain", derived=True)
    twice = ptcm_scale.merge([RELEASE / "counts", RELEASE / "plain"])
    assert_same_counts(twice, ptcm_scale.load(RELEASE / "plain").update(texts=[TEXT]))


def test_stored_counts_merge_with_new_ones():
    merged = ptcm_scale.merge([RELEASE / "counts", ptcm_scale.count(texts=[MORE], min_count=1)])
    assert {"2.5", "3", "5"} < set(merged.words) and "split some words" in merged.info()["notes"][0]
    alike = ptcm_scale.count(texts=[TEXT], vocabulary=RELEASE / "counts")
    assert_same_counts(alike, ptcm_scale.load(RELEASE / "plain"))


@pytest.mark.parametrize("name", ["ptcm-mi", "compact", "ptcm", "counts"])
def test_format_2_opens(name):
    model = (
        ptcm_scale.derive(STORED / "2" / name) if name == "counts" else ptcm_scale.load(STORED / "2" / name)
    )
    assert model.words == ["sat", "the", "3.5", "cat", "dog"] and model.info()["format_version"] == 2 + (
        name == "counts"
    )
    assert (
        model.predict("cat")[0][0] in ("sat", "3.5")
        and model.vectors.shape == (5, 5)
        and "2.5" in model.update(texts=["2.5"])
    )


def test_a_shrunk_model_of_format_2_opens():
    small, whole = (ptcm_scale.load(STORED / "2" / name) for name in ("shrunk", "ptcm-mi"))
    assert small.words == whole.words and abs(small.vectors - whole.vectors).max() < 0.1


def test_a_grammar_of_format_2_opens():
    assert ptcm_scale.grammar.load(STORED / "2" / "grammar").parse("The 3.5 sat")[0].tokens == [
        "The",
        "3.5",
        "sat",
    ]


def test_a_grammar_with_its_parses_roles_and_rounds_opens():
    grammar, expected = ptcm_scale.grammar.load(STORED / "2" / "parsed"), STORED / "2" / "parsed.json"
    found = grammar_answers(grammar) | {"vector": [list(entry) for entry in grammar.disjunct_vector("the")]}
    assert found == json.loads(expected.read_text())


def test_a_stored_grammar_parses():
    assert grammar_answers(ptcm_scale.grammar.load(RELEASE / "grammar")) == EXPECTED["grammar"]


def assert_alike(found, expected):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        for key in expected:
            assert_alike(found[key], expected[key])
    elif isinstance(expected, set):
        assert set(found) >= expected
    elif np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)
    else:
        assert found == expected


REPLAYED = [name for name in SAMPLES if "replayed" in name]


@pytest.mark.parametrize("name", REPLAYED)
def test_a_replayed_model_learns_its_text_again(name, tmp_path):
    model, before = ptcm_scale.load(STORED / name), SAMPLES[name]
    arrays = folders.read(STORED / name, "model").arrays
    text = " ".join("\n" if i < 0 else model.words[i] for i in arrays.get("text", arrays.get("rate0.text")))
    records = [line.split() for line in text.splitlines()]
    settings = {key: model.info()["settings"][key] for key in ("rho", "phi", "tail")}
    fresh = ptcm_scale.train(records, method="ptcm", min_count=1, dim=4, **settings)
    model.save(again := tmp_path / "again")
    for found in map(stored_answers.answers, (STORED / name, again)):
        for key in found.keys() & {"words", "counts", "vectors", "M0"}:
            assert_alike(found[key], before[key])
        for key in ("M", "S"):
            assert_alike(found[key], fresh.matrix(model.words, key).tolist())
    assert model.info()["holds"] == ptcm_scale.load(again).info()["holds"] == "the text itself"
    model.save(tmp_path / "slim", slim=True)
    assert "text itself" not in ptcm_scale.load(tmp_path / "slim").info()["holds"]


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - set(REPLAYED)))
def test_every_kind_of_sample_answers_as_it_did_and_loses_nothing_when_stored_again(name, tmp_path):
    assert_alike(stored_answers.answers(STORED / name), SAMPLES[name])
    kind, _, arrays = folders.read(STORED / name, "model", "counts", "groups", "grammar")
    opened = {
        "model": ptcm_scale.load,
        "counts": lambda path: ptcm_scale.Counts(CooccurrenceCounts.read(path)),
    }
    opened |= {"groups": ptcm_scale.groups.load, "grammar": ptcm_scale.grammar.load}
    pickle.loads(pickle.dumps(opened[kind](STORED / name))).save(again := tmp_path / Path(name).name)
    assert_alike(stored_answers.answers(again), SAMPLES[name])
    assert folders.read(again, kind).arrays.keys() == arrays.keys()


@pytest.mark.parametrize(
    "name", [name for name, answers in SAMPLES.items() if "next" in answers and "updated" not in name]
)
def test_every_kind_of_full_model_learns_on(name):
    model, before = ptcm_scale.load(STORED / name), SAMPLES[name]
    assert model.update(texts=[stored_answers.TEXT]).words == before["words"]
    assert model.counts.tolist() == [2 * count for count in before["counts"]]
    np.testing.assert_allclose(model.M0.toarray(), before["M0"], atol=1e-6)  # the same text again


def test_a_model_that_holds_its_text_gives_one_that_does_not():
    model = ptcm_scale.load(LATEST / "with-text")
    assert (
        model.info()["holds"] == "the text itself" and "no text" in ptcm_scale.derive(model).info()["holds"]
    )
    assert_same_counts(
        ptcm_scale.derive(model), ptcm_scale.train(texts=[stored_answers.TEXT], min_count=2, max_vocab=9)
    )


def test_a_stored_text_with_ids_past_16_bits_opens():
    arrays = {
        "kept.codes": np.array([65_535, 1, 65_534, 65_535], np.uint16),
        "kept.rare": np.array([70_000], np.int32),
    }
    assert kept_text(Arrays(arrays), 70_001, Scratch()).ids.tolist() == [-1, 1, 70_000, -1]
    with pytest.raises(ptcm_scale.PtcmError, match="damaged"):
        kept_text(Arrays(arrays), 70_000, Scratch())
