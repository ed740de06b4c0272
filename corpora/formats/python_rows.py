"""The text of rows that are Python values: from JSON, from Arrow, or from the user's program."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record
from ptcm_scale.corpora.formats.text_field import (
    WHOLE_TEXT_FIELDS,
    NoTextFieldError,
    choose_field,
    is_text_field_name,
)
from ptcm_scale.errors import plural

_MAX_SAMPLE_ROWS = 1000
_MAX_SAMPLE_CHARACTERS = 1 << 22
_PIECED_FIELDS, _TWEET_FIELDS = {"text", "content"}, {path.partition(".")[0] for path in WHOLE_TEXT_FIELDS}
_SENTENCE = re.compile(r"\w \w*\w\w[.!?]$|(?:\S+ +){6}|\w\w[。，！？]|[一-鿿]{9}")


class ChosenField(NamedTuple):
    path: str  # of the field, with dots
    are_tokens: bool  # its lists hold words, and not sentences or paragraphs


def is_missing(value: object) -> bool:
    """Whether a value is None, NaN or pandas' NA."""
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ == "NAType"


def leaf_values(value: object, path: str = "", in_list: bool = False) -> Iterator[tuple[str, str, bool]]:
    """Yield each nested value's dotted path, its text, and whether it is an item of a list."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from leaf_values(inner, f"{path}.{key}" if path else str(key))
    elif isinstance(value, list | tuple | np.ndarray):
        for inner in value:
            yield from leaf_values(inner, path, True)
    elif not is_missing(value):
        yield path, str(value), in_list


def are_sentences(items: Sequence[str]) -> bool:
    """Whether items that should be tokens look like unsplit sentences."""
    long = sum(len(item.split()) > 2 for item in items)
    return 2 * long > len(items) or 5 * sum(bool(_SENTENCE.search(item)) for item in items) > len(items)


def sample_rows(rows: Iterator[object]) -> list[object]:
    first, size = [], 0
    for row in rows:
        first.append(row)
        size += sum(len(text) for _, text, _ in leaf_values(row))
        if len(first) == _MAX_SAMPLE_ROWS or size > _MAX_SAMPLE_CHARACTERS:
            break
    return first


def choose_text_field(first: Sequence[object], file: DecodedFile) -> ChosenField:
    samples, items = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for path, text, in_list in (found for row in first for found in leaf_values(row)):
        samples[path].append(text[:1000])
        items[path] += [text[:1000]] * in_list
    if len(first) == 1 and not file.named and file.field is None and _is_configuration(samples):
        raise NoTextFieldError(f"{file.name}: it holds settings, and no text")
    path = "" if list(samples) == [""] and not (file.field or "").isdigit() else choose_field(samples, file)
    values = items[path]
    phrases = sum(len(item.split()) > 1 or bool(re.search(r"\w\w\w[.!?]$|.{30}", item)) for item in values)
    are_tokens = 3 * phrases < len(values) and not are_sentences(values)
    return ChosenField(path, are_tokens)


def _is_configuration(samples: Mapping[str, list[str]]) -> bool:
    words = max((len(" ".join(texts).split()) for texts in samples.values()), default=0)
    return words < 20 and list(samples) != [""] and not any(map(is_text_field_name, samples))


def extract_records(rows: Iterable[object], chosen: ChosenField, file: DecodedFile) -> Iterator[Record]:
    missing = 0
    for row in rows:
        if file.columns:
            file.columns.current = others = dict[str, str]()
            for path, value, _ in leaf_values(row):
                if path != chosen.path:
                    others[path] = f"{others[path]}, {value}" if path in others else value
        if isinstance(row, dict) and isinstance(text := row.get(chosen.path), str):
            yield text
        elif texts := [text for path, text, _ in leaf_values(row) if path == chosen.path]:
            yield texts if chosen.are_tokens else "\n".join(texts)
        else:
            missing += 1
            yield from [""] * bool(file.columns and file.columns.keeps_missing)
    if missing:
        skipped = plural(missing, "record")
        file.note(f"{file.name}: skipped {skipped} without text in the field {chosen.path!r}")


def _at(value: object, path: str) -> object:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def with_whole_text(row: object) -> object:
    """A row whose text is one string, where it was cut short as in tweets, or in pieces as in Telegram."""
    if not isinstance(row, dict):
        return row
    for key in ("tweet", "data"):  # Twitter's archive and stream wrap each tweet
        if (
            isinstance(inner := row.get(key), dict)
            and "text" not in row
            and inner.keys() & {"text", "full_text"}
        ):
            row = {name: value for name, value in row.items() if name != key} | inner
    for key in row.keys() & _PIECED_FIELDS:
        if isinstance(pieces := row[key], list) and any(
            isinstance(_at(piece, "text"), str) for piece in pieces
        ):
            texts = [piece if isinstance(piece, str) else _at(piece, "text") for piece in pieces]
            is_typed = all(isinstance(piece, str) or _at(piece, "type") for piece in pieces)
            separator = "" if key == "text" and is_typed else "\n"  # Telegram's have their own spaces
            row = row | {key: separator.join(text for text in texts if isinstance(text, str))}
    for other in row["referenced_tweets"] if isinstance(row.get("referenced_tweets"), list) else ():
        if _at(other, "type") == "retweeted" and _at(other, "text"):  # as twarc flattens a retweet
            row = row | {"retweeted_status": {"text": _at(with_whole_text(other), "text")}}
    if ("text" in row or "id_str" in row or "source" in row) and not _TWEET_FIELDS.isdisjoint(row):
        wholes = (_at(row, path) for path in (*WHOLE_TEXT_FIELDS, "text"))
        return row | {"text": next((text for text in wholes if text and isinstance(text, str)), None)}
    return row


def read_rows(rows: Iterator[object], file: DecodedFile) -> Iterator[Record]:
    rows = map(with_whole_text, rows)
    if (file.field or "").isdigit():  # the number of a cell, in rows that are lists
        rows = (dict(enumerate(row, 1)) if isinstance(row, list) else row for row in rows)
    if first := sample_rows(rows):
        yield from extract_records(itertools.chain(first, rows), choose_text_field(first, file), file)
