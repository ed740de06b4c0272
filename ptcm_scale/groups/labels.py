"""Turn the documents' labels into ordered groups."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from ptcm_scale.errors import PtcmError, option, refuse, whole

Bins = int | Sequence[int] | None
MAX_GROUPS = 1000

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_YEAR = re.compile(r"(-?\d+)(?:\.0*)?|(\d{4})[-/.]\d\d?(?:[-/.].*)?|\d\d?[-/.]\d\d?[-/.](\d{4})(?:[ T].*)?")


def check_bins(bins: object) -> int | list[int] | None:
    if bins is None or not isinstance(bins, Iterable):
        return None if bins is None else whole("bins", bins)
    starts = [whole("bins", start, -(10**9), 10**9) for start in bins]
    if not starts or starts != sorted(set(starts)):
        refuse("bins", bins, "a width, or rising numbers at which groups begin")
    return starts


def _year(label: str) -> int:
    if not (match := _YEAR.fullmatch(label)) or len(number := next(filter(None, match.groups()))) > 15:
        problem = f"needs whole numbers or dates, and {option('by')} gives {label[:40]!r}"
        raise PtcmError(f"{option('bins')} {problem}")
    return int(number)


def _natural_key(label: str) -> list[tuple[float, str]]:
    """A natural sort key, so that chapter 2 comes before chapter 10."""
    parts = [label] if _NUMBER.fullmatch(label) else re.split(r"([0-9]+)", label)
    return [(float(part), "") if _NUMBER.fullmatch(part) else (np.inf, part) for part in parts]


def grouped(labels: Sequence[str], bins: int | list[int] | None) -> tuple[list[str], np.ndarray]:
    """The groups' names, and each document's group."""
    if bins is None:
        labels = [re.sub(r"^(-?\d+)\.0$", r"\1", label) for label in labels]  # a column with a gap is floats
        names = sorted(set(labels), key=lambda label: (_natural_key(label), label))
        numbers = {name: i for i, name in enumerate(names)}
        groups = np.array([numbers[label] for label in labels])
    else:
        years = np.array(list(map(_year, labels)))
        keys = years // bins if isinstance(bins, int) else np.searchsorted(bins, years, "right")
        groups = np.unique(keys, return_inverse=True)[1]
        by_group = (years[groups == i] for i in range(groups.max() + 1)[: MAX_GROUPS + 1])
        spans = [(own.min(), own.max()) for own in by_group]
        names = [f"{first}-{last}" if first < last else str(first) for first, last in spans]
    if len(names) > MAX_GROUPS:
        raise PtcmError(f"{option('by')} gives more than {MAX_GROUPS:,} groups: set {option('bins')}")
    return names, groups.astype(np.int16)
