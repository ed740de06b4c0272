"""Read evaluation files as people have them: ratings, analogies and multiple-choice tests."""

import math
import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from ptcm_scale.corpora import field_key, read_lines, split_rows
from ptcm_scale.errors import PtcmError

KINDS = ("similarity", "analogy", "choice")

Row = tuple[int, list[str]]  # a line's number, and its cells

_RATING_NAME = re.compile("simlex|score|similarity|rating|mean|human|relatedness")
_COLUMN_NAME = re.compile(r"word\d|(?:choice|option|distractor|alternative)[\da-e]|[b-e]|answer|correct|key")
_NAME = re.compile(r"(?!(?:nan?|n/a|null|none|inf|infinity)$)[^\W\d]", re.IGNORECASE)  # and no missing value
_ANSWER_NAME = re.compile("answer|correct|key")


class Dataset(NamedTuple):
    kind: str
    items: list[list[str]]  # a pair; a, b, c and the answer; or a word, its synonym and the wrong choices
    ratings: list[float]


def _number(cell: str) -> float | None:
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


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    return max(Counter(len(cells) for _, cells in rows).items(), key=lambda item: item[::-1], default=(0, 0))


def _table(path: str) -> list[Row]:
    numbered = enumerate(read_lines(path), 1)
    lines = [(n, line) for n, line in numbered if not re.match(r"\s*(#|//|:|```|\x1a*$)", line)]
    for delimiter in ("\t", ";", "|", ",", ""):
        width, rows = _usual_width(sample := _split(lines[:200], delimiter))
        if width >= 3 and 2 * rows >= len(sample):
            return _split(lines, delimiter)
    raise PtcmError(f"{path}: expected rows of two words and a rating, an analogy, or a word and its choices")


def _ratings(path: str, rows: list[Row], numeric: list[int], worded: list[int]) -> Dataset:
    def is_header(cells: list[str]) -> bool:
        return numeric[-1] < len(cells) and bool(_NAME.match(cells[numeric[-1]]))

    start = next(i for i, (_, cells) in enumerate(rows) if len(cells) > 1)  # a title stands alone
    header = rows[start][1] if is_header(rows[start][1]) else []
    named = [i for i in numeric if i < len(header) and _RATING_NAME.search(field_key(header[i]))]
    column = (named or [i for i in numeric if i > worded[1]] or numeric)[0]
    items, ratings = [], []
    for number, cells in (row for row in rows[start:] if row[1] != header):
        rating = _number(cells[column]) if max(column, worded[1]) < len(cells) else None
        if rating is None or not all(cells[i] for i in worded[:2]):
            raise PtcmError(
                f"{path}, line {number}: expected two words and a rating, not {' '.join(cells)!r}"
            )
        items.append([cells[i] for i in worded[:2]])
        ratings.append(rating)
    return Dataset("similarity", items, ratings)


def _answer_first(cells: list[str]) -> list[str] | None:
    """A question whose last cell gives the answer, as a word, a number or a letter."""
    word, *choices, key = cells
    labels = [{choice.casefold(), str(i + 1), chr(ord("a") + i)} for i, choice in enumerate(choices)]
    right = next((i for i, label in enumerate(labels) if key.casefold() in label), None)
    return None if right is None or len(choices) < 2 else [word, choices.pop(right), *choices]


def _questions(path: str, rows: list[Row], kind: str | None) -> Dataset:
    width = _usual_width(rows)[0]
    rows = rows[next(i for i, (_, cells) in enumerate(rows) if len(cells) >= min(width, 4)) :]
    names = [field_key(cell) for cell in rows[0][1]]
    header = names if sum(bool(_COLUMN_NAME.fullmatch(name)) for name in names) >= 2 else []
    rows = rows[bool(header) :]
    keyed = sum(len(cells) > 3 and _answer_first(cells) is not None for _, cells in rows) > 0.8 * len(rows)
    choosing = keyed or width != 4 or any(re.match("choice|option|distractor", name) for name in header)
    kind = kind or ("choice" if choosing else "analogy")
    answer = next((i for i, name in enumerate(header) if _ANSWER_NAME.match(name)), 1)
    items = []
    for number, cells in rows:
        item: list[str] | None = cells if len(cells) == 4 else None
        if kind == "choice" and len(cells) > max(2, answer):
            choices = [cell for i, cell in enumerate(cells) if i not in (0, answer) and cell != cells[answer]]
            item = _answer_first(cells) if keyed else [cells[0], cells[answer], *choices]
        if item is None or len(item) < 3 or not all(item):
            expected = "four words" if kind == "analogy" else "a word, its choices and the answer"
            raise PtcmError(f"{path}, line {number}: expected {expected}, not {' '.join(cells)!r}")
        items.append(item)
    if not items:
        raise PtcmError(f"{path}: there is nothing under its header")
    return Dataset(kind, items, [])


def read_dataset(path: str, kind: str | None = None) -> Dataset:
    rows = _table(path)
    width = _usual_width(rows)[0]
    full = [cells for _, cells in rows if len(cells) == width]
    numeric = [i for i in range(width) if np.mean([_number(row[i]) is not None for row in full]) >= 0.5]
    worded = [i for i in range(width) if i not in numeric]
    last_is_key = numeric == [width - 1] and width > 4 and all(_answer_first(cells) for cells in full[1:])
    if kind == "similarity" or (kind is None and numeric and not last_is_key):
        if not numeric or len(worded) < 2:
            raise PtcmError(f"{path}: expected rows of two words and a rating")
        return _ratings(path, rows, numeric, worded)
    return _questions(path, rows, kind)
