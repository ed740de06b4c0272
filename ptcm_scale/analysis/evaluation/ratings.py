"""Find which columns of a file hold the word pairs and their ratings."""

import math
import re
from collections.abc import Mapping

import numpy as np

from ptcm_scale.analysis.evaluation.cells import Row, number_in
from ptcm_scale.corpora import field_key
from ptcm_scale.errors import PtcmError, option, plural
from ptcm_scale.runtime import log

_WORD_NAME = re.compile(r"(?:word|w|term|sentence|text|item|wort|concept)[12ab]|cue|target|response")
_RATING_NAMES = (
    "mean|average|^avg",
    "simlex|similarity|^sim$|^fsg$",
    "score|rating|relatedness|human|^gold$",
)
_NO_RATING = re.compile(r"^sd|sd$|std|dev|var|count|^n$|^num|rank|id$|index|label|class")
_UNRATED = re.compile(r"|[-–—?.]|nan?|#?n/a|null|none", re.IGNORECASE)
# A cell like this is a malformed number, not a column's name.
_BAD_NUMBER = re.compile(r"\d[.,]\d|^#.*[!?]$|^[-+]?inf(?:inity)?$|^\W*\d", re.IGNORECASE)
_MAX_CLASS_LABELS = 3


def is_word(cell: str) -> bool:
    return number_in(cell) is None and not _UNRATED.fullmatch(cell)


def _by_name(names: Mapping[int, str]) -> list[int]:
    """The ratings' column, or the single raters' columns, whose names differ by a number or a letter."""
    keys = {i: field_key(name) for i, name in names.items() if not _NO_RATING.search(field_key(name))}
    stems = {i: re.sub(r"\d+$|[ _.][a-z]$", "", names[i].lower()) for i in keys}
    raters = [i for i in keys if list(stems.values()).count(stems[i]) > 1]
    for pattern in _RATING_NAMES:
        if named := [i for i in keys if re.search(pattern, keys[i]) and i not in raters]:
            return named[:1]
    return raters if len({stems[i] for i in raters}) == 1 else []


def _by_values(columns: Mapping[int, np.ndarray]) -> list[int]:
    """The only column that is not a class label, or else the one that is the mean of the others."""
    whole = {i for i, values in columns.items() if not np.nansum(values % 1)}
    distinct = {i: len(set(values[~np.isnan(values)])) for i, values in columns.items()}
    graded = [i for i in columns if i not in whole or distinct[i] > _MAX_CLASS_LABELS]
    if len(graded) == 1 or len(columns) < 3:
        return graded if len(graded) == 1 else list(columns) * (len(columns) == 1)
    if len(whole) == len(columns) - 1:  # single raters give whole numbers
        return list(columns.keys() - whole)
    mean = np.mean(list(columns.values()), 0)
    return [i for i, values in columns.items() if np.allclose(values, mean, atol=0.051)][:1]


class Ratings:
    def __init__(self, path: str, rows: list[Row], numeric: list[int], worded: list[int]) -> None:
        rows = rows[next(i for i, (_, cells) in enumerate(rows) if len(cells) > 1) :]  # a title stands alone
        first = rows[0][1]
        names = [first[i] for i in numeric if i < len(first) and is_word(first[i])]
        header = first if any(not _BAD_NUMBER.search(name) for name in names) else []
        self._path, self._rows = path, [row for row in rows if row[1] != header]
        # R's header has no cell for the rows' numbers.
        self._header = [""] * (0 in numeric and 0 < len(header) == max(*numeric, *worded)) + header
        named = [i for i, name in enumerate(self._header) if _WORD_NAME.fullmatch(field_key(name))]
        variety = {i: len(set(self._cells(i))) for i in worded}
        varied = [i for i in worded if 2 * variety[i] > min(4, len(self._rows))]  # not part-of-speech tags
        self._words = next(columns for columns in (named, varied, worded) if len(columns) >= 2)[:2]
        self._values = {i: np.array(list(map(number_in, self._cells(i))), float) for i in numeric}
        counters = [i for i in numeric if i < self._words[0] and not np.nansum(self._values[i] % 1)]
        self._candidates = [i for i in numeric if i not in (*counters, *self._words)] or numeric

    def _cells(self, column: int) -> list[str]:
        return [cells[column] if column < len(cells) else "" for _, cells in self._rows]

    def _name(self, column: int) -> str:
        return "".join(self._header[column : column + 1]) or str(column + 1)

    def _columns(self, asked: str | None) -> list[int]:
        if asked is None:
            names = {i: self._header[i] for i in self._candidates if i < len(self._header)}
            chosen = _by_name(names) or _by_values({i: self._values[i] for i in self._candidates})
        else:
            chosen = [i for i in self._values if field_key(self._name(i)) == field_key(asked)][:1]
            chosen = chosen or [i for i in self._values if str(i + 1) == asked]
        if not chosen:
            listing = " and ".join(f"column {self._name(i)}" for i in self._candidates)
            problem = "say which is the rating with" if asked is None else f"{asked!r} is none of them, in"
            raise PtcmError(f"{self._path}: there are numbers in {listing}; {problem} {option('column')}")
        return chosen

    def read(self, asked: str | None) -> tuple[list[list[str]], list[float], str]:
        """The pairs, their ratings, and the name of the ratings' column."""
        path, chosen = self._path, self._columns(asked)
        name = "the mean of " * (len(chosen) > 1) + ", ".join(map(self._name, chosen))
        if len(self._candidates) > 1 and asked is None:
            others = [f"column {self._name(i)}" for i in self._candidates if i not in chosen]
            rest = f", and not {' or '.join(others[:2])}{' or another' * (len(others) > 2)}" * bool(others)
            rating = name if chosen[1:] else f"column {name}"
            log.warning(f"{path}: the rating is {rating}{rest}; see {option('column')}")
        items, ratings, unrated = [], [], []
        columns = map(self._cells, (*self._words, *chosen))
        for (line, cells), a, b, *given in zip(self._rows, *columns, strict=True):
            if any(map(is_word, given)):
                text = " ".join(cells)
                raise PtcmError(f"{path}, line {line}: expected two words and a rating, not {text!r}")
            if a and b and (found := [value for value in map(number_in, given) if value is not None]):
                items.append([a, b])
                ratings.append(round(math.fsum(found) / len(found), 12))  # equal means must tie
            else:
                unrated.append(line)
        if not items:
            raise PtcmError(f"{path}: no row has two words and a rating")
        if unrated:
            rows = plural(len(unrated), "row")
            log.warning(f"{path}: left out {rows} without a rating or a word, from line {unrated[0]}")
        tagged = all(re.fullmatch(r".+-[nvjar]", word) for pair in items for word in pair)  # as in MEN
        return [[word[:-2] for word in pair] for pair in items] if tagged else items, ratings, name
