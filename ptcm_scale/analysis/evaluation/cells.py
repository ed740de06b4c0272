"""Split an evaluation file into rows of cells, detecting its delimiter."""

import math
import re
import unicodedata
from collections import Counter

from ptcm_scale.corpora import read_lines, split_rows
from ptcm_scale.errors import PtcmError

Row = tuple[int, list[str]]  # a line's number, and its cells

_SKIPPED_LINE = re.compile(r"\s*(?:#|//|:|```|\x1a*$|(?:</?\w+>\s*)+$)")


def number_in(cell: str) -> float | None:
    cell = unicodedata.normalize("NFKC", cell)
    if not re.fullmatch(r"[+\-−]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?", cell):
        return None
    value = float(cell.replace(",", ".").replace("−", "-"))
    return value if math.isfinite(value) else None


def _split(lines: list[tuple[int, str]], delimiter: str) -> list[Row]:
    rows = []
    for number, line in lines:
        own = delimiter or " " * line.startswith('"')
        cells = next(split_rows([line], own), (0, []))[1] if own else line.split()
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].startswith(("#", ": ")):
            rows.append((number, cells))
    return rows


def usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    return max(Counter(len(cells) for _, cells in rows).items(), key=lambda item: item[::-1], default=(0, 0))


def read_cells(path: str) -> list[Row]:
    every = list(enumerate(read_lines(path), 1))
    lines = [(number, line) for number, line in every if not _SKIPPED_LINE.match(line)]
    above = [(number, line.lstrip("# ")) for number, line in every[: lines[0][0] - 1 if lines else 0][-1:]]
    for delimiter in ("\t", ";", "|", ",", ""):
        sample = _split(lines[:200], delimiter)
        if sample and 2 * sum(len(cells) >= 3 for _, cells in sample) >= len(sample):
            # A comment just above the rows may name their columns.
            width = len(sample[0][1])
            header = [row for row in _split(above, delimiter) if delimiter and len(row[1]) == width]
            rated = [any(number_in(cell) is not None for cell in cells) for _, cells in (*header, sample[0])]
            return (header if rated == [False, True] else []) + _split(lines, delimiter)
    raise PtcmError(f"{path}: expected rows of two words and a rating, an analogy, or a word and its choices")
