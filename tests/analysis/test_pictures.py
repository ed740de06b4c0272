import os
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys

import ptcm_scale
from ptcm_scale.analysis.pictures.layout import without_overlap
from tests.samples import story

ATTACK = "</script><script>window.ran=1</script>"
ODD = {"cat": "<script>", "dog": '"', "goat": ATTACK, "sheep": "$\\frac$", "horse": "PAGE_DATA"}


@pytest.fixture
def odd(ptcm):
    model = ptcm_scale.train([[ODD.get(token, token) for token in story().split()]], dim=20)
    model.save("m")
    return model


@pytest.fixture
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = "headless disable-gpu disable-background-networking disable-component-update window-size=1200,800"
    for flag in flags.split() + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


def test_the_plot_shows_words_as_text(odd, ptcm, refused, tmp_path):
    ptcm("plot", "m", "mouse", "bread", "-n", 5, "-o", "map.svg")
    shown = {
        element.text for element in ElementTree.parse("map.svg").iter("{http://www.w3.org/2000/svg}text")
    }
    assert {"mouse", "bread", "cake", *ODD.values()} <= shown
    ptcm("plot", "m", "mouse", "-n", 0, "-o", "map.png")
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    assert "not in the vocabulary" in refused("plot", "m", "floob", "-o", "other.png")


def test_labels_are_moved_apart():
    centres = without_overlap(np.full((30, 2), 200.0), np.tile([80.0, 20.0], (30, 1)), np.array([900, 600]))
    assert (np.abs(centres[:, None] - centres) < [80, 20]).all(2).sum() == 30


@pytest.mark.processes
def test_the_report_in_a_browser(odd, ptcm, browser, tmp_path):
    def find(selector):
        return browser.find_elements("css selector", selector)

    ptcm("report", "m", "-o", "report.html")
    browser.get((tmp_path / "report.html").as_uri())
    find("#search")[0].send_keys("<scri", Keys.ENTER)
    assert find("#word")[0].text == "<script>"
    links = {link.text: link for link in find("#neighbours button")}
    assert list(links)[:5] == [word for word, _ in odd.most_similar("<script>", topn=5)]
    assert ATTACK in links and "hungry" in find("#contexts")[0].text
    links['"'].click()
    assert find("#word")[0].text == '"'
    box = browser.execute_script("return labelled[1]")
    x, y = (
        box[at] + (box[extent] - find("#map")[0].size[whole]) / 2
        for at, extent, whole in (("x", "w", "width"), ("y", "h", "height"))
    )
    ActionChains(browser).move_to_element_with_offset(find("#map")[0], x, y).click().perform()
    assert find("#word")[0].text == odd.words[box["i"]] != '"'
    find("#search")[0].clear()
    find("#search")[0].send_keys("azzz")
    assert "not among" in find("#matches")[0].text and not find("#word")[0].is_displayed()
    browser.get((tmp_path / "report.html").as_uri() + "#bread")
    browser.refresh()
    find("#neighbours button")[0].click()
    assert browser.current_url.endswith("#" + odd.most_similar("bread")[0][0])
    assert browser.execute_script("return [window.ran, performance.getEntriesByType('resource').length]") == [
        None,
        0,
    ]
    assert browser.get_log("browser") == []
