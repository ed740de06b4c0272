"""A file as the formats are given it."""

import io
from collections.abc import Iterator
from types import ModuleType
from typing import IO, NamedTuple

from ptcm_scale.corpora.archives import as_file
from ptcm_scale.errors import PtcmError, import_extra, option
from ptcm_scale.runtime import Note

Record = str | list[str]  # a text, or tokens that are used as they are


class LabelField(NamedTuple):
    """A format with fields puts a record's value of this one in `found`, just before it gives the record."""

    field: str
    found: list[str | None]


class NotTextError(PtcmError):
    """An error if the file was named, a note if it only lay in a folder or an archive."""


class DecodedFile(NamedTuple):
    name: str
    field: str | None  # that the user asked for
    note: Note
    named: bool = True  # by the user, and not found in a folder or an archive
    suffix: str = ""  # in lower case, under any compression
    head: str = ""  # its start, by which a format knows it
    blocks: Iterator[bytes] = iter(())  # all of it, as UTF-8
    labels: LabelField | None = None

    def lines(self) -> IO[str]:
        return io.TextIOWrapper(as_file(self.blocks), "utf-8", newline="")

    def announce(self, format: str) -> None:
        self.note(f"{self.name}: read as {format}; {option('plain')} keeps the markup")

    def library(self, module: str, extra: str) -> ModuleType:
        try:
            return import_extra(module, extra)
        except PtcmError as error:
            raise NotTextError(f"{self.name}: {error}") from None
