"""Read a list of inputs as one stream of UTF-8."""

import itertools
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from ptcm_scale.corpora import archives, damage, decoding, limits, nltk_data
from ptcm_scale.corpora.formats import conllu
from ptcm_scale.corpora.formats.decoded_file import DecodedFile, NotTextError, Record, RowColumns
from ptcm_scale.corpora.inputs import InputFile, find_inputs
from ptcm_scale.corpora.markup import MarkupCleaner, MarkupShare
from ptcm_scale.corpora.tokenize.scanner import RESET
from ptcm_scale.corpora.tokenize.streaming import Piece
from ptcm_scale.errors import PtcmError, option, refuse
from ptcm_scale.runtime import PathLike, Progress, Scratch, slices

_SNIFF_BYTES = 1 << 16
_MAX_SIMILAR_NOTES = 10  # a folder may hold many similar files; skipped files are always named


@dataclass(frozen=True)
class ReadingOptions:
    encoding: str | None = None
    field: str | None = None
    plain: bool = False
    keep_conllu: bool = False  # pass CoNLL-U through unparsed, instead of extracting its sentences

    def __post_init__(self) -> None:
        if self.encoding is not None:
            decoding.check_encoding(self.encoding)
        if self.field is not None and not isinstance(self.field, str):
            refuse("field", self.field, "a string")
        if self.field is not None and self.plain:
            raise PtcmError(f"{option('field')} cannot go with {option('plain')}")

    def check_field_was_used(self, used: bool) -> None:
        if self.field is not None and not used:
            problem = "no input is JSON or a table with such a field"
            raise PtcmError(f"{option('field')} {self.field!r}: {problem}")


def _suffix(name: str) -> str:
    return os.path.splitext(re.sub(r"\.(gz|bz2|xz|zstd?)$", "", name.lower()))[1]


def _counted(records: Iterable[Record], limit: limits.RecordLimit) -> Iterator[Record]:
    for record in records:
        limit.check(len(record))
        limit.next_record()
        yield record


