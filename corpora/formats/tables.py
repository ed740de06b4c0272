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
    NoTextFieldError,
    choose_field,
    field_key,
    is_prose,
    is_usual_name,
    label_field,
)
from ptcm_scale.errors import PtcmError, option, plural

_DELIMITERS = ",\t;|"
_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_LATEST_HEADER = 20  # rows with something in them that may stand above the header
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N"}
_R_HEADER = re.compile(r'"[^"\r\n]*"(?:([ \t,;])"[^"\r\n]*")*\r?\n"[^"\r\n]*"([ \t,;])')
_NUMBER = re.compile(r"[\d.,-]+")
_COLUMN_NAME = re.compile(r"(?:[^\W\d][\w.#/()%-]*(?: [\w.#/()%-]+){0,3})?")


def _own_csv_module() -> ModuleType:
    """The csv module's reader, with a longer limit on cells. On the shared module that would be global."""
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    module.field_size_limit(1 << 27)
    return module


csv = _own_csv_module()


class TableLayout(NamedTuple):
    delimiter: str
    skipped: int  # rows above the data
    samples: dict[str, list[str]]  # by column name, or by number if there is no header
    from_r: bool = False  # the header has no cell for the rows' names, and a quote in a cell is \"


def _swallows_rows(row: list[str], lines: list[str], delimiter: str, width: int) -> bool:
    """Whether what was read as one quoted cell is rather a stray quote, up to another one."""
    if width < 2 or (len(lines) == 1 and len(row) == width):
        return False
    apart = [line.split(delimiter) for line in lines if line.strip()]
    if delimiter in ",; ":  # these stand in prose too
        return (
            len(apart) > 2
            and all(len(cells) >= width and cells[0].isdecimal() for cells in apart)
            and all(int(b[0][-9:]) - int(a[0][-9:]) == 1 for a, b in itertools.pairwise(apart))
        )
    return all(len(cells) == width for cells in apart)


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Rows with something in them, and their line numbers.

    A line whose quotes make no sense as CSV is split at the delimiter: its quotes belong to its text.
    """
    source, number, width = iter(lines), 1, 0
    returned: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := (returned.popleft() if returned else next(source, "")):
            taken.append(line)
            yield line

    while True:
        with suppress(csv.Error):
            for row in csv.reader(
                feed(), delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t"
            ):
                if '"' in taken[0] and _swallows_rows(row, taken, delimiter, width or len(row)):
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
        returned.extendleft(reversed(taken[1:]))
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


def _from_r(lines: list[str]) -> TableLayout | None:
    """What write.table writes: its header is a cell short, unless the rows' names were left out."""
    match = _R_HEADER.match("".join(lines[:2]))
    delimiter = match[2] if match else "\t" if "\t" in "".join(lines[1:2]) else " "
    if not match and (
        delimiter == " " and not re.fullmatch(r'"\w[\w.]*"(?: "\w[\w.]*")+\s*', "".join(lines[:1]))
    ):
        return None
    header, *rows = [row for _, row in split_rows(_with_doubled_quotes(lines), delimiter)] or [[]]
    rows = rows[: -1 if len(rows) > 9 else None]  # the sample may end inside its last row
    named = all(len(row) == len(header) + 1 and (match or (header[1:] and row[0].isdigit())) for row in rows)
    if (
        rows
        and all(map(_COLUMN_NAME.fullmatch, header))
        and (named or (delimiter == " " and all(len(row) == len(header) for row in rows)))
    ):
        return _layout(delimiter, 1, [""] * named + header, rows)._replace(from_r=True)
    return None


def _with_doubled_quotes(lines: Iterable[str]) -> Iterator[str]:
    return (line.replace('\\"', '""') for line in lines)


def _is_header(names: list[str], above: list[list[str]], below: list[list[str]], by_number: bool) -> bool:
    """Whether a row that could name the columns is no mere row of data."""
    if sum(len(row) == len(names) > 1 and all(row) for row in above) > (0 if by_number else 2):
        return False
    columns = [[row[i].strip() for row in below if i < len(row) and row != names] for i in range(len(names))]
    if any(name and name in cells for name, cells in zip(names, columns, strict=True)) and not any(
        is_usual_name(name) and name not in cells for name, cells in zip(names, columns, strict=True)
    ):
        return False
    over_numbers = [
        name
        for name, cells in zip(names, columns, strict=True)
        if cells and all(map(_NUMBER.fullmatch, cells))
    ]
    if over_numbers and all(map(_NUMBER.fullmatch, over_numbers)) and any(map(is_prose, zip(names))):
        return False
    return not by_number or (
        not any(map(is_prose, zip(names))) and bool(over_numbers or any(map(is_usual_name, names)))
    )


