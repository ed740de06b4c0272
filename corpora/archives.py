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
from contextlib import ExitStack, contextmanager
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
DEEPEST_NESTING = 8

_COMPRESSED = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "zip": rb"PK(?:\x03\x04|\x05\x06)",
    "tar": rb"(?s:.{257})ustar(?:\x00|  \x00)",
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, tarfile.TarError, zipfile.BadZipFile)
_ZIPPED_DOCUMENTS = {
    "word/document.xml": "a Word document",
    "xl/workbook.xml": "an Excel workbook",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "META-INF/container.xml": "an EPUB book",
    "content.xml": "an OpenDocument file",
}


class Member(NamedTuple):
    """A file that is no container. Read it before asking for the next one."""

    name: str
    head: bytes
    blocks: Iterator[bytes]  # all of it, head included
    in_archive: bool
    document_kind: str | None = None


class _Blocks(io.RawIOBase):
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
    return io.BufferedReader(_Blocks(blocks), BLOCK_BYTES)


def container_kind(head: bytes) -> str | None:
    return next((kind for kind, magic in _COMPRESSED.items() if re.match(magic, head)), None)


def is_hidden(name: str) -> bool:
    return any((part[0] == "." and part != "..") or part == "__MACOSX" for part in PurePosixPath(name).parts)


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, *_DAMAGE) as error:
        cause = getattr(error, "strerror", None) or f"truncated or damaged ({error})"
        raise PtcmError(f"{name}: cannot be read: {cause}") from None


class _StrictTarInfo(tarfile.TarInfo):
    """tarfile takes a short or damaged header for the end of the archive. This one objects."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise EOFError(f"tar: {error}") from None


_DECOMPRESS: dict[str, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zstd": partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}),
}


def members(
    file: IO[bytes], name: str, tmp: Path | None, advance: Advance = int, path: tuple[str, ...] = ()
) -> Iterator[Member]:
    """The files inside `file`, or the file itself. `path` lists the containers it came out of."""

    def blocks() -> Iterator[bytes]:
        block = head
        while block:
            advance(len(block))
            yield block
            with reading(name):
                block = file.read(BLOCK_BYTES)

    with reading(name), ExitStack() as stack:
        head = file.read(BLOCK_BYTES)
        kind = container_kind(head)
        if kind is None:
            yield Member(name, head, blocks(), "zip" in path or "tar" in path)
            return
        if len(path) == DEEPEST_NESTING:
            raise PtcmError(f"{name}: archives are nested more than {DEEPEST_NESTING} deep")
        path = (*path, kind)
        if kind in _DECOMPRESS:
            unpacked = stack.enter_context(_DECOMPRESS[kind](as_file(blocks())))
            yield from members(cast(IO[bytes], unpacked), name, tmp, path=path)
        elif kind == "tar":
            stream = as_file(blocks())
            archive = stack.enter_context(tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictTarInfo))
            for entry in archive:
                if entry.isfile() and not is_hidden(entry.name) and (inner := archive.extractfile(entry)):
                    yield from members(inner, f"{name}/{entry.name}", tmp, path=path)
            while stream.read(BLOCK_BYTES):  # a compressed stream's checksum is at its very end
                pass
        else:
            if len(path) > 1 or not file.seekable():
                copy = stack.enter_context(tempfile.TemporaryFile(dir=tmp))
                shutil.copyfileobj(as_file(blocks()), copy)
                file = copy
            yield from _unzip(stack.enter_context(zipfile.ZipFile(file)), name, tmp, advance, path)


def _unzip(
    archive: zipfile.ZipFile, name: str, tmp: Path | None, advance: Advance, path: tuple[str, ...]
) -> Iterator[Member]:
    for sign, kind in _ZIPPED_DOCUMENTS.items():
        if sign in archive.NameToInfo:
            yield Member(name, b"", iter(()), "zip" in path[:-1] or "tar" in path, kind)
            return
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename.split("/")):
        if not entry.is_dir() and not is_hidden(entry.filename):
            try:
                inner = archive.open(entry)
            except (RuntimeError, NotImplementedError):
                raise PtcmError(
                    f"{name}: {entry.filename} is encrypted, or packed by an unknown method"
                ) from None
            with inner:
                yield from members(inner, f"{name}/{entry.filename}", tmp, path=path)
        advance(entry.compress_size)
