"""Documents with the label of their group: a field's value, or the name of their folder or file."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ptcm_scale.corpora import python_inputs
from ptcm_scale.corpora.formats.decoded_file import LabelField
from ptcm_scale.corpora.formats.python_rows import is_missing
from ptcm_scale.corpora.reader import InputReader, ReadingOptions, join_records
from ptcm_scale.corpora.text_source import Source, Texts, TextSource
from ptcm_scale.corpora.tokenize.scanner import RESET
from ptcm_scale.errors import PtcmError, option, plural
from ptcm_scale.runtime import Progress

By = str | Iterable[object] | None
DEFAULT_LABEL = "all"  # the label when there are no groups

_LABEL_FROM_PATH = {
    "folder": lambda path: os.path.basename(os.path.dirname(os.path.abspath(path))),
    "file": lambda path: re.sub(r"(\.[A-Za-z]\w*)+$", "", os.path.basename(path)),
}


class Document(NamedTuple):
    text: str
    label: str
    source: str


def _labelled_rows(texts: object, by: Iterable[object], field: str | None) -> Iterator[Mapping[str, object]]:
    is_table = isinstance(texts, Mapping) or hasattr(texts, "columns")
    if field is not None or is_table or isinstance(texts, str) or not isinstance(texts, Iterable):
        raise PtcmError("a list of labels goes with a list of texts; for a table, by names a column")
    absent = object()
    for text, label in itertools.zip_longest(texts, by, fillvalue=absent):
        if text is absent or label is absent:
            raise PtcmError("by must have one label for each of the texts")
        yield {"text": text, "label": None if is_missing(label) else str(label)}


def read_labelled(
    source: Source | None, texts: Texts | None, by: By, options: ReadingOptions, progress: Progress
) -> Iterator[Document]:
    field, reader = options.field, InputReader(options, RESET, progress)
    if by is not None and not isinstance(by, str):
        texts, by, field = _labelled_rows(texts, by, field), "label", "text"
    from_path = _LABEL_FROM_PATH.get(by or "") if texts is None else None
    reader.labels = labels = LabelField(by, []) if by and not from_path else None
    if texts is not None and source is None:
        reader.name = "texts"
        pieces = reader.pieces(python_inputs.text_records(texts, field, progress.note, labels), "texts")
    elif inputs := TextSource(source, texts, options, progress).inputs:
        pieces = reader.read(inputs)
    else:
        raise PtcmError("source must be paths here: pass strings or rows as texts=")
    numbers, unlabelled = Counter[str](), 0
    for record in join_records(pieces):
        numbers[reader.name] += 1
        if labels and not labels.found:
            raise PtcmError(
                f"{reader.name}: it has no fields, so {option('by')} cannot be {by!r}: choose folder or file"
            )
        label = labels.found.pop() if labels else from_path(reader.name) if from_path else DEFAULT_LABEL
        if label is None or label == "NaT":
            unlabelled += 1
        else:
            text = record if isinstance(record, str) else " ".join(record)
            yield Document(text, label, f"{reader.name}, record {numbers[reader.name]}")
    options.check_field_was_used(reader.structured or texts is not None)
    if unlabelled:
        progress.note(f"skipped {plural(unlabelled, 'record')} with nothing in the field {by!r}")