def find_table(head: str, suffix: str, field: str | None) -> TableLayout | None:
    """The layout of the table that `head` begins, or None if it is running text."""
    lines = list(itertools.islice(io.StringIO(head, newline=""), 400))
    named, by_number = suffix in _SUFFIXES and bool(head.strip()), (field or "").isdigit()
    if layout := _from_r(lines):
        return layout
    best: tuple[tuple[float, ...], TableLayout] | None = None
    for delimiter in _DELIMITERS:
        if not named and field is None and delimiter not in "".join(lines[:40]):
            continue
        rows = [row for _, row in split_rows(lines, delimiter)]
        shapes = [(_width(row), len(row)) for row in rows]
        for at, header in enumerate(rows[:_LATEST_HEADER]):
            below, names = rows[at + 1 :], [cell.strip() for cell in header]
            fitting = sum(filled <= len(header) <= cells for filled, cells in shapes[at + 1 :])
            agreement = fitting / max(len(below), 1)
            asked = field is not None and field_key(field) in map(field_key, names)
            # A number names a column only among others, as in the header that pandas gives unnamed ones.
            asked &= not by_number or (at == 0 and all(name.isdigit() or not name for name in names))
            usual = any(map(is_usual_name, names))
            tidy = all(_COLUMN_NAME.fullmatch(name) for name in names) and sum(map(bool, names)) > 1
            wide = _width(header) > 1
            if wide and (named or asked):
                likely = asked or usual or (tidy and agreement > 0.5 and not any(map(is_prose, zip(names))))
            elif wide:
                # In running text a comma is followed by a space, and lines differ in their commas.
                tight = f"{delimiter} " not in lines[min(at, len(lines) - 1)]
                unlike_data = usual or any(_NUMBER.fullmatch(c) for row in below[:3] for c in row)
                likely = at < 5 and tidy and (tight or usual) and unlike_data and agreement > 0.9
            else:
                likely = (asked and at == 0) or (named and (asked or usual))
            rank = (asked, wide and agreement > 0.5, usual, -at, agreement, len(header))
            likely = likely and (
                not wide or (asked and at == 0) or _is_header(names, rows[:at], below, by_number)
            )
            if likely and (best is None or rank > best[0]):
                best = rank, _layout(delimiter, at + 1, names, below)
    if best or not (named or by_number):
        return best[1] if best else None
    return _headerless(lines, named)


def _headerless(lines: list[str], named: bool) -> TableLayout | None:
    """Columns are then called 1, 2 and so on."""
    for delimiter in "\t;|,":
        rows = [row for _, row in split_rows(lines, delimiter)]
        if rows and len(rows[0]) > 1 and sum(len(row) == len(rows[0]) for row in rows) > 0.9 * len(rows):
            return _layout(delimiter, 0, [""] * len(rows[0]), rows)
    return _layout(",", 0, [""], [row for _, row in split_rows(lines, ",")]) if named else None


def read(file: DecodedFile) -> Iterator[Record] | None:
    layout = find_table(file.head, file.suffix, file.field)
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
    missing, header, label = 0, None, label_field(names, file)
    lines = _with_doubled_quotes(file.lines()) if layout.from_r else file.lines()
    for i, (number, row) in enumerate(split_rows(lines, layout.delimiter)):
        if i < layout.skipped or row == header:
            header = row
        elif len(names) > 1 and _width(row) > len(names):
            raise PtcmError(
                f"{name}, line {number}: {_width(row)} cells under {len(names)} columns; "
                f"a cell that holds {layout.delimiter!r} needs quotes"
            )
        elif (
            text := "".join(row[column : column + 1]) if names[1:] else layout.delimiter.join(row)
        ).strip() in _MISSING:
            missing += 1
        else:
            if file.labels and label is not None:
                value = "".join(row[names.index(label) :][:1]).strip()
                file.labels.found[:] = [value or None]  # "NA" may well be Namibia
            yield text
    if missing:
        file.note(f"{name}: skipped {plural(missing, 'row')} with no text in the field {names[column]!r}")
