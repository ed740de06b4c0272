"""Read evaluation files in their common layouts: ratings, analogies and multiple-choice tests."""

import re
from typing import NamedTuple

from ptcm_scale.analysis.evaluation.cells import Row, number_in, read_cells, usual_width
from ptcm_scale.analysis.evaluation.ratings import Ratings, is_word
from ptcm_scale.corpora import are_sentences, field_key
from ptcm_scale.errors import PtcmError

KINDS = ("similarity", "analogy", "choice")

_COLUMN_NAME = re.compile(r"word\d|(?:choice|option|distractor|alternative)[\da-e]|[b-e]|answer|correct|key")
_TERM_NAME = re.compile(r"word[1-4]|target|answer|expected")
_GROUP_NAME = re.compile("|id|index|type|category|section|relation|subject|unnamed0")
_ANSWER_NAME = re.compile("answer|correct|key")


class Dataset(NamedTuple):
    kind: str  # one of KINDS, or sentences: the similarity of whole texts
    items: list[list[str]]  # a pair; a, b, c and the answer; or a word, its synonym and the wrong choices
    ratings: list[float]
    column: str | None = None  # the name of the ratings' column


def _answer_first(cells: list[str]) -> list[str] | None:
    """[word, answer, *others] from a row whose last cell is the answer's word, number or letter."""
    word, *choices, key = cells
    labels = [{choice.casefold(), str(i + 1), chr(ord("a") + i)} for i, choice in enumerate(choices)]
    right = next((i for i, label in enumerate(labels) if key.casefold() in label), None)
    return None if right is None or len(choices) < 2 else [word, choices.pop(right), *choices]


def _questions(path: str, rows: list[Row], kind: str | None) -> Dataset:
    width = usual_width(rows)[0]
    rows = rows[next(i for i, (_, cells) in enumerate(rows) if len(cells) >= min(width, 4)) :]
    names = [field_key(cell) for cell in rows[0][1]]
    header = names if sum(bool(_COLUMN_NAME.fullmatch(name)) for name in names) >= 2 else []
    rows = rows[bool(header) :]
    kept = [i for i, name in enumerate(header) if not _GROUP_NAME.fullmatch(name)]
    if {"word1", "word2", "word3"} <= set(header):
        kind, terms = kind or "analogy", [i for i, name in enumerate(header) if _TERM_NAME.fullmatch(name)]
        kept = terms if kind == "analogy" and len(terms) == 4 else kept
    if header and len(kept) < len(header):
        rows = [(line, [cells[i] for i in kept if i < len(cells)]) for line, cells in rows]
        header, width = [header[i] for i in kept], len(kept)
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


def _is_numeric(rows: list[Row], column: int) -> bool:
    cells = [cells[column] for _, cells in rows[:2000] if column < len(cells)]
    return sum(number_in(cell) is not None for cell in cells) >= max(1, sum(map(is_word, cells)))


def read_dataset(path: str, kind: str | None = None, column: str | None = None) -> Dataset:
    rows = read_cells(path)
    width = usual_width(rows)[0]
    full = [cells for _, cells in rows if len(cells) == width]
    numeric = [i for i in range(max(len(cells) for _, cells in rows)) if _is_numeric(rows, i)]
    worded = [i for i in range(width) if i not in numeric]
    last_is_key = numeric == [width - 1] and width > 4 and all(_answer_first(cells) for cells in full[1:])
    # Before four words, numbers only count the rows or name their group.
    only_labels = len(worded) >= 4 and all(i < worded[-4] and full[-1][i].isdigit() for i in numeric)
    if kind in ("analogy", "choice") or (kind is None and (last_is_key or only_labels or not numeric)):
        if only_labels and numeric and number_in(full[0][numeric[0]]) is not None:  # there is no header
            rows = [(line, cells[numeric[-1] + 1 :]) for line, cells in rows]
        return _questions(path, rows, kind)
    if not numeric or len(worded) < 2:
        raise PtcmError(f"{path}: expected rows of two words and a rating")
    items, ratings, name = Ratings(path, rows, numeric, worded).read(column)
    sentences = are_sentences([text for pair in items for text in pair])
    return Dataset("sentences" if sentences else "similarity", items, ratings, name)
