"""What people hand on holds none of their text. Each check is shown to fire on a model with its counts."""

import json
import pickle
import stat
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import ptcm_scale
from ptcm_scale import thresholds
from tests import dense
from tests.samples import STORED, counted, speeches, story, zipf_tokens

NAME, FOLDER = "zbigniewa", "patient-notes"
PASSAGE = [f"p{letter}x" for letter in "hcjalebkdgfi"]  # their ids go by spelling, and must not be in a row
LEFT, RIGHT = ([f"{side}{number}z" for number in range(100)] for side in "lr")
PLANTED, UNPLANTED = list(zip(LEFT, RIGHT, strict=True)), list(zip(LEFT, RIGHT[1:] + RIGHT[:1], strict=True))
ABOVE_ALL_THRESHOLDS = int(
    1.02 * max(*thresholds.MORE_DIMENSIONS_FROM_TOKENS, thresholds.MORE_CONTEXTS_FROM_TOKENS)
)


def write_text(folder, tokens):
    """The rare words each occur six times apart, so that they are in the vocabulary."""
    folder.mkdir()
    filler, random = zipf_tokens(60_000, 600), np.random.default_rng(0)
    rare = [[word] for word in (*PASSAGE, *LEFT, *RIGHT) * 6] + [[NAME], PASSAGE, *PLANTED]
    lines = [[*filler[40 * i : 40 * i + 40], *rare[k]] for i, k in enumerate(random.permutation(len(rare)))]
    bulk = " ".join(filler) + ".\n"
    text = "".join(" ".join(line) + " w0.\n" for line in lines) + bulk * (tokens // len(filler))
    (folder / "a.txt").write_text(text)
    (folder / "b.txt").write_bytes("caf\xe9 <b>w1</b> \\emph{w2}\n".encode("cp1252"))
    (folder / "c.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0")
    (folder / ".stop").write_text("w599")
    return folder


class SharedModel(NamedTuple):
    text: Path
    model: ptcm_scale.Model


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return write_text(tmp_path_factory.mktemp("small") / FOLDER, 0)


@pytest.fixture(scope="module", params=["small", "large"])
def trained(request, small, tmp_path_factory):
    large = request.param == "large"
    text = write_text(tmp_path_factory.mktemp("large") / FOLDER, ABOVE_ALL_THRESHOLDS) if large else small
    model = ptcm_scale.train(text, stopwords=text / ".stop")
    assert FOLDER in str(model.info()["notes"]) and model.vector_size == (500 if large else 300)
    return SharedModel(text, model)


def leaks(data, words):
    """Of the name, the path, and the passage as words or as ids."""
    ids = np.array([words.index(word) for word in PASSAGE[:5]])
    runs = [" ".join(PASSAGE[:5]).encode(), *(ids.astype(kind).tobytes() for kind in ("u2", "i4", "i8"))]
    found = {"name": NAME.encode() in data, "path": FOLDER.encode() in data}
    return {
        name for name, is_there in (found | {"passage": any(run in data for run in runs)}).items() if is_there
    }


def bytes_of(path):
    return b"".join(
        file.read_bytes() for file in ([path] if path.is_file() else path.rglob("*")) if file.is_file()
    )


def walk(model):
    """How many steps of the passage the counts give away."""
    ids, adjacent = [model.key_to_index[word] for word in PASSAGE], counted(model, "adjacent")
    return sum(bool(adjacent[b, a] or model.M0[b, a]) for a, b in zip(ids, ids[1:], strict=False))


def aucs(model):
    m0, place = model.M0, model.key_to_index
    scores = {
        "predict": lambda a, b: dict(model.predict([a], topn=len(model))).get(b, 0),
        "explain": lambda a, b: sum(row.share for row in model.explain(a, topn=9999) if row.word == b),
        "M0": lambda a, b: m0[place[b], place[a]],
    }
    truth = [True] * len(PLANTED) + [False] * len(UNPLANTED)
    return {
        name: roc_auc_score(truth, [score(*pair) for pair in PLANTED + UNPLANTED])
        for name, score in scores.items()
    }


def test_nothing_that_is_handed_on_holds_the_name_the_passage_or_a_path(trained, tmp_path):
    model = trained.model
    model.save(tmp_path / "model")
    model.save(tmp_path / "slim", slim=True)
    model.shrink().save(tmp_path / "shrunk")
    (tmp_path / "pickle").write_bytes(pickle.dumps(model))
    for name in ("a.vec", "a.bin", "a.glove", "a.tsv", "a.npz", "a.mtx"):
        ptcm_scale.export(model, tmp_path / name)
    ptcm_scale.report(model, tmp_path / "report.html")
    assert {path.name: leaks(bytes_of(path), model.words) for path in tmp_path.iterdir()} == dict.fromkeys(
        (path.name for path in tmp_path.iterdir()), set()
    )
    again = ptcm_scale.load(tmp_path / "model")
    assert not walk(again) and "an input: not UTF-8" in str(again.info()["notes"])
    assert again.info() | {"notes": []} == model.info() | {"notes": []}
    with pytest.raises(KeyError, match="under 5 times"):
        again[NAME]


def test_pairs_that_met_once_cannot_be_told_from_those_that_never_did(trained, tmp_path):
    trained.model.save(tmp_path / "m")
    found = aucs(again := ptcm_scale.load(tmp_path / "m"))
    assert max(found.values()) < 0.6, found
    for ask in ("predict", "explain", "associates", "surprisal", "most_similar"):
        assert getattr(again, ask)("w1") == getattr(trained.model, ask)("w1")


def test_the_checks_fire_on_what_does_hold_the_text(small, tmp_path):
    model = ptcm_scale.train(small, keep_counts=True, output=tmp_path / "counts")
    assert leaks(bytes_of(tmp_path / "counts"), model.words) == {"name"}
    assert walk(model) == len(PASSAGE) - 1 and min(aucs(model).values()) > 0.99
    ptcm_scale.groups.learn(small).save(tmp_path / "groups")
    assert leaks(bytes_of(tmp_path / "groups"), model.words) == {"name", "path", "passage"}


@pytest.mark.parametrize("way", ["update", "derive", "vocabulary", "rates", "calibrate", "old"])
def test_no_other_way_to_a_model_leaks(way, small, tmp_path):
    (listed := tmp_path / FOLDER).write_text("\n".join(ptcm_scale.count(small).words))
    model = {
        "update": lambda: ptcm_scale.train(texts=[story()]).update(small).update(texts=[f"{NAME} w1"]),
        "derive": lambda: ptcm_scale.derive(ptcm_scale.train(small, keep_counts=True)),
        "vocabulary": lambda: ptcm_scale.train(small, vocabulary=listed),
        "rates": lambda: ptcm_scale.train(small, rho=[0.3, 0.8]),
        "calibrate": lambda: ptcm_scale.train(small).calibrate(" ".join([NAME, *PASSAGE])),
        "old": lambda: ptcm_scale.derive(ptcm_scale.load(STORED / "0.2.0" / "mean-of-rates")),
    }[way]()
    model.save(tmp_path / "m")
    assert "no text" in model.info()["holds"]
    if way == "old":
        assert b"hapax" in bytes_of(STORED / "0.2.0" / "mean-of-rates") and b"hapax" not in bytes_of(
            tmp_path / "m"
        )
    else:
        assert not leaks(bytes_of(tmp_path / "m") + pickle.dumps(model), model.words) and not walk(model)


@pytest.mark.parametrize("rho", [0.7, [0.3, 0.8]])
@pytest.mark.parametrize(
    "settings",
    [
        {"method": "ptcm-a"},
        {"method": "ptcm", "vocabulary": [*PASSAGE, "w0", "w1"]},  # exact
        {"method": "ptcm", "keep": 16},
    ],
)
def test_a_model_of_the_papers_has_m_whole_but_no_run_or_dropped_word(settings, rho, small, tmp_path):
    model = ptcm_scale.train(small, dim=8, rho=rho, output=tmp_path / "m", **settings)
    model.save(tmp_path / "slim", slim=True)
    assert not leaks(bytes_of(tmp_path) + pickle.dumps(model), model.words)
    assert np.allclose(model.M0.sum(1), 1) and counted(model, "adjacent").data.min() >= 5
    assert not leaks(pickle.dumps(model.update(texts=[story(20)])), model.words)


def test_a_grammar_holds_no_text(small, tmp_path):
    def steps(grammar):
        pairs = {pair[:2] for word in PASSAGE for pair in grammar.pairs(word, min_count=1, topn=999)}
        linked = {
            (s.word, w) for word in PASSAGE for s in grammar.disjunct_vector(word) for w in s.left + s.right
        }
        return [sum(a in PASSAGE and b in PASSAGE for a, b in found) for found in (pairs, linked)]

    grammar, whole = (ptcm_scale.grammar.learn(small, classes=8, keep_counts=keep) for keep in (False, True))
    grammar.save(tmp_path / "full")
    grammar.save(tmp_path / "slim", slim=True)
    grammar.export(tmp_path / "dictionary")
    (tmp_path / "pickle").write_bytes(pickle.dumps(grammar))
    assert not leaks(bytes_of(tmp_path), grammar.words) and FOLDER in str(grammar.info()["notes"])
    assert steps(ptcm_scale.grammar.load(tmp_path / "full")) == [0, 0] and min(steps(whole)) >= 8


@pytest.mark.parametrize("least", [2, 5])
@pytest.mark.parametrize("settings", [{}, {"rho": 0.3}, {"word_rho": {"w0": 0.9}}])
def test_the_pairs_that_are_kept_are_those_that_met_often_enough(least, settings):
    records = [zipf_tokens(3000, 240), zipf_tokens(40, 240, 1)]
    model = ptcm_scale.train(records, min_count=least, dim=4, **settings)
    rho = lambda word: settings.get("word_rho", {}).get(word, settings.get("rho", 0.75))  # noqa: E731
    met = np.zeros((len(model),) * 2)
    for ids in ([model.key_to_index[word] for word in record if word in model] for record in records):
        for at, word in enumerate(ids):
            remaining = 1
            for earlier in ids[:at][::-1][:99]:
                met[word, earlier] += remaining >= 0.03
                remaining *= rho(model.index_to_key[earlier])
    whole = dense.counts(records, model.words, rho, 0.03)
    adjacent = dense.counts(records, model.words, 0, 0.03)
    np.testing.assert_allclose(model.M0.toarray(), whole * (met >= least) / whole.sum(1)[:, None], rtol=1e-6)
    np.testing.assert_array_equal(counted(model, "adjacent").toarray(), adjacent * (adjacent >= least))
    probabilities = [2 ** -model.surprisal([model.words[7], word])[1].bits for word in model.words]
    assert sum(probabilities) == pytest.approx(1) and min(probabilities) > 1e-5


def modes(path):
    return {stat.S_IMODE(each.stat().st_mode) & 0o077 for each in (path, *path.rglob("*"))}


@pytest.mark.parametrize(
    "command, holds",
    [
        ("train text", "pairs that met at least 5 times; no text"),
        ("train text --slim", "words and vectors, and no text"),
        ("train text --keep-counts", "full counts"),
        ("train text --min-count 1", "full counts"),
        ("train text --method ptcm-a", "full counts"),
        ("count text", "full counts"),
        ("groups learn rows --by country", "the text itself"),
        ("grammar learn text", "no text"),
        ("grammar learn text --keep-counts", "full counts"),
        ("grammar learn text --links mi", "full counts"),
    ],
)
def test_info_says_what_a_folder_holds_and_only_its_owner_may_read_text_or_counts(command, holds, ptcm):
    Path("text").write_text(story(200))
    Path("rows").write_text("\n".join(map(json.dumps, speeches()[:20])))
    Path("out").mkdir(0o755)
    for name in ("out", "new"):
        ptcm(*command.split(), "-o", name)
        assert (modes(Path(name)) == {0}) == ("no text" not in holds)
    (line,) = [line for line in ptcm("info", "out").out.splitlines() if line.startswith("holds")]
    assert holds in line


@pytest.mark.parametrize("command", ["merge m m2 -o c", "derive m -o d"])
def test_what_needs_the_counts_names_the_option(command, ptcm, refused):
    for seed, name in enumerate(("m", "m2")):
        ptcm("train", "-", "-o", name, stdin=story(99, seed).encode())
    assert "trained with --keep-counts" in refused(*command.split())
    for seed, name in enumerate(("m", "m2")):
        ptcm("train", "-", "-o", name, "--force", "--keep-counts", stdin=story(99, seed).encode())
    ptcm(*command.split())
