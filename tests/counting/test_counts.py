import json
import os
import pickle
import resource
import shutil
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ptcm_scale
from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.counting import (
    ADJACENT,
    InvertedIndex,
    PairCounter,
    count_pairs,
    inverted_index,
    pair_counting,
)
from ptcm_scale.runtime import running
from tests import dense
from tests.conftest import run_process
from tests.samples import assert_same_counts, counted, random_records, story, zipf_tokens

RECORDS = st.lists(st.lists(st.sampled_from("abcdefg"), max_size=40), max_size=4).map(
    lambda r: [*r, ["a", "a"]]
)


@given(
    RECORDS, st.sampled_from([0, 0.3, 0.5, 0.75, 0.99]), st.sampled_from([0, 0.01, 0.25]), st.integers(1, 2)
)
def test_counts_equal_a_loop_over_equation_5(records, rho, tail, min_count):
    counts = ptcm_scale.count(records, rho=rho, tail=tail, min_count=min_count)
    for name, rate in (("drift", rho), ("adjacent", 0)):
        expected = dense.counts(records, counts.words, rate, tail)
        np.testing.assert_allclose(counted(counts, name).toarray(), expected, rtol=1e-6, atol=1e-12)


@given(RECORDS)
def test_counts_under_the_extensions(records):
    own = ptcm_scale.count(records, rho=0.5, word_rho={"a": 0.9, "b": 0}, tail=0.05, min_count=1)
    expected = dense.counts(records, own.words, lambda word: {"a": 0.9, "b": 0}.get(word, 0.5), 0.05)
    np.testing.assert_allclose(counted(own).toarray(), expected, rtol=1e-6)
    several = ptcm_scale.count(records, rho=[0.2, 0.8], tail=0.05, min_count=1)
    expected = sum(dense.counts(records, several.words, rho, 0.05) for rho in (0.2, 0.8)) / 2
    np.testing.assert_allclose(counted(several).toarray(), expected, rtol=1e-6)


def test_wide_vocabularies_and_small_blocks(monkeypatch):
    records = [zipf_tokens(30_000, 9000), zipf_tokens(500, 9000, 1)]
    whole = ptcm_scale.count(records, min_count=1, rho=0.5, tail=0.1)
    assert len(whole.words) > 4096  # more than one vector of marks for the groups of columns
    assert abs(counted(whole) - dense.counts(records, whole.words, 0.5, 0.1)).max() < 1e-4
    monkeypatch.setattr(inverted_index, "_IDS_PER_CALL", 7001)
    monkeypatch.setattr(inverted_index, "_MAX_ADDITIONS_PER_CALL", 50)
    monkeypatch.setattr(pair_counting, "BLOCK_ENTRIES", 20)
    assert_same_counts(ptcm_scale.count(records, min_count=1, rho=0.5, tail=0.1), whole, rtol=0)


def test_counts_grow_past_two_to_the_24():
    model = ptcm_scale.train(texts=["a " * (2**24 + 2)], rho=0).update(texts=["a a a"])
    assert counted(model)[0, 0] == 2**24 + 3


def test_words_and_stop_words(tmp_path):
    text = ["b a c c The the the rare"]
    assert ptcm_scale.count(texts=text, min_count=1).words == ["the", "c", "a", "b", "rare"]
    (tmp_path / "stop").write_bytes("# mine\r\nThe, c\r\n".encode("utf-16"))
    for stopwords in ("top:2", ["THE", "c"], f"file:{tmp_path / 'stop'}"):
        assert ptcm_scale.count(texts=text, min_count=1, stopwords=stopwords, max_vocab=2).words == ["a", "b"]


@pytest.mark.parametrize(
    "method, size, dropped", [("ptcm-a", 10_001, 100), ("ptcm-a", 10_000, 0), ("ptcm-mi", 10_001, 0)]
)
def test_automatic_stop_words(method, size, dropped, caplog):
    counts = ptcm_scale.count([[f"w{i}" for i in range(size)]], method=method, min_count=1)
    assert len(counts.words) == size - dropped
    assert ("100 commonest" in caplog.text) == bool(dropped)


@pytest.mark.parametrize("method", ["ptcm-mi", "ptcm-a"])
def test_updating_and_merging_equal_one_run(method):
    first, second = random_records(0), random_records(1, size=11)
    options = {"method": method, "min_count": 1}
    whole = ptcm_scale.train(first + second, **options)
    merged = ptcm_scale.derive(
        ptcm_scale.merge([ptcm_scale.count(part, **options) for part in (first, second)])
    )
    for other in (merged, ptcm_scale.train(first, **options).update(second)):
        assert_same_counts(other, whole)
        assert other.info()["settings"] == whole.info()["settings"]
        np.testing.assert_allclose(ptcm_scale.derive(other).vectors, whole.vectors, atol=1e-4)
        rounding = 1e-2 if method == "ptcm-mi" and other is not merged else 1e-3  # to 8 bits, once rotated
        assert other.similarity("w1", "w9") == pytest.approx(whole.similarity("w1", "w9"), abs=rounding)


