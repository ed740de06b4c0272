import bz2
import csv
import gzip
import io
import json
import lzma
import re
import tarfile
import textwrap
import unicodedata
import zipfile

import nltk
import pandas
import pytest
import zstandard

import ptcm_scale
from tests.samples import assert_same_counts, story

TEXT = "Zoë's naïve café, they said, isn't \"cheap\".\n" * 3 + story(40)
LINES = TEXT.splitlines()


def count(source=None, **options):
    return ptcm_scale.count(source, min_count=1, **options)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def table(rows, delimiter=","):
    csv.writer(buffer := io.StringIO(), delimiter=delimiter).writerows(rows)
    return buffer.getvalue()


DATA = TEXT.encode()
PACKED = {
    "gzip": gzip.compress(DATA),
    "bzip2": bz2.compress(DATA),
    "xz": lzma.compress(DATA),
    "zstd": zstandard.compress(DATA[:100]) + zstandard.compress(DATA[100:]),
    "zip": zipped({"a/b.txt": DATA, "__MACOSX/a": b"junk", ".hidden": b"junk"}),
    "tar.gz": gzip.compress(tarred({"./b.txt.xz": lzma.compress(DATA)})),
    "zip in gzip": gzip.compress(zipped({"b": DATA})),
}
FORMS = PACKED | {
    "tar": tarred({"b.txt": DATA}),
    "padded xz": lzma.compress(DATA[:100]) + bytes(8) + lzma.compress(DATA[100:]) + bytes(4),
    "padded bzip2": bz2.compress(DATA[:100]) + bytes(700_000) + bz2.compress(DATA[100:]),
    "padded gzip": gzip.compress(DATA[:100]) + bytes(9) + gzip.compress(DATA[100:]),
    "padded zstd": zstandard.compress(DATA[:100]) + bytes(3) + zstandard.compress(DATA[100:]),
    "two tars": gzip.compress(tarred({"empty": b""})) + gzip.compress(tarred({"b.txt": DATA})),
    "full-width": TEXT.replace("e", "ｅ").replace("T", "Ｔ").replace("'", "＇").encode(),
    "ligatures": TEXT.replace("fi", "ﬁ").replace("st", "ﬆ").encode(),
    **{
        name: TEXT.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
    "curly cp1252": TEXT.replace("'", "’").encode("cp1252"),
    "crlf": DATA.replace(b"\n", b"\r\n"),
    "cr": DATA.replace(b"\n", b"\r"),
    "one line": DATA.replace(b"\n", b" "),
    "wrapped": textwrap.fill(TEXT, 30).encode(),
    "nfd": unicodedata.normalize("NFD", TEXT).encode(),
    "curly": TEXT.replace("'", "’").encode(),
    "hard spaces": TEXT.replace(" ", "\u00a0").encode(),
    "soft hyphens": TEXT.replace("e", "e\u00ad").encode(),
    "zero-width spaces": TEXT.replace(" a", "\u200ba").replace(" t", " \u200bt").encode(),
    "bad bytes": DATA.replace(b" they", b" \xff\xc3 they", 1),
}
ROWS = [[i, line, "x"] for i, line in enumerate(LINES)]
QUOTED, FRAME = {5: '"{}', 9: '{}"'}, pandas.DataFrame(ROWS, columns=["id", "text", "tag"])
R_TABLE = '"id" "text"\n' + "".join(
    f'"{i + 1}" {i} {json.dumps(line, ensure_ascii=False)}\n' for i, line, _ in ROWS
)
STRUCTURED = {
    "a.csv": table([["id", "text", "tag"], *ROWS]),
    "no-suffix": table([["id", "text", "tag"], *ROWS]),
    "semicolons.csv": table(
        [["Export of May"], [], ["ID", " TEXT", "Tag"], *ROWS[:5], ["", "", ""], *ROWS[5:]], ";"
    ),
    "a.tsv": table([["id", "text", "tag"], *ROWS], "\t"),
    "unquoted.tsv": "id\ttext\n" + "".join(f'{i}\t"{line}\n' for i, line, _ in ROWS),
    "one-column.csv": table([["text"], *([line] for line in LINES)]),
    "a.jsonl": "\n\n".join(json.dumps({"id": i, "text": line}) for i, line, _ in ROWS),
    "commented": "# exported\n```\n" + "\n".join(json.dumps({"text": line}) for line in LINES) + "\n```",
    "stray.tsv": "id\ttext\ttag\n"
    + "".join(f"{i}\t{QUOTED.get(i, '{}').format(t)}\tx\n" for i, t, _ in ROWS),
    "gaps.csv": table(
        [["id", "text"], [1, "NA"], [2, "NaN"], [3, ""], *(row[:2] for row in ROWS), [4, "null"]]
    ),
    "r.txt": R_TABLE,
    "r.tsv": re.sub(r'(?m)^("\d+") (\d+) ', r"\1\t\2\t", R_TABLE).replace('"id" ', '"id"\t'),
    **{f"{orient}.json": FRAME.to_json(orient=orient) for orient in ("columns", "index", "split", "table")},
    "labelled.json": FRAME.set_index(FRAME.id.map("row {}".format)).to_json(),
    "array.json": json.dumps([{"id": i, "Text": line} for i, line, _ in ROWS], indent=1),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_text_gives_the_same_counts(form, tmp_path):
    (tmp_path / "input").write_bytes(FORMS[form])
    assert_same_counts(count(tmp_path / "input"), count(texts=[TEXT]))


@pytest.mark.parametrize("field", [None, "text"])
@pytest.mark.parametrize("name", STRUCTURED)
def test_structured_files_give_their_records(name, field, tmp_path):
    (tmp_path / name).write_bytes(gzip.compress(STRUCTURED[name].encode()))
    found = count(tmp_path / name, field=field)
    assert_same_counts(found, count(texts=LINES))
    assert any("reading the field" in note for note in found.info()["notes"]) == (field is None)


def test_json_records_may_straddle_blocks(tmp_path):
    lines = ["long " * 200_000, *LINES * 400]
    (tmp_path / "a").write_text("\n".join(json.dumps({"doc": {"body": line}}) for line in lines))
    assert_same_counts(count(tmp_path / "a", field="doc.body"), count(texts=lines))


def test_guesses_and_bad_bytes_are_reported(tmp_path):
    (tmp_path / "late").write_bytes(b"plain " * 200_000 + "café".encode("cp1252"))
    late = count(tmp_path / "late")
    assert "café" in late.words and "Windows-1252" in late.info()["notes"][0]
    (tmp_path / "bad").write_bytes(FORMS["bad bytes"])
    assert "2 invalid bytes" in count(tmp_path / "bad").info()["notes"][0]


@pytest.mark.parametrize("english", [0, 300, 20_000])
@pytest.mark.parametrize(
    "text, encoding",
    [
        ("привет большой мир, мы ждём тебя у реки ", "cp1251"),
        ("привет большой мир, мы ждём тебя у реки ", "koi8-r"),
        ("привет большой мир, мы ждём тебя у реки ", "cp866"),
        ("żółta łódź płynie przez jezioro każdego ranka, będąc piękną ", "cp1250"),
        ("我们每天早上在河边等待渡船。", "gb2312"),
        ("私たちは毎朝、川のほとりで船を待っています。", "shift_jis"),
        ("où est l'hôtel, señor? Ça coûte 5 €. ", "cp1252"),
    ],
)
def test_another_encoding_is_found_among_english_and_reported(text, encoding, english, tmp_path):
    (tmp_path / "a").write_bytes((whole := story(english) + text * 20).encode(encoding))
    assert_same_counts(found := count(tmp_path / "a"), count(texts=[whole]))
    assert "encoding overrides this" in found.info()["notes"][0]
    assert "overrides" not in str(count(tmp_path / "a", encoding=encoding).info()["notes"])


def test_folders_patterns_and_standard_input(ptcm, tmp_path):
    files = {"b/2.txt": b"three four", "a.txt": b"one two", ".git/x": b"hidden", "b/photo": bytes(range(256))}
    for name, data in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(data)
    expected = count(texts=["one two three four"])
    found = count("in", boundary="none")
    assert_same_counts(found, expected)
    assert "photo" in found.info()["notes"][0]
    assert_same_counts(count("in/**/*.txt", boundary="none"), expected)
    ptcm("train", "-", "-o", "m", "--min-count", 1, stdin=zipped({"a": "one two three four"}))
    assert_same_counts(ptcm_scale.load("m"), expected)


@pytest.mark.parametrize(
    "name, data, cause",
    [
        ("a", b"%PDF-1.7\n", "PDF"),
        ("a", zipped({"word/document.xml": "<w/>"}), "Word"),
        ("a", b"<?xml version='1.0'?><p>words</p>", "XML"),
        ("a", zipped({"xl/workbook.xml": "<w/>"}), "Excel"),
        ("a", b"PAR1\0 and no more", "damaged"),
        ("a", b"<mediawiki><page>", "truncated"),
        ("a", zipped({"a": "one"}) + zipped({"b": "two"}), "several zip"),
        ("a", PACKED["xz"] + b"x" + PACKED["xz"], "damaged"),
        ("a", PACKED["bzip2"] + b"x" + PACKED["bzip2"], "damaged"),
        ("a", bytes(range(256)), "binary"),
        ("a", b"", "empty"),
        ("a", b"... !", "no words"),
        ("a.csv", b"left,right\nred,green\n", "'left', 'right'"),
        ("a.csv", b"id,text\n1,fine\n2,fine\n3,not, fine\n", "line 4"),
        ("a.jsonl", b'{"text": "fine"}\n{"text": oops}\n', "line 2"),
        ("a", FORMS["tar"][:1000], "truncated"),
        ("a", tarred({"a": b"x" * 512, "b": b"y"})[:1024], "truncated"),
        *(("a", data[:-9], "truncated") for data in PACKED.values()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(name, data, cause, refused, tmp_path):
    (tmp_path / name).write_bytes(data)
    line = refused("train", name, "-o", "m", "--min-count", 1, *["--field", "text"] * ("line" in cause))
    assert cause in line and f"error: {name}" in line
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_prose_with_commas_is_no_table(tmp_path):
    (tmp_path / "a").write_text("well, text\nso, be it\nthen, go on\nand, so forth\n".replace("text", "then"))
    assert count(tmp_path / "a").info()["tokens"] == 11


def test_nltk_data_is_used_or_asked_for(refused, story_file, tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    assert "python -m nltk.downloader brown" in refused("train", "nltk:brown", "-o", "m")
    assert "nltk.downloader stopwords" in refused("train", story_file, "-o", "m", "--stopwords", "english")
    assert "nltk.downloader punkt_tab" in refused("train", story_file, "-o", "m", "--tokenizer", "nltk")
    for name, text in {
        "brown/ca01": "The/at cat/nn sat/vbd\n",
        "brown/cats.txt": "ca01 news",
        "stopwords/english": "the",
    }.items():
        (tmp_path / "corpora" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "corpora" / name).write_text(text)
    assert count("nltk:brown", stopwords="english").words == ["cat", "sat"]


@pytest.mark.parametrize("labels", [["2", "1"], ["text", "review"], ["pos", "neg"]])
@pytest.mark.parametrize("name, delimiter", [("a.csv", ","), ("a.tsv", "\t"), ("a.txt", "\t")])
def test_no_row_of_data_is_taken_for_a_header(labels, name, delimiter, tmp_path):
    lines = ["Great", *LINES[:9], "Terrible", *LINES[9:]]
    (tmp_path / name).write_text(table([[labels[i % 2], line] for i, line in enumerate(lines)], delimiter))
    assert_same_counts(count(tmp_path / name, field="2"), count(texts=lines))


def test_a_column_s_number_goes_with_a_header_too(tmp_path):
    (tmp_path / "named.csv").write_text(table([["id", "speech", "tag"], *ROWS]))
    pandas.DataFrame(ROWS).to_csv(tmp_path / "numbered.csv")
    for name, field in (("named.csv", "2"), ("numbered.csv", "1")):
        assert_same_counts(count(tmp_path / name, field=field), count(texts=LINES))


def test_quoted_cells_of_a_tsv_may_hold_line_breaks_and_missing_ones_are_counted(tmp_path):
    texts = ["\n".join(LINES[:4]), "a\ttab", *LINES[4:]]
    pandas.DataFrame({"text": [*texts, None, None], "stars": 3}).to_csv(tmp_path / "a.tsv", sep="\t")
    assert_same_counts(found := count(tmp_path / "a.tsv"), count(texts=texts))
    assert "skipped 2 rows with no text" in found.info()["notes"][1]


def test_a_list_is_tokens_or_else_sentences(tmp_path):
    tokens = [["The", "U.S.", "army", "left", "New York", "."], ["It", "rained"]] * 3
    (tmp_path / "a.jsonl").write_text(
        "\n".join(json.dumps({"id": 1, "words": row}) for row in tokens).replace("words", "tokens")
    )
    assert_same_counts(count(tmp_path / "a.jsonl"), count(tokens))
    (tmp_path / "b.jsonl").write_text(json.dumps({"text": LINES}))
    assert_same_counts(count(tmp_path / "b.jsonl"), count(texts=[TEXT]))
    assert_same_counts(
        count([tmp_path / "b.jsonl", tmp_path / "a.jsonl"]),
        ptcm_scale.merge([count(texts=[TEXT]), count(tokens)]),
    )


def test_stray_files_do_not_stop_a_folder(tmp_path):
    strays = {"tsconfig.json": '{\n// strict\n"a": 1,}', "package.json": '{"description": "A tool for us"}'}
    files = {"a.md": '```json\n{"key": "value"}\n```\n' + TEXT, "b.txt": '{"key": 1}\n' + TEXT}
    for name, text in (strays | files).items():
        (tmp_path / name).write_text(text)
    assert_same_counts(found := count(tmp_path), count(texts=[TEXT, "key 1 " + TEXT]))
    assert all(f"skipped {tmp_path / name}" in str(found.info()["notes"]) for name in strays)


def test_a_loop_of_links_is_walked_once(tmp_path):
    (tmp_path / "in" / "a").mkdir(parents=True)
    (tmp_path / "out").mkdir()
    for name, target in {"in/a/up": "..", "in/a/self": ".", "in/linked": "../out", "in/again": "a"}.items():
        (tmp_path / name).symlink_to(target)
    (tmp_path / "in/a/1.txt").write_text("one")
    (tmp_path / "out/2.txt").write_text("two")
    for pattern in ("in", "in/**", "in/**/*.txt", "in/**/**/*.txt"):
        found = count(tmp_path / pattern)
        assert (found.words, found.counts.tolist()) == (["one", "two"], [1, 1])


@pytest.mark.parametrize(
    "name, text, field, records",
    [
        (
            "a.csv",
            'id,text\n1,"one\n2, maybe 3, hours\n4, so"\n2,two\n',
            None,
            ["one 2 maybe 3 hours 4 so", "two"],
        ),
        (
            "a.csv",
            "1,comment,the ferry left early\n2,post,a storm came late\n",
            None,
            ["the ferry left early", "a storm came late"],
        ),
        (
            "a.csv",
            "a1,review,the ferry left early\na2,tweet,it rained\n",
            "3",
            ["the ferry left early", "it rained"],
        ),
        ("a.json", '[["pos", "it left"], ["neg", "it came"]]', "2", ["it left", "it came"]),
        (
            "a.jsonl",
            '{"text": ["Hello!", "Hi.", "How are you?", "Fine."]}',
            None,
            ["hello hi how are you fine"],
        ),
    ],
)
def test_rows_that_could_be_taken_for_something_else(name, text, field, records, tmp_path):
    (tmp_path / name).write_text(text)
    assert_same_counts(count(tmp_path / name, field=field), count(texts=records))


def test_utf_8_survives_western_text_in_the_same_file(tmp_path):
    (tmp_path / "a").write_bytes("café ".encode() * 5 + "thé ".encode("cp1252") * 10)
    assert "café" in (found := count(tmp_path / "a")).words and "10 invalid" in found.info()["notes"][0]


@pytest.mark.parametrize("english", [0, 300])
@pytest.mark.parametrize(
    "text, encoding",
    [
        ("Gęsta mgła wisiała nad źródłem, a śledzie leżały w śniegu pod ścianą. ", "iso8859-2"),
        ("Вечером мы долго ждали паром и смотрели на широкую реку. ", "iso8859-5"),
        ("Άνοιξε την πόρτα και κοίταξε τη θάλασσα. Άλλη μια μέρα άρχιζε. ", "iso8859-7"),
    ],
)
def test_iso_encodings_are_told_from_those_of_windows(text, encoding, english, tmp_path):
    (tmp_path / "a").write_bytes((whole := story(english) + text * 20).encode(encoding))
    assert_same_counts(count(tmp_path / "a"), count(texts=[whole]))
