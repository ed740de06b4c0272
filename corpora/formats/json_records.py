"""The text of each record of JSON Lines, or of a JSON array."""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ptcm_scale.corpora.formats.decoded import Decoded
from ptcm_scale.corpora.formats.fields import choose_field
from ptcm_scale.errors import PtcmError, plural

_START = re.compile(r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[?\s*"[^"\n]*"\s*,\s*"')
# Comments and code fences may stand between records too.
_BETWEEN = re.compile(r"(?:[\s,\ufeff\x1e\x1a]+|(?:#|//|```)[^\r\n]*[\r\n]|```\Z)*+")
_SAMPLED = 1000


def read(file: Decoded) -> Iterator[str] | None:
    head = _BETWEEN.sub("", file.head, 1)
    named = file.suffix in (".json", ".jsonl", ".ndjson") and head[:1] in ("{", "[", '"')
    return _records(file) if named or _START.match(head) else None


def _values(blocks: Iterable[bytes], name: str) -> Iterator[object]:
    """Each top-level value, or each item if the file is one array of records."""
    decoder, source = json.JSONDecoder(strict=False), iter(blocks)
    text, at, line, ended = "", 0, 1, False
    in_array: bool | None = None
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
                yield value
                continue
            except RecursionError:
                raise PtcmError(f"{name}: its JSON is nested too deeply") from None
            except json.JSONDecodeError as error:
                if ended or (len(text) - error.pos > 1000 and not error.msg.startswith("Unterminated")):
                    line += len(text[: at + 1].splitlines()) - 1
                    raise PtcmError(f"{name}, line {line}: not valid JSON: {error.msg}") from None
        elif ended:
            if in_array:
                raise PtcmError(f"{name}: not valid JSON: it ends inside an array")
            return
        line += text.count("\n", 0, at)
        # Read as much again, so that a huge record is parsed a few times and not once a block.
        more = b"".join(itertools.islice(source, 1 + (len(text) - at) // (1 << 19)))
        text, at, ended = text[at:] + more.decode(), 0, not more


def _texts(value: object, path: str = "") -> Iterator[tuple[str, str]]:
    """Each field's dotted path and its text. A list gives its items' text, a line each."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _texts(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner, path)
    elif value is not None:
        yield path, str(value)


def _records(file: Decoded) -> Iterator[str]:
    values = _values(file.blocks, file.name)
    first, samples, size = [], defaultdict(list), 0
    for value in values:
        first.append(value)
        for path, text in _texts(value):
            samples[path].append(text[:1000])
            size += len(text)
        if len(first) == _SAMPLED or size > 1 << 22:
            break
    if not first:
        return
    chosen = "" if list(samples) == [""] else choose_field(samples, file)
    missing = 0
    for value in itertools.chain(first, values):
        if isinstance(value, dict) and isinstance(value.get(chosen), str):
            yield value[chosen]
        elif texts := [text for path, text in _texts(value) if path == chosen]:
            yield "\n".join(texts)
        else:
            missing += 1
    if missing:
        file.note(f"{file.name}: skipped {plural(missing, 'record')} without the field {chosen!r}")
