"""The text of each row of CSV, TSV and their relatives."""

import importlib.util
import io
import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import NamedTuple

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record
from ptcm_scale.corpora.formats.text_field import (
    WHOLE_TEXT_FIELDS,
    NoTextFieldError,
    choose_field,
    field_key,
    is_prose,
    is_text_field_name,
)
from ptcm_scale.errors import PtcmError, option, plural

_DELIMITERS = ",\t;|"
_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_MAX_HEADER_ROW = 20  # the header must be among this many non-empty rows
_MAX_CELL_LINES = 1_000_000
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N"}
_R_HEADER = re.compile(r'"[^"\r\n]*"(?:([ \t,;])"[^"\r\n]*")*\r?\n"[^"\r\n]*"([ \t,;])')
_NUMBER = re.compile(r"[\d.,-]+")
_COLUMN_NAME = re.compile(r"(?:[^\W\d][\w.#/()%-]*(?: [\w.#/()%-]+){0,3})?")


def _private_csv_module() -> ModuleType:
    """A private copy of the csv reader, so that raising its cell size limit affects no other code."""
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    module.field_size_limit(1 << 27)
    return module


csv = _private_csv_module()


class TableLayout(NamedTuple):
    delimiter: str
    skipped: int  # rows above the data
    samples: dict[str, list[str]]  # by column name, or by number if there is no header
    from_r: bool = False  # written by R: the header has no cell for row names, and quotes are escaped as \"


def _is_stray_quote(row: list[str], lines: list[str], delimiter: str, width: int) -> bool:
    """Whether a quoted cell is really the text between two stray quotes, which swallowed cells or rows."""
    if width < 2 or (len(lines) == 1 and len(row) == width):
        return False
    split_lines = [line.split(delimiter) for line in lines if line.strip()]
    if delimiter in ",; ":  # these occur in prose too
        return (
            len(split_lines) > 2
            and all(len(cells) >= width and cells[0].isdecimal() for cells in split_lines)
            and all(int(b[0][-9:]) - int(a[0][-9:]) == 1 for a, b in itertools.pairwise(split_lines))
        )
    return all(len(cells) == width for cells in split_lines)


def split_rows(lines: Iterable[str], delimiter: str, name: str = "") -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and cells of each non-empty row.

    A line whose quotes make no sense as CSV is split at the delimiter: its quotes belong to its text.
    """
    source, number, width = iter(lines), 1, 0
    pushed_back: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := (pushed_back.popleft() if pushed_back else next(source, "")):
            taken.append(line)
            if len(taken) > _MAX_CELL_LINES:
                if 2 * sum(delimiter in line for line in taken) > len(taken):
                    raise csv.Error  # rows after a stray quote
                raise PtcmError(
                    f"{name}, line {number}: a record is over the limit of {_MAX_CELL_LINES:,} lines"
                )
            yield line

    while True:
        with suppress(csv.Error):
            reader = csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")
            for row in reader:
                if '"' in taken[0] and _is_stray_quote(row, taken, delimiter, width or len(row)):
                    break
                if any(cell.strip(" \t\xa0\x1a") for cell in row):
                    yield number, row
                    width = len(row)
                number += len(taken)
                taken.clear()
            else:
                return
        yield number, taken[0].rstrip("\r\n").split(delimiter)
        number += 1
        pushed_back.extendleft(reversed(taken[1:]))
        taken.clear()


def _width(row: list[str]) -> int:
    return max(i + 1 for i, cell in enumerate(row) if cell.strip() or not i)


def _layout(delimiter: str, skipped: int, names: list[str], rows: list[list[str]]) -> TableLayout:
    samples: dict[str, list[str]] = {}
    for i, name in enumerate(names):
        unique = name.strip() if name.strip() and name.strip() not in samples else f"{name.strip()}{i + 1}"
        unique = f"column {unique}" if unique != name.strip() and unique in names else unique
        samples[unique] = [row[i] for row in rows if i < len(row)]
    return TableLayout(delimiter, skipped, samples)


def _r_table_layout(lines: list[str]) -> TableLayout | None:
    """Detect the output of R's write.table, whose header is one cell short unless row names are omitted."""
    match = _R_HEADER.match("".join(lines[:2]))
    delimiter = match[2] if match else "\t" if "\t" in "".join(lines[1:2]) else " "
    quoted_names = re.fullmatch(r'"\w[\w.]*"(?: "\w[\w.]*")+\s*', "".join(lines[:1]))
    if not match and delimiter == " " and not quoted_names:
        return None
    header, *rows = [row for _, row in split_rows(_with_doubled_quotes(lines), delimiter)] or [[]]
    rows = rows[: -1 if len(rows) > 9 else None]  # the sample may end inside its last row
    named = all(len(row) == len(header) + 1 and (match or (header[1:] and row[0].isdigit())) for row in rows)
    unnamed = delimiter == " " and all(len(row) == len(header) for row in rows)
    if rows and all(map(_COLUMN_NAME.fullmatch, header)) and (named or unnamed):
        return _layout(delimiter, 1, [""] * named + header, rows)._replace(from_r=True)
    return None


