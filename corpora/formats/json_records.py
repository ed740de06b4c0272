"""The text of each record of JSON Lines, or of a JSON array."""

import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, NotTextError, Record
from ptcm_scale.corpora.formats.python_rows import leaf_values, read_rows
from ptcm_scale.corpora.formats.text_field import field_key, is_prose, is_text_field_name
from ptcm_scale.errors import PtcmError

_START = re.compile(r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[?\s*"[^"\n]*"\s*,\s*"')
# Comments and code fences may stand between records too, and Twitter's archive begins as a script.
_BETWEEN = re.compile(r"(?:[\s,\ufeff\x1e\x1a]+|(?:#|//|```)[^\r\n]*[\r\n]|```\Z|window\.YTD\.[\w.]+ = )*+")
_LARGE = 1 << 22  # characters; the buffer of a larger record is dropped as soon as it is parsed
_PAGE_KEYS = {"data", "results", "items", "rows", "records", "statuses"}  # where an API puts its rows
_JSON_LINE = re.compile(r'\s*(?:[][{}"#\x1e]|//|```|[-\d.]+,?\s*$|true|false|null)')


def read(file: DecodedFile) -> Iterator[Record] | None:
    head = _BETWEEN.sub("", file.head, 1)
    named = file.suffix in (".json", ".jsonl", ".ndjson") and head[:1] in ("{", "[", '"')
    # Prose may well begin with a piece of JSON.
    if not named and not (_START.match(head) and _mostly_json(head)):
        return None
    return read_rows(_rows(file), file)


def _mostly_json(head: str) -> bool:
    prose = sum(len(line) for line in head.splitlines() if not _JSON_LINE.match(line))
    return 4 * prose < len(head)


def _values(file: DecodedFile) -> Iterator[object]:
    """Yield each top-level value, or each item if the file is one array of records."""
    decoder, source = json.JSONDecoder(strict=False, parse_int=str, parse_float=str), file.blocks
    name, file.limit.is_collection = file.name, file.suffix not in (".jsonl", ".ndjson")
    text, at, line, ended = "", 0, 1, False
    in_array: bool | None = None
    found = 0
    error_type: type[PtcmError] = NotTextError  # until two values show that this is a file of records
    while True:
        at = _BETWEEN.match(text, at).end()  # type: ignore[union-attr]
        if at < len(text):
            if in_array is None:
                in_array = text[at] == "[" and not re.match(r'\[\s*".*\][ \t]*[\r\n]\s*\[', text[at:])
                at += in_array
                continue
            if in_array and text[at] == "]":
                in_array, at = None, at + 1
                continue
            try:
                value, at = decoder.raw_decode(text, at)
                found += 1
                error_type = PtcmError if found > 1 else NotTextError
                file.limit.next_record()
                file.limit.is_collection = False
                if at > _LARGE:
                    line, text, at = line + text.count("\n", 0, at), text[at:], 0
                yield value
                continue
            except RecursionError:
                raise error_type(f"{name}: its JSON is nested too deeply") from None
            except json.JSONDecodeError as error:
                file.limit.check(len(text) - error.pos if error.msg.startswith("Unterminated") else 0)
                if ended or (len(text) - error.pos > 1000 and not error.msg.startswith("Unterminated")):
                    line += len(text[: at + 1].splitlines()) - 1
                    raise error_type(f"{name}, line {line}: not valid JSON: {error.msg}") from None
        elif ended:
            if in_array:
                raise PtcmError(f"{name}: not valid JSON: it ends inside an array")
            return
        line += text.count("\n", 0, at)
        # Grow the buffer, so that a huge record is parsed a few times rather than once per block.
        more = list(itertools.islice(source, 1 + (len(text) - at) // (1 << 20)))
        while len(more) > 4 and not file.limit.is_collection and more[-1] and b"\n" not in more[-1]:
            more.append(next(source, b""))  # the record is most likely the whole line
        text, at, ended, more = "".join([text[at:], *map(bytes.decode, more)]), 0, not any(more), []


def _pandas_rows(value: object, field: str | None) -> Iterable[object] | None:
    """The rows, if this is a table as pandas' to_json writes one: by columns, by index, or split."""
    if not isinstance(value, dict) or not value:
        return None
    all_lists = all(isinstance(part, list) for part in value.values())
    if all_lists and value.keys() - {"index"} == {"columns", "data"}:
        columns = list(map(str, value["columns"]))
        return (dict(zip(columns, row, strict=False)) for row in value["data"] if isinstance(row, list))
    if value.keys() == {"schema", "data"} and isinstance(value["data"], list):
        return value["data"]
    if all(map(str.isdigit, value)) and all(isinstance(part, str | None) for part in value.values()):
        return value.values()  # a Series
    if not all(isinstance(part, dict) for part in value.values()):
        return None
    inner = next(iter(value.values())).keys()

    def has_text_column(keys: Iterable[str]) -> bool:
        return any(field_key(key) == field_key(field) if field else is_text_field_name(key) for key in keys)

    same_keys = all(part.keys() == inner for part in value.values())
    if same_keys and (all(map(str.isdigit, inner)) or has_text_column(value)):
        return ({name: column[label] for name, column in value.items()} for label in inner)
    is_index = all(map(str.isdigit, value)) or (len(value) > 1 and all(map(has_text_column, value.values())))
    return value.values() if is_index else None


def _is_rows(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _wrapped_rows(value: object, path: list[str], is_text: Callable[[str], bool]) -> Iterator[object]:
    """The objects with a text field that lie in lists inside `value`, along `path` if there is one."""
    for key, inner in value.items() if isinstance(value, dict) else ():
        if path and field_key(key) != field_key(path[0]):
            continue
        if _is_rows(inner) and len(path) < 2 and any(is_text(name) for row in inner for name in row):
            yield from inner
        else:
            for each in inner if isinstance(inner, list) else [inner]:
                yield from _wrapped_rows(each, path[1:], is_text)


def _unwrapped(value: object, field: str | None) -> list[object]:
    """The rows that an object wraps, as in {"data": [...]}, or else the value itself."""
    *path, last = (field or "").split(".")

    def is_text(name: str) -> bool:
        return field_key(name) == field_key(last) if field else is_text_field_name(name)

    if not isinstance(value, dict) or field in value or (field and not path and any(map(is_text, value))):
        return [value]
    # A page of an API may repeat its rows elsewhere, as Twitter's does in "includes".
    page = {key: inner for key, inner in value.items() if key in _PAGE_KEYS and _is_rows(inner) and not path}
    rows = list(_wrapped_rows(page, path, is_text)) or list(_wrapped_rows(value, path, is_text))
    if field:
        return rows or [value]
    lists = [inner for inner in value.values() if _is_rows(inner)]
    rows = rows or (lists[0] if len(lists) == 1 else [])
    # An article is no wrapper for its comments, and a status such as "OK" is no text.
    own = [
        text for key, text in value.items() if isinstance(text, str) and (is_text(key) or is_prose([text]))
    ]
    has_tokens = any(
        is_text(key) and not _is_rows(inner) and isinstance(inner, list) for key, inner in value.items()
    )
    outweighed = sum(map(len, own)) < sum(len(text) for row in rows for _, text, _ in leaf_values(row))
    is_article = any(
        is_text(key) and isinstance(text, str) and is_prose([text]) for key, text in value.items()
    )
    return rows if outweighed and not (is_article or has_tokens) else [value]


def _rows(file: DecodedFile) -> Iterator[object]:
    values = _values(file)
    first = list(itertools.islice(values, 2))
    if len(first) == 1:
        yield from _pandas_rows(first[0], file.field) or _unwrapped(first[0], file.field)
        return
    for value in itertools.chain(first, values):
        is_page = isinstance(value, dict) and any(_is_rows(value[key]) for key in value.keys() & _PAGE_KEYS)
        yield from _unwrapped(value, file.field) if is_page else [value]
