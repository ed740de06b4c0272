"""Documents that are not independent must give no false finding."""

import json

import numpy as np
import pytest

import ptcm_scale
from ptcm_scale.groups import learn
from tests.samples import speeches, story, zipf_tokens


def by_authors(authors=24, each=8):
    """Each author says some words in a setting of their own."""
    rows = []
    for author in range(authors):
        habits = np.random.default_rng(author).integers(60, size=(20, 3))
        for number in range(each):
            random = np.random.default_rng([author, number, 1])
            words = zipf_tokens(150, 60, [author, number])
            for word in random.permutation(20)[:18]:
                at = random.integers(len(words))
                words[at:at] = [*(f"w{i}" for i in random.permutation(habits[word])), f"t{word}"]
            rows.append({"text": " ".join(words), "wer": f"author {author}", "page": number})
    return rows


@pytest.fixture(scope="module")
def authors():
    return learn(texts=by_authors())


def parties(seed):
    return np.repeat(np.random.default_rng(seed).permutation(24) % 2, 8)


def test_a_nested_column_is_the_unit_unless_another_is_chosen(authors, caplog):
    found = [authors.regroup(parties(seed)) for seed in range(10)]
    assert found[0].info()["unit"] == "wer" and found[0].info()["units"] == {"0": 12, "1": 12}
    assert "'wer' is nested" in caplog.text
    assert sum(bool(groups.changes(least=0)) + bool(groups.keyness()) for groups in found) <= 1
    naive = found[0].regroup(cluster="document")
    assert sum(bool(groups.regroup(cluster="document").changes()) for groups in found) > 4
    widths = [
        np.mean([row.high - row.low for i in range(10) for row in groups.similarity(f"t{i}", "w0")])
        for groups in (naive, found[0])
    ]
    assert widths[1] > 1.3 * widths[0]


def test_other_columns_are_not_taken_for_units(authors):
    assert authors.regroup("page").info()["unit"] == authors.regroup("wer").info()["unit"] == "document"
    rows = [row | {"era": f"era {row['year'] // 10}", "session": row["year"] - 1945} for row in speeches()]
    assert learn(texts=rows, by="year", bins=10).info()["unit"] == "document"


def test_a_unit_may_span_the_groups():
    rows = [row | {"country": number % 10} for number, row in enumerate(speeches())]
    groups = learn(texts=rows, by="year", bins=10, cluster="country")
    assert set(groups.info()["units"].values()) == {10} and groups.changes(words="mouse")[0].q < 0.01
    for row in rows:  # one country's change is no finding, however many speeches show it
        if row["country"] and row["year"] >= 1990:
            row["text"] = row["text"].replace("mouse", "knife").replace("floob", "mouse")
    groups = learn(texts=rows, by="year", bins=10, cluster="country")
    assert groups.changes() == groups.turnover() == []


def edited(words, share, seed):
    random = np.random.default_rng(seed)
    kept = [word if random.random() > share else f"w{random.integers(200)}" for word in words]
    return [f"w{seed}", "w7", *kept[: random.integers(3 * len(words) // 4, len(words))]]


@pytest.mark.parametrize("share", [None, 0, 0.05])
def test_copies_and_near_copies_are_one_unit(share, caplog):
    documents = [zipf_tokens(300, 240, seed) for seed in range(80)]
    documents += [documents[0] if share is None else edited(documents[0], share, seed) for seed in range(20)]
    groups = learn(texts=list(map(" ".join, documents)), by=[0, 1] * 40 + [0] * 20)
    assert groups.info()["units"] == {"0": 40, "1": 40} and "20 duplicates" in caplog.text
    assert groups.changes() == groups.keyness() == []


def test_formulaic_documents_are_no_copies(groups):
    assert groups.info()["units"] == groups.info()["groups"]
    assert learn(
        texts=[story(sentences, seed) for seed in range(10) for sentences in [15 + 90 * seed]]
    ).info()["units"] == {"all": 10}


def test_a_few_long_documents_are_described_and_not_tested(caplog):
    groups = learn(texts=[story(4000, 0), story(4000, 1).replace("knife", "mouse")], by=["old", "young"])
    assert groups.changes() == groups.keyness() == groups.turnover() == groups.contrast("old", "young") == []
    assert "too few independent units" in caplog.text
    top = groups.changes(describe=True)[0]
    assert top.word == "mouse" and top.change > 0.04 and np.isnan(top.q)
    assert groups.keyness("old", describe=True)[0].word == "knife"
    for row in (*groups.similarity("cat", "dog"), *groups.rank("cat", "dog"), *groups.keyness(words="cat")):
        assert np.isfinite(row[row._fields.index("low") - 1]) and np.isnan([row.low, row.high]).all()


def test_a_covariate_is_held_fixed(groups, caplog):
    late = np.arange(90) >= 60
    confounded = groups.regroup(np.where(np.arange(90) % 5 == 0, ~late, late), cluster="document")
    assert "mouse" in [row.word for row in confounded.changes()] and confounded.keyness()
    assert confounded.changes(covariates="year") == confounded.keyness(covariates=["year"]) == []
    assert confounded.contrast(False, True, covariates="year") == []
    assert groups.trend(covariates="country")[0].word == "mouse"
    with pytest.raises(ptcm_scale.PtcmError, match="nothing is left to compare"):
        groups.changes(covariates="year")


def test_a_few_files_are_units_unless_they_are_numbered_parts(tmp_path):
    rows = by_authors(8)
    for folder, names in (("people", "klmnopqr"), ("parts", range(8))):
        for at, name in enumerate(names):
            (path := tmp_path / folder / "ab"[at % 2] / f"{name}.jsonl").parent.mkdir(
                exist_ok=True, parents=True
            )
            path.write_text("\n".join(json.dumps({"text": row["text"]}) for row in rows[8 * at : 8 * at + 8]))
    people = learn(tmp_path / "people", by="folder")
    assert people.info()["unit"] == "file" and people.changes() == people.keyness() == []
    assert learn(tmp_path / "parts", by="folder").info()["unit"] == "document"


def test_two_nested_columns_that_cross_are_a_question():
    rows = [row | {"party": at // 8 % 2} for at, row in enumerate(by_authors())]
    crossed = [row | {"term": f"{row['party']} {row['page']}"} for row in rows]
    with pytest.raises(ptcm_scale.PtcmError, match="'term' and 'wer' .* cluster"):
        learn(texts=crossed, by="party")
    coarser = [row | {"town": at // 8 % 12} for at, row in enumerate(rows)]
    assert learn(texts=coarser, by="party").info()["unit"] == "town"


def test_a_group_that_is_left_out_takes_no_part_in_a_finding(groups):
    labels = ["few"] * 2 + ["early"] * 58 + ["late"] * 28 + ["few"] * 2
    three = groups.regroup(labels, cluster="document")
    two = groups.regroup([None if label == "few" else label for label in labels], cluster="document")
    assert three.changes() == two.changes() != [] and three.changes()[0].group == two.changes()[0].group
    listed = three.keyness("late")[0]
    assert three.keyness("late", words=[listed.word])[0][:6] == pytest.approx(listed[:6])
    pair = groups.regroup([1] * 2 + [2] * 88, cluster="document")
    assert np.isnan(pair.trend(["cat"])[0].p)


def test_a_search_with_few_units_says_that_it_is_weak(authors, caplog):
    assert authors.regroup(parties(0)).changes() == [] and "24 independent units" in caplog.text
