"""Wrapped, damaged and unusual files give the words of their text. Text that only looks so is untouched."""

import io
import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from email.message import EmailMessage

import docx
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from matplotlib.figure import Figure

import ptcm_scale
from tests.corpora.test_files import count, table, zipped
from tests.samples import STORED

LINES = [
    "Zoë’s goat nibbles a naïve poster.",
    "Nobody mends the señora’s gate.",
    "Twelve geese cross a road.",
] * 2
TEXT = "\n".join(LINES)
ROWS = [{"id": number, "text": line} for number, line in enumerate(LINES)]
JAPANESE, CHINESE = "山羊が古い門の前で草を食べる。", "山羊在学校门口吃青草。"


def words(source=None, **options):
    found = count(source, **options)
    return Counter(dict(zip(found.words, found.counts.tolist(), strict=True)))


def words_of(data, name, tmp_path, **options):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return words(tmp_path / name, **options)


def each(form):
    return "".join(form.format(line, number) + "\n" for number, line in enumerate(LINES, 10))


def mail(text, charset="utf-8", transfer="base64", html_only=False):
    message = EmailMessage()
    message["From"], message["Date"] = "ann@example.org", "Tue, 02 Mar 2021 09:00:00 +0000"
    message.set_content(
        f"<p>{text}</p>" if html_only else text, "html" if html_only else "plain", charset, transfer
    )
    if not html_only:
        message.add_alternative(f"<b>{text}</b>", "html")
    message.add_attachment(b"\x89PNG", "image", "png")
    return message.as_bytes()


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["total", 6])
    for rows in (ROWS[:2], ROWS[2:]):
        sheet = book.create_sheet()
        for row in [("id", "text"), *(row.values() for row in rows)]:
            sheet.append(list(row))
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def word_with_another_main_part():
    (document := docx.Document()).add_paragraph(TEXT)
    document.part.partname = type(document.part.partname)("/word/document2.xml")
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def parquet(column):
    pq.write_table(pa.table({"text": column, "picture": [b"\0\1\2"] * len(column)}), buffer := io.BytesIO())
    return buffer.getvalue()


def dump(text):
    return f"<mediawiki><page><ns>0</ns><revision><text>{text}</text></revision></page></mediawiki>"


def pieces(line):
    return [line[:9], {"type": "bold", "text": line[9:15]}, line[15:]]


