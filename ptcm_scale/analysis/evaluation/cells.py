"""An evaluation file as rows of cells, whatever separates them."""

import math
import re
import unicodedata
from collections import Counter

from ptcm_scale.corpora import read_lines, split_rows
from ptcm_scale.errors import PtcmError

Row = tuple[int, list[str]]  # a line's number, and its cells

_NO_ROW = re.compile(r"\s*(?:#|//|:|```|\x1a*$|(?:</?\w+>\s*)+$)")


def number_in(cell: str) -> float | None:
    cell = unicodedata.normalize("NFKC", cell)
    if not re.fullmatch(r"[+\-−]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?", cell):
        return None
    value = float(cell.replace(",", ".").replace("−", "-"))
    return value if math.isfinite(value) else None


def _split(lines: list[tuple[int, str]], delimiter: str) -> list[Row]:
    rows = []
    for number, line in lines:
        cells = next(split_rows([line], delimiter), (0, []))[1] if delimiter else line.split()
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
    lines = [(number, line) for number, line in enumerate(read_lines(path), 1) if not _NO_ROW.match(line)]
    for delimiter in ("\t", ";", "|", ",", ""):
        sample = _split(lines[:200], delimiter)
        if sample and 2 * sum(len(cells) >= 3 for _, cells in sample) >= len(sample):
            return _split(lines, delimiter)
    raise PtcmError(f"{path}: expected rows of two words and a rating, an analogy, or a word and its choices")
