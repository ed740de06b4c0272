"""The text of Word files."""

import re
from collections.abc import Iterator
from typing import IO

from ptcm_scale.corpora.archives import unpacked_xml_bytes
from ptcm_scale.corpora.formats.decoded_file import DecodedFile, NotTextError, Record
from ptcm_scale.corpora.formats.html_markdown import html_to_text

_NOTE_LINK = re.compile(r'<a href="#(?:foot|end)note-[^<>]*>[^<>]*</a>')


def read(data: IO[bytes], file: DecodedFile) -> Iterator[Record]:
    mammoth = file.library("mammoth", "documents")
    file.limit.check(unpacked_xml_bytes(data))
    try:
        page = mammoth.convert_to_html(data, convert_image=lambda _: []).value
    except Exception as error:  # it passes on whatever its XML and zip readers raise
        raise NotTextError(f"{file.name}: this Word document is damaged: {error}") from None
    yield html_to_text(_NOTE_LINK.sub("", page), file.name)
