"""Read a column's values as dates, in the ways that people write and store them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?((?:\d\d){1,2})\b")
_QUARTER = re.compile(r"(\d{4})\W?Q([1-4])|Q([1-4])\W?(\d{4})", re.IGNORECASE)
_YEAR_AND_MONTH = re.compile(r"(\d{4})[-/._M](\d\d?)|(\d\d?)[-/._](\d{4})")
_SHORT_YEAR = re.compile(r"^([A-Za-z]{3})[-' ]+(\d\d)$")  # Excel's Jan-20
_EAST_ASIAN = re.compile(r"(\d)\s*[年月日년월일]\s*")
_UNIX_EPOCH, _EXCEL_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)


def _written(label: str, day_first: bool) -> datetime:
    """Time zones are ignored: a document belongs to the day that it names."""
    from dateutil.parser import parse

    with suppress(ValueError):
        return datetime.fromisoformat(label).replace(tzinfo=None)
    label = _EAST_ASIAN.sub(r"\1-", label).removesuffix("-")
    if match := _QUARTER.fullmatch(label):
        return datetime(int(match[1] or match[4]), 3 * int(match[2] or match[3]) - 2, 1)
    if match := _YEAR_AND_MONTH.fullmatch(label):
        return datetime(int(match[1] or match[4]), int(match[2] or match[3]), 1)
    if re.fullmatch(r"\d{4}", label):
        return datetime(int(label), 1, 1)
    label = _SHORT_YEAR.sub(r"1 \1 \2", label).replace("_", "-")
    day_first &= bool(_DAY_AND_MONTH.search(label))  # it would swap those of 2020/3/4 too
    date = parse(label, default=datetime(4, 1, 1), ignoretz=True, dayfirst=day_first)
    if date.year == 4:  # the default's: the label has no year
        raise ValueError(label)
    # Of a year with two digits, dateutil takes the nearest, but no document is from the future.
    is_future = date.year > datetime.now().year and str(date.year) not in label
    return date.replace(year=date.year - 100 * is_future)


def written_dates(labels: Sequence[str]) -> list[list[datetime]]:
    """Each way to read all the labels: none, one, or more if day, month and year can't be told apart."""
    matches = [match for match in map(_DAY_AND_MONTH.search, labels) if match]
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in matches)
    month_first = any(int(match[3]) > 12 for match in matches)
    orders = [False] if not matches else [day_first] if day_first != month_first else [False, True]
    try:
        readings = [[_written(label, order) for label in labels] for order in orders]
        if month_first and any(int(match[1]) > 12 for match in matches) and len(matches[0][4]) > 2:
            return []  # both orders in one column
        if matches and all(match[2] == "-" and len(match[4]) == 2 for match in matches):
            with suppress(ValueError):
                readings.append([datetime.strptime(label[:8], "%y-%m-%d") for label in labels])
        return readings
    except (ValueError, OverflowError):
        return []


def is_date(label: str) -> bool:
    return bool(written_dates([label]))


def calendar_places(labels: Sequence[str]) -> list[int] | None:
    """The labels' numbers if they are all names of months, or all of weekdays."""
    from dateutil.parser import parserinfo

    for number in (parserinfo().month, parserinfo().weekday):
        if None not in (places := [number(label.rstrip(".")) for label in labels]):
            return places
    return None


def _digits(form: str) -> Callable[[float], datetime]:
    return lambda number: datetime.strptime(f"{number:.0f}", form)


def _since(epoch: datetime, seconds: float) -> Callable[[float], datetime]:
    return lambda number: epoch + timedelta(seconds=number * seconds)


# What numbers stand for if they lie in a range. The first that fits is taken.
_NUMBERED_DATES = {
    "years and months": (1500_00, 2100_00, _digits("%Y%m")),
    "years, months and days": (1500_00_00, 2100_00_00, _digits("%Y%m%d")),
    "dates and times": (1500e10, 2100e10, _digits("%Y%m%d%H%M%S")),
    "Excel's day numbers": (1e4, 7e4, _since(_EXCEL_EPOCH, 86_400)),
    "seconds since 1970": (1e8, 4e9, _since(_UNIX_EPOCH, 1)),
    "milliseconds since 1970": (1e11, 4e12, _since(_UNIX_EPOCH, 1e-3)),
    "microseconds since 1970": (1e14, 4e15, _since(_UNIX_EPOCH, 1e-6)),
    "nanoseconds since 1970": (1e17, 4e18, _since(_UNIX_EPOCH, 1e-9)),
}


def numbered_dates(numbers: Sequence[float]) -> tuple[str, list[datetime]] | None:
    """What kind of dates the numbers seem to be, and those dates."""
    first, last = min(numbers), max(numbers)
    for kind, (low, high, read) in _NUMBERED_DATES.items():
        # Unix times may be of any day since 1970, or before, so the latest shows their unit.
        if low <= (last if "1970" in kind else first) and max(-first, last) < high:
            with suppress(ValueError):
                return kind, list(map(read, numbers))
    return None


def in_years(date: datetime) -> float:
    return date.year + (date - datetime(date.year, 1, 1)) / timedelta(366)
