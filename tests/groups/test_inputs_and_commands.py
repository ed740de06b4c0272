import json
from xml.etree import ElementTree

import pandas as pd
import pytest

import ptcm_scale
from ptcm_scale.groups import learn
from ptcm_scale.groups.labels import grouped
from tests.analysis.test_pictures import ATTACK, browser  # noqa: F401
from tests.samples import speeches

FRAME = pd.DataFrame(speeches()[::3]).assign(country=["NA", "Zoë", "NA"] * 10)
WRITERS = {
    "t.csv": lambda path: FRAME.to_csv(path, index=False, encoding="utf-16", sep=";"),
    "t.tsv.gz": lambda path: FRAME.to_csv(path, sep="\t"),
    "t.parquet": FRAME.to_parquet,
    "t.json": FRAME.to_json,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_table_s_column_labels_its_rows(name, tmp_path):
    WRITERS[name](tmp_path / name)
    assert learn(tmp_path / name, by="Country").info()["groups"] == {"NA": 20, "Zoë": 10}
    assert learn(tmp_path / name, by="year", bins=[1985]).info()["groups"] == {
        "1970-1984": 15,
        "1985-1999": 15,
    }
    with pytest.raises(ptcm_scale.PtcmError, match="'party' must name one of its fields"):
        learn(tmp_path / name, by="party")


def test_folders_files_and_lists_label_documents(tmp_path, caplog):
    for number, row in enumerate(speeches()[:12]):
        (folder := tmp_path / "text" / row["country"]).mkdir(parents=True, exist_ok=True)
        (folder / f"{1990 + number}.txt").write_text(row["text"] * bool(number))
    assert learn(tmp_path / "text", by="folder").info()["groups"] == {"A": 6, "B": 6}
    assert learn(tmp_path / "text", by="file", bins=10).info()["groups"] == {"1990-1999": 10, "2000-2001": 2}
    assert learn(texts=FRAME["text"], by=FRAME["year"].where(FRAME["year"] < 1972)).info()["groups"] == {
        "1970": 1,
        "1971": 1,
    }
    assert "skipped 28 records" in caplog.text
    for options, message in [
        ({"source": tmp_path / "text", "by": "year"}, "no fields"),
        ({"texts": ["a"], "by": [1, 2]}, "one label"),
    ]:
        with pytest.raises(ptcm_scale.PtcmError, match=message):
            learn(**options)


def test_groups_are_in_the_order_of_their_numbers():
    assert grouped(["ch10", "ch2", "10", "-3", "9.5"], None)[0] == ["-3", "9.5", "10", "ch2", "ch10"]
    assert grouped(["2001-05-03 10:00", "31.12.1999", "1990.0"], 10)[0] == ["1990-1999", "2001"]
    with pytest.raises(ptcm_scale.PtcmError, match="whole numbers or dates"):
        grouped(["spring"], 10)


def test_the_commands(ptcm, refused, speech_file, groups):
    def rows(*arguments):
        return json.loads(ptcm("groups", arguments[0], "g", *arguments[1:], "--json").out)

    ptcm("groups", "learn", speech_file, "--by", "year", "--bins", 10, "-o", "g")
    assert (
        rows("changes")[0]["change"] == groups.changes()[0].change
        and "mouse" in ptcm("groups", "changes", "g").out
    )
    assert rows("similarity", "floob", "cat")[0]["value"] is None and len(rows("turnover")) == 2
    assert rows("similarity", "mouse", "axe", "--rank")[2]["value"] == groups.rank("mouse", "axe")[2].value
    assert (
        rows("axis", "mouse", "cat,saw", "-o", "a.svg")[2]["low"]
        == groups.axis("mouse", [("cat", "saw")])[2].low
    )
    assert "1990-1999" in {element.text for element in ElementTree.parse("a.svg").iter()}
    assert rows("weat", "cat,dog", "saw,axe", "goat", "drill")[0]["value"] > 1
    assert rows("evidence", "mouse")[0]["source"].startswith(str(speech_file)) and rows("neighbours", "mouse")
    assert "1970-1979" in ptcm("info", "g").out
    assert "one of 1970-1979" in refused("groups", "neighbours", "g", "mouse", "--group", 1975)
    assert "pairs of words" in refused("groups", "axis", "g", "mouse", "cat")
    assert "holds groups" in refused("neighbours", "g", "mouse")


@pytest.mark.processes
def test_the_report_in_a_browser(browser, tmp_path):  # noqa: F811
    rows = [row | {"text": row["text"].replace("mouse", f"mouse {ATTACK}")} for row in speeches()]
    groups = learn(
        texts=[row["text"] for row in rows], by=["<b>a"] * 30 + ["b"] * 30 + ["c"] * 30, plain=True
    )
    groups.report(tmp_path / "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    parts = browser.find_elements("css selector", "details")
    part = parts[[row.word for row in groups.changes()].index("mouse")]
    if not part.get_attribute("open"):
        part.find_element("css selector", "summary").click()
    heights = [dot.location["y"] for dot in part.find_elements("css selector", "circle")]
    assert len(heights) == 3 and heights[2] < heights[0] - 100
    assert part.find_element("css selector", "polygon").size["width"] > 200
    assert "<b>a" in part.text and ATTACK in part.text
    assert browser.execute_script("return window.ran") is None and browser.get_log("browser") == []
