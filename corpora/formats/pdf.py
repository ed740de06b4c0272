"""The text of PDF files."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing
from types import ModuleType
from typing import IO, TYPE_CHECKING

import numpy as np

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, NotTextError, Record
from ptcm_scale.corpora.tokenize.characters import UNSPACED
from ptcm_scale.errors import plural

if TYPE_CHECKING:
    from pypdfium2 import PdfTextPage

_PDFIUM = threading.Lock()  # it is not thread-safe, even for different documents
_BREAK_IN_A_RUN = re.compile(f"(?<={UNSPACED.pattern})[ \t]*\r?\n[ \t]*(?={UNSPACED.pattern})")
_SPACED_RUN = re.compile(
    f"(?<!{UNSPACED.pattern})(?:{UNSPACED.pattern} )+{UNSPACED.pattern}(?!{UNSPACED.pattern})"
)
_SPACED_LETTERS = re.compile(r"(?<!\S)(?:[^\W\d_] +){8}")
_NONSENSE = re.compile("[\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]|[!-~]{30}")
_WORD_GAP = 1.4  # times the usual gap between letters


def _unspaced(page: "PdfTextPage", line: str, start: int) -> str:
    """A line whose letters are set so widely that PDFium put a space after each."""
    places = [at for at, letter in enumerate(line) if letter != " "]
    boxes = np.array([page.get_charbox(start + at, loose=True) for at in places])
    gaps = boxes[1:, 0] - boxes[:-1, 2]
    is_wide = [False, *(gaps > _WORD_GAP * np.median(gaps))]
    return (
        "".join(" " * int(wide) + line[at] for at, wide in zip(places, is_wide, strict=True))
        if any(is_wide)
        else line
    )


def _page_text(page: "PdfTextPage", pdfium: ModuleType) -> str | None:
    """None if its font does not say which letters its glyphs are."""
    text, size = page.get_text_range(), page.count_chars()
    if _NONSENSE.search(text):
        unmapped = sum(pdfium.raw.FPDFText_HasUnicodeMapError(page, i) == 1 for i in range(size))
        if 2 * unmapped > len("".join(text.split())):
            return None
    text = _SPACED_RUN.sub(lambda run: run[0].replace(" ", "").ljust(len(run[0]), "\0"), text)
    if len(text) == size:  # or the places in the text are not those of the characters
        lines = re.compile(r"[^\r\n]+")
        text = lines.sub(
            lambda line: (
                _unspaced(page, line[0], line.start()) if _SPACED_LETTERS.search(line[0]) else line[0]
            ),
            text,
        )
    return text.replace("\0", "")


def read(data: IO[bytes], file: DecodedFile) -> Iterator[Record]:
    pdfium, pages, whole = file.library("pypdfium2", "documents"), list[str | None](), data.read()
    try:
        # Everything is closed here, or the garbage collector would call PDFium from some other thread.
        with _PDFIUM, closing(pdfium.PdfDocument(whole)) as document:
            for number in range(len(document)):
                with closing(document[number]) as page, closing(page.get_textpage()) as text:
                    pages.append(_page_text(text, pdfium))
    except pdfium.PdfiumError as error:
        raise NotTextError(f"{file.name}: this PDF is damaged or needs a password: {error}") from None
    kept, unmapped = [page for page in pages if page and page.strip()], pages.count(None)
    no_letters = "font does not say which letters it shows"
    if not kept:
        problem = f"this PDF's {no_letters};" if unmapped else "this PDF holds no text; if it is a scan,"
        raise NotTextError(f"{file.name}: {problem} run OCR on it first")
    if unmapped:
        file.note(f"{file.name}: skipped {plural(unmapped, 'page')} whose {no_letters}; OCR can read them")
    if blank := len(pages) - len(kept) - unmapped:
        file.note(f"{file.name}: found no text on {plural(blank, 'page')}, which may be pictures or scans")
    text = re.sub("[\x02\ufffe]", "-\n", "\n".join(kept))  # how PDFium gives a hyphen at a line's end
    yield _BREAK_IN_A_RUN.sub("", text)
