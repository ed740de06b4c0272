"""Documents with their columns: their other fields, and what their paths say."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple, cast
from urllib.parse import unquote

from ptcm_scale.corpora import python_inputs
from ptcm_scale.corpora.formats.decoded_file import RowColumns
from ptcm_scale.corpora.formats.text_field import find_field
from ptcm_scale.corpora.reader import InputReader, ReadingOptions, join_records
from ptcm_scale.corpora.text_source import Source, Texts, TextSource
from ptcm_scale.corpora.tokenize.scanner import RESET
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.runtime import Progress

PATH_COLUMNS = ("folder", "file")

_PARTITION = re.compile(r"([^=]+)=(.*)")  # a folder as Hive and Spark name it
_SUFFIX = re.compile(r"\.[A-Za-z]\w*(\.(gz|bz2|xz|zstd?))?$")


class Document(NamedTuple):
    text: str
    columns: dict[str, str]
    input: str  # the name of its file, or "texts"
    number: int  # among the records of that input


def category_order(values: object) -> list[str] | None:
    """The categories of an ordered Categorical of pandas, or of an Enum of Polars."""
    kind = getattr(values, "dtype", None)
    is_ordered = getattr(kind, "ordered", False) or type(kind).__name__ == "Enum"
    return list(map(str, kind.categories)) if kind is not None and is_ordered else None


def _shortest_distinct(paths: Sequence[tuple[str, ...]]) -> list[str]:
    """The same number of last parts of each path: the fewest that tell the paths apart."""
    depth = next(n for n in itertools.count(1) if len({path[-n:] for path in paths}) == len(set(paths)))
    return ["/".join(_PARTITION.sub(r"\2", part) for part in path[-depth:]) for path in paths]


def path_labels(inputs: Sequence[str]) -> dict[str, list[str]]:
    """For each of PATH_COLUMNS, a label for each input. Two files or folders never share one."""
    paths = [PurePath(os.path.abspath(name)).parts for name in inputs]
    stems = [(*path[:-1], _SUFFIX.sub("", path[-1])) for path in paths]
    files = stems if len(set(stems)) == len(set(paths)) else paths
    return {"folder": _shortest_distinct([path[:-1] for path in paths]), "file": _shortest_distinct(files)}


def _partitions(name: str) -> dict[str, str]:
    matches = map(_PARTITION.fullmatch, PurePath(name).parts[:-1])
    return {unquote(match[1]): unquote(match[2]) for match in matches if match}


def _check_column(by: str, names: dict[str, str], input: str, has_paths: bool) -> None:
    if find_field(by, names) or (has_paths and by in PATH_COLUMNS):
        return
    if not names:
        raise PtcmError(
            f"{input}: it has no fields, so {option('by')} cannot be {by!r}: choose folder or file"
        )
    listing = ", ".join(map(repr, names))
    raise PtcmError(f"{input}: {option('by')} {by!r} must name one of its fields: {listing}")


def read_documents(
    source: Source | None,
    texts: Texts | None,
    by: str | None,
    options: ReadingOptions,
    row: RowColumns,
    progress: Progress,
) -> Iterator[Document]:
    """Every input must have the column `by`."""
    reader = InputReader(options, RESET, progress)
    reader.columns = row
    if texts is not None and source is None:
        frame = cast(Any, texts)
        for name in frame.columns if hasattr(frame, "dtypes") and hasattr(frame, "columns") else ():
            if order := category_order(frame[name]):
                row.orders[str(name)] = order
        pieces = reader.pieces(python_inputs.text_records(texts, options.field, progress.note, row), "texts")
    elif inputs := TextSource(source, texts, options, progress).inputs:
        pieces = reader.read(inputs)
    else:
        raise PtcmError("source must be paths here: pass strings or rows as texts=")
    numbers = Counter[str]()
    for input, records in itertools.groupby(join_records(pieces), lambda _: reader.name):
        partitions, seen = _partitions(input), dict[str, str]()
        for record in records:
            numbers[input] += 1
            columns, row.current = partitions | (row.current or {}), None
            seen |= columns
            yield Document(
                record if isinstance(record, str) else " ".join(record), columns, input, numbers[input]
            )
        if by is not None:
            _check_column(by, seen, input, texts is None)
    options.check_field_was_used(reader.structured or texts is not None)