@pytest.mark.parametrize("keep_counts, words", [(True, ["a", "b"]), (False, ["a"])])
def test_only_full_counts_remember_dropped_words(keep_counts, words):
    model = ptcm_scale.train([["a", "a", "a", "b", "b"]], min_count=3, keep_counts=keep_counts).update(
        [["b", "c"]]
    )
    assert (model.words, model.counts.tolist(), model.info()["tokens"]) == (words, [3] * len(words), 7)


def test_the_commands_with_a_shared_vocabulary(ptcm, refused, tmp_path):
    for name, seed in (("a", 1), ("b", 2)):
        (tmp_path / name).write_text(story(60, seed))
    ptcm("train", "a", "b", "-o", "whole", "--keep-counts")
    for name in "ab":
        ptcm("count", name, "-o", f"c{name}", "--vocabulary", "whole")
    ptcm("merge", "ca", "cb", "-o", "both")
    ptcm("derive", "both", "-o", "m", "--method", "ptcm-a", "--phi", 0.2, "--dim", 5, "--keep-counts")
    assert_same_counts(ptcm_scale.load("m"), ptcm_scale.load("whole"))
    settings = json.loads(ptcm("info", "m", "--json").out)["settings"]
    assert [settings[name] for name in ("method", "phi", "dim", "rho")] == ["ptcm-a", 0.2, 5, 0.75]
    ptcm("update", "m", "-", stdin=story(9).encode())
    assert ptcm_scale.load("m").counts.sum() > ptcm_scale.load("whole").counts.sum()
    ptcm("count", "b", "-o", "other", "--vocabulary", "whole", "--rho", 0.5)
    assert "--rho differs (0.75 and 0.5)" in refused("merge", "ca", "other", "-o", "bad")
    assert "cannot be derived" in refused("derive", "both", "-o", "bad", "--method", "ptcm")
    assert "ptcm derive" in refused("neighbours", "both", "bread")


@pytest.mark.parametrize(
    "listed",
    [
        "the\ndon't\n#tag",
        "| A list of mine\nthe   | before a noun\ndon't | a verb\n#tag\n | cat",
        "#Words to drop\n// cat\nthe # not the cat\ndon't\n#tag\n#----",
        "the, don't; #tag",
        "'the'\n\"don't\"\n'#tag'",
        "[the, don't, #tag]",
        "/* a cat */\n-- not a noun\nthe ; a cat\ndon't\n#tag",
        '"""My cat."""\nfrom a import noun\nwords = ["the", "don\'t", "#tag"]',
        "the | don't | #tag",
        """['the', "don't", '#tag']""",
        """# cat\nSTOP = frozenset({\n  'the',  # a 'cat'\n  'don\\'t', '#tag',\n})""",
        """stop <- c("the", "don't", "#tag")""",
        '["the", "don\\u0027t",\n "#tag"]',
    ],
)
def test_stop_lists_as_people_keep_them(listed, tmp_path):
    (tmp_path / "stop").write_text(listed)
    words = ["the", "don't", "#tag", "cat", "a", "noun", "stop", "words", "not"]
    assert set(ptcm_scale.count([words], min_count=1, stopwords=tmp_path / "stop").words) == set(words[3:])


@pytest.mark.processes
def test_a_thousand_counts_merge_with_few_descriptors(tmp_path):
    part = ptcm_scale.count([zipf_tokens(3600, 600)], min_count=1)
    part.save(tmp_path / "0")
    assert max(file.stat().st_size for file in tmp_path.rglob("*.npy")) > 1 << 16  # so it is mapped
    for number in range(1, 1000):
        shutil.copytree(tmp_path / "0", tmp_path / str(number), copy_function=os.link)
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (256, 256))
    done = run_process("merge", *range(1000), "-o", "all", cwd=tmp_path, preexec_fn=limit)
    assert done.returncode == 0, done.stderr
    total = ptcm_scale.merge([tmp_path / "all"])
    np.testing.assert_allclose(counted(total).toarray(), 1000 * counted(part).toarray(), rtol=1e-6)


def test_a_counter_that_a_worker_has_used_counts_alike_on_the_next():
    ids = np.random.default_rng(0).integers(-1, 300, 20_000).astype(np.int32)
    with running(1) as run:
        counter = PairCounter(InvertedIndex(EncodedCorpus(ids, 300), run.pool), ADJACENT)
        first = count_pairs(counter, run)
        copy = pickle.loads(pickle.dumps(counter))
        np.testing.assert_array_equal(copy.index.corpus.ids, ids)
        np.testing.assert_array_equal(count_pairs(copy, run).adjacent.data, first.adjacent.data)
