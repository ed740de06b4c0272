"""The decoded file that each format's reader receives."""

import io
from collections.abc import Iterator
from types import ModuleType
from typing import IO, NamedTuple

from ptcm_scale.corpora.archives import as_file
from ptcm_scale.corpora.limits import RecordLimit
from ptcm_scale.errors import PtcmError, import_extra, option
from ptcm_scale.runtime import Note

Record = str | list[str]  # a text, or tokens that are used as they are


class RowColumns:
    """Where a reader puts a record's other fields, just before it yields the text."""

    def __init__(self, orders: dict[str, list[str]], keeps_missing: bool) -> None:
        self.current: dict[str, str] | None = None
        self.orders = orders  # gets the categories of each column that says their order
        self.keeps_missing = keeps_missing  # a missing text is an empty record


class NotTextError(PtcmError):
    """An error if the user named the file, but only a note if it was found in a folder or an archive."""


class DecodedFile(NamedTuple):
    name: str
    field: str | None  # the text field that the user asked for
    note: Note
    named: bool = True  # given by the user, rather than found in a folder or an archive
    suffix: str = ""  # in lower case, ignoring a compression suffix
    head: str = ""  # the start of the text, used to detect the format
    blocks: Iterator[bytes] = iter(())  # the whole file, as UTF-8
    columns: RowColumns | None = None
    encoding: str | None = None  # that the user asked for
    limit: RecordLimit = RecordLimit()

    def lines(self) -> IO[str]:
        return io.TextIOWrapper(as_file(self.blocks), "utf-8", newline="")

    def announce(self, format: str) -> None:
        self.note(f"{self.name}: read as {format}; {option('plain')} keeps the markup")

    def library(self, module: str, extra: str) -> ModuleType:
        try:
            return import_extra(module, extra)
        except PtcmError as error:
            raise NotTextError(f"{self.name}: {error}") from None