BOOK = "The Project Gutenberg EBook of Goats\n\n*** START OF THIS PROJECT GUTENBERG EBOOK GOATS ***\n\n"
BOOK += "Produced by Some\nVolunteers\n\n{}\n\nEnd of Project Gutenberg's Goats\n\nTerms, and more terms.\n"
TWEETS = [
    {"id_str": "1", "text": line[:9] + "…", "extended_tweet": {"full_text": line}} for line in LINES[:3]
]
TWEETS += [{"id_str": "2", "full_text": line} for line in LINES[3:]]
CLEAN = {
    "telegram.json": json.dumps(
        {"chats": {"list": [{"messages": [{"text": pieces(line)} for line in LINES]}]}}
    ),
    "tweets.jsonl": "\n".join(map(json.dumps, TWEETS)),
    "tweets.csv": table([("text", "full_text"), (LINES[0], ""), *((line[:9], line) for line in LINES[1:])]),
    "splits.json": json.dumps({"version": 1, "train": ROWS[:4], "test": ROWS[4:]}),
    "pages.jsonl": "\n".join(json.dumps({"data": rows, "meta": {"n": 3}}) for rows in (ROWS[:3], ROWS[3:])),
    "mojibake.txt": "\n".join([line.encode().decode("cp1252") for line in LINES[:3]] + LINES[3:]),
    "twice.jsonl": json.dumps({"text": TEXT.encode().decode("latin-1").encode().decode("latin-1")}),
    "mac.csv": table([("id", "text"), (1, TEXT.encode().decode("mac-roman"))]),
    "escaped.csv": table([("id", "text"), (1, json.dumps(TEXT)[1:-1])]),
    "bytes.txt": "\n".join(repr(line.encode()) for line in LINES),
    "books.txt": (BOOK.format("\n".join(LINES[:3])) + BOOK.format("\n".join(LINES[3:]))).replace(
        "\n", "\r\n"
    ),
    "book.html": "<html><body><pre>" + BOOK.format(TEXT) + "</pre></body></html>",
    "android.txt": "02.03.21, 09:00 - Ann hat die Gruppe erstellt\n"
    + each("02.03.21, 09:{1} - Ann: {0}")
    + "02.03.21, 10:00 - Bo: <Medien ausgeschlossen>\n",
    "iphone.txt": each("[3/2/21, 9:{1}:00\u202fPM] Ann Lee: {0}")
    + "\u200e[3/2/21, 9:30:00 PM] Bo: \u200eimage omitted",
    "pasted.txt": each("02.03.21,\xa009:{1}\xa0- Ann: {0}"),
    "mac-book.txt": BOOK.format(TEXT).replace("\n", "\r"),
    "mac.eml": mail(TEXT).replace(b"\n", b"\r"),
    "padded.eml": mail(TEXT.replace("\n", " "), transfer="quoted-printable").replace(b"=\n", b"=  \n"),
    "irc.log": each("[09:{1}] <ann> {0}"),
    "8bit.eml": mail(TEXT, "cp1252", "8bit"),
    "html.eml": mail(TEXT, html_only=True),
    "mbox": b"".join(b"From ann Tue Mar  2 09:00:00 2021\n" + mail(line) + b"\n" for line in LINES),
    "sitting.txt": each("house_2021.u{1}\t{0}"),
    "speech.trans.txt": each("84-121123-00{1} {0}"),
    "wiki.xml": dump(
        f"__INHALTSVERZEICHNIS__ [[Ficheiro:Cabra.djvu|thumb|Uma cabra]] {TEXT}\n[[Flokkur:Geitur]]"
    ),
    "tei.xml": "<TEI><teiHeader>Ann</teiHeader><text><p>"
    + TEXT.replace("geese", "<choice><sic>gese</sic><corr>geese</corr></choice><note>birds</note>")
    .replace("poster", 'pos-\n<lb break="no"/>ter')
    .replace("Nobody", "<hi>N</hi>obody")
    + "</p></text></TEI>",
    "book.xlsx": workbook(),
    "second.docx": word_with_another_main_part(),
    "texts.zip": zipped({"content.xml": '<?xml version="1.0"?><list/>', "a.txt": TEXT}),
    "survey.csv": table(
        [("when", "What did you see today?"), *((f"2021-03-0{i + 1}", x) for i, x in enumerate(LINES))]
    ),
    "article.json": json.dumps({"title": "Goats", "story": TEXT, "comments": [{"text": "nice post"}]}),
    "envelope.json": json.dumps({"code": 200, "message": "OK", "data": ROWS, "includes": {"tweets": ROWS}}),
    "stream.jsonl": "\n".join(json.dumps({"data": row}) for row in ROWS[1:])
    + json.dumps({"data": {"text": "Zo…", "note_tweet": ROWS[0]}}),
    "tweets.js": "window.YTD.tweets.part0 = "
    + json.dumps([{"tweet": {"full_text": line, "source": "an app for phones"}} for line in LINES]),
    "retweets.jsonl": "\n".join(json.dumps({"text": "RT @a: …", "retweeted_status": row}) for row in ROWS[:3])
    + "\n".join(
        json.dumps({"text": "…", "referenced_tweets": [row | {"type": "retweeted"}]}) for row in ROWS[3:]
    ),
    "segments.jsonl": json.dumps({"text": [{"text": line[:-1]} for line in LINES]}),
    "vietnamese.txt": each("21:{1}, 02/01/2023 - An: {0}"),
    "canadian.txt": each("2023-01-02 21 h {1} - Ann: {0}"),
    "irssi.log": "--- Log opened Mon Jan 02\n" + each("09:{1} < ann> {0}") + "--- Log closed Mon Jan 02\n",
    "slack.txt": each("<@U02DEF34A> {0} <:goat:123456789012345678>"),
    "latin.eml": mail(TEXT, "cp1252", "8bit").replace(b"cp1252", b"iso-8859-1"),
    "subject.eml": b"Subject: =?utf-8?b?abcde?=\n" + mail(TEXT),
    "two.txt": "".join(f"ParlaMint-GB_2021.u{i}\t{' '.join(LINES[:3])} [[Applause]]\n" for i in (1, 2)),
    "lines.xml": '<!DOCTYPE TEI SYSTEM "tei.dtd"><TEI><p>'
    + TEXT.replace("poster", "pos-<lb/>\nter", 1)
    .replace("ë", "&euml;")
    .replace("road", "ro<anchor/>ad")
    .replace("geese", "<app><rdg>geese</rdg><rdg>gees</rdg></app>")
    + "</p></TEI>",
    "binary.parquet": parquet([line.encode() for line in LINES]),
    "invalid.parquet": parquet(pa.array([line.encode() + b"\xff" for line in LINES]).view(pa.string())),
}


