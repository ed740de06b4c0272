"""From what the user names to one stream of UTF-8."""

import glob
import itertools
import os
import re
import stat
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ptcm_scale.corpora import archives, decoding, languages
from ptcm_scale.corpora.conllu import conllu_texts, looks_like_conllu
from ptcm_scale.corpora.errors import MissingFileError, PtcmError, option
from ptcm_scale.corpora.fields import NoTextFieldError
from ptcm_scale.corpora.job import Job
from ptcm_scale.corpora.json_records import json_texts, looks_like_json
from ptcm_scale.corpora.tables import find_table, table_texts
from ptcm_scale.corpora.words import RESET

_SNIFFED = 1 << 16
_MOST_NOTES = 10  # of one kind, for a folder of many like files; skipped files are all named
_DOCUMENTS = {
    rb"\s*%PDF-": "a PDF",
    rb"\xd0\xcf\x11\xe0": "a Word or Excel document",
    rb"\{\\rtf": "a Word (RTF) document",
    rb"PAR1[\x00-\x1f]": "a Parquet table",
}
_HTML = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S
)


class NotTextError(PtcmError):
    """An error if the file was named, a note if it only lay in a folder or an archive."""


class Input(NamedTuple):
    path: str  # or "-", or "nltk:NAME"
    named: bool  # by the user, and not found in a folder or by a pattern
    size: int | None  # None for what is no ordinary file


@dataclass(frozen=True)
class ReadingOptions:
    encoding: str | None = None
    field: str | None = None
    plain: bool = False
    keep_conllu: bool = False  # hand it over as it is, and not as the text of its sentences

    def __post_init__(self) -> None:
        if self.encoding is not None:
            decoding.check_encoding(self.encoding)
        if self.field is not None and (self.plain or not isinstance(self.field, str)):
            raise PtcmError(f"{option('field')} must be a name, and cannot go with {option('plain')}")

    def check_field_was_used(self, used: bool) -> None:
        if self.field is not None and not used:
            raise PtcmError(
                f"{option('field')} {self.field!r}: no input is JSON, or a table with such a column"
            )


def _is_ours(folder: Path) -> bool:
    """Whether a folder is a stored model, which may well lie beside the text it came from."""
    return (folder / "manifest.json").is_file() and any(folder.glob("arrays-*"))


def _walk(folder: Path, seen: set[Path], job: Job) -> Iterator[Input]:
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    with archives.reading(str(folder)):
        entries = sorted(folder.iterdir())
    for entry in entries:
        if not archives.is_hidden(entry.name):
            yield from _found(entry, seen, job)


def _found(entry: Path, seen: set[Path], job: Job) -> Iterator[Input]:
    if entry.is_file():
        yield Input(str(entry), False, entry.stat().st_size)
    elif entry.is_dir() and not _is_ours(entry):
        yield from _walk(entry, seen, job)
    else:
        job.note(f"{entry}: skipped: {'a stored model' if entry.is_dir() else 'not an ordinary file'}")


def find_inputs(paths: Iterable[object], job: Job) -> list[Input]:
    """Expand folders and patterns. Every path is checked before any is read."""
    inputs: list[Input] = []
    for given in paths:
        if not isinstance(given, str | os.PathLike):
            raise PtcmError("source mixes paths with other things")
        path = os.fspath(given)
        path = path if os.path.exists(path) else os.path.expanduser(path)
        if path == "-" or (path.startswith("nltk:") and not os.path.exists(path)):
            inputs.append(Input(path, True, None))
        elif os.path.isdir(path):
            if _is_ours(Path(path)):
                raise PtcmError(f"{path}: this is a stored model, where text was expected")
            inputs += _walk(Path(path), set(), job)
        elif os.path.exists(path):
            status = os.stat(path)
            inputs.append(Input(path, True, status.st_size if stat.S_ISREG(status.st_mode) else None))
        elif matches := sorted(map(Path, glob.glob(path, recursive=True))):
            seen: set[Path] = set()
            inputs += dict.fromkeys(found for match in matches for found in _found(match, seen, job))
        else:
            hint = " (in Python, pass raw strings as texts=)" if path.count(" ") > 1 else ""
            shown = path if path.isprintable() and len(path) < 300 else repr(path[:80])
            raise MissingFileError(f"{shown}: no such file or folder{hint}")
    return inputs


def _suffix(name: str) -> str:
    return os.path.splitext(re.sub(r"\.(gz|bz2|xz|zstd?)$", "", name.lower()))[1]


def join_records(records: Iterable[str], separator: bytes) -> Iterator[bytes]:
    for record in records:
        if not isinstance(record, str):
            raise PtcmError(f"texts holds a {type(record).__name__}: pass strings, or token lists as source")
        for at in range(0, len(record), archives.BLOCK_BYTES):
            yield record[at : at + archives.BLOCK_BYTES].encode(errors="replace")
        yield separator


