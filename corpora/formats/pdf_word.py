"""The text of PDF and Word files."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import IO

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, NotTextError, Record
from ptcm_scale.corpora.formats.html_markdown import html_to_text
from ptcm_scale.errors import plural

_NOTE_LINK = re.compile(r'<a href="#(?:foot|end)note-[^<>]*>[^<>]*</a>')


def read_pdf(data: IO[bytes], file: DecodedFile) -> Iterator[Record]:
    pdfium = file.library("pypdfium2", "documents")
    try:
        with closing(pdfium.PdfDocument(data.read())) as document:
            pages = [page.get_textpage().get_text_range() for page in document]
    except pdfium.PdfiumError as error:
        raise NotTextError(f"{file.name}: this PDF is damaged or needs a password: {error}") from None
    blank = sum(not page.strip() for page in pages)
    if blank == len(pages):
        raise NotTextError(f"{file.name}: this PDF holds no text; if it is a scan, run OCR on it first")
    if blank:
        file.note(f"{file.name}: found no text on {plural(blank, 'page')}, which may be pictures or scans")
    yield re.sub("[\x02\ufffe]", "-\n", "\n".join(pages))  # how PDFium gives a hyphen at a line's end


def read_word(data: IO[bytes], file: DecodedFile) -> Iterator[Record]:
    mammoth = file.library("mammoth", "documents")
    try:
        page = mammoth.convert_to_html(data, convert_image=lambda _: []).value
    except Exception as error:  # it passes on whatever its XML and zip readers raise
        raise NotTextError(f"{file.name}: this Word document is damaged: {error}") from None
    yield html_to_text(_NOTE_LINK.sub("", page), file.name)
