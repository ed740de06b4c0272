"""A file as the formats are given it."""

import io
from collections.abc import Iterator
from typing import IO, NamedTuple

from ptcm_scale.corpora.archives import as_file
from ptcm_scale.errors import PtcmError
from ptcm_scale.runtime import Note


class NotTextError(PtcmError):
    """An error if the file was named, a note if it only lay in a folder or an archive."""


class Decoded(NamedTuple):
    name: str
    suffix: str  # in lower case, under any compression
    head: str  # its start, by which a format knows it
    blocks: Iterator[bytes]  # all of it, as UTF-8
    field: str | None  # that the user asked for
    note: Note

    def lines(self) -> IO[str]:
        return io.TextIOWrapper(as_file(self.blocks), "utf-8", newline="")
