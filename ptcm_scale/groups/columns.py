"""The documents' columns, such as year and country, which are kept so that they can be grouped again."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.corpora import category_order, find_field, is_missing
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.store import Arrays

ColumnChoice = str | Iterable[object] | None  # a column's name, or a value for each document

_MISSING = {"", "nan", "NaN", "NaT", "None", "NULL", "null", "N/A", "n/a", "#N/A", "<NA>", "\\N"}
_MISSING |= {"__HIVE_DEFAULT_PARTITION__", "0000-00-00", "0000-00-00 00:00:00"}
_MISSING_NUMBER = re.compile(r"n/?a|nan|none|null|unknown|undated|n\.? ?d\.?|[-.?]", re.IGNORECASE)


def label_key(label: str) -> str:
    """A label without what does not show, or should not matter: its Unicode form, case and spacing."""
    label = re.sub(r"^(-?\d+)\.0$", r"\1", label.strip())  # a column of whole numbers with a gap is floats
    return " ".join(unicodedata.normalize("NFC", unicodedata.normalize("NFD", label).casefold()).split())


def _missing(values: Iterable[str]) -> set[str]:
    """The values that stand for none. Among codes of two letters, NA is Namibia or North America."""
    blank = {value for value in values if value.strip() in _MISSING}
    doubtful = {value for value in values if _MISSING_NUMBER.fullmatch(value.strip())}
    others = set(values) - blank - doubtful
    if others and all(re.search(r"\d", value) for value in others):
        return blank | doubtful
    has_codes = len(others) < 2 or any(re.fullmatch(r"[A-Z]{2}", value.strip()) for value in others)
    return blank if has_codes else blank | {"NA"}


class Column(NamedTuple):
    values: list[str]  # each distinct one, as it was written
    codes: np.ndarray  # each document's place in `values`, or -1
    ordered: bool = False  # the user gave the order of `values`

    @classmethod
    def of(cls, cells: Iterable[object], order: Sequence[str] | None = None) -> Self:
        order = order or category_order(cells) or ()
        places = {value: place for place, value in enumerate(order)}
        codes = [-1 if is_missing(cell) else places.setdefault(str(cell), len(places)) for cell in cells]
        return cls(list(places), np.array(codes, np.int32), len(places) == len(order) > 0)

    def recoded(self, values: Sequence[str | None]) -> "Column":
        """With another value, or None, in place of each."""
        renamed = Column.of(values)
        return Column(renamed.values, np.append(renamed.codes, np.int32(-1))[self.codes], self.ordered)

    def tidied(self) -> "Column":
        """Only the values that occur and are not missing, each in its commonest spelling."""
        counts = np.bincount(self.codes[self.codes >= 0], minlength=len(self.values)).tolist()
        used = Counter({value: count for value, count in zip(self.values, counts, strict=True) if count})
        missing, spellings, names = set() if self.ordered else _missing(used), dict[str, str](), {}
        for value, _ in used.most_common():
            if value not in missing:
                key, spelling = label_key(value), unicodedata.normalize("NFC", value.strip())
                names[value] = spellings.setdefault(key, key if key + ".0" == spelling else spelling)
        return self.recoded([names.get(value) for value in self.values])


class Columns(dict[str, Column]):
    @classmethod
    def stored_in(cls, arrays: Arrays) -> Self:
        listed, codes = json.loads(arrays["columns.values"].tobytes()), arrays["columns.codes"]
        arrays.require(codes.shape == (len(listed), len(arrays["documents.groups"])), "columns")
        pairs = zip(listed, codes, strict=True)
        return cls({name: Column(values, own, ordered) for (name, values, ordered), own in pairs})

    def as_arrays(self, documents: int) -> Mapping[str, np.ndarray]:
        listed = json.dumps([(name, column.values, column.ordered) for name, column in self.items()])
        codes = np.array([column.codes for column in self.values()], np.int32).reshape(-1, documents)
        return {"columns.values": np.frombuffer(listed.encode(), np.uint8), "columns.codes": codes}

    def name_of(self, asked: object, setting: str) -> str:
        if not isinstance(asked, str) or (name := find_field(asked, self)) is None:
            listing = ", ".join(map(repr, self)) or "there are none"
            raise PtcmError(f"{option(setting)} {asked!r} must name one of the columns: {listing}")
        return name

    def choose(self, choice: str | Iterable[object], setting: str, documents: int) -> str:
        """The name of a column. A list of values is added as one, under the name of its setting."""
        if isinstance(choice, str) or not isinstance(choice, Iterable):
            return self.name_of(choice, setting)
        self[setting] = Column.of(choice)
        if len(self[setting].codes) != documents:
            raise PtcmError(f"{setting} must be a column's name, or have one label for each of the texts")
        return setting
