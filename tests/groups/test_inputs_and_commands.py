import itertools
import json
from xml.etree import ElementTree

import pandas as pd
import pytest
from selenium.webdriver.support.wait import WebDriverWait

import ptcm_scale
from ptcm_scale.groups import learn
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
    assert rows("contrast", "1970-1979", "1990-1999", "--covariates", "country")[0]["word"] == "mouse"
    assert rows("trend", "--word", "with butter", "--word", "cat|dog")[1]["word"] == "cat|dog"
    assert rows("keyness", "--group", "1990-1999", "--against", "1970-1979")[0]["word"] == "floob"
    ptcm("groups", "regroup", "g", "--by", "country", "--cluster", "year", "-o", "countries")
    assert "no word" in ptcm("groups", "changes", "countries").out
    assert "one of the columns: 'year'" in refused("groups", "changes", "g", "--covariates", "party")
    assert "once" in refused("groups", "learn", speech_file, "--by", "year", "--by", "country", "-o", "h")
    assert "holds groups" in refused("neighbours", "g", "mouse")


@pytest.mark.processes
@pytest.mark.parametrize("ordered", [True, False])
def test_the_report_in_a_browser(browser, ordered, tmp_path):  # noqa: F811
    def find(selector):
        return browser.find_elements("css selector", selector)

    rows = [row | {"text": row["text"].replace("mouse", f"Mouse {ATTACK}")} for row in speeches()]
    names = ["<b>a", "a very long name of a group", "c"]
    groups = learn(
        texts=rows, by=[n for n in names for _ in range(30)], order=ordered and names, cluster="document"
    )
    groups.report(tmp_path / "page.html", words=["with butter"])
    browser.get((tmp_path / "page.html").as_uri())
    assert find("main a")[0].text == "with butter" and ("Gained" in find("main")[0].text) == ordered
    next(link for link in find("main a") if link.text == "mouse").click()
    WebDriverWait(browser, 5).until(lambda _: find("#word"))
    assert browser.current_url.endswith("#mouse") and {mark.text for mark in find("mark")} == {"Mouse"}
    assert all(part in find("main")[0].text for part in ("<b>a", "country: ", "year: 199"))
    assert len(find("svg:first-of-type circle")) == 3 and bool(find("polyline")) == ordered
    for width in (1280, 375):
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        browser.refresh()
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        for a, b in itertools.combinations([label.rect for label in find("svg text")], 2):
            assert any(
                a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at]
                for at, size in (("x", "width"), ("y", "height"))
            )
    find("#search")[0].clear()
    find("#search")[0].send_keys("Bread")
    assert find("#word")[0].text == "bread"
    find("#search")[0].send_keys("zzz")
    assert not find("#word") and "not among" in find("#matches")[0].text
    assert browser.execute_script("return window.ran") is None and browser.get_log("browser") == []