def _with_doubled_quotes(lines: Iterable[str]) -> Iterator[str]:
    return (line.replace('\\"', '""') for line in lines)


def _unlike_its_cells(names: list[str], below: list[list[str]]) -> bool:
    """Whether a word stands over numbers or dates, or a phrase without a stop over whole sentences."""
    for i, name in enumerate(names):
        cells = [row[i].strip() for row in below if row[i:] and row[i].strip()]
        is_word, is_phrase = name[:1].isalpha() and name not in _MISSING, name[-1:].isalpha()
        if cells and is_word and all(cell[0].isdigit() for cell in cells):
            return True
        if len(cells) > 4 and is_phrase and len(name) < 40 and all(cell[-1] in ".!?" for cell in cells[:-1]):
            return True
    return False


def _is_header(names: list[str], above: list[list[str]], below: list[list[str]], by_number: bool) -> bool:
    """Whether `names` is a header rather than a row of data."""
    if sum(len(row) == len(names) > 1 and all(row) for row in above) > (0 if by_number else 2):
        return False
    columns = [[row[i].strip() for row in below if i < len(row) and row != names] for i in range(len(names))]
    pairs = list(zip(names, columns, strict=True))
    recurs_as_data = any(name and name in cells for name, cells in pairs)
    if recurs_as_data and not any(is_text_field_name(name) and name not in cells for name, cells in pairs):
        return False
    over_numbers = [name for name, cells in pairs if cells and all(map(_NUMBER.fullmatch, cells))]
    has_prose = any(is_prose([name]) for name in names)
    if over_numbers and all(map(_NUMBER.fullmatch, over_numbers)) and has_prose:
        return False
    return not by_number or (not has_prose and bool(over_numbers or any(map(is_text_field_name, names))))


