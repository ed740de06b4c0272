import pickle

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale import kernels
from ptcm_scale.groups import learn
from ptcm_scale.groups.context_space import ContextSpace
from tests.samples import STORED, TOPICS, speeches, story, zipf_tokens

TOOLS, ANIMALS = (set(TOPICS[name].split()) for name in ("tool", "animal"))


def test_a_change_is_found_with_its_neighbours_and_sentences(groups):
    top = groups.changes()[0]
    assert (
        top.word == "mouse"
        and top.q < 0.001
        and top.uses == sum(r["text"].count("mouse") for r in speeches())
    )
    assert len(ANIMALS & set(top.lost)) > 2 and len(TOOLS & set(top.gained)) > 2
    assert groups.most_similar("mouse", "1990-1999")[0][0] in TOOLS
    early, _, late = groups.evidence("mouse", topn=1)
    assert ("hungry" in early.text or "fed" in early.text) and ("shed" in late.text or "mend" in late.text)
    assert late.text in speeches()[int(late.source.split()[-1]) - 1]["text"] and late.group == "1990-1999"
    assert all("rusty" in row.text for row in groups.evidence("mouse", "rusty")) and groups.evidence(
        "mouse", "rusty"
    )
    assert {row[:3] for row in groups.turnover()} == {
        ("floob", "new", "1990-1999"),
        ("knife", "vanished", "1980-1989"),
    }


def test_measurements_follow_the_change(groups):
    for rows in (
        groups.similarity("mouse", "axe"),
        groups.axis("mouse"),
        groups.axis("mouse", [("cat", "saw")]),
    ):
        assert rows[1].high + 0.5 < rows[2].low and all(row.low < row.value < row.high for row in rows)
    ranks = groups.rank("mouse", "axe")
    assert ranks[2].high <= 6 < ranks[0].low
    first, _, last = groups.similarity("floob", "cat")
    assert np.isnan(first.value) and first.documents == 0 and last.value > 0.8
    assert groups.weat(["cat", "dog"], ["saw", "axe"], ["goat"], ["drill"])[0].value == pytest.approx(
        3**0.5, abs=0.03
    )
    wide, narrow = (groups.similarity("cat", "axe", level=level)[0] for level in (0.99, 0.5))
    assert wide.low < narrow.low < narrow.high < wide.high


def test_random_groups_show_no_change_even_when_documents_are_bursty():
    texts = [" ".join(zipf_tokens(200, 240, seed)) for seed in range(120)]
    labels = (np.random.default_rng(seed).integers(3, size=len(texts)) for seed in range(6))
    assert sum(bool(learn(texts=texts, by=by).changes(least=0)) for by in labels) <= 1


def test_intervals_cover_what_other_samples_give():
    groups = learn(
        texts=[" ".join(zipf_tokens(150, 120, seed)) for seed in range(2400)], by=np.arange(2400) % 24
    )
    rows = np.array([[row[1:4] for row in groups.similarity(f"w{i}", f"w{i + 5}")] for i in range(12, 42)])
    truth = rows[:, :, 0].mean(1, keepdims=True)
    assert 0.9 < np.mean((rows[:, :, 1] < truth) & (truth < rows[:, :, 2])) < 0.99


def test_one_group_has_wider_intervals_for_the_space_itself():
    texts = [" ".join(zipf_tokens(150, 120, seed)) for seed in range(100)]
    whole = learn(texts=texts)
    (row,) = whole.similarity("w12", "w17")
    whole._state.half_spaces = []
    assert row.low < whole.similarity("w12", "w17")[0].low and row.group == "all"
    with pytest.raises(ptcm_scale.PtcmError, match="only one group"):
        whole.changes()


def test_contexts_are_summed_as_written():
    random = np.random.default_rng(0)
    ids, contexts = np.array([1, 2, 0, 2, 0, -1, 1, 0], np.int32), random.random((9, 5), np.float32)
    (_, one, two), (_, after_one, after_two), (_, _, before_two) = contexts.reshape(3, 3, 5)
    found = ContextSpace(contexts, np.array([0.4, 0.2])).sums(ids, np.array([2, 4, 7]), np.array([0, 0, 1]))[
        :, :5
    ]
    np.testing.assert_allclose(
        found, [3 * two + one / 2 + 2 * after_two + before_two, one + after_one], rtol=1e-6
    )
    capped = ContextSpace(contexts, np.array([0.4, 0.2])).sums(ids, np.array([2]), np.array([0]), cap=1)[
        0, :5
    ]
    np.testing.assert_allclose(capped, two + one / 2 + (after_two + before_two) / 2, rtol=1e-6)


def test_squares_between_groups_are_those_of_the_analysis_of_variance():
    random = np.random.default_rng(0)
    residuals, labels = random.standard_normal((12, 16), np.float32), np.int16([[0, 1, 2] * 4])
    kernels.context_sums.between_groups(
        residuals, np.ones(12), np.arange(12), labels, 4, found := np.empty(1)
    )
    between = sum(4 * (residuals[group::3].mean(0) ** 2).sum() for group in range(3))
    assert found[0] == pytest.approx(between - (residuals**2).sum() * (1 - 4 / 12) / 4, rel=1e-5)


def test_neither_threads_nor_storing_change_an_answer(groups, tmp_path):
    groups.save(tmp_path / "g")
    again = learn(texts=speeches(), field="text", by="year", bins=10, threads=3)
    for other in (again, ptcm_scale.groups.load(tmp_path / "g"), pickle.loads(pickle.dumps(groups))):
        assert (other.changes(), other.axis("mouse")) == (groups.changes(), groups.axis("mouse"))


def test_a_few_long_documents_are_cut_into_passages_with_a_warning(caplog):
    groups = learn(texts=[story(4000, 0), story(4000, 1).replace("knife", "mouse")], by=["old", "young"])
    assert "too few documents" in caplog.text and groups.changes()[0].word == "mouse"


def test_stored_groups_open():
    groups = ptcm_scale.groups.load(STORED / "2" / "groups")
    assert groups.evidence("cat", group="b")[0].text == "The cat ran." and groups.changes() == []
    assert groups.similarity("cat", "the")[0].documents == 20
