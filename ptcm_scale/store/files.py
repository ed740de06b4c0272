"""Atomic, optionally compressed writing of single files, and checks on what they would replace."""

import bz2
import gzip
import lzma
import os
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import IO, cast

from ptcm_scale.corpora import archives
from ptcm_scale.errors import PtcmError, option

_COMPRESSORS: dict[str, Callable[[IO[bytes]], AbstractContextManager[object]]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb"),  # noqa: SIM115
    ".zst": lambda file: archives.zstd.ZstdFile(file, "wb"),
}


def unpacked_name(path: Path) -> str:
    return path.stem if path.suffix.lower() in _COMPRESSORS else path.name


def read_head(path: Path, size: int = 1 << 17) -> bytes:
    """The start of a file, decompressed. Empty if it is an archive or cannot be read."""
    with suppress(PtcmError, OSError), path.open("rb") as file:
        for member in archives.members(file, str(path), None):
            return b"" if member.in_archive else archives.as_file(member.blocks).read(size)
    return b""


def is_archive_of(path: Path, names: Collection[str]) -> bool:
    """Whether the file is an archive of exactly these members."""
    with suppress(PtcmError, OSError), path.open("rb") as file:
        members = islice(archives.members(file, str(path), None), len(names) + 1)
        return {member.name for member in members} == {f"{path}/{name}" for name in names}
    return False


def check_file(path: Path, force: bool, is_earlier_result: Callable[[Path], object] | None = None) -> None:
    """Raise unless the path can be written. Replacing a file needs `force` or `is_earlier_result`."""
    if path.is_dir():
        raise PtcmError(f"{path}: this is a folder, where the name of a file was expected")
    occupied = path.is_file() and path.stat().st_size and not force and not _is_stream(path)
    if occupied and not (is_earlier_result and is_earlier_result(path)):
        other = ", and is no earlier result of this kind" if is_earlier_result else ""
        raise PtcmError(f"{path}: already exists{other}; {option('force')} replaces it")
    check_parent(path)


def check_parent(path: Path) -> None:
    if not path.absolute().parent.is_dir():
        raise PtcmError(f"{path}: the folder {path.parent} does not exist")


def _is_stream(path: Path) -> bool:
    return str(path).startswith(("/dev/stdout", "/dev/fd/")) or (path.exists() and not path.is_file())


@contextmanager
def writing(path: Path, private: bool = False) -> Iterator[IO[bytes]]:
    """Open a file for atomic writing, compressed as its suffix says. A pipe or device is written directly."""
    target = path.resolve()
    draft = path if _is_stream(path) else target.with_name(f".{uuid.uuid4().hex}.ptcm-draft")
    try:
        if private and draft != path:
            draft.touch(0o600)
        with draft.open("wb") as file, _COMPRESSORS.get(path.suffix.lower(), nullcontext)(file) as out:
            yield cast(IO[bytes], out)
        if draft != path:
            os.replace(draft, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PtcmError(f"{path}: cannot be written: {error.strerror or error}") from None
    finally:
        if draft != path:
            draft.unlink(missing_ok=True)
