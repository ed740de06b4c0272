"""No text is counted twice, and nothing is replaced but an earlier result of the same kind."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale import PtcmError
from ptcm_scale.store import writing
from tests.samples import speeches, story

TOKENS = [len(story(60, seed).split()) for seed in range(2)]


@pytest.fixture
def texts(ptcm):
    Path("books").mkdir()
    for seed, name in enumerate(("books/a.txt", "b.txt")):
        Path(name).write_text(story(60, seed))


def tokens(path):
    return ptcm_scale.load(path).info()["tokens"]


@pytest.mark.parametrize(
    "again", ["books/a.txt", "./books/../books/a.txt", "books", "books/*", "link", "hard"]
)
def test_a_file_that_is_named_twice_is_read_once(again, texts, ptcm):
    os.symlink("books/a.txt", "link")
    os.link("books/a.txt", "hard")
    assert "is read once" in ptcm("train", "books/a.txt", again, "-o", "m").err and tokens("m") == TOKENS[0]


@pytest.mark.parametrize("flags", [[], ["--keep-counts"], ["--method", "ptcm"]])
def test_an_update_skips_what_the_model_has_learned(flags, texts, ptcm, refused):
    ptcm("train", "books", "-o", "m", *flags)
    shutil.move("books/a.txt", "books/moved.txt")
    assert "moved.txt: the model has already learned this text" in refused("update", "m", "books")
    shutil.copy("b.txt", "books")
    assert "skipped 1 file that the model has already learned" in ptcm("update", "m", "books").err
    for name in ("books/moved.txt", "b.txt"):
        with pytest.raises(PtcmError, match="already learned"):
            ptcm_scale.load("m").update(name)
    Path("b.txt").write_text(story(60, 1) + story(9, 2))
    assert f"its first {len(story(60, 1)):,} bytes" in refused("update", "m", "b.txt")
    assert tokens("m") == sum(TOKENS) and sorted(os.listdir()) == ["b.txt", "books", "m"]


def test_another_field_and_token_lists_are_learned(ptcm):
    Path("a.csv").write_text("title,text\n" + "one two,three four five\n" * 6)
    assert ptcm_scale.train("a.csv", field="title").update("a.csv", field="text").info()["tokens"] == 30
    lists = [["a", "b"] * 5]
    assert ptcm_scale.train(lists).update(lists).counts.tolist() == [10, 10]


def test_counts_of_the_same_text_are_not_merged(texts, ptcm, refused):
    ptcm("count", "-", "-o", "piped", stdin=story(90).encode())
    ptcm("count", "books", "-o", "a")
    ptcm("count", "b.txt", "-o", "b")
    ptcm("merge", "a", "b", "-o", "both")
    for pair in (["piped", "./piped"], ["a", "a"], ["both", "b"]):
        assert "would count twice" in refused("merge", *pair, "-o", "bad")
    with pytest.raises(PtcmError, match="would count twice"):
        ptcm_scale.merge([ptcm_scale.count([["a"] * 5])] * 2)


@pytest.fixture(scope="module")
def groups():
    return ptcm_scale.groups.learn(texts=speeches()[:24], by="country")


EXPORTS = ["a.txt", "a.bin", "a.glove", "a.tsv", "a.npz", "a.mtx", "a.vec.gz", "a.npz.xz"]
PICTURES = ["a.png", "a.svg", "a.pdf", "a.jpg"]
OURS = [
    b"The user's own text.\n",
    b"2 2\nwords 1 and 2\n",
    b"cat 7.35 1.2\n",
    b"1\t2\n",
    b"<html><title>Mine</title>",
]


@pytest.mark.parametrize("name", [*EXPORTS, *PICTURES, "a.html", "groups.html", "groups.png"])
def test_a_file_is_replaced_only_if_it_is_an_earlier_result_or_by_force(name, model, groups, tmp_path):
    def write(**options):
        if name.startswith("groups"):
            (groups.report if "html" in name else groups.similarity("cat", "dog").plot)(path, **options)
        elif name in PICTURES:
            ptcm_scale.plot(model, "cat", path, topn=1, **options)
        else:
            (ptcm_scale.report if "html" in name else ptcm_scale.export)(model, path, **options)

    for text in OURS:
        (path := tmp_path / name).write_bytes(text)
        with pytest.raises(PtcmError, match="no earlier result of this kind; force replaces it"):
            write()
        assert path.read_bytes() == text
    write(force=True)
    os.utime(path, (1, 1))
    write()
    assert path.stat().st_mtime > 1


def test_an_export_leaves_the_file_that_its_words_would_go_to(model, tmp_path):
    (tmp_path / "a.words.txt").write_text("mine")
    with pytest.raises(PtcmError, match="a.words.txt: already exists"):
        ptcm_scale.export(model, tmp_path / "a.mtx")
    assert [path.name for path in tmp_path.iterdir()] == ["a.words.txt"]


def test_redrawing_the_paper_leaves_other_figures(refused):
    Path("fig2.png").write_text("mine")
    assert "fig2.png: already exists" in refused("paper", "-o", ".", "--lists", 2)


def test_a_lesser_copy_replaces_a_model_or_a_grammar_only_by_force(model, tmp_path):
    grammar = ptcm_scale.grammar.learn(texts=[story(40)], classes=4)
    model.save(tmp_path / "m")
    grammar.save(tmp_path / "g")
    for save, name, options in [
        (model.save, "m", {"slim": True}),
        (model.shrink().save, "m", {}),
        (grammar.save, "g", {"slim": True}),
    ]:
        before = (tmp_path / name / "manifest.json").read_bytes()
        with pytest.raises(PtcmError, match="holds a fuller"):
            save(tmp_path / name, **options)
        assert (tmp_path / name / "manifest.json").read_bytes() == before
        save(tmp_path / name, force=True, **options)
        save(tmp_path / name, **options)
    model.save(tmp_path / "m")
    assert np.array_equal(ptcm_scale.load(tmp_path / "m").vectors, model.vectors)


@pytest.mark.parametrize("private", [False, True])
def test_a_file_is_its_owner_s_alone_only_if_it_is_private(private, tmp_path):
    (tmp_path / "usual").touch()
    with writing(tmp_path / "written", private) as out:
        out.write(b"text")
    usual, written = ((tmp_path / name).stat().st_mode & 0o777 for name in ("usual", "written"))
    assert written == (0o600 if private else usual)
