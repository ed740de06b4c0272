"""Text that is held in Python: strings, rows and data frames, or lists of tokens."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import cast

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record, RowColumns
from ptcm_scale.corpora.formats.python_rows import are_sentences, is_missing, read_rows
from ptcm_scale.errors import PtcmError, plural
from ptcm_scale.runtime import Note

_SAMPLE_SIZE = 1000


def _frame_rows(frame: object) -> Iterator[object] | None:
    """The rows of a pandas, Polars or Arrow table, or None. Plain iteration would give its columns."""
    if hasattr(frame, "itertuples") and hasattr(frame, "columns"):
        return (dict(zip(map(str, frame.columns), row, strict=True)) for row in frame.itertuples(False, None))
    if hasattr(frame, "iter_rows"):
        return frame.iter_rows(named=True)
    if hasattr(frame, "to_batches"):
        return (row for batch in frame.to_batches(_SAMPLE_SIZE) for row in batch.to_pylist())
    return iter(frame.to_pylist()) if hasattr(frame, "to_pylist") else None


def _looks_like_path(text: object, alone: bool) -> bool:
    if not isinstance(text, str) or len(text) > 999 or "\n" in text or "\0" in text or "://" in text:
        return isinstance(text, os.PathLike)
    if re.fullmatch(r"\S+\.(?:txt|csv|tsv|jsonl?|gz|bz2|xz|zip|parquet)", text) and (alone or "/" in text):
        return True
    return os.path.exists(text) and bool(re.search(r"\w\.\w|\w/", text) or (alone and os.path.isfile(text)))


def _strings(texts: Iterable[object], note: Note, keeps_missing: bool) -> Iterator[Record]:
    missing = 0
    for text in texts:
        if isinstance(text, str):
            yield text
        elif is_missing(text):
            missing += 1
            yield from [""] * keeps_missing
        else:
            raise PtcmError(f"texts holds a {type(text).__name__}: pass strings, or token lists as source")
    if missing:
        note(f"texts: skipped {plural(missing, 'missing value')}")


def text_records(
    texts: object, field: str | None, note: Note, columns: RowColumns | None = None
) -> Iterator[Record]:
    """Validate the `texts` argument and return its records."""
    if isinstance(texts, Mapping):
        if field is None or field not in texts:
            raise PtcmError(
                "texts is a dict: pass its values, as texts=list(d.values()), or one of them, as texts=d[key]"
            )
        if columns and all(
            isinstance(column, Sized) and len(column) == len(texts[field]) for column in texts.values()
        ):
            texts = [dict(zip(texts, row, strict=True)) for row in zip(*texts.values(), strict=True)]
        else:
            texts, field = texts[field], None
    if field is not None and hasattr(texts, "read"):
        raise PtcmError("texts is an open file, whose lines have no fields: pass its path as source")
    texts = [texts] if (alone := isinstance(texts, str | os.PathLike)) else texts
    if not isinstance(texts, Iterable | Sized) or isinstance(texts, bytes):
        raise PtcmError(f"texts cannot be a {type(texts).__name__}: pass strings, or a path as source")
    rest = _frame_rows(texts) or iter(cast(Iterable[object], texts))
    first = list(itertools.islice(rest, 1))
    if first and _looks_like_path(first[0], alone):
        raise PtcmError(
            f"texts holds the path {first[0]}, and not its text: pass it as source, the first argument"
        )
    if first and isinstance(first[0], Mapping):
        return read_rows(itertools.chain(first, rest), DecodedFile("texts", field, note, columns=columns))
    return _strings(itertools.chain(first, rest), note, bool(columns and columns.keeps_missing))


def check_source(source: object) -> None:
    if isinstance(source, Mapping) or hasattr(source, "columns") or hasattr(source, "column_names"):
        raise PtcmError(
            f"source cannot be a {type(source).__name__}: pass its text as texts=, with field= for a table"
        )
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise PtcmError(f"source cannot be a {type(source).__name__}")


def token_lists(records: Iterable[object]) -> Iterator[Iterable[str]]:
    """Validate and yield the token lists of `source`. The first tokens show if the text was never split."""
    seen: list[str] = []

    def check() -> None:
        if are_sentences([token for token in seen if isinstance(token, str)]):
            raise PtcmError(
                f"source holds sentences as tokens, such as {max(map(str, seen), key=len)[:40]!r}: "
                'split them, or pass texts=[" ".join(sentences) for sentences in source]'
            )

    for record in records:
        if isinstance(record, str | bytes | Mapping) or not isinstance(record, Iterable):
            raise PtcmError(
                f"source holds a {type(record).__name__} where a list of tokens belongs; "
                "pass raw strings or rows as texts="
            )
        if len(seen) < _SAMPLE_SIZE:
            rest = iter(record)
            first = list(itertools.islice(rest, _SAMPLE_SIZE))
            seen += first
            record = itertools.chain(first, rest)
            if len(seen) >= _SAMPLE_SIZE:
                check()
        yield record
    check()