class Reader:
    """Reads inputs as one stream of UTF-8, with `separator` after each file or record."""

    def __init__(self, options: ReadingOptions, separator: bytes, job: Job) -> None:
        self._options, self._separator, self._job = options, separator, job
        self._like_notes: Counter[str] = Counter()
        self.structured = False

    def _note(self, message: str) -> None:
        kind = re.sub(r"\d[\d,]*", "", message.rpartition(": ")[2])
        if message not in self._job.notes:
            self._like_notes[kind] += 1
            if self._like_notes[kind] <= _MOST_NOTES:
                self._job.note(message)

    def read(self, inputs: Iterable[Input]) -> Iterator[bytes]:
        for source in inputs:
            if source.size is None and source.path.startswith("nltk:"):
                yield from join_records(languages.corpus_documents(source.path[5:]), self._separator)
                continue
            name = "standard input" if source.path == "-" else source.path
            with archives.reading(name):
                opened = nullcontext(sys.stdin.buffer) if source.path == "-" else open(source.path, "rb")  # noqa: SIM115
            with opened as file:
                for member in archives.members(file, name, self._job.folder, self._job.advance):
                    try:
                        yield from self._read_member(member)
                    except (NotTextError, NoTextFieldError) as error:
                        asked = isinstance(error, NoTextFieldError) and self._options.field is not None
                        if asked or (source.named and not member.in_archive):
                            raise
                        self._job.note(f"skipped {error}")
        for kind, files in self._like_notes.items():
            if files > _MOST_NOTES:
                self._job.note(f"and {files - _MOST_NOTES:,} more files like these: {kind.strip()}")

    def _decoded(self, member: archives.Member) -> Iterator[bytes]:
        name, head = member.name, member.head[:8192]
        kind = member.document_kind or next(
            (k for sign, k in _DOCUMENTS.items() if re.match(sign, head)), None
        )
        if kind:
            raise NotTextError(f"{name}: this is {kind}; save or convert it as plain text first")
        encoding = self._options.encoding or decoding.declared_encoding(head)
        if encoding is None and (encoding := decoding.unmarked_wide_encoding(head)):
            self._note(f"{name}: guessed to be {encoding.upper()}; {option('encoding')} overrides this")
        text = head.decode(encoding, "ignore").encode(errors="replace") if encoding else head
        if decoding.is_binary(text) and not self._options.plain:
            raise NotTextError(f"{name}: this is a binary file, not text")
        return decoding.to_utf8(member.blocks, name, encoding, self._note)

    def _records(self, member: archives.Member) -> tuple[Iterator[bytes], Iterator[str] | None]:
        """A file's UTF-8, and its records if it is structured."""
        name, suffix, field = member.name, _suffix(member.name), self._options.field
        blocks = self._decoded(member)
        first = next(blocks, b"").removeprefix("\ufeff".encode())
        blocks = itertools.chain([first], blocks)
        head = first[:_SNIFFED].decode(errors="ignore")
        if self._options.plain:
            return blocks, None
        if _HTML.match(head) or (suffix in (".html", ".htm") and head.lstrip().startswith("<")):
            raise NotTextError(f"{name}: this is HTML; convert it to plain text first")
        if head.lstrip().startswith("<?xml"):
            raise NotTextError(f"{name}: this is XML; convert it to plain text first")
        if looks_like_conllu(head, suffix):
            return blocks, None if self._options.keep_conllu else conllu_texts(blocks, name)
        if looks_like_json(head, suffix):
            return blocks, json_texts(blocks, name, field, self._note)
        layout = find_table(head, suffix, field)
        return blocks, layout and table_texts(blocks, layout, name, field, self._note)

    def _read_member(self, member: archives.Member) -> Iterator[bytes]:
        blocks, records = self._records(member)
        if records is None:
            yield from blocks
            yield self._separator
        else:
            self.structured = True
            yield from join_records(records, self._separator)

    def is_plain_bytes(self, source: Input) -> bool:
        """Whether any stretch of the file can be read alone: running text whose spaces are ASCII."""
        if not source.size or self._options.encoding not in (None, "utf-8", "utf8", "cp1252", "latin-1"):
            return False
        with archives.reading(source.path), open(source.path, "rb") as file:
            head = file.read(archives.BLOCK_BYTES)
        if archives.container_kind(head) or b"\0" in head or head[:2] in (b"\xff\xfe", b"\xfe\xff"):
            return False
        try:
            return self._records(archives.Member(source.path, head, iter([head]), False))[1] is None
        except NotTextError:
            return False


def read_records(paths: Iterable[object], options: ReadingOptions, job: Job) -> Iterator[str]:
    """Each file or record as one string, for work that needs it whole."""
    reader = Reader(options, RESET, job)
    pieces: list[bytes] = []
    for block in reader.read(find_inputs(paths, job)):
        if block == RESET:
            yield b"".join(pieces).decode()
            pieces = []
        else:
            pieces.append(block)
    options.check_field_was_used(reader.structured)


def read_lines(path: str | os.PathLike[str], job: Job) -> list[str]:
    """The lines of a small side file, such as a word list, however it was saved."""
    if os.path.isdir(path):
        raise PtcmError(f"{path}: this is a folder, where a file was expected")
    return re.split(r"\r\n|\r|\n", "\n".join(read_records([path], ReadingOptions(plain=True), job)))
