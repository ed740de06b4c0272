"""Read CoNLL column formats: one token and its tags per line, and an empty line after each sentence."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record

_SUFFIXES = re.compile(r"\.(conll\w*|iob\d?|bio|bioes|ner)")
_TAG = re.compile(
    r"[BIESLUM]-\S+|[A-Z][A-Z$_+|*-]{0,11}|[^\w\s]{1,2}|_|det|noun|verb|adj|adv|adp|pron|propn|aux|num|punct"
)
_NO_TOKEN = re.compile(r"-DOCSTART-|# ?\w+ ?[=:] |#(?:begin|end) document|# \S+ \S+ \S+ \S+ \S+|#\thttp")


def _sentences(lines: Iterable[str]) -> Iterator[list[list[str]]]:
    groups = itertools.groupby(lines, lambda line: bool(line.strip()) and not _NO_TOKEN.match(line))
    for is_token, group in groups:
        if is_token:
            yield [line.strip().split("\t" if "\t" in line.strip() else None) for line in group]


def _word_column(file: DecodedFile) -> int | None:
    named = bool(_SUFFIXES.fullmatch(file.suffix)) or file.head.startswith("-DOCSTART-")
    lines = file.head.splitlines()[:2000]
    sentences = list(_sentences(lines[: -1 if len(lines) > 50 else None]))
    rows = [row for sentence in sentences for row in sentence]
    if not rows:
        return None
    width, agreeing = Counter(map(len, rows)).most_common(1)[0]
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    # The token's number and its document's name may come before the word.
    counters = [i for i, column in enumerate(columns[:-1][:3]) if all(map(str.isdigit, column))]
    word = counters[-1] + 1 if counters else 0
    are_tags = [sum(bool(_TAG.fullmatch(cell)) for cell in column) > 0.95 * agreeing for column in columns]
    distinct = [len(set(column)) for column in columns]
    tag_comes_first = word + 1 < width and are_tags[word] and not are_tags[-1] and "O" in columns[word]
    if tag_comes_first:
        word = width - 1
    others = [i for i in range(len(counters), width) if i != word]
    tagged = any(are_tags[i] and 1.5 * distinct[i] <= distinct[word] for i in others)
    single = sum(" " not in cell for cell in columns[word]) > 0.95 * agreeing
    has_shape = len(sentences) > 1 and len(rows) >= 3 * len(sentences) and agreeing > max(9, 0.95 * len(rows))
    return word if single and (named or (tagged and has_shape and file.field is None)) else None


def read(file: DecodedFile) -> Iterator[Record] | None:
    if (column := _word_column(file)) is None:
        return None
    file.announce(f"CoNLL columns, with the words in column {column + 1}")
    return (" ".join(row[min(column, len(row) - 1)] for row in rows) for rows in _sentences(file.lines()))
