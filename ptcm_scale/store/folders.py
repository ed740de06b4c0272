"""The on-disk format: a JSON manifest, and the subfolder of .npy files that it names."""

import errno
import json
import math
import os
import re
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from ptcm_scale.errors import MissingFileError, PtcmError, option
from ptcm_scale.runtime import SERIAL, PathLike, Pool, file_of, flush_files, map_file, release_pages, slices
from ptcm_scale.store.arrays import Arrays, Json, Lazy, damaged
from ptcm_scale.store.contents import contents, reductions
from ptcm_scale.store.files import check_parent
from ptcm_scale.store.locks import beside, locked, sole_writer
from ptcm_scale.store.migrations import migrated

FORMAT, FORMAT_VERSION, MANIFEST = "ptcm-scale", 3, "manifest.json"

_FOLDER_NAME = re.compile("arrays-[0-9a-f]{12}")
_STEP = 1 << 24  # bytes read or written between looks at Ctrl-C
_CHECKED_AT_ONCE = 1 << 26  # in a larger store, an array is checked when it is first used
_NAMES = {"model": "a model", "counts": "counts", "grammar": "a grammar", "checkpoint": "a checkpoint"}
_NAMES["groups"] = "groups"


class StoredData(NamedTuple):
    kind: str
    meta: dict[str, Json]
    arrays: Arrays


def _steps(array: np.ndarray) -> Iterator[np.ndarray]:
    data = array.reshape(-1).view(np.uint8)
    for span in slices(len(data), _STEP):
        yield data[span]
        release_pages(data[span])


def checksum(array: np.ndarray) -> int | str:
    digest = xxhash.xxh3_64()
    for step in _steps(array):
        digest.update(step.data)
    return digest.hexdigest()


def _checksum_of_format_1(array: np.ndarray) -> int | str:
    """CRC-32, where a full 16 MiB step stands in as its 4 KiB sums."""
    value = 0
    for step in _steps(array):
        digest = step.view("<u8").reshape(-1, 512).sum(1, np.uint64) if len(step) == _STEP else step
        value = zlib.crc32(digest.data, value)
    return value


def _manifest_checksum(manifest: Mapping[str, Json]) -> int:
    return zlib.crc32(json.dumps({**manifest, "checksum": None}, sort_keys=True).encode())


def peek(path: PathLike) -> dict[str, Json]:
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
        if target.is_dir() and (entries := [n for n in os.listdir(target) if not n.startswith(".ptcm-")]):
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


def _write_array(file: Path, array: np.ndarray, durable: bool) -> None:
    if written := file_of(array):
        with suppress(OSError):  # another file system: copy instead
            os.link(written, file)
            return
    array = np.ascontiguousarray(array)
    with file.open("xb") as out:
        np.lib.format.write_array_header_1_0(out, np.lib.format.header_data_from_array_1_0(array))
        for step in _steps(array):
            out.write(step.data)
            if durable and len(step) == _STEP and hasattr(os, "posix_fadvise"):  # sets the disk going
                os.posix_fadvise(out.fileno(), out.tell() - _STEP, _STEP, os.POSIX_FADV_DONTNEED)


def _write_arrays(folder: Path, arrays: Arrays, pool: Pool, durable: bool) -> dict[str, Json]:
    """Returns the manifest's entry for each."""

    def describe(name: str) -> tuple[str, dict[str, Json]]:
        array = np.ascontiguousarray(arrays[name])
        return name, {"dtype": array.dtype.str, "shape": list(array.shape), "checksum": checksum(array)}

    files = {name: folder / f"{name}.npy" for name in sorted(arrays, key=lambda name: -arrays[name].nbytes)}
    pool.each(lambda name: _write_array(files[name], arrays[name], durable), files)
    flushing = pool.submit(flush_files, files.values() if durable else ())
    listing = dict(sorted(pool.map(describe, files)))
    flushing.result()
    return listing


def _new_folder(home: Path) -> Path:
    return home / f"arrays-{uuid.uuid4().hex[:12]}"


