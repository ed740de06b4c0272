"""Pairs and their ratings: which columns hold them."""

import math
import re
from collections.abc import Mapping

import numpy as np

from ptcm_scale.analysis.evaluation.cells import Row, number_in
from ptcm_scale.corpora import field_key
from ptcm_scale.errors import PtcmError, option, plural
from ptcm_scale.runtime import log

_WORD_NAME = re.compile(r"(?:word|w|term|sentence|text|item|wort|concept)[12ab]|cue|target|response")
_RATING_NAME = re.compile("simlex|score|^sim|rating|mean|average|^avg|human|relatedness|gold|^fsg$")
_SPREAD_NAME = re.compile(r"^sd|sd$|std|dev|var|count|^n$|^num|rank|^id$|index")
_RATER_NAME = re.compile(r"(?:rater|annotator|judge|subject|participant|rating|score|[rsap])?#?\d+")
_UNRATED = re.compile(r"|[-?.]|nan?|#?n/a|null|none", re.IGNORECASE)


def _is_name(cell: str) -> bool:
    return number_in(cell) is None and not _UNRATED.fullmatch(cell)


def _is_header(cells: list[str], numeric: list[int]) -> bool:
    """A first row whose rating is merely spoilt is none."""
    names = [cells[i] for i in numeric if i < len(cells) and _is_name(cells[i])]
    return any(
        not re.search(r"\d[.,]\d|^#.*[!?]$|^[-+]?inf(?:inity)?$|^\W*\d", name, re.IGNORECASE)
        for name in names
    )


def _by_name(names: Mapping[int, str]) -> list[int]:
    """The column of the ratings, or those of the single raters."""
    keys = {i: field_key(name) for i, name in names.items() if not _SPREAD_NAME.search(field_key(name))}
    raters = [i for i, key in keys.items() if _RATER_NAME.fullmatch(key)]
    named = [
        i for i, key in keys.items() if _RATING_NAME.search(key) and (i not in raters or len(raters) == 1)
    ]
    means = [i for i in named if re.search("mean|average|avg", keys[i])]
    return (means if len(means) == 1 else named[:1]) or (raters if len(raters) > 1 else [])


def _by_values(columns: Mapping[int, list[float]]) -> list[int]:
    """The only one that is graded, or the mean of the others. Labels and single raters give whole numbers."""
    graded = [i for i, values in columns.items() if not all(value.is_integer() for value in values)]
    if len(columns) > 2 and len(graded) != 1 and len(set(map(len, columns.values()))) == 1:
        mean = np.mean(list(columns.values()), 0)
        return [i for i, values in columns.items() if np.allclose(values, mean, atol=0.051)][:1]
    return graded if len(graded) == 1 else list(columns) * (len(columns) == 1)


def read_ratings(
    path: str, rows: list[Row], numeric: list[int], worded: list[int], asked: str | None
) -> tuple[list[list[str]], list[float], str]:
    """The pairs, their ratings, and the name of the ratings' column."""
    rows = rows[next(i for i, (_, cells) in enumerate(rows) if len(cells) > 1) :]  # a title stands alone
    first = rows[0][1]
    header = first if _is_header(first, [i for i in numeric if i > worded[1]] or numeric) else []
    rows = [row for row in rows if row[1] != header]
    words = [i for i, name in enumerate(header) if _WORD_NAME.fullmatch(field_key(name))]
    words = words[:2] if len(words) >= 2 else worded[:2]
    candidates = [i for i in numeric if i > words[1]] or [i for i in numeric if i not in words]
    labels = {
        i: repr(header[i]) if i < len(header) and header[i] else str(i + 1)
        for i in range(max(*numeric, len(header)) + 1)
    }
    if asked is not None:
        chosen = [i for i in numeric if i < len(header) and field_key(header[i]) == field_key(asked)]
        chosen = chosen[:1] or [i for i in numeric if str(i + 1) == asked]
    else:
        values = {
            i: [v for _, c in rows if i < len(c) and (v := number_in(c[i])) is not None] for i in candidates
        }
        names = {i: header[i] for i in numeric if i < len(header) and i not in words}
        chosen = _by_name(names) or _by_values(values)
    if not chosen:
        listing = " and ".join(f"column {labels[i]}" for i in candidates)
        problem = "say which is the rating with" if asked is None else f"{asked!r} is none of them, in"
        raise PtcmError(f"{path}: there are numbers in {listing}; {problem} {option('column')}")
    column = "the mean of " * (len(chosen) > 1) + ", ".join(labels[i] for i in chosen)
    if len(candidates) > 1 and asked is None:
        others = [labels[i] for i in candidates if i not in chosen]
        rest = f", and not {', '.join(others[:3])}{', ...' * (len(others) > 3)}" * bool(others)
        log.warning(
            f"{path}: the rating is {'' if chosen[1:] else 'column '}{column}{rest}; see {option('column')}"
        )
    items, ratings, unrated = [], [], []
    for line, cells in rows:
        pair, given = ([cells[i] if i < len(cells) else "" for i in part] for part in (words, chosen))
        found = [value for value in map(number_in, given) if value is not None]
        if any(map(_is_name, given)):
            raise PtcmError(f"{path}, line {line}: expected two words and a rating, not {' '.join(cells)!r}")
        if found and all(pair):
            items.append(pair)
            ratings.append(round(math.fsum(found) / len(found), 12))  # equal means must tie
        else:
            unrated.append(line)
    if not items:
        raise PtcmError(f"{path}: no row has two words and a rating")
    if unrated:
        log.warning(
            f"{path}: left out {plural(len(unrated), 'row')} without a rating or a word, from line {unrated[0]}"
        )
    if all(
        re.fullmatch(r".+-[nvjar]", word) for pair in items for word in pair
    ):  # a part of speech, as in MEN
        items = [[word[:-2] for word in pair] for pair in items]
    return items, ratings, column.replace("'", "")
