"""Turn a column into groups, and find out whether they have an order."""

import bisect
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from ptcm_scale.errors import PtcmError, option, refuse, whole
from ptcm_scale.groups import dates
from ptcm_scale.groups.columns import Column, label_key
from ptcm_scale.runtime import Note

Bins = int | str | Sequence[int] | None
Order = Sequence[object] | bool | None
MAX_GROUPS = 1000

PERIODS: dict[str, Callable[[datetime], str]] = {
    "year": lambda date: f"{date.year:04}",
    "quarter": lambda date: f"{date.year:04}-Q{(date.month + 2) // 3}",
    "month": lambda date: date.isoformat()[:7],
    "week": lambda date: "{:04}-W{:02}".format(*date.isocalendar()),
    "day": lambda date: date.isoformat()[:10],
}
_NUMBER = re.compile(r"[-+]?\d{1,20}(\.\d+)?(e[-+]?\d\d?)?")
_YEAR_DOT_MONTH = re.compile(r"\d{4}\.(0?[1-9]|1[0-2])")
_LEADING_YEAR = re.compile(r"(\d{4})(?:s|[-/.]\d\d?\b.*)")
_MAX_WIDTH_IN_YEARS, _MAX_YEAR = 20, 3000  # wider or later bins are not meant for dates


class Grouping(NamedTuple):
    names: list[str]
    groups: np.ndarray  # each document's, or -1
    times: np.ndarray | None  # each document's place in the order, if there is one; dates are in years


def check_bins(bins: object) -> int | str | list[int] | None:
    if bins is None or isinstance(bins, str):
        return (
            bins
            if bins is None or bins in PERIODS
            else refuse("bins", bins, "numbers, or " + ", ".join(PERIODS))
        )
    if not isinstance(bins, Iterable):
        return whole("bins", bins)
    starts = [whole("bins", start, -(10**9), 10**9) for start in bins]
    if not starts or starts != sorted(set(starts)):
        refuse("bins", bins, "a width, or rising numbers at which groups begin")
    return starts


def _natural_key(label: str) -> tuple[tuple[float, str], ...]:
    """A natural sort key, so that chapter 2 comes before chapter 10."""
    parts = re.split(r"([0-9]+)", label_key(label))
    return tuple((float(part), "") if i % 2 else (np.inf, part) for i, part in enumerate(parts))


def _ranks(keys: Sequence) -> list[int]:
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    return [places[key] for key in keys]


def _numbers(labels: Sequence[str], setting: str) -> list[float] | None:
    """The labels as numbers, unless they are months written as 2020.9 and 2020.10."""
    if all(map(_YEAR_DOT_MONTH.fullmatch, labels)) and any(len(label) == 7 for label in labels):
        months = {label[5:] for label in labels}
        if "1" in months and "10" not in months and months & {"11", "12"}:
            problem = "seems to give months as decimals, in which 2020.1 is both January and October"
            raise PtcmError(f"{option(setting)} {problem}: write them as 2020-01")
        return None
    return list(map(float, labels)) if all(map(_NUMBER.fullmatch, labels)) else None


def _only_reading(
    readings: list[list[datetime]],
    key: Callable[[list[datetime]], object],
    labels: Sequence[str],
    setting: str,
) -> list[datetime]:
    """The dates, if it makes no difference to `key` which part is written first."""
    for other in (other for other in readings[1:] if key(other) != key(readings[0])):
        example, a, b = next(row for row in zip(labels, readings[0], other, strict=True) if row[1] != row[2])
        part = "month" if a.year == b.year else "year"
        problem = f"gives dates such as {example!r}, in which either the day or the {part} may come first"
        raise PtcmError(f"{option(setting)} {problem}: write them as 2020-12-31")
    return readings[0]


def positions(column: Column, setting: str) -> list[float] | None:
    """Where each value of a tidied column lies in their order, or None if they have none."""
    labels = column.values
    if column.ordered:
        return list(range(len(labels)))
    if numbers := _numbers(labels, setting):
        numbered = dates.numbered_dates(numbers)
        return list(map(dates.in_years, numbered[1])) if numbered else numbers
    if readings := dates.written_dates(labels):
        return list(map(dates.in_years, _only_reading(readings, _ranks, labels, setting)))
    if places := dates.calendar_places(labels):
        return list(places)
    if len({re.sub(r"[0-9]+", "0", label_key(label)) for label in labels}) == 1:  # as ch2 and ch10
        return list(_ranks(list(map(_natural_key, labels))))
    return None


