"""The decoded file that each format's reader receives."""

import io
from collections.abc import Iterator
from types import ModuleType
from typing import IO, NamedTuple

from ptcm_scale.corpora.archives import as_file
from ptcm_scale.errors import PtcmError, import_extra, option
from ptcm_scale.runtime import Note

Record = str | list[str]  # a text, or tokens that are used as they are


class LabelField(NamedTuple):
    """The field that labels records. A reader puts its value in `found` just before yielding each record."""

    field: str
    found: list[str | None]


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
