"""Open compressed files and archives, recognised by their first bytes."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, Self, cast

from ptcm_scale.errors import PtcmError
from ptcm_scale.runtime import Advance

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_BYTES = 1 << 19
MAX_NESTING_DEPTH = 8

_CONTAINER_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "zip": rb"PK(?:\x03\x04|\x05\x06)",
    "tar": rb"(?s:.{257})ustar(?:\x00|  \x00)",
}
MAIL, WORKBOOK, OLD_OFFICE = "mail", "a workbook", "an old Word or Excel document"
_HEADER = rb"(?:[!-9;-~]+:|[ \t])[^\n]*\n"
# A letter in prose may begin with From: too, but has no address there and none of a mailer's headers.
_MAIL_STARTS = [
    rb"From \S+ [^\n]*\d:\d\d[^\n]*\n[!-9;-~]+:",
    rb"(?:Return-Path|Delivered-To): <?[^\s@]*@|Received: (?:from|by) [^\n]*\n" + _HEADER,
    rb"(?=(?:%b)*?From:[^\n]*@)(?:%b)*?(?:Date|Message-ID|MIME-Version|Content-Type|Lines|Organization|Newsgroups):"
    % (_HEADER, _HEADER),
]
_MAIL = rb"(?i)(?:\xef\xbb\xbf)?(?:%b)" % b"|".join(_MAIL_STARTS)
# Binary documents, recognised by their first bytes or by a zip entry. `readers.BINARY` reads some of them.
_DOCUMENT_SIGNATURES = {
    rb"\s*%PDF-": "a PDF",
    rb"\xd0\xcf\x11\xe0": OLD_OFFICE,
    _MAIL: MAIL,
    rb"\{\\rtf": "a Word (RTF) document",
    rb"PAR1[\x00-\x1f]": "a Parquet table",
    rb"ARROW1\0\0|\xff{4}[\s\S]{3}\0": "an Arrow table",
}
_CORRUPTION_ERRORS = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    tarfile.TarError,
    zipfile.BadZipFile,
)
# The entry that says what a zip is, and what it holds for each kind.
_ZIPPED_DOCUMENTS = {
    "[Content_Types].xml": {
        rb"(?:wordprocessingml|ms-word)\.[\w.]*main": "a Word document",
        rb"(?:spreadsheetml|ms-excel)\.[\w.]*main": WORKBOOK,
        rb"(?:presentationml|ms-powerpoint)\.[\w.]*main": "a PowerPoint presentation",
    },
    "mimetype": {
        rb"opendocument\.spreadsheet": WORKBOOK,
        rb"opendocument": "an OpenDocument file",
        rb"epub\+zip": "an EPUB book",
    },
    "word/document.xml": {rb"": "a Word document"},
    "xl/workbook.xml": {rb"": WORKBOOK},
}


class ArchiveMember(NamedTuple):
    """A file that is not itself an archive or compressed. Read it before asking for the next one."""

    name: str
    head: bytes
    blocks: Iterator[bytes]  # the whole file, including the head
    in_archive: bool
    document_kind: str | None = None
    seekable: Callable[[], IO[bytes]] = io.BytesIO  # opens a binary document; replaces `blocks`


class _BlockReader(io.RawIOBase):
    """A readable file made from blocks of bytes."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._rest = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if not self._rest:
            self._rest = memoryview(next(filter(None, self._blocks), b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def as_file(blocks: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_BlockReader(blocks), BLOCK_BYTES)


def container_kind(head: bytes) -> str | None:
    return next((kind for kind, magic in _CONTAINER_SIGNATURES.items() if re.match(magic, head)), None)


def document_kind(head: bytes) -> str | None:
    head = head[: 1 << 16] if b"\n" in head else head[: 1 << 16].replace(b"\r", b"\n")
    return next((kind for sign, kind in _DOCUMENT_SIGNATURES.items() if re.match(sign, head)), None)


def unpacked_xml_bytes(document: IO[bytes]) -> int:
    """The size of the largest XML part of an Office document."""
    entries = zipfile.ZipFile(document).infolist() if zipfile.is_zipfile(document) else []
    document.seek(0)
    return max((entry.file_size for entry in entries if entry.filename.endswith((".xml", ".bin"))), default=0)


def is_hidden(name: str) -> bool:
    return any((part[0] == "." and part != "..") or part == "__MACOSX" for part in PurePosixPath(name).parts)


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, *_CORRUPTION_ERRORS) as error:
        cause = getattr(error, "strerror", None) or f"truncated or damaged ({error})"
        raise PtcmError(f"{name}: cannot be read: {cause}") from None


class _StrictTarInfo(tarfile.TarInfo):
    """Raises on a short or damaged header, which tarfile would take for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        state = vars(archive)
        try:
            entry, state["may_end"] = super().fromtarfile(archive), False
            return entry
        except tarfile.HeaderError as error:
            state["may_end"] = state.get("may_end") or type(error).__name__ == "EOFHeaderError"
            if state["may_end"] and type(error).__name__ in ("EOFHeaderError", "EmptyHeaderError"):
                raise
            raise EOFError(f"tar: {error}") from None


Decompressor = bz2.BZ2Decompressor | lzma.LZMADecompressor | zstd.ZstdDecompressor
_DECOMPRESSORS: dict[str, Callable[[], Decompressor]] = {
    "bzip2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
    "zstd": partial(zstd.ZstdDecompressor, options={zstd.DecompressionParameter.window_log_max: 31}),
}


def _decompress_streams(
    blocks: Iterator[bytes], new_decompressor: Callable[[], Decompressor]
) -> Iterator[bytes]:
    """Decompress every stream. The modules' `open` stops silently at padding or a damaged later stream."""
    stream = None
    for block in blocks:
        while (block := block if stream else block.lstrip(b"\0\r\n")) or (stream and not stream.needs_input):
            stream = stream or new_decompressor()
            yield stream.decompress(block, BLOCK_BYTES)
            block, stream = (stream.unused_data, None) if stream.eof else (b"", stream)
    if stream:
        raise EOFError("it ends inside a stream")


def members(
    file: IO[bytes], name: str, tmp: Path | None, advance: Advance = int, path: tuple[str, ...] = ()
) -> Iterator[ArchiveMember]:
    """The files inside `file`, or the file itself. `path` lists the containers it came out of."""

    def blocks() -> Iterator[bytes]:
        block = head
        while block:
            advance(len(block))
            yield block
            with reading(name):
                block = file.read(BLOCK_BYTES)

    def seekable() -> IO[bytes]:
        with reading(name):
            whole = file
            if within or not file.seekable():
                whole = stack.enter_context(tempfile.TemporaryFile(dir=tmp))  # noqa: SIM115
                shutil.copyfileobj(as_file(blocks()), whole)
            whole.seek(0)
        return whole

    with reading(name), ExitStack() as stack:
        head, within = file.read(BLOCK_BYTES), path
        kind = container_kind(head)
        if kind is None:
            in_archive = "zip" in path or "tar" in path
            yield ArchiveMember(name, head, blocks(), in_archive, document_kind(head), seekable)
            return
        if len(path) == MAX_NESTING_DEPTH:
            raise PtcmError(f"{name}: archives are nested more than {MAX_NESTING_DEPTH} deep")
        path = (*path, kind)
        if kind == "tar":
            stream = as_file(blocks())  # with ignore_zeros, it goes on to any further archive in the file
            opened = tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictTarInfo, ignore_zeros=True)  # noqa: SIM115
            for entry in (archive := stack.enter_context(opened)):
                if entry.isfile() and not is_hidden(entry.name) and (inner := archive.extractfile(entry)):
                    yield from members(inner, f"{name}/{entry.name}", tmp, path=path)
        elif kind == "zip":
            yield from _unzip(seekable(), name, tmp, advance, path)
        elif kind == "gzip":
            yield from members(cast(IO[bytes], gzip.open(as_file(blocks()))), name, tmp, path=path)  # noqa: SIM115
        else:
            yield from members(
                as_file(_decompress_streams(blocks(), _DECOMPRESSORS[kind])), name, tmp, path=path
            )