def _binned(labels: list[str], bins: int | str | list[int], note: Note) -> tuple[list[str], list[float]]:
    """The name of each label's bin, and the label as a number."""

    def names(found: list[datetime]) -> list[str]:
        return list(map(PERIODS[bins if isinstance(bins, str) else "year"], found))

    numbers, found = _numbers(labels, "by"), None
    for_dates = isinstance(bins, str) or (
        bins <= _MAX_WIDTH_IN_YEARS if isinstance(bins, int) else bins[-1] < _MAX_YEAR
    )
    if numbers and for_dates and (numbered := dates.numbered_dates(numbers)):
        note(f"{option('by')} gives numbers that seem to be {numbered[0]}, so they are read as dates")
        found = numbered[1]
    elif not numbers and (readings := dates.written_dates(labels)):
        found = _only_reading(readings, names, labels, "by")
    elif not numbers and all(years := list(map(_LEADING_YEAR.fullmatch, labels))):  # as 1990s and 2019-20
        numbers = [float(year[1]) for year in years if year]
    if found and isinstance(bins, str):
        return names(found), list(map(dates.in_years, found))
    numbers = list(map(dates.in_years, found)) if found else numbers
    bins = 1 if bins == "year" and max(numbers or [0]) < _MAX_YEAR else bins
    if not numbers or isinstance(bins, str):
        odd = next(
            (label for label in labels if not _NUMBER.fullmatch(label) and not dates.is_date(label)),
            labels[0],
        )
        needed = "dates" if isinstance(bins, str) else "whole numbers or dates"
        raise PtcmError(f"{option('bins')} needs {needed}, and {option('by')} gives {odd[:40]!r}")
    wholes = [int(number // 1) for number in numbers]
    keys = [number // bins if isinstance(bins, int) else bisect.bisect(bins, number) for number in wholes]
    rising = sorted(zip(wholes, keys, strict=True))
    first, last = ({key: number for number, key in each} for each in (rising[::-1], rising))
    return [f"{first[k]}-{last[k]}" if first[k] < last[k] else str(first[k]) for k in keys], numbers


def _in_order(names: Sequence[str], order: Sequence[object]) -> list[float]:
    places = {label_key(str(name)): place for place, name in enumerate(order)}
    if isinstance(order, str) or len(places) < len(order) or not places.keys() >= set(map(label_key, names)):
        refuse("order", order, "a list that names each group once: " + ", ".join(sorted(set(names))[:20]))
    return [places[label_key(name)] for name in names]


def grouped(column: Column, bins: int | str | list[int] | None, order: Order, note: Note) -> Grouping:
    """The groups of a tidied column. `order` lists them in order, or is False if they have none."""
    if order is not None and not isinstance(order, Iterable) and order is not False:
        refuse("order", order, "a list of the groups, or False")
    times: list[float] | None = None
    names = column.values
    if bins is not None:
        names, times = _binned(names, bins, note)
    elif order is None and (times := positions(column, "by")) and not _numbers(names, "by"):
        spellings = dict(zip(times[::-1], names[::-1], strict=True))  # one date may be written in two ways
        names = [spellings[time] for time in times]
    if isinstance(order, Iterable):
        times = _in_order(names, order if isinstance(order, str) else list(order))
    elif bins is None and times and (numbered := dates.numbered_dates(_numbers(names, "by") or [0])):
        note(f"{option('by')} gives numbers that seem to be {numbered[0]}, so they are read as dates")
    places = dict(zip(names, times or _ranks(list(map(_natural_key, names))), strict=True))
    if len(places) > MAX_GROUPS:
        raise PtcmError(f"{option('by')} gives more than {MAX_GROUPS:,} groups: set {option('bins')}")
    numbers = {name: number for number, name in enumerate(sorted(places, key=places.__getitem__))}
    groups = np.array([*map(numbers.get, names), -1], np.int16)[column.codes]
    is_ordered = times is not None and order is not False
    return Grouping(
        list(numbers), groups, np.array([*(times or ()), 0.0])[column.codes] if is_ordered else None
    )
