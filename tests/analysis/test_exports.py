import bz2
import csv
import gzip
import lzma
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.io

import ptcm_scale
from ptcm_scale.analysis.evaluation.vector_files import read_vectors
from ptcm_scale.store.word2vec import writable_words
from tests.samples import gensim_models, story

ODD = {
    "cat": "café",
    "dog": '"quoted"',
    "goat": "中文",
    "pie": "a b",
    "bun": "a%20b",
    "saw": "x\ty\n",
    "axe": "007",
}


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    path = tmp_path_factory.mktemp("odd") / "model"
    ptcm_scale.train([[ODD.get(token, token) for token in story().split()]]).save(path)
    return path, ptcm_scale.load(path)


def test_respelling_never_collides():
    assert writable_words(["a b", "a%20b", "a%20b%", "50%", "x\ty"]) == [
        "a%20b%%",
        "a%20b",
        "a%20b%",
        "50%",
        "x%09y",
    ]


@pytest.mark.parametrize(
    "name, options",
    [("v.txt", {}), ("v.vec.gz", {}), ("v.bin", {"binary": True}), ("glove.txt", {"no_header": True})],
)
def test_gensim_loads_the_exports(name, options, odd, ptcm):
    path, model = odd
    assert "respelled 2" in ptcm("export", path, "-o", name).err
    peer, written = (
        gensim_models().KeyedVectors.load_word2vec_format(name, **options),
        writable_words(model.words),
    )
    assert peer.index_to_key == written == read_vectors(name)[0] and {
        "café",
        '"quoted"',
        "中文",
        "007",
    } < set(written)
    np.testing.assert_array_equal(peer.vectors, model.vectors)
    np.testing.assert_array_equal(read_vectors(name)[1], model.vectors)
    assert [word for word, _ in peer.most_similar("café")] == [word for word, _ in model.most_similar("café")]


@pytest.mark.processes
def test_spacy_loads_the_text_export(odd, ptcm):
    spacy = pytest.importorskip("spacy", reason="spaCy is not installed; .ci/run installs it")
    ptcm("export", odd[0], "-o", "v.txt")
    subprocess.run([sys.executable, "-m", "spacy", "init", "vectors", "xx", "v.txt", "pipeline"], check=True)
    vocabulary = spacy.load("pipeline").vocab
    for word in ("café", '"quoted"', "中文"):
        np.testing.assert_array_equal(vocabulary.get_vector(word), odd[1][word])


def test_the_other_formats(odd, ptcm, refused, tmp_path):
    path, model = odd
    for name in ("v.npz", "v.tsv", "m.mtx"):
        ptcm("export", path, "-o", name)
    assert np.load("v.npz")["words"].tolist() == model.words
    np.testing.assert_array_equal(np.loadtxt("v.tsv", np.float32, delimiter="\t"), model.vectors)
    np.testing.assert_allclose(scipy.io.mmread("m.mtx").toarray(), model.M0.toarray())
    for name in ("m.words.txt", "v.metadata.tsv"):  # the projector splits lines and tabs, and knows no quotes
        assert (tmp_path / name).read_text("utf-8").splitlines() == writable_words(model.words)
    assert "--force" in refused("export", path, "-o", "v.npz")
    assert "--format" in refused("export", path, "-o", "v.unknown")


@pytest.mark.parametrize(
    "name, unpack", [("V.TXT.GZ", gzip), ("v.bin.bz2", bz2), ("v.vec.xz", lzma), ("v.npz.gz", gzip)]
)
def test_an_export_is_compressed_as_its_name_says(name, unpack, saved, ptcm):
    ptcm("export", saved, "-o", name)
    ptcm("export", saved, "-o", plain := Path(name).stem)
    assert unpack.decompress(Path(name).read_bytes()) == Path(plain).read_bytes()


@pytest.mark.parametrize(
    "error, status", [(OSError(28, "No space"), 1), (MemoryError(), 1), (KeyboardInterrupt(), 130)]
)
@pytest.mark.parametrize("name", ["v.tsv", "v.txt.gz"])
def test_a_failed_export_leaves_nothing(name, error, status, saved, ptcm, monkeypatch):
    def fail(out, *_, **__):
        out.write(b"half")
        raise error

    for writer in ("write_rows", "write_vectors"):
        monkeypatch.setattr(f"ptcm_scale.analysis.exports.{writer}", fail)
    ptcm("export", saved, "-o", name, status=status)
    assert not os.listdir()


def test_words_stay_text_in_tables(ptcm):
    words = ["=1+1", '"a', "+x", "@b", "'=c", "-", 'd"e']
    ptcm_scale.train(texts=[" ".join(words)], tokenizer="whitespace", min_count=1).save("m")
    ptcm("export", "m", "-o", "v.tsv")
    rows = ptcm("surprisal", "m", "--text", " ".join(words)).out.splitlines()[1:]
    cells = {row[0] for row in csv.reader(rows, delimiter="\t", strict=True)}
    assert cells == set(Path("v.metadata.tsv").read_text().splitlines())
    assert cells == {"'=1+1", '"a', "'+x", "'@b", "''=c", "-", 'd"e'}


def test_no_list_of_words_holds_a_formula_and_no_picture_is_invalid(tmp_path):
    model = ptcm_scale.train([["=1+1", '"@a"', "a\uffffb", "cat"] * 9], dim=3)
    ptcm_scale.export(model, tmp_path / "m.mtx")
    assert {"'=1+1", '\'"@a"'} < set((tmp_path / "m.words.txt").read_text("utf-8").split())
    ptcm_scale.plot(model, ["cat"], tmp_path / "a.svg")
    assert "a\\uffffb" in {element.text for element in ElementTree.parse(tmp_path / "a.svg").iter()}
