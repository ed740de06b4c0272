"""Each format holds the same text, and must give the words of the plain one."""

import html
import sys

import docx
import pyarrow
import pyarrow.feather
import pyarrow.ipc
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import ptcm_scale
from ptcm_scale.corpora.markup import MarkupCleaner
from tests.corpora.test_files import count, zipped
from tests.samples import assert_same_counts, story

LINES = ["Zoë isn't at the café.", *story(12).splitlines()]
ESCAPED = [line.replace("é", "&eacute;").replace("'", "&#39;").replace(" the", "&nbsp;the") for line in LINES]


def each(form, lines=LINES):
    return "".join(form.format(line, i=i + 1) for i, line in enumerate(lines))


def page(text, namespace=0, more=""):
    revisions = "".join(
        f"<revision><text>{html.escape(own)}</text></revision>" for own in ("an old draft", text)
    )
    return f"<page><title>Title</title><ns>{namespace}</ns>{more}{revisions}</page>"


WIKITEXT = (
    "{{Infobox|a={{b|220px}}}}__NOTOC__[[Datei:A.tif|thumb|a [[caption]]]]<!-- hidden -->\n"
    + each("'''{0}''<ref name=a>{{{{cite|''url}}}}</ref><ref name=\"b/c\" />\n", ESCAPED)
    .replace("Zoë", "[[Girl|Zoë]]")
    .replace("caf&eacute;", "[[caf]]&eacute;")
    .replace(" at ", " [http://x.org at] ")
    + '{| class="wikitable"\n|-\n| cell || cell\n|}\n<math>x^2</math>[[Kategorie:Orte]]\n[[fr:Port]]'
)
SITE = '<siteinfo><namespaces><namespace key="6">Datei</namespace>'
SITE += '<namespace key="14">Kategorie</namespace></namespaces></siteinfo>'
PAGES = page(WIKITEXT) + page("Talk.", 1) + page("#WEITERLEITUNG [[A]]", more="<redirect/>")
FORMS = {
    "page": "<!-- a -->\n" * 50
    + "<!DOCTYPE html><head><title>Site</title><style>p {top: 1px}</style><body>"
    + each("<p class='a>b'>{}</p><script>if (a<b) c()</script>", ESCAPED).replace("Zoë", "<b>Z</b>oë"),
    "fragment.html": each("<li>{}", ESCAPED),
    "comments.txt": "<!-- a -->\n" * 5000 + each("{}\n"),
    "strewn.txt": each('<a href="x.html">{}</a><br />', ESCAPED),
    "coloured.log": each("\x1b[1;32m{}\x1b[0m\n"),
    "twice escaped.txt": html.escape(each("{}<br>", ESCAPED)),
    "reviews.csv": "text,stars\n" + each("{}<BR><br/>,4\n", ESCAPED),
    "wiki_00": each('<doc id="{i}" url="https://x.org/?curid={i}" title="A > B">\n{0}\n</doc>\n'),
    "dump.xml": f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">{SITE}{PAGES}</mediawiki>',
    "talk": each("{i}\r\n00:00:{i:02},000 --> 00:01:00,500\r\n{{\\an8}}<i>{0}</i>\r\n\r\n"),
    "talk.vtt": "WEBVTT\nKind: captions\n\nNOTE by me\n\nSTYLE\n::cue {}\n\n"
    + each("cue-{i}\n00:{i:02}.000 --> 01:00.000 align:start\n<v Bo>{0}\n\n", ESCAPED),
    "rolling.vtt": "WEBVTT\n\n"
    + each("00:01.000 --> 00:02.000\n \n<00:01.500><c>{0}</c>\n\n00:02.000 --> 00:03.000\n{0}\n\n"),
    "notes.md": "---\ntitle: Notes\n---\n# "
    + each("**{}**![a picture](a.png)\n\n").replace("café", "[café](http://x.org/a_b)")
    + '```json\n{"a": 1}\n```\n\n[unused]: http://x.org\n',
    "train.txt": "".join(each("{} NN B-NP O\n", line.split()) + "\n" for line in LINES),
    "ner": "-DOCSTART- O\n\n" + "".join(each("{}\tO\n", line.split()) + "\n" for line in LINES),
    "a.bio": "".join(each("O\t{}\n", line.split()) + "\n" for line in LINES),
    "a.conll": "".join(each("{i}\t{}\tlemma\tnoun\n", line.split()) + "\n" for line in LINES),
}


def assert_clean(path, **options):
    assert_same_counts(count(path, boundary="none", **options), count(texts=[" ".join(LINES)]))


