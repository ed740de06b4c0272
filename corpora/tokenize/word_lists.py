"""Read stop lists and vocabulary files: plain lists with comments, or Python, R or JSON literals."""

import csv
import re
from contextlib import suppress

from ptcm_scale.corpora import nltk_data
from ptcm_scale.corpora.reader import read_lines
from ptcm_scale.corpora.tokenize.tokenizer import Tokenizer
from ptcm_scale.runtime import Progress

_QUOTED = re.compile(r"""#[^\n]*|\"\"\"(.*?)\"\"\"|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'""", re.DOTALL)
_CODE = re.compile(
    r"""(?m)^(?:[\w.]+(?:: [^=\n]+)?\s*(?:=|<-)\s*)?"""
    r"""(?:\w*[\[({]\s*(?:#[^\n]*\s*)*)+u?["']|'[^'\s]+',\s*u?["']"""
)
_R_HEADER, _R_ROW = re.compile(r'"[\w.]*"(?:[ ,;\t]"[\w.]+")*'), re.compile(r'".*?"(?:([ ,;\t])|$)')
# A mark that stands alone, or begins a line's only word, is an entry. So is each of "a | b | c".
_COMMENT = re.compile(
    r"^(?:[#|;%]|//|--|/\*)(?:.*\s\S|[-=#*/]{2}).*|\s(?:#|//|--)\s+\S.*|\s;\s[^\s;]+\s[^;]+$"
    r"|(?<=\S)\s+#\w+\s+[^#\s].*"
    r"|^([^\s|]+)\s*\|(?!\S*\|| \S+ \|)(?=\s|.*\s|$).*"
)


def _unescape(literal: str) -> str:
    with suppress(UnicodeError):
        return literal.encode("latin-1", "backslashreplace").decode("unicode_escape")
    return literal


def _r_column(lines: list[str]) -> list[str] | None:
    """The words of a table from R's write.csv or write.table, with or without row names and counts."""
    if len(lines) < 2 or not _R_HEADER.fullmatch(lines[0]) or not (row := _R_ROW.match(lines[1])):
        return None
    escape = "\\" if any('\\"' in line[:-1] for line in lines) else None
    header, *rows = csv.reader(filter(None, lines), delimiter=row[1] or ",", escapechar=escape)
    numbered = all(len(cells) > 1 and cells[0].isdigit() for cells in rows) and not all(
        cells[1].isdigit() for cells in rows
    )
    has_counts = all(len(cells) > 1 and re.fullmatch(r"[\d.e+]+", cells[-1]) for cells in rows)
    return (
        [cells[numbered] for cells in rows]
        if numbered or has_counts or header in (["x"], ["word"], ["term"])
        else None
    )


def _entries(path: str, progress: Progress) -> tuple[list[str], bool]:
    """Return a file's entries without comments, and whether they were a list of string literals."""
    lines = [line.strip() for line in read_lines(path, progress) if not line.startswith("```")]
    if column := _r_column(lines):
        return column, True
    kept = [line for line in (_COMMENT.sub(r"\1", line) for line in lines) if line]
    if not (start := _CODE.search(text := "\n".join(lines))) or not _CODE.search("\n".join(kept)):
        return [re.sub(r"^'(\S+)',?$", r"\1", line) for line in kept], False
    found = _QUOTED.findall(text, start.start())
    return [word for many, a, b in found for word in many.split() or [_unescape(a or b)] if word], True


def read_stop_list(path: str, progress: Progress) -> list[str]:
    entries, are_strings = _entries(path, progress)
    words = re.sub(r"(?s)^[\[{(](.*,.*)[\]})]$", r"\1", " ".join(entries)).split()
    if are_strings:
        return words
    return [part for word in words for part in re.findall(r'[^,;"|]+', word) or [word]]


def read_vocabulary(path: str, progress: Progress) -> list[str]:
    """Read one word per line, ignoring a count after it."""
    entries, are_strings = _entries(path, progress)
    return entries if are_strings else [re.sub(r"(?:\s+|(?<=\D)[,;])\d+$", "", line) for line in entries]


def load_stopwords(choice: str | tuple[str, ...], tokenizer: Tokenizer, progress: Progress) -> set[str]:
    """The stop words that don't depend on the corpus, both as given and as the tokenizer spells them."""
    if not isinstance(choice, str):
        words = list(choice)
    elif choice in ("auto", "none") or choice.startswith("top:"):
        words = []
    elif choice.startswith("file:"):
        words = read_stop_list(choice[5:], progress)
    else:
        words = nltk_data.stopwords(choice)
        words += [form for word in words for form in (word.capitalize(), word.upper()) if tokenizer.keep_case]
    return {form for word in words for form in (word, tokenizer.normalise(word))}
