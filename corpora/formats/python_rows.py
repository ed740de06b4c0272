"""The text of rows that are Python values: from JSON, from Arrow, or from the user's program."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record
from ptcm_scale.corpora.formats.text_field import NoTextFieldError, choose_field, is_usual_name, label_field
from ptcm_scale.errors import plural

_SAMPLED, _SAMPLED_CHARACTERS = 1000, 1 << 22
_SENTENCE = re.compile(r"\w \w*\w\w[.!?]$|(?:\S+ +){6}|\w\w[。，！？]|[一-鿿]{9}")


class ChosenField(NamedTuple):
    path: str  # of the field, with dots
    are_tokens: bool  # its lists hold words, and not sentences or paragraphs
    label: str | None  # the path of the field that labels a record


def is_missing(value: object) -> bool:
    """None, NaN, or pandas' NA."""
    return (
        value is None or (isinstance(value, float) and math.isnan(value)) or type(value).__name__ == "NAType"
    )


def _texts(value: object, path: str = "", listed: bool = False) -> Iterator[tuple[str, str, bool]]:
    """Each value's dotted path, its text, and whether it stands in a list of its like."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _texts(inner, f"{path}.{key}" if path else str(key))
    elif isinstance(value, list | tuple | np.ndarray):
        for inner in value:
            yield from _texts(inner, path, True)
    elif not is_missing(value):
        yield path, str(value), listed


def are_sentences(items: Sequence[str]) -> bool:
    """Whether what should be tokens was never split."""
    long = sum(len(item.split()) > 2 for item in items)
    return 2 * long > len(items) or 5 * sum(bool(_SENTENCE.search(item)) for item in items) > len(items)


def sample(rows: Iterator[object]) -> list[object]:
    first, size = [], 0
    for row in rows:
        first.append(row)
        size += sum(len(text) for _, text, _ in _texts(row))
        if len(first) == _SAMPLED or size > _SAMPLED_CHARACTERS:
            break
    return first


def choose(first: Sequence[object], file: DecodedFile) -> ChosenField:
    samples, items = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for path, text, listed in (found for row in first for found in _texts(row)):
        samples[path].append(text[:1000])
        items[path] += [text[:1000]] * listed
    if len(first) == 1 and not file.named and file.field is None and _is_configuration(samples):
        raise NoTextFieldError(f"{file.name}: it holds settings, and no text")
    path = "" if list(samples) == [""] and not (file.field or "").isdigit() else choose_field(samples, file)
    phrases = sum(
        len(item.split()) > 1 or bool(re.search(r"\w\w\w[.!?]$|.{30}", item)) for item in items[path]
    )
    return ChosenField(
        path, 3 * phrases < len(items[path]) and not are_sentences(items[path]), label_field(samples, file)
    )


def _is_configuration(samples: Mapping[str, list[str]]) -> bool:
    words = max((len(" ".join(texts).split()) for texts in samples.values()), default=0)
    return words < 20 and list(samples) != [""] and not any(map(is_usual_name, samples))


def records_in(rows: Iterable[object], chosen: ChosenField, file: DecodedFile) -> Iterator[Record]:
    missing = 0
    for row in rows:
        if file.labels:
            values = [text for path, text, _ in _texts(row) if path == chosen.label]
            file.labels.found[:] = [", ".join(values) or None]
        if isinstance(row, dict) and isinstance(text := row.get(chosen.path), str):
            yield text
        elif texts := [text for path, text, _ in _texts(row) if path == chosen.path]:
            yield texts if chosen.are_tokens else "\n".join(texts)
        else:
            missing += 1
    if missing:
        file.note(
            f"{file.name}: skipped {plural(missing, 'record')} without text in the field {chosen.path!r}"
        )


def read_rows(rows: Iterator[object], file: DecodedFile) -> Iterator[Record]:
    if (file.field or "").isdigit():  # the number of a cell, in rows that are lists
        rows = (dict(enumerate(row, 1)) if isinstance(row, list) else row for row in rows)
    if first := sample(rows):
        yield from records_in(itertools.chain(first, rows), choose(first, file), file)