@pytest.mark.parametrize("name", FORMS)
def test_markup_is_taken_out_or_else_reported(name, tmp_path):
    (tmp_path / name).write_text(FORMS[name], newline="")
    assert_clean(tmp_path / name)
    assert "tokens are markup" not in str(count(tmp_path / name).info()["notes"])
    if name not in ("ner", "a.bio", "a.conll", "coloured.log"):
        assert "tokens are markup" in count(tmp_path / name, plain=True).info()["notes"][0]


def test_what_only_looks_like_markup_stays():
    found = count(texts=["if a<b and c>d then R&D; <unk> AT&T " + story(30)])
    assert {"b", "and", "c", "d", "r", "unk", "t"} < set(found.words) and found.info()["notes"] == []
    assert "such as '\\\\emph' in texts" in count(texts=[each("\\emph{{{}}} ")]).info()["notes"][0]


@given(
    st.lists(
        st.sampled_from(
            ["a ", "<", ">", "br", "<!--", "-->", "&", "amp;", "lt;", "<script>", "</script>", "<a b=c"]
        )
    ).map("".join),
    st.integers(1, 9),
)
def test_blocks_may_end_inside_markup(text, size):
    data = text.encode()
    assert b"".join(
        MarkupCleaner().stream(data[at : at + size] for at in range(0, len(data), size))
    ) == MarkupCleaner().whole(data)


@pytest.mark.parametrize("opening", ["<!--", "<script>", "<a href=", "&amp;", "[[", "{{", "<!-- a --> "])
def test_endless_openings_are_read_through(opening, tmp_path):
    (tmp_path / "a").write_text(opening * 30_000 + " word")
    assert "word" in count(tmp_path / "a").words


def write_arrow_stream(table, path):
    with pyarrow.ipc.new_stream(path, table.schema) as out:
        out.write_table(table, 5)


@pytest.mark.parametrize(
    "write", [pyarrow.parquet.write_table, pyarrow.feather.write_feather, write_arrow_stream]
)
def test_parquet_and_arrow(write, tmp_path):
    columns = {
        "id": range(14),
        "text": [*LINES, None],
        "picture": [b"\0"] * 14,
        "tags": [["a", "b c", "d", "e"]] * 14,
    }
    write(pyarrow.table(columns), str(tmp_path / "a"))
    (tmp_path / "b").write_bytes(zipped({"inner": (tmp_path / "a").read_bytes()}))
    for name in "ab":
        assert_clean(tmp_path / name)
    assert count(tmp_path / "a", field="tags").words == ["a", "b c", "d", "e"]


def test_word_and_pdf(tmp_path):
    document, figure = docx.Document(), Figure()
    document.add_heading(LINES[0])
    document.add_table(1, 1).cell(0, 0).text = LINES[1]
    document.add_paragraph("\n".join(LINES[2:]))
    document.save(tmp_path / "a.docx")
    figure.text(0, 0, "\n".join(LINES).replace("café", "ca-\nfé"))
    figure.savefig(tmp_path / "a.pdf")
    for name in ("a.docx", "a.pdf"):
        assert_clean(tmp_path / name)
    Figure().savefig(tmp_path / "scan.pdf")
    with pytest.raises(ptcm_scale.PtcmError, match="OCR"):
        count(tmp_path / "scan.pdf")


@pytest.mark.parametrize(
    "data, module, extra", [(b"%PDF-1", "pypdfium2", "documents"), (b"PAR1\0", "pyarrow.parquet", "arrow")]
)
def test_a_missing_extra_is_named(data, module, extra, refused, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / "a").write_bytes(data)
    assert f'a: this needs {module.split(".")[0]}: run pip install ".[{extra}]"' in refused(
        "train", "a", "-o", "m"
    )


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.txt", "If a<b then x = 1.\n\n{} Hence y>0, if a<b and c=d then x>y."),
        ("a.txt", "Open it with <!-- here.\n\n{}\nClose it with --> there."),
        ("a.md", "---\nChapter 1: The start\n\n{}\n\n---\n\nThe end"),
        ("a.txt", "Genesis\n" + each("{i}\t{0}\n")),
        (
            "a.txt",
            "ACT I\n\nSCENE I\nEnter HAMLET\nExit GHOST\nEnter HORATIO\n\n"
            "SCENE II\nExit HAMLET\nEnter KING\nExit KING\n",
        ),
    ],
)
def test_prose_that_resembles_a_format_loses_nothing(name, text, tmp_path):
    (tmp_path / name).write_text(text := text.replace("{}", each("{}\n")))
    assert_same_counts(count(tmp_path / name), count(texts=[text], plain=True))


@pytest.mark.parametrize("tag", ["<title>", "<script>", "<math>", "<!--"])
def test_a_tag_that_is_never_closed_hides_nothing(tag, tmp_path):
    for name in ("a.md", "a.html"):
        (tmp_path / name).write_text(f"{LINES[0]} {tag}\n\n" + each("{}\n\n", LINES[1:]))
        assert_clean(tmp_path / name)
