"""The text of each row of CSV, TSV and their relatives."""

import importlib.util
import io
import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import NamedTuple

from ptcm_scale.corpora.formats.decoded import Decoded
from ptcm_scale.corpora.formats.fields import (
    NoTextFieldError,
    choose_field,
    field_key,
    is_prose,
    is_usual_name,
)
from ptcm_scale.errors import PtcmError, option, plural

_DELIMITERS = ",\t;|"
_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_LATEST_HEADER = 20  # rows with something in them that may stand above the header
_COLUMN_NAME = re.compile(r"(?:[^\W\d][\w.#/()%-]*(?: [\w.#/()%-]+){0,3})?")


def _own_csv_module() -> ModuleType:
    """The csv module's reader, with a longer limit on cells. On the shared module that would be global."""
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    module.field_size_limit(1 << 27)
    return module


csv = _own_csv_module()


class Layout(NamedTuple):
    delimiter: str
    skipped: int  # rows above the data
    samples: dict[str, list[str]]  # by column name, or by number if there is no header


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Rows with something in them, and their line numbers.

    A line whose quotes make no sense as CSV is split at the delimiter: its quotes belong to its text.
    """
    source, number = iter(lines), 1
    returned: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := (returned.popleft() if returned else next(source, "")):
            taken.append(line)
            yield line

    while True:
        try:
            for row in csv.reader(
                feed(), delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t"
            ):
                if any(cell.strip(" \t\xa0\x1a") for cell in row):
                    yield number, row
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            yield number, taken[0].rstrip("\r\n").split(delimiter)
            number += 1
            returned.extendleft(reversed(taken[1:]))
            taken.clear()


def _width(row: list[str]) -> int:
    return max(i + 1 for i, cell in enumerate(row) if cell.strip() or not i)


def _layout(delimiter: str, skipped: int, names: list[str], rows: list[list[str]]) -> Layout:
    samples: dict[str, list[str]] = {}
    for i, name in enumerate(names):
        unique = name.strip() if name.strip() and name.strip() not in samples else f"{name.strip()}{i + 1}"
        samples[unique] = [row[i] for row in rows if i < len(row)]
    return Layout(delimiter, skipped, samples)


def find_table(head: str, suffix: str, field: str | None) -> Layout | None:
    """The layout of the table that `head` begins, or None if it is running text."""
    lines = list(itertools.islice(io.StringIO(head, newline=""), 400))
    named = suffix in _SUFFIXES and bool(head.strip())
    best: tuple[tuple[float, ...], Layout] | None = None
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
            usual = any(map(is_usual_name, names))
            tidy = all(_COLUMN_NAME.fullmatch(name) for name in names) and sum(map(bool, names)) > 1
            wide = _width(header) > 1
            if wide and (named or asked):
                likely = asked or usual or (tidy and agreement > 0.5 and not any(map(is_prose, zip(names))))
            elif wide:
                # In running text a comma is followed by a space, and lines differ in their commas.
                tight = f"{delimiter} " not in lines[min(at, len(lines) - 1)]
                unlike_data = usual or any(re.fullmatch(r"[\d.,-]+", c) for row in below[:3] for c in row)
                likely = at < 5 and tidy and (tight or usual) and unlike_data and agreement > 0.9
            else:
                likely = (asked and at == 0) or (named and (asked or usual))
            rank = (asked, wide and agreement > 0.5, usual, -at, agreement, len(header))
            if likely and (best is None or rank > best[0]):
                best = rank, _layout(delimiter, at + 1, names, below)
    if best or not (named or (field or "").isdigit()):
        return best[1] if best else None
    return _headerless(lines, named)


def _headerless(lines: list[str], named: bool) -> Layout | None:
    """Columns are then called 1, 2 and so on."""
    for delimiter in "\t;|,":
        rows = [row for _, row in split_rows(lines, delimiter)]
        if rows and len(rows[0]) > 1 and sum(len(row) == len(rows[0]) for row in rows) > 0.9 * len(rows):
            return _layout(delimiter, 0, [""] * len(rows[0]), rows)
    return _layout(",", 0, [""], [row for _, row in split_rows(lines, ",")]) if named else None


def read(file: Decoded) -> Iterator[str] | None:
    layout = find_table(file.head, file.suffix, file.field)
    return layout and _records(file, layout)


def _records(file: Decoded, layout: Layout) -> Iterator[str]:
    names, name, field = list(layout.samples), file.name, file.field
    if field and field.isdigit() and field not in names and 1 <= int(field) <= len(names):
        file = file._replace(field=names[int(field) - 1])
    try:
        column = names.index(choose_field(layout.samples, file))
    except NoTextFieldError as error:
        raise NoTextFieldError(f"{error} ({option('plain')} reads it as running text)") from None
    short, header = 0, None
    for i, (number, row) in enumerate(split_rows(file.lines(), layout.delimiter)):
        if i < layout.skipped or row == header:
            header = row
        elif len(names) == 1:
            yield layout.delimiter.join(row)
        elif _width(row) > len(names):
            raise PtcmError(
                f"{name}, line {number}: {_width(row)} cells under {len(names)} columns; "
                f"a cell that holds {layout.delimiter!r} needs quotes"
            )
        elif column < len(row):
            yield row[column]
        else:
            short += 1
    if short:
        file.note(f"{name}: skipped {plural(short, 'row')} too short to have the field {names[column]!r}")
