"""A file for each format. Its `read` gives a file's records, or None if the file is of another format."""

from ptcm_scale.corpora.formats import (
    arrow,
    columns,
    conllu,
    documents,
    json_records,
    subtitles,
    tables,
    web,
    wiki,
)

# In the order in which they are asked.
TEXT = [wiki.read_dump, wiki.read_extracted, web.read_html, web.read_markdown, subtitles.read]
TEXT += [conllu.read, json_records.read, columns.read, tables.read]
BINARY = {
    "a PDF": documents.read_pdf,
    "a Word document": documents.read_word,
    "a Parquet table": arrow.read_parquet,
    "an Arrow table": arrow.read_arrow,
}
WITH_FIELDS = (conllu.read, json_records.read, tables.read, arrow.read_parquet, arrow.read_arrow)