def _unzip(
    file: IO[bytes], name: str, tmp: Path | None, advance: Advance, path: tuple[str, ...]
) -> Iterator[ArchiveMember]:
    archive = zipfile.ZipFile(file)
    if min((entry.header_offset for entry in archive.infolist()), default=0):
        raise PtcmError(f"{name}: holds several zip archives end to end, of which only the last can be read")
    head, in_archive = b"", "zip" in path[:-1] or "tar" in path
    for sign in [sign for sign in _ZIPPED_DOCUMENTS if sign in archive.NameToInfo]:
        with suppress(RuntimeError), archive.open(sign) as inner:  # it is encrypted, which is said below
            head = inner.read(BLOCK_BYTES)
        for kind in (kind for pattern, kind in _ZIPPED_DOCUMENTS[sign].items() if re.search(pattern, head)):
            yield ArchiveMember(name, b"", iter(()), in_archive, kind, lambda: file)
            return
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename.split("/")):
        if not entry.is_dir() and not is_hidden(entry.filename):
            try:
                inner = archive.open(entry)
            except (RuntimeError, NotImplementedError):
                problem = "is encrypted, or packed by an unknown method"
                raise PtcmError(f"{name}: {entry.filename} {problem}") from None
            with inner:
                yield from members(inner, f"{name}/{entry.filename}", tmp, path=path)
        advance(entry.compress_size)