@pytest.mark.parametrize("name", CLEAN)
def test_a_file_gives_the_words_of_its_text(name, tmp_path):
    assert words_of(CLEAN[name], name, tmp_path) == words(texts=[TEXT])


@pytest.mark.parametrize(
    "data, text",
    [
        (
            "山羊《やぎ》が｜古い門《ふるいもん》の前で［＃「前」に傍点］草を食べる。\n\n底本：「架空」\n入力：誰か",
            JAPANESE,
        ),
        (dump("-{H|zh-tw:某;}-山羊在-{zh-hant:學校;zh-hans:学校}-门口吃-{青草}-。[[分類:动物]]"), CHINESE),
    ],
)
def test_japanese_and_chinese_markup(data, text, tmp_path):
    assert words_of(data, "a.txt", tmp_path) == words(texts=[text])


@pytest.mark.parametrize(
    "text",
    [
        "From: Ann\nTo: Bo\nDate: Monday\n\nThe gate is broken.",
        "A book begins with\n*** START OF THE PROJECT GUTENBERG EBOOK GOATS ***\nand so on.",
        "02/03/2021, 09:00 - Fed the goats.\n03/03/2021, 09:10 - Mended the gate.",
        "1990 was dry.\n1991 was wet.\n1992 was cold.\n",
        "Open C:\\new\\table or read\n$\\nu + \\tau$ and\n\\textbf{this}.",
        "„Gruß“ an SÃO PAULO: été\xa0» and NÃO É…",
        "他读了《山羊》和《学校》，还有《青草》。",
        "\\relative c' { g }\nUnix ends lines with '\\n'.",
        "b'nai b'rith met here",
        "Please list three birds.\n1." + "_" * 60 + "\nThank you.\n",
        "Ela é a minha “IRMÃ” e vem «AMANHÃ».",
        "Use \\textit to stress, as x \\to 0.\nIt is in src\\tests\\readme now.",
        "画家《ヒマワリ》と作品《モナリザ》と絵画《ゲルニカ》",
        "01/02/2023 09:00 - Weather: dry\n02/02/2023 09:00 - Fed the goats.\n03/02/2023 09:00 - Weather: wet",
    ],
)
def test_text_that_only_looks_wrapped_or_damaged_is_untouched(text, tmp_path):
    assert words_of(text, "a.txt", tmp_path) == words(texts=[text]) == words(texts=[text], plain=True)


def test_what_only_looks_like_a_boundary_cuts_nothing(tmp_path):
    body = "From Monday at 9:30 until June 2024 we are closed.\nNote: goats stay."
    assert words_of(mail(body, transfer="8bit"), "a.eml", tmp_path) == words(texts=[body])
    book, cells = openpyxl.Workbook(), ["goats climb; over the wall", "and then; they lie on it"]
    for cell in cells:
        book.active.append([cell])
    book.save(tmp_path / "a.xlsx")
    assert words(tmp_path / "a.xlsx") == words(texts=cells)
    assert words_of(dump("L'''homme'' et l''''eau'''"), "a.xml", tmp_path) == words(
        texts=["l'homme et l'eau"]
    )
    assert words(texts=[(CHINESE * 200).encode().decode("latin-1")]) == words(texts=[CHINESE * 200])
    assert words(texts=["good .\\nthe end costs $5\\nand so on"]) == words(
        texts=["good the end costs 5 and so on"]
    )