def find_table(
    head: str, suffix: str, field: str | None, delimiters: str = _DELIMITERS
) -> TableLayout | None:
    """The layout of the table that `head` begins, or None if it is running text."""
    lines = list(itertools.islice(io.StringIO(head, newline=""), 400))
    named, by_number = suffix in _SUFFIXES and bool(head.strip()), (field or "").isdigit()
    if delimiters == _DELIMITERS and (layout := _r_table_layout(lines)):
        return layout
    best: tuple[tuple[float, ...], TableLayout] | None = None
    for delimiter in delimiters:
        if not named and field is None and delimiter not in "".join(lines[:40]):
            continue
        rows = [row for _, row in split_rows(lines, delimiter)]
        shapes = [(_width(row), len(row)) for row in rows]
        for at, header in enumerate(rows[:_MAX_HEADER_ROW]):
            below, names = rows[at + 1 :], [cell.strip() for cell in header]
            fitting = sum(filled <= len(header) <= cells for filled, cells in shapes[at + 1 :])
            agreement = fitting / max(len(below), 1)
            asked = field is not None and field_key(field) in map(field_key, names)
            # A number names a column only among others, as in the header that pandas gives unnamed ones.
            asked &= not by_number or (at == 0 and all(name.isdigit() or not name for name in names))
            usual = any(map(is_text_field_name, names))
            tidy = all(_COLUMN_NAME.fullmatch(name) for name in names) and sum(map(bool, names)) > 1
            wide = _width(header) > 1
            if wide and (named or asked):
                plain = tidy and not any(map(is_prose, zip(names)))
                likely = asked or usual or (agreement > 0.5 and (plain or _unlike_its_cells(names, below)))
            elif wide:
                # In running text a comma is followed by a space, and lines differ in their commas.
                tight = f"{delimiter} " not in lines[min(at, len(lines) - 1)]
                unlike_data = usual or any(_NUMBER.fullmatch(c) for row in below[:3] for c in row)
                likely = at < 5 and tidy and (tight or usual) and unlike_data and agreement > 0.9
            else:
                likely = (asked and at == 0) or (named and (asked or usual))
            rank = (asked, wide and agreement > 0.5, usual, -at, agreement, len(header))
            if likely and wide and not (asked and at == 0):
                likely = _is_header(names, rows[:at], below, by_number)
            if likely and (best is None or rank > best[0]):
                best = rank, _layout(delimiter, at + 1, names, below)
    if best:
        return best[1]
    return _headerless_layout(lines, named, delimiters) if named or by_number else None


def _headerless_layout(lines: list[str], named: bool, delimiters: str) -> TableLayout | None:
    """The layout of a table without a header, whose columns are named 1, 2 and so on."""
    for delimiter in sorted(delimiters, key=",".__eq__):  # prose has commas, so they come last
        rows = [row for _, row in split_rows(lines, delimiter)]
        if rows and len(rows[0]) > 1 and sum(len(row) == len(rows[0]) for row in rows) > 0.9 * len(rows):
            return _layout(delimiter, 0, [""] * len(rows[0]), rows)
    return _layout(",", 0, [""], [row for _, row in split_rows(lines, ",")]) if named else None


def read(file: DecodedFile, delimiters: str = _DELIMITERS) -> Iterator[Record] | None:
    layout = find_table(file.head, file.suffix, file.field, delimiters)
    return layout and _records(file, layout)


def _records(file: DecodedFile, layout: TableLayout) -> Iterator[str]:
    names, name, field = list(layout.samples), file.name, file.field
    if layout.skipped > 1:
        file.note(f"{name}: skipped {plural(layout.skipped - 1, 'line')} above the header")
    if field and field.isdigit() and field not in names and 1 <= int(field) <= len(names):
        file = file._replace(field=names[int(field) - 1])
    try:
        column = names.index(choose_field(layout.samples, file))
    except NoTextFieldError as error:
        raise NoTextFieldError(f"{error} ({option('plain')} reads it as running text)") from None
    missing, header = 0, None
    whole_texts = [
        names.index(name) for name in WHOLE_TEXT_FIELDS if name in names and names[column] == "text"
    ]
    lines = _with_doubled_quotes(file.lines()) if layout.from_r else file.lines()
    for i, (number, row) in enumerate(split_rows(lines, layout.delimiter, name)):
        file.limit.next_record()
        text = "".join(row[column : column + 1]) if len(names) > 1 else layout.delimiter.join(row)
        text = next((row[at] for at in whole_texts if row[at:] and row[at].strip() not in _MISSING), text)
        if i < layout.skipped or row == header:
            header = row
        elif len(names) > 1 and _width(row) > len(names):
            raise PtcmError(
                f"{name}, line {number}: {_width(row)} cells under {len(names)} columns; "
                f"a cell that holds {layout.delimiter!r} needs quotes"
            )
        elif text.strip() in _MISSING:
            missing += 1
        else:
            if file.columns:
                cells = itertools.zip_longest(names, row[: len(names)], fillvalue="")
                file.columns.current = {key: cell for key, cell in cells if key != names[column]}
            yield text
    if missing:
        file.note(f"{name}: skipped {plural(missing, 'row')} with no text in the field {names[column]!r}")
