import pickle

import numpy as np
import pytest

import ptcm_scale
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
    (_, one, two), (_, after_one, after_two), (before_zero, _, before_two) = contexts.reshape(3, 3, 5)

    def sums(positions, rows, length=1, cap=0):
        where = np.array(positions), np.full(len(rows), length), np.array(rows)
        return ContextSpace(contexts, np.array([0.4, 0.2])).sums(ids, *where, cap)[:, :5]

    expected = [3 * two + one / 2 + 2 * after_two + before_two, one + after_one]
    np.testing.assert_allclose(sums([2, 4, 7], [0, 0, 1]), expected, rtol=1e-6)
    np.testing.assert_allclose(
        sums([2], [0], cap=1)[0], two + one / 2 + (after_two + before_two) / 2, rtol=1e-6
    )
    np.testing.assert_allclose(sums([1], [0], 3)[0], one + after_one + contexts[0] + before_zero, rtol=1e-6)


def test_neither_threads_nor_storing_change_an_answer(groups, tmp_path):
    groups.save(tmp_path / "g")
    again = learn(texts=speeches(), field="text", by="year", bins=10, threads=3)
    for other in (again, ptcm_scale.groups.load(tmp_path / "g"), pickle.loads(pickle.dumps(groups))):
        assert (other.changes(), other.axis("mouse")) == (groups.changes(), groups.axis("mouse"))


def test_stored_groups_open():
    groups = ptcm_scale.groups.load(STORED / "2" / "groups")
    assert groups.evidence("cat", group="b")[0].text == "The cat ran." and groups.changes() == []
    assert groups.similarity("cat", "the")[0].documents == 20
    assert groups.regroup(order=["b", "a"]).info()["groups"] == groups.info()["groups"]


def test_no_answer_is_impossible():
    groups = learn(texts=[story(25, seed) for seed in range(60)], by=np.arange(60) % 6)
    rows = [row[1:4] for word in TOOLS for row in groups.similarity("axe", word)]
    assert np.nanmax(np.abs(rows)) == 1
    rows = [row[1:4] for row in groups.weat(["cat", "dog"], ["saw", "axe"], ["goat"], ["drill"])]
    assert 1.7 < np.nanmax(np.abs(rows)) <= 3**0.5


def test_no_answer_is_borrowed_from_another_group(groups):
    assert "floob" in dict(groups.most_similar("cat", "1990-1999"))
    assert "floob" not in dict(groups.most_similar("cat", "1970-1979", topn=99))
    assert np.isnan(groups.rank("cat", "floob")[0].value) and groups.rank("cat", "floob")[2].value < 10
    rows = speeches()
    rows[0]["text"] += "A hungry floob ran. A hungry floob ran."
    with pytest.raises(ptcm_scale.PtcmError, match="has 2 uses in 1970-1979"):
        learn(texts=rows, by="year", bins=10).most_similar("floob", "1970-1979")


@pytest.mark.parametrize("names", ["abc", "cab", "acb"])
def test_groups_without_an_order_say_which_stands_apart(groups, names):
    parties = groups.regroup(np.repeat(list(names), 30))
    top = (found := parties.changes())[0]
    assert (top.word, top.group, top.lost, top.gained) == ("mouse", names[2], (), ())
    assert len(TOOLS & set(top.nearer)) > 2 and len(ANIMALS & set(top.further)) > 2
    assert list(found.to_frame())[4:] == ["group", "nearer", "further"]
    assert [row[:3] for row in parties.turnover()] == [("floob", "only", names[2])]
    assert all(line.get_linestyle() == "None" for line in parties.axis("mouse").plot().axes[0].lines)
    with pytest.raises(ptcm_scale.PtcmError, match="have an order"):
        parties.trend()
    assert parties.regroup(order=list(names)).changes()[0].gained == groups.changes()[0].gained


def test_a_phrase_or_a_set_is_a_target(groups):
    text = " ".join(row["text"] for row in speeches())
    phrase, both = groups.changes(words=["Rusty mouse", ["cat", "dog"]])
    assert (phrase.uses, both.uses) == (text.count("rusty mouse"), text.count("cat") + text.count("dog"))
    assert np.isnan(phrase.q) and both.q > 0.05 and groups.changes(words="cat|dog") == [both]
    assert groups.similarity("cat|dog", "goat")[0].value > 0.9
    quote = groups.evidence("with butter")[0]
    assert quote.text[slice(*quote.span)] == "with butter" and set(quote.columns) == {"year", "country"}
    with pytest.raises(KeyError, match="does not occur"):
        groups.similarity("butter with", "cat")


def test_weat_has_a_p_value_over_its_words_and_names_those_it_dropped(groups):
    early, _, late = groups.weat(
        ["cat", "dog", "goat", "floob"], ["saw", "axe", "drill", "xyzzy"], "horse", "spade"
    )
    assert (early.dropped, late.dropped) == (("xyzzy", "floob"), ("xyzzy",))
    assert (early.p, late.p) == pytest.approx((2 / 20, 1 / 35))  # of all the ways to deal the words
    random, words = np.random.default_rng(0), sorted(set(" ".join(TOPICS.values()).split()) - {"knife"})
    p = [groups.weat(*np.split(random.permutation(words)[:16], [5, 10, 13]))[0].p for _ in range(40)]
    assert np.mean(np.less(p, 0.05)) < 0.13


def test_names_rank_after_ordinary_words(groups):
    rows = [row | {"text": row["text"].replace("mouse", "Mouse")} for row in speeches()]
    capitalised, before = (
        learn(texts=rows, by="year", bins=10),
        [row.word for row in groups.changes(describe=True)],
    )
    after = [row.word for row in capitalised.changes(None, describe=True)]
    assert after.index("mouse") > after.index("bread") and after[0] == before[1]
    assert capitalised.changes(names=True)[0].word == before[0] == "mouse"


def test_a_phrase_is_found_inside_longer_ones():
    lines = ["the united nations general assembly met", "a general assembly is no general store"]
    texts = [f"{story(9, seed)} {lines[seed % 2]}. {story(3, seed + 99)}" for seed in range(60)]
    groups = learn(texts=texts, by=np.arange(60) // 30, phrases=True)
    assert any("assembly" in word and "_" in word for word in groups._state.words.words)
    assert groups.contrast(0, 1, ["general assembly"])[0].uses == 60
    quoted = [row.text[slice(*row.span)] for row in groups.evidence("general assembly", topn=9)]
    assert quoted and all(
        "general assembly" in text and any(text in line for line in lines) for text in quoted
    )
