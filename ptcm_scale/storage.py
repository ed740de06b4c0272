"""Internal. The on-disk format: a JSON manifest, and the subfolder of .npy files that it names."""

import json
import math
import os
import re
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ptcm_scale.arrays import Arrays, Source
from ptcm_scale.corpora.errors import MissingFileError, PtcmError, option
from ptcm_scale.corpora.job import Job
from ptcm_scale.corpora.spool import flush_files, map_file
from ptcm_scale.files import check_parent

FORMAT, FORMAT_VERSION, MANIFEST = "ptcm-scale", 1, "manifest.json"

PathLike = str | os.PathLike[str]

_FOLDER_NAME = re.compile("arrays-[0-9a-f]{12}")
_STEP = 1 << 24  # bytes read or written between looks at Ctrl-C and the memory budget
_CHECKED_AT_ONCE = 1 << 26  # in a larger store, an array is checked when it is first used
_NAMES = {"model": "a model", "counts": "counts", "grammar": "a grammar", "checkpoint": "a checkpoint"}


class Store(NamedTuple):
    kind: str
    meta: dict[str, Any]
    arrays: Arrays


def _steps(array: np.ndarray, job: Job | None) -> Iterator[np.ndarray]:
    data = array.reshape(-1).view(np.uint8)
    for start in range(0, len(data), _STEP):
        yield data[start : start + _STEP]
        if job:
            job.advance(0)


def checksum(array: np.ndarray, job: Job | None = None) -> int:
    """CRC-32. A full 16 MiB step stands in as its 4 KiB sums, which runs at the speed of memory."""
    value = 0
    for step in _steps(array, job):
        digest = step.view("<u8").reshape(-1, 512).sum(1, np.uint64) if len(step) == _STEP else step
        value = zlib.crc32(digest.data, value)
    return value


def _manifest_checksum(manifest: Mapping[str, Any]) -> int:
    return zlib.crc32(json.dumps({**manifest, "checksum": None}, sort_keys=True).encode())


def peek(path: PathLike) -> dict[str, Any]:
    """The manifest of a folder that we wrote, whatever state the rest is in. Empty for any other path."""
    with suppress(OSError, ValueError, RecursionError):
        manifest = json.loads(Path(path, MANIFEST).read_bytes())
        if isinstance(manifest, dict) and manifest.get("format") == FORMAT:
            return manifest
    return {}


def check_destination(path: PathLike, kind: str, replace: bool) -> None:
    """Fail now, and not after the work is done. Only a store of the same kind is ever replaced."""
    target = Path(path)
    try:
        if not os.fspath(path):
            raise PtcmError("the output path is empty")
        if target.is_dir() and (entries := os.listdir(target)):
            manifest = peek(target)
            damaged = all(name == MANIFEST or _FOLDER_NAME.fullmatch(name) for name in entries)
            if not manifest and not (damaged and entries != [MANIFEST]):
                raise PtcmError(f"{path}: this folder is not {_NAMES[kind]}, so it will not be replaced")
            if manifest and manifest.get("kind") != kind:
                raise PtcmError(f"{path}: holds a {manifest.get('kind')} folder, so it will not be replaced")
            if not replace:
                raise PtcmError(f"{path}: already exists; {option('force')} replaces it")
        elif os.path.lexists(target) and not target.is_dir():
            raise PtcmError(f"{path}: this is a file, so it will not be replaced; {_NAMES[kind]} is a folder")
        check_parent(target)
        os.rmdir(tempfile.mkdtemp(prefix=".ptcm-", dir=target if target.is_dir() else target.parent))
    except OSError as error:
        raise PtcmError(f"{path}: cannot be written: {error.strerror}") from None


def _flush_folder(folder: Path) -> None:
    with suppress(OSError):  # not every system can open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[None]:
    """Hold a folder against other processes, where the system can. Raises BlockingIOError unless `wait`."""
    descriptor = None
    try:
        try:
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise
        except (ImportError, OSError):
            pass
        yield
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _write_array(file: Path, array: np.ndarray, job: Job | None, durable: bool) -> None:
    if job and (written := job.file_of(array)):
        with suppress(OSError):  # another file system: copy instead
            os.link(written, file)
            return
    array = np.ascontiguousarray(array)
    with file.open("xb") as out:
        np.lib.format.write_array_header_1_0(out, np.lib.format.header_data_from_array_1_0(array))
        for step in _steps(array, job):
            out.write(step.data)
            if durable and len(step) == _STEP and hasattr(os, "posix_fadvise"):  # sets the disk going
                os.posix_fadvise(out.fileno(), out.tell() - _STEP, _STEP, os.POSIX_FADV_DONTNEED)


def _write_arrays(folder: Path, arrays: Arrays, job: Job | None, durable: bool) -> dict[str, Any]:
    """Returns the manifest's entry for each."""

    def describe(name: str) -> tuple[str, dict[str, Any]]:
        array = np.ascontiguousarray(arrays[name])
        return name, {"dtype": array.dtype.str, "shape": list(array.shape), "checksum": checksum(array, job)}

    files = {name: folder / f"{name}.npy" for name in sorted(arrays, key=lambda name: -arrays[name].nbytes)}
    mapped = job.map if job else map
    list(mapped(lambda name: _write_array(files[name], arrays[name], job, durable), files))
    if durable and not job:
        flush_files(files.values())
    flushing = job.workers.submit(flush_files, files.values()) if durable and job else None
    listing = dict(sorted(mapped(describe, files)))
    if flushing:
        flushing.result()
    return listing


