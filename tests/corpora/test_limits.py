"""Input past a limit is refused by name, long before it has all been read."""

import io
import json

import openpyxl
import pytest
import zstandard

import ptcm_scale
from ptcm_scale.corpora import limits
from tests.corpora.test_files import count


@pytest.mark.parametrize(
    "name, start, filler, message",
    [
        ("a.jsonl", b'{"text": "', b"a word ", "a record is over"),
        ("a.json", b'{"text": "', b"a word ", "a record is over"),
        ("a.csv", b'id,text\n1,a cat\n2,"', b"a word\n", "a record is over"),
        ("a.html", b"<html>", b"a word ", "a record is over"),
        ("a.txt", b"", b"a", "one word"),
        ("a.txt", b"a cat", b" ", "no words"),
        ("a.csv", b"id,text\n1,a cat", b"\n", "no words"),
    ],
)
def test_a_tiny_archive_of_something_huge(name, start, filler, message, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 2 << 20)
    monkeypatch.setattr(limits, "MAX_UNBROKEN_BYTES", 1 << 20)
    (path := tmp_path / f"{name}.zst").write_bytes(
        zstandard.compress(start + filler * (8 << 20)) + b"never reached"
    )
    with pytest.raises(ptcm_scale.PtcmError, match=f"{name}.zst: .*{message}"):
        count(path)


def test_a_record_must_fit_the_budget():
    limits.RecordLimit("a.jsonl", 400 << 20).check(60 << 20)
    with pytest.raises(ptcm_scale.PtcmError, match="a.jsonl: .*memory"):
        limits.RecordLimit("a.jsonl", 200 << 20).check(60 << 20)


def test_many_records_may_together_pass_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 1 << 20)
    row = json.dumps({"text": "word " * 1000})
    for name, text in {
        "a.jsonl": "\n".join([row] * 700),
        "a.json": '{"data": [' + ",".join([row] * 700) + "]}",
    }.items():
        (tmp_path / name).write_text(text)
        assert count(tmp_path / name).counts.tolist() == [700_000]


def test_a_sheet_with_one_far_cell(tmp_path):
    (book := openpyxl.Workbook()).active["A1"], book.active["XFD1048576"] = "text", "far"
    book.save(buffer := io.BytesIO())
    (tmp_path / "a.xlsx").write_bytes(buffer.getvalue())
    with pytest.raises(ptcm_scale.PtcmError, match="a.xlsx"):
        count(tmp_path / "a.xlsx")


def test_markdown_s_parser_is_spared_a_flood_of_brackets(tmp_path, monkeypatch):
    from markdown_it import MarkdownIt

    rendered, render = [], MarkdownIt.render
    monkeypatch.setattr(MarkdownIt, "render", lambda self, text: rendered.append(text) or render(self, text))
    (tmp_path / "a.md").write_text("[" * 3000 + "[cat " * 500 + "\n\n[![a](b.png) dog](http://c.org)")
    assert count(tmp_path / "a.md").words == ["cat", "dog"] and rendered[0].count("[") < 9