class InputReader:
    """Reads inputs as one stream of pieces, with `separator` after each file or record of text."""

    def __init__(
        self, options: ReadingOptions, separator: bytes, progress: Progress, scratch: Scratch | None = None
    ) -> None:
        self._options, self.separator, self._progress = options, separator, progress
        self._tmp = scratch.folder if scratch else None
        self._budget = scratch.budget if scratch else None
        self._note_counts: Counter[str] = Counter()
        self.structured, self.markup = False, MarkupShare()
        self.columns: RowColumns | None = None
        self.name = self._damaged = ""  # of the current input, and of the last one that was repaired

    def note(self, message: str) -> None:
        """Report a message about the current input. The saved copy omits the input's name."""
        kind = re.sub(r"\d[\d,]*", "", message.rpartition(": ")[2])
        if message not in self._progress.notes:
            self._note_counts[kind] += 1
            if self._note_counts[kind] <= _MAX_SIMILAR_NOTES:
                self._progress.note(message, self._without_name(message))

    def _without_name(self, message: str) -> str:
        named = f"{self.name}:"
        return "an input:" + message.removeprefix(named) if message.startswith(named) else ""

    def read(self, inputs: Iterable[InputFile]) -> Iterator[Piece]:
        for source in inputs:
            if source.size is None and not source.is_pipe:
                yield from self.pieces(nltk_data.corpus_documents(source.path[5:]), source.path)
                continue
            name = "standard input" if source.path == "-" else source.path
            with archives.reading(name):
                opened = nullcontext(sys.stdin.buffer) if source.path == "-" else open(source.path, "rb")  # noqa: SIM115
            with opened as file:
                for member in archives.members(file, name, self._tmp, self._progress.advance):
                    named = source.named and not member.in_archive
                    try:
                        yield from self._read_member(member, named)
                    except NotTextError as error:
                        if named:
                            raise
                        self._progress.note(f"skipped {error}", f"skipped {self._without_name(str(error))}")
        for kind, files in self._note_counts.items():
            if files > _MAX_SIMILAR_NOTES:
                unreported = files - _MAX_SIMILAR_NOTES
                self._progress.note(f"and {unreported:,} more files like these: {kind.strip()}")

    def _open_member(
        self, member: archives.ArchiveMember, named: bool
    ) -> tuple[Iterator[bytes], Iterator[Record] | None, bool]:
        """Return a file's UTF-8 blocks, its records (None for plain text), and whether they have fields."""
        from ptcm_scale.corpora.formats import readers  # they take a while to import, and queries need none

        self.name, name, options = member.name, member.name, self._options
        file = DecodedFile(name, options.field, self.note, named, _suffix(name))
        limit = limits.RecordLimit(name, self._budget)
        file = file._replace(columns=self.columns, encoding=options.encoding, limit=limit)
        if (kind := member.document_kind) and not (options.plain and kind == archives.MAIL):
            if kind not in readers.BINARY:
                raise NotTextError(f"{name}: this is {kind}; save or convert it as plain text first")
            read_binary = readers.BINARY[kind]
            return (
                iter(()),
                _counted(read_binary(member.seekable(), file), limit),
                read_binary in readers.WITH_FIELDS,
            )
        blocks: Iterator[bytes] = filter(
            None, decoding.to_utf8(member.blocks, name, options.encoding, self.note)
        )
        first = next(blocks, b"").removeprefix("\ufeff".encode())
        blocks = limits.with_word_ends(itertools.chain([first], blocks), name)
        file = file._replace(head=first[:_SNIFF_BYTES].decode(errors="ignore"), blocks=limit.watching(blocks))
        if options.plain or (options.keep_conllu and conllu.looks_like_conllu(file.head, file.suffix)):
            return blocks, None, False
        if decoding.is_binary(first[:8192]):
            raise NotTextError(f"{name}: this is a binary file, not text")
        for read in readers.TEXT:
            if records := read(file):
                return blocks, _counted(records, limit), read in readers.WITH_FIELDS
        if file.head.lstrip().startswith("<?xml"):
            raise NotTextError(f"{name}: this is XML of an unknown kind; convert it to plain text first")
        return blocks, None, False

    def _read_member(self, member: archives.ArchiveMember, named: bool) -> Iterator[Piece]:
        blocks, records, has_fields = self._open_member(member, named)
        if records is None:
            yield from self.running_text(blocks, member.name)
            yield self.separator
        else:
            yield from self.pieces(records, member.name)
            self.structured |= has_fields

    @contextmanager
    def _cleaner(self, name: str) -> Iterator[MarkupCleaner]:
        self.name = name
        yield (cleaner := MarkupCleaner())
        if cleaner.changed:
            self.note(f"{name}: took out markup, such as HTML tags or character entities")

    def _repaired(self, text: bytes) -> bytes:
        if (mended := damage.repaired(text)) is not text and mended != text and self._damaged != self.name:
            self._damaged = self.name
            self.note(f"{self.name}: repaired mojibake or escapes, such as Ã© or \\n")
        return mended

    def running_text(self, blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
        with self._cleaner(name) as cleaner:
            if not (self._options.plain or self._options.keep_conllu):
                blocks = cleaner.stream(map(self._repaired, damage.whole_lines(blocks)))
            for block in blocks:
                self.markup.add(block, name)
                yield block

    def pieces(self, records: Iterable[Record], name: str) -> Iterator[Piece]:
        with self._cleaner(name) as cleaner:
            for record in records:
                if isinstance(record, list):
                    yield record
                elif len(record) > archives.BLOCK_BYTES:  # in parts, so that it is never copied whole
                    parts = (
                        record[span].encode(errors="replace")
                        for span in slices(len(record), archives.BLOCK_BYTES)
                    )
                    yield from self.running_text(limits.with_word_ends(parts, name), name)
                    yield self.separator
                else:
                    text = record.encode(errors="replace")
                    self.markup.add(
                        text := text if self._options.plain else cleaner.whole(self._repaired(text)), name
                    )
                    yield from (text, self.separator)

    def is_splittable(self, source: InputFile) -> bool:
        """Whether any byte range of the file can be read alone: plain text whose spaces are ASCII."""
        if not source.size or self._options.encoding not in (None, "utf-8", "utf8", "cp1252", "latin-1"):
            return False
        with archives.reading(source.path), open(source.path, "rb") as file:
            head = file.read(archives.BLOCK_BYTES)
        is_wide_encoding = b"\0" in head or head[:2] in (b"\xff\xfe", b"\xfe\xff")
        if archives.container_kind(head) or archives.document_kind(head) or is_wide_encoding:
            return False
        member = archives.ArchiveMember(source.path, head, iter([head]), in_archive=False)
        try:
            return self._open_member(member, named=True)[1] is None
        except PtcmError:
            return False


def read_records(
    paths: Iterable[object], options: ReadingOptions, progress: Progress | None = None
) -> Iterator[Record]:
    """Each file or record as one string, for work that needs it whole."""
    progress = progress or Progress()
    reader = InputReader(options, RESET, progress)
    yield from join_records(reader.read(find_inputs(paths, progress)))
    options.check_field_was_used(reader.structured)


def join_records(blocks: Iterable[Piece]) -> Iterator[Record]:
    """Join the pieces from an InputReader whose separator is RESET into whole records."""
    pieces: list[bytes] = []
    for block in blocks:
        if not isinstance(block, bytes):
            yield list(block)
        elif block == RESET:
            yield b"".join(pieces).decode()
            pieces = []
        else:
            pieces.append(block)


def read_lines(path: PathLike, progress: Progress | None = None) -> list[str]:
    """The lines of a small file, such as a word list, in any encoding or compression."""
    if os.path.isdir(path):
        raise PtcmError(f"{path}: this is a folder, where a file was expected")
    records = read_records([path], ReadingOptions(plain=True), progress)
    return re.split(r"\r\n|\r|\n", "\n".join(map(str, records)))
