import json
import unicodedata
from datetime import UTC, datetime

import pandas as pd
import pytest

import ptcm_scale
from ptcm_scale.groups import learn
from ptcm_scale.groups.columns import Column
from ptcm_scale.groups.labels import grouped
from tests.samples import speeches


def groups_of(labels, bins=None, order=None):
    return grouped(Column.of(labels).tidied(), bins, order, print)


DATES = [
    datetime(*day, 12, tzinfo=UTC) for day in [(2018, 9, 25), (2019, 10, 3), (2020, 1, 14), (2021, 11, 2)]
]
FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%B %d, %Y", "%d %b %Y", "%a %b %d %H:%M:%S %z %Y"]
FORMS += ["%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M", "%Y%m%d", "%Y%m", "%b %Y", "%b-%y", "%Y年%m月%d日"]
WRITTEN = {form: [date.strftime(form) for date in DATES] for form in FORMS}
WRITTEN |= {unit: [int(date.timestamp()) * unit for date in DATES] for unit in (1, 10**3, 10**9)}
WRITTEN |= {
    form: [form.format(date) for date in DATES] for form in ("{0.year}.{0.month}", "{0.month}/{0.year}")
}
WRITTEN["excel"] = [43368.5, 43741, 43844, 44502]


@pytest.mark.parametrize("form", WRITTEN)
def test_dates_are_read_however_they_are_written(form):
    labels = WRITTEN[form][::-1]
    assert groups_of(labels).groups.tolist() == [3, 2, 1, 0]
    assert groups_of(labels, 1).names == ["2018", "2019", "2020", "2021"]
    assert groups_of(labels, "month").names == ["2018-09", "2019-10", "2020-01", "2021-11"]
    assert groups_of(labels, "quarter").names == ["2018-Q3", "2019-Q4", "2020-Q1", "2021-Q4"]


@pytest.mark.parametrize(
    "names",
    [
        ["-3", "9.5", "10"],
        ["ch2", "ch10"],
        ["Q4 2019", "Q1 2020"],
        ["Feb", "April", "Dec"],
        ["1990s", "2000s"],
    ]
    + [["2020.25", "2020.5"], ["2020.9", "2020.10"], ["2011-12", "2012-13"], ["Mon", "Tue", "Fri"]],
)
def test_labels_that_have_an_order(names):
    found = groups_of(names[::-1])
    assert found.names == names and found.times is not None


def test_other_labels_have_none_unless_it_is_given():
    assert groups_of(["rep", "dem"]).times is groups_of([100, 200], order=False).times is None
    assert groups_of(["may", "smith"]).times is None
    assert groups_of(["Late", "early"], order=["late", "early"]).names == ["Late", "early"]
    assert groups_of([18, 25, 39, 31], 10).names == ["18", "25", "31-39"]
    assert groups_of([21000, 35000, 39000], 10_000).names == ["21000", "35000-39000"]


@pytest.mark.parametrize(
    "labels, options, message",
    [
        (["spring", "2020"], {"bins": 10}, "whole numbers or dates.*'spring'"),
        ([1990, 2000], {"bins": "month"}, "needs dates"),
        (["01/02/2020", "02/01/2020"], {}, "the day or the month"),
        (["01/02/2020", "03/04/2020"], {"bins": "month"}, "the day or the month"),
        (["20-01-15", "21-02-16"], {"bins": "year"}, "the day or the year"),
        (["13/02/2020", "03/14/2020"], {"bins": "month"}, "needs dates"),
        ([5000, 9000], {"bins": "year"}, "needs dates"),
        ([2020.1, 2020.9, 2020.11], {}, "both January and October"),
        (["a", "b"], {"order": ["a"]}, "each group once"),
    ],
)
def test_labels_that_are_refused(labels, options, message):
    with pytest.raises(ptcm_scale.PtcmError, match=message):
        groups_of(labels, **options)


@pytest.mark.parametrize(
    "labels, bins, names",
    [
        (["12/31/65", "12/31/94"], 1, ["1965", "1994"]),
        (["Mon, 03/04/2020", "Fri, 13/04/2020"], "month", ["2020-04"]),
        ([-1000, 1e7, 1e9], "year", ["1969", "1970", "2001"]),
        (["0000-00-00", "2020-01-01"], "year", ["2020"]),
        (["1.1", "1.10", "1.2"], None, ["1.1", "1.10", "1.2"]),
    ],
)
def test_labels_that_are_easily_misread(labels, bins, names):
    assert groups_of(labels, bins).names == names


def test_twins_are_one_group_and_missing_labels_none():
    labels = ["Zoë", unicodedata.normalize("NFD", "Zoë"), "ZOË ", "Zoë", "nan", None, "NULL", "", "Bo"]
    assert groups_of(labels).names == ["Bo", "Zoë"]
    assert groups_of(["2019.0", "2019", "NA", "n.d.", "None"]).names == ["2019"]
    assert groups_of(["NA", "ZA", "BW"]).names == ["BW", "NA", "ZA"]
    assert groups_of(["NA", "Labour", "Tory"]).names == ["Labour", "Tory"]
    assert groups_of(["01/02/2020", "03/04/2021"], 1).names == ["2020", "2021"]


def test_a_categorical_keeps_its_order(tmp_path):
    order = ["low", "medium", "high"]
    frame = pd.DataFrame(speeches()[:9]).assign(level=pd.Categorical(order[::-1] * 3, order, ordered=True))
    frame.to_parquet(tmp_path / "t.parquet")
    found = [learn(texts=frame, by="level"), learn(tmp_path / "t.parquet", by="level")]
    found += [learn(texts=frame["text"], by=frame["level"]), learn(texts=frame).regroup("level")]
    assert all(list(groups.info()["groups"]) == order and groups.info()["ordered"] for groups in found)


@pytest.mark.parametrize(
    "files, by, names",
    [
        (["speeches.dem.txt", "speeches.rep.txt"], "file", ["speeches.dem", "speeches.rep"]),
        (["speeches.dem", "speeches.rep"], "file", ["speeches.dem", "speeches.rep"]),
        (["dem/2020/a.txt", "rep/2020/a.txt"], "folder", ["dem/2020", "rep/2020"]),
        (["dem/2020.txt", "rep/2020.txt"], "file", ["dem/2020", "rep/2020"]),
        (["year=2020/party=a/0.txt", "year=2019/party=a/0.txt"], "year", ["2019", "2020"]),
        (["party=New%20Deal/0.txt", "party=__HIVE_DEFAULT_PARTITION__/0.txt"], "party", ["New Deal"]),
        (["a.jsonl", "b.jsonl"], "file", ["x", "y"]),
    ],
)
def test_what_paths_say(files, by, names, tmp_path):
    for name, row, file in zip(files, speeches(), "xy", strict=False):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(row | {"file": file}) if "json" in name else row["text"])
    assert list(learn(tmp_path, by=by).info()["groups"]) == names


def test_a_missing_text_leaves_the_labels_in_step():
    texts = [None, *(row["text"] for row in speeches()[:3])]
    assert learn(texts=texts, by=list("abbc")).evidence("the", group="c")[0].text in texts[3]
    frame = pd.DataFrame({"text": texts, "party": list("abbc")})
    assert learn(texts=frame, by=frame.party).evidence("the", group="c")[0].text in texts[3]
