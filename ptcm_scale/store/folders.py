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
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from ptcm_scale.errors import MissingFileError, PtcmError, option
from ptcm_scale.runtime import SERIAL, PathLike, Pool, file_of, flush_files, map_file
from ptcm_scale.store.arrays import CHUNK_BYTES, Arrays, Json, Lazy, byte_chunks, damaged
from ptcm_scale.store.contents import contents, reduction_level
from ptcm_scale.store.files import check_parent
from ptcm_scale.store.locks import beside, locked, write_lock
from ptcm_scale.store.migrations import checksum_of_format_1, migrated

FORMAT, FORMAT_VERSION, MANIFEST = "ptcm-scale", 3, "manifest.json"

_FOLDER_NAME = re.compile("arrays-[0-9a-f]{12}")
_MAX_BYTES_CHECKED_ON_LOAD = 1 << 26  # bytes; in a larger store, each array is verified on first use
_KINDS = {"model": "a model", "counts": "counts", "grammar": "a grammar", "checkpoint": "a checkpoint"}
_KINDS["groups"] = "groups"


class StoredData(NamedTuple):
    kind: str
    meta: dict[str, Json]
    arrays: Arrays


def checksum(array: np.ndarray) -> str:
    digest = xxhash.xxh3_64()
    for chunk in byte_chunks(array):
        digest.update(chunk.data)
    return digest.hexdigest()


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
    """Raise before any work is done if the path is unusable. Only a store of the same kind is replaced."""
    target = Path(path)
    try:
        if not os.fspath(path):
            raise PtcmError("the output path is empty")
        if target.is_dir() and (entries := [n for n in os.listdir(target) if not n.startswith(".ptcm-")]):
            manifest = peek(target)
            only_ours = all(name == MANIFEST or _FOLDER_NAME.fullmatch(name) for name in entries)
            if not manifest and not (only_ours and entries != [MANIFEST]):
                raise PtcmError(f"{path}: this folder is not {_KINDS[kind]}, so it will not be replaced")
            if manifest and manifest.get("kind") != kind:
                raise PtcmError(f"{path}: holds a {manifest.get('kind')} folder, so it will not be replaced")
            if not replace:
                raise PtcmError(f"{path}: already exists; {option('force')} replaces it")
        elif os.path.lexists(target) and not target.is_dir():
            raise PtcmError(f"{path}: this is a file, so it will not be replaced; {_KINDS[kind]} is a folder")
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
        for chunk in byte_chunks(array):
            out.write(chunk.data)
            if durable and len(chunk) == CHUNK_BYTES and hasattr(os, "posix_fadvise"):  # starts writeback
                os.posix_fadvise(out.fileno(), out.tell() - CHUNK_BYTES, CHUNK_BYTES, os.POSIX_FADV_DONTNEED)


def _write_arrays(folder: Path, arrays: Arrays, pool: Pool, durable: bool) -> dict[str, Json]:
    """Write the arrays, and return the manifest's entry for each."""

    def describe(name: str) -> tuple[str, dict[str, Json]]:
        array = np.ascontiguousarray(arrays[name])
        return name, {"dtype": array.dtype.str, "shape": list(array.shape), "checksum": checksum(array)}

    files = {name: folder / f"{name}.npy" for name in sorted(arrays, key=lambda name: -arrays[name].nbytes)}
    pool.each(lambda name: _write_array(files[name], arrays[name], durable), files)
    flushing = pool.submit(flush_files, files.values() if durable else ())
    listing = dict(sorted(pool.map(describe, files)))
    flushing.result()
    return listing


def _new_folder(root: Path) -> Path:
    return root / f"arrays-{uuid.uuid4().hex[:12]}"


def _commit(root: Path, store: StoredData, pool: Pool, durable: bool) -> None:
    """Write a new subfolder, then switch to it by replacing the manifest."""
    folder = _new_folder(root)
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
        for each in (*folder.iterdir(), root) if private else ():
            with suppress(PermissionError):  # another user's folder, or a file system without modes
                each.chmod(each.stat().st_mode & ~0o077)
        os.replace(folder / MANIFEST, root / MANIFEST)
        if durable:
            _flush_folder(root)
    finally:
        current, failed = peek(root).get("folder"), folder
        if current != folder.name:
            with suppress(OSError):  # rename it, so that threads still writing to it can add no files
                failed = folder.rename(_new_folder(root))
        for other in root.iterdir() if current == folder.name else [failed]:
            if other.name != current and _FOLDER_NAME.fullmatch(other.name):
                shutil.rmtree(other, ignore_errors=True)


def _check_not_reduced(path: PathLike, store: StoredData) -> None:
    existing = peek(path)
    is_intact = existing.get("checksum") == _manifest_checksum(existing)
    if is_intact and reduction_level(migrated(existing)) < reduction_level(store.meta):
        hint = f"{option('force')} replaces it all the same"
        raise PtcmError(f"{path}: holds a fuller {store.kind} than this one; {hint}")


def save(
    path: PathLike, store: StoredData, pool: Pool = SERIAL, durable: bool = True, force: bool = False
) -> None:
    """Save atomically: a crash leaves either the previous store or the complete new one."""
    check_destination(path, store.kind, replace=True)
    target = Path(path).resolve()
    try:
        with locked(beside(target, "lock")), write_lock(path):  # saves take turns, but wait for no long run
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
    folder, wanted = Path(path), " or ".join(_KINDS[kind] for kind in kinds)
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
        message = f"{path}: format version {version} is newer than {FORMAT_VERSION}; upgrade ptcm-scale"
        raise PtcmError(message)
    is_intact = manifest.get("checksum") == _manifest_checksum(manifest)
    if not (is_intact and _FOLDER_NAME.fullmatch(manifest["folder"])):
        raise damaged(path, f"{MANIFEST} does not match its checksum")
    if manifest["kind"] not in kinds:
        hint = "; `ptcm derive` makes a model of them" if manifest["kind"] == "counts" else ""
        raise PtcmError(f"{path}: holds {_KINDS.get(manifest['kind'])}, not {wanted}{hint}")
    return manifest


def read(path: PathLike, *kinds: str) -> StoredData:
    """Open a store. Every array is mapped now, so that a later save to the same path can't remove one."""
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

    checksum_of = checksum_of_format_1 if manifest["format_version"] == 1 else checksum

    def verified(name: str) -> np.ndarray:
        if checksum_of(mapped[name]) != listing[name]["checksum"]:
            raise damaged(path, f"{name}.npy does not match its checksum")
        return mapped[name]

    is_small = sum(array.nbytes for array in mapped.values()) <= _MAX_BYTES_CHECKED_ON_LOAD
    sources: dict[str, Lazy] = {n: verified(n) if is_small else partial(verified, n) for n in listing}
    internal_keys = ("format", "kind", "folder", "arrays", "checksum", "run")
    meta = {key: value for key, value in migrated(manifest).items() if key not in internal_keys}
    return StoredData(manifest["kind"], meta, Arrays(sources, str(path)))
