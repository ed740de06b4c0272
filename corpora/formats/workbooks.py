"""The text of each row of Excel's and OpenDocument's workbooks. Each sheet is read as a CSV file would be."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO

from ptcm_scale.corpora.archives import BLOCK_BYTES, unpacked_xml_bytes
from ptcm_scale.corpora.formats import tables
from ptcm_scale.corpora.formats.decoded_file import DecodedFile, NotTextError, Record
from ptcm_scale.corpora.formats.text_field import NoTextFieldError

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_BYTES_PER_CELL = 8  # with the copies that the limit allows for, what calamine needs


def _grid_cells(data: IO[bytes]) -> int:
    """calamine holds a sheet's whole grid, and aborts the process if one far cell makes that too large."""
    most = 0
    with zipfile.ZipFile(data) as archive:
        for name in filter(re.compile(r"worksheets/[^/]*\.xml$").search, archive.namelist()):
            rows = columns = 0
            with archive.open(name) as sheet:
                while block := sheet.read(BLOCK_BYTES):
                    for letters, row in (cells := _FILLED_CELL.findall(block))[-1:]:
                        rows = max(rows, int(row))
                        letters = max({cell[0] for cell in cells}, key=lambda own: (len(own), own))
                        columns = max(columns, sum((c - 64) * 26**i for i, c in enumerate(letters[::-1])))
            most = max(most, rows * columns)
    return most


def _cell_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _sheets(data: IO[bytes], file: DecodedFile) -> Iterator[tuple[str, str]]:
    from python_calamine import CalamineError, CalamineWorkbook

    file.limit.check(unpacked_xml_bytes(data), is_collection=True)
    file.limit.check(
        _BYTES_PER_CELL * _grid_cells(data) if zipfile.is_zipfile(data) else 0, is_collection=True
    )
    data.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(data)
        for name in book.sheet_names:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            csv.writer(table := io.StringIO()).writerows(map(_cell_text, row) for row in rows)
            yield name, table.getvalue()
    except CalamineError as error:
        problem = (
            f"this is an old Word document, or an Excel file that is damaged or needs a password ({error})"
        )
        raise NotTextError(f"{file.name}: {problem}; save or convert it as plain text first") from None


def read(data: IO[bytes], file: DecodedFile) -> Iterator[Record]:
    problems, found = [], False
    for name, table in _sheets(data, file):
        sheet = file._replace(name=f"{file.name}: sheet {name!r}", suffix=".csv", head=table[: 1 << 16])
        try:
            records = tables.read(sheet._replace(blocks=iter([table.encode(errors="replace")])), ",")
            yield from records or ()
            found |= bool(records)
        except NoTextFieldError as error:
            problems.append(error)
    if not found:
        raise problems[0] if problems else NotTextError(f"{file.name}: this workbook is empty")
    for problem in problems:
        file.note(f"{problem}; so that sheet is skipped")