def _new_folder(home: Path) -> Path:
    return home / f"arrays-{uuid.uuid4().hex[:12]}"


def _commit(home: Path, store: Store, job: Job | None, durable: bool) -> None:
    """Write a new subfolder, then switch to it by replacing the manifest."""
    folder = _new_folder(home)
    try:
        folder.mkdir()
        listing = _write_arrays(folder, store.arrays, job, durable)
        manifest = {"format": FORMAT, "format_version": FORMAT_VERSION, "kind": store.kind}
        manifest |= store.meta | {"folder": folder.name, "arrays": listing}
        with (folder / MANIFEST).open("w", encoding="ascii") as out:
            json.dump(manifest | {"checksum": _manifest_checksum(manifest)}, out, indent=1)
            out.flush()
            if durable:
                os.fsync(out.fileno())
                _flush_folder(folder)
        os.replace(folder / MANIFEST, home / MANIFEST)
        if durable:
            _flush_folder(home)
    finally:
        current, failed = peek(home).get("folder"), folder
        if current != folder.name:
            with suppress(OSError):  # out of reach of the threads that are still writing to it
                failed = folder.rename(_new_folder(home))
        for other in home.iterdir() if current == folder.name else [failed]:
            if other.name != current and _FOLDER_NAME.fullmatch(other.name):
                shutil.rmtree(other, ignore_errors=True)


def save(path: PathLike, store: Store, job: Job | None = None, durable: bool = True) -> None:
    """Atomic: a crash leaves what was there before, or all of the new store."""
    check_destination(path, store.kind, replace=True)
    target = Path(path).resolve()
    try:
        with locked(target.parent):
            if target.is_dir():
                _commit(target, store, job, durable)
                return
            draft = target.with_name(f".{target.name[:100]}.ptcm-draft")
            shutil.rmtree(draft, ignore_errors=True)
            try:
                draft.mkdir()
                _commit(draft, store, job, durable)
                draft.rename(target)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            if durable:
                _flush_folder(target.parent)
    except OSError as error:
        raise PtcmError(f"{path}: cannot be saved: {error.strerror or error}") from None


def damaged(path: object, reason: str) -> PtcmError:
    return PtcmError(f"{path}: damaged: {reason}")


def _map_array(path: PathLike, file: Path, entry: Mapping[str, Any]) -> np.ndarray:
    dtype, shape = np.dtype(entry["dtype"]), tuple(entry["shape"])
    with file.open("rb") as source:
        try:
            np.lib.format.read_magic(source)
            header = np.lib.format.read_array_header_1_0(source)
        except Exception:  # NumPy's parser raises many kinds
            raise damaged(path, f"{file.name} is not a .npy file") from None
        if header != (shape, False, dtype) or dtype.kind not in "fiu":
            raise damaged(path, f"{file.name} does not have the type and shape that the manifest gives")
        if os.fstat(source.fileno()).st_size != source.tell() + math.prod(shape) * dtype.itemsize:
            raise damaged(path, f"{file.name} is truncated, or has the wrong size")
        return map_file(source, dtype, math.prod(shape), source.tell()).reshape(shape)


def _read_manifest(path: PathLike, kinds: Collection[str]) -> dict[str, Any]:
    folder, wanted = Path(path), " or ".join(_NAMES[kind] for kind in kinds)
    if not os.path.exists(folder):
        raise MissingFileError(f"{path}: no such file or folder, where {wanted} was expected")
    manifest = peek(folder)
    if not manifest:
        if folder.is_dir() and any(folder.glob("arrays-*")):
            raise damaged(path, f"{MANIFEST} is missing or cannot be read")
        raise PtcmError(f"{path}: not {wanted}: that is a folder with a {MANIFEST} from ptcm-scale")
    version = manifest.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise PtcmError(
            f"{path}: format version {version} is newer than {FORMAT_VERSION}; upgrade ptcm-scale"
        )
    if manifest.get("checksum") != _manifest_checksum(manifest) or not _FOLDER_NAME.fullmatch(
        manifest["folder"]
    ):
        raise damaged(path, f"{MANIFEST} does not match its checksum")
    if manifest["kind"] not in kinds:
        hint = "; `ptcm derive` makes a model of them" if manifest["kind"] == "counts" else ""
        raise PtcmError(f"{path}: holds {_NAMES.get(manifest['kind'])}, not {wanted}{hint}")
    return manifest


def read(path: PathLike, *kinds: str, job: Job | None = None) -> Store:
    """Map every array now, so that a later save to the same path can't take one away."""
    manifest = _read_manifest(path, kinds)
    folder, listing = Path(path, manifest["folder"]), manifest["arrays"]
    try:
        mapped = {name: _map_array(path, folder / f"{name}.npy", entry) for name, entry in listing.items()}
    except OSError as error:
        if _read_manifest(path, kinds)["folder"] != folder.name:  # replaced while we were reading
            return read(path, *kinds, job=job)
        raise damaged(path, f"{Path(error.filename or folder).name}: {error.strerror}") from None

    def checked(name: str) -> Source:
        def check() -> np.ndarray:
            if checksum(mapped[name], job) != listing[name]["checksum"]:
                raise damaged(path, f"{name}.npy does not match its checksum")
            return mapped[name]

        return check() if sum(array.nbytes for array in mapped.values()) <= _CHECKED_AT_ONCE else check

    ours = ("format", "format_version", "kind", "folder", "arrays", "checksum")
    meta = {key: value for key, value in manifest.items() if key not in ours}
    return Store(manifest["kind"], meta, Arrays({name: checked(name) for name in listing}))