def test_wrapped_rows_are_documents(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"data": [row | {"year": row["id"] // 4} for row in ROWS]}))
    for field, by in (("text", "year"), ("data.text", "data.year"), (None, "year")):
        assert ptcm_scale.groups.learn(tmp_path / "a.json", field=field, by=by, min_count=1).info()[
            "groups"
        ] == {"0": 4, "1": 2}


@pytest.mark.parametrize(
    "text, expected",
    [
        ("L’Été, qu'aujourd'hui l'été n'y dell'anno", "l' été qu' aujourd'hui l' été n' y dell' anno"),
        ("isn't o'clock all's c'mon d'you", "isn't o'clock all's c'mon d'you"),
        ("کتاب كتاب في في فی", "کتاب کتاب في في في"),
        ("كبير كتـــاب", "كبير كتاب"),
        ("toà tòa tòa quý Zoé thuý", "tòa tòa tòa quý zoé thuý"),
        (
            "KAPI kapı Irmak ve bir İnce Internet internet III",
            "kapı kapı ırmak ve bir ince internet internet iii",
        ),
        ("I think ı is dotless, and we 've Iraq", "i think ı is dotless and we ve iraq"),
        ("I saw the Kadıköy pier In the rain", "i saw the kadıköy pier in the rain"),
    ],
)
def test_one_word_in_two_spellings(text, expected):
    assert words(texts=[text]) == Counter(expected.split())
    model = ptcm_scale.train(texts=[text], min_count=1, dim=2)
    assert [row.token for row in model.surprisal(text)] == expected.split()


def test_a_model_keeps_its_spellings():
    model = ptcm_scale.train(texts=["toà nhà"], min_count=1, dim=2).update(texts=["tòa tòa tòa nhà"])
    assert model.words == ["toà", "nhà"] and "tòa" in model
    assert "l'été" in ptcm_scale.load(STORED / "2" / "ptcm-mi").update(texts=["l'été " * 9])


def pdf(content, font=b"/Subtype/Type1/BaseFont/Helvetica"):
    page = (
        b"/Type/Page/Parent 2 0 R/MediaBox[0 0 900 200]/Contents 4 0 R"
        b"/Resources<</Font<</F<</Type/Font%b>>>>>>" % font
    )
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[3 0 R]/Count 1>>", b"<<%b>>" % page]
    objects += [b"<</Length %d>>stream\n%b\nendstream" % (len(content), content)]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>"


def cid_font(encoding, ordering):
    system = b"/CIDSystemInfo<</Registry(Adobe)/Ordering(%b)/Supplement 2>>" % ordering
    inner = b"/Type/Font/Subtype/CIDFontType2/BaseFont/Unknown" + system
    return b"/Subtype/Type0/BaseFont/Unknown/Encoding/%b/DescendantFonts[<<%b>>]" % (encoding, inner)


def test_pdfs_with_spaced_or_wrapped_characters_or_an_unmapped_font(tmp_path):
    def shown(text, spacing):
        return b"[%b]TJ" % b"".join(b"<%b>%d" % (c.encode(encoding).hex().encode(), -spacing) for c in text)

    encoding, line = "ascii", b"BT/F 9 Tf 9 99 Td %b ET"
    assert words_of(pdf(line % shown(LINES[2], 400)), "a.pdf", tmp_path) == words(texts=[LINES[2]])
    encoding, font = "utf-16-be", cid_font(b"UniGB-UCS2-H", b"GB1")
    for content in (shown(CHINESE, 900), shown(CHINESE[:4], 0) + b" 0 -12 Td " + shown(CHINESE[4:], 0)):
        assert words_of(pdf(line % content, font), "a.pdf", tmp_path) == words(texts=[CHINESE])
    glyphs = "".join(chr(ord(letter) - 29) for letter in LINES[2])
    with pytest.raises(ptcm_scale.PtcmError, match="font .* OCR"):
        words_of(pdf(line % shown(glyphs, 0), cid_font(b"Identity-H", b"Identity")), "a.pdf", tmp_path)


def test_one_thread_at_a_time_is_in_pdfium(tmp_path, monkeypatch):
    pdfium, inside, crowds = pytest.importorskip("pypdfium2"), set(), []
    (figure := Figure()).text(0, 0.5, LINES[2])
    figure.savefig(tmp_path / "a.pdf")
    original = pdfium.PdfTextPage.get_text_range

    def slow(page):
        inside.add(threading.get_ident())
        threading.Event().wait(0.05)
        crowds.append(len(inside))
        inside.discard(threading.get_ident())
        return original(page)

    monkeypatch.setattr(pdfium.PdfTextPage, "get_text_range", slow)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(words, [tmp_path / "a.pdf"] * 4))
    assert crowds == [1] * 4 and found == [words(texts=[LINES[2]])] * 4


@pytest.mark.parametrize(
    "listed",
    [
        '"","x"\n"1","goat"\n"2","gate"',
        '"x"\n"1" "goat"\n"2" "gate"',
        '"x"\n"goat"\n"gate"',
        '"word","n"\n"goat",2\n"gate",2',
    ],
)
def test_a_vocabulary_as_r_writes_it(listed, tmp_path):
    (tmp_path / "words.csv").write_text(listed + "\n")
    assert set(words(texts=[TEXT], vocabulary=tmp_path / "words.csv")) == {"goat", "gate"}
