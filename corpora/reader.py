"""Read a list of inputs as one stream of UTF-8."""

import itertools
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from ptcm_scale.corpora import archives, decoding, nltk_data
from ptcm_scale.corpora.formats import FORMATS, conllu
from ptcm_scale.corpora.formats.decoded import Decoded, NotTextError
from ptcm_scale.corpora.formats.fields import NoTextFieldError
from ptcm_scale.corpora.inputs import Input, find_inputs
from ptcm_scale.corpora.tokenize.rules import RESET
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.runtime import PathLike, Progress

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


def _suffix(name: str) -> str:
    return os.path.splitext(re.sub(r"\.(gz|bz2|xz|zstd?)$", "", name.lower()))[1]


def join_records(records: Iterable[object], separator: bytes) -> Iterator[bytes]:
    for record in records:
        if not isinstance(record, str):
            raise PtcmError(f"texts holds a {type(record).__name__}: pass strings, or token lists as source")
        for at in range(0, len(record), archives.BLOCK_BYTES):
            yield record[at : at + archives.BLOCK_BYTES].encode(errors="replace")
        yield separator


class Reader:
    """Reads inputs as one stream of UTF-8, with `separator` after each file or record."""

    def __init__(
        self, options: ReadingOptions, separator: bytes, progress: Progress, tmp: Path | None = None
    ) -> None:
        self._options, self._separator, self._progress, self._tmp = options, separator, progress, tmp
        self._like_notes: Counter[str] = Counter()
        self.structured = False

    def _note(self, message: str) -> None:
        kind = re.sub(r"\d[\d,]*", "", message.rpartition(": ")[2])
        if message not in self._progress.notes:
            self._like_notes[kind] += 1
            if self._like_notes[kind] <= _MOST_NOTES:
                self._progress.note(message)

    def read(self, inputs: Iterable[Input]) -> Iterator[bytes]:
        for source in inputs:
            if source.size is None and not source.is_pipe:
                yield from join_records(nltk_data.corpus_documents(source.path[5:]), self._separator)
                continue
            name = "standard input" if source.path == "-" else source.path
            with archives.reading(name):
                opened = nullcontext(sys.stdin.buffer) if source.path == "-" else open(source.path, "rb")  # noqa: SIM115
            with opened as file:
                for member in archives.members(file, name, self._tmp, self._progress.advance):
                    try:
                        yield from self._read_member(member)
                    except NotTextError as error:
                        asked = isinstance(error, NoTextFieldError) and self._options.field is not None
                        if asked or (source.named and not member.in_archive):
                            raise
                        self._progress.note(f"skipped {error}")
        for kind, files in self._like_notes.items():
            if files > _MOST_NOTES:
                self._progress.note(f"and {files - _MOST_NOTES:,} more files like these: {kind.strip()}")

    def _records(self, member: archives.Member) -> tuple[Iterator[bytes], Iterator[str] | None]:
        """A file's UTF-8, and its records if it is structured."""
        name, suffix, options = member.name, _suffix(member.name), self._options
        signs = (kind for sign, kind in _DOCUMENTS.items() if re.match(sign, member.head[:8192]))
        if kind := member.document_kind or next(signs, None):
            raise NotTextError(f"{name}: this is {kind}; save or convert it as plain text first")
        blocks = filter(None, decoding.to_utf8(member.blocks, name, options.encoding, self._note))
        first = next(blocks, b"").removeprefix("\ufeff".encode())
        stream, head = itertools.chain([first], blocks), first[:_SNIFFED].decode(errors="ignore")
        if options.plain:
            return stream, None
        if decoding.is_binary(first[:8192]):
            raise NotTextError(f"{name}: this is a binary file, not text")
        if _HTML.match(head) or (suffix in (".html", ".htm") and head.lstrip().startswith("<")):
            raise NotTextError(f"{name}: this is HTML; convert it to plain text first")
        if head.lstrip().startswith("<?xml"):
            raise NotTextError(f"{name}: this is XML; convert it to plain text first")
        if options.keep_conllu and conllu.looks_like_conllu(head, suffix):
            return stream, None
        file = Decoded(name, suffix, head, stream, options.field, self._note)
        return stream, next(filter(None, (read(file) for read in FORMATS)), None)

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


def read_records(
    paths: Iterable[object], options: ReadingOptions, progress: Progress | None = None
) -> Iterator[str]:
    """Each file or record as one string, for work that needs it whole."""
    progress = progress or Progress()
    reader = Reader(options, RESET, progress)
    pieces: list[bytes] = []
    for block in reader.read(find_inputs(paths, progress.note)):
        if block == RESET:
            yield b"".join(pieces).decode()
            pieces = []
        else:
            pieces.append(block)
    options.check_field_was_used(reader.structured)


def read_lines(path: PathLike, progress: Progress | None = None) -> list[str]:
    """The lines of a small side file, such as a word list, however it was saved."""
    if os.path.isdir(path):
        raise PtcmError(f"{path}: this is a folder, where a file was expected")
    return re.split(r"\r\n|\r|\n", "\n".join(read_records([path], ReadingOptions(plain=True), progress)))