def _commit(home: Path, store: StoredData, pool: Pool, durable: bool) -> None:
    """Write a new subfolder, then switch to it by replacing the manifest."""
    folder = _new_folder(home)
    try:
        private = contents(*store).private
        folder.mkdir(0o700 if private else 0o777)
        listing = _write_arrays(folder, store.arrays, pool, durable)
        manifest = {"format": FORMAT, "format_version": FORMAT_VERSION, "kind": store.kind}
        manifest |= store.meta | manifest | {"folder": folder.name, "arrays": listing}
        with (folder / MANIFEST).open("w", encoding="ascii") as out:
            json.dump(manifest | {"checksum": _manifest_checksum(manifest)}, out, indent=1)
            out.flush()
            if durable:
                os.fsync(out.fileno())
                _flush_folder(folder)
        for each in (*folder.iterdir(), home) if private else ():
            with suppress(PermissionError):  # another user's folder, or a file system without modes
                each.chmod(each.stat().st_mode & ~0o077)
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


def _check_not_reduced(path: PathLike, store: StoredData) -> None:
    there = peek(path)
    if there.get("checksum") == _manifest_checksum(there) and reductions(migrated(there)) < reductions(
        store.meta
    ):
        raise PtcmError(
            f"{path}: holds a fuller {store.kind} than this one; {option('force')} replaces it all the same"
        )


def save(
    path: PathLike, store: StoredData, pool: Pool = SERIAL, durable: bool = True, force: bool = False
) -> None:
    """Atomic: a crash leaves what was there before, or all of the new store."""
    check_destination(path, store.kind, replace=True)
    target = Path(path).resolve()
    try:
        with locked(beside(target, "lock")), sole_writer(path):  # saves take turns, but wait for no long run
            if not force:
                _check_not_reduced(path, store)
            if target.is_dir():
                _commit(target, store, pool, durable)
                return
            draft = beside(target, "draft")
            shutil.rmtree(draft, ignore_errors=True)
            try:
                draft.mkdir()
                _commit(draft, store, pool, durable)
                draft.rename(target)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            if durable:
                _flush_folder(target.parent)
    except OSError as error:
        raise PtcmError(f"{path}: cannot be saved: {error.strerror or error}") from None


def _map_array(path: PathLike, file: Path, entry: Mapping[str, Json]) -> np.ndarray:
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


def _read_manifest(path: PathLike, kinds: Collection[str]) -> dict[str, Json]:
    folder, wanted = Path(path), " or ".join(_NAMES[kind] for kind in kinds)
    if not os.path.exists(folder):
        raise MissingFileError(f"{path}: no such file or folder, where {wanted} was expected")
    manifest = peek(folder)
    if not manifest:
        try:
            (folder / MANIFEST).open("rb").close()
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTDIR):
                raise PtcmError(f"{path}: cannot be read: {error.strerror}") from None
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


def read(path: PathLike, *kinds: str) -> StoredData:
    """Map every array now, so that a later save to the same path can't take one away."""
    manifest = _read_manifest(path, kinds)
    folder, listing = Path(path, manifest["folder"]), manifest["arrays"]
    try:
        mapped = {name: _map_array(path, folder / f"{name}.npy", entry) for name, entry in listing.items()}
    except OSError as error:
        if _read_manifest(path, kinds)["folder"] != folder.name:  # replaced while we were reading
            return read(path, *kinds)
        cause = f"{Path(error.filename or folder).name}: {error.strerror}"
        if isinstance(error, FileNotFoundError | IsADirectoryError | NotADirectoryError):
            raise damaged(path, cause) from None
        raise PtcmError(f"{path}: cannot be read: {cause}") from None

    summed = _checksum_of_format_1 if manifest["format_version"] == 1 else checksum

    def checked(name: str) -> Lazy:
        def check() -> np.ndarray:
            if summed(mapped[name]) != listing[name]["checksum"]:
                raise damaged(path, f"{name}.npy does not match its checksum")
            return mapped[name]

        return check() if sum(array.nbytes for array in mapped.values()) <= _CHECKED_AT_ONCE else check

    ours = ("format", "kind", "folder", "arrays", "checksum", "run")
    meta = {key: value for key, value in migrated(manifest).items() if key not in ours}
    return StoredData(manifest["kind"], meta, Arrays({name: checked(name) for name in listing}, str(path)))
