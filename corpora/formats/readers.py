"""The table of the formats' readers."""

from ptcm_scale.corpora import archives
from ptcm_scale.corpora.formats import (
    aozora,
    arrow,
    chats,
    conll,
    conllu,
    gutenberg,
    html_markdown,
    json_records,
    mail,
    pdf,
    subtitles,
    tables,
    tei,
    utterances,
    wiki,
    word,
    workbooks,
)

# The readers are tried in this order.
TEXT = [wiki.read_dump, wiki.read_extracted, tei.read, html_markdown.read_html, html_markdown.read_markdown]
TEXT += [gutenberg.read, aozora.read, subtitles.read, chats.read, conllu.read, json_records.read, conll.read]
TEXT += [tables.read, utterances.read]
BINARY = {
    "a PDF": pdf.read,
    "a Word document": word.read,
    "a Parquet table": arrow.read_parquet,
    "an Arrow table": arrow.read_arrow,
    archives.MAIL: mail.read,
    archives.WORKBOOK: workbooks.read,
    archives.OLD_OFFICE: workbooks.read,
}
WITH_FIELDS = (
    conllu.read,
    json_records.read,
    tables.read,
    arrow.read_parquet,
    arrow.read_arrow,
    workbooks.read,
)
