"""One module per format. A reader returns a file's records, or None if the file has another format."""

from ptcm_scale.corpora.formats import (
    arrow,
    conll,
    conllu,
    html_markdown,
    json_records,
    pdf_word,
    subtitles,
    tables,
    wiki,
)

# The readers are tried in this order.
TEXT = [wiki.read_dump, wiki.read_extracted, html_markdown.read_html, html_markdown.read_markdown]
TEXT += [subtitles.read, conllu.read, json_records.read, conll.read, tables.read]
BINARY = {
    "a PDF": pdf_word.read_pdf,
    "a Word document": pdf_word.read_word,
    "a Parquet table": arrow.read_parquet,
    "an Arrow table": arrow.read_arrow,
}
WITH_FIELDS = (conllu.read, json_records.read, tables.read, arrow.read_parquet, arrow.read_arrow)
