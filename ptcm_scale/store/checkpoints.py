"""Checkpoints: intermediate results that let `resume` continue a stopped run."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from ptcm_scale.corpora import InputFile
from ptcm_scale.errors import PtcmError
from ptcm_scale.runtime import SERIAL, Pool, log
from ptcm_scale.store import folders
from ptcm_scale.store.folders import StoredData


def fingerprint(inputs: Sequence[InputFile], choices: object) -> str | None:
    """A hash of a run's input files and settings, or None if the inputs can't be recognised again."""
    if not inputs or any(source.is_pipe for source in inputs):
        return None
    files = [(os.path.abspath(s.path), s.size, s.size and os.stat(s.path).st_mtime_ns) for s in inputs]
    return hashlib.sha256(json.dumps([files, choices]).encode()).hexdigest()[:32]


class Checkpoints:
    """Saves and restores named checkpoints. Without a folder, it keeps nothing."""

    def __init__(self, folder: Path | None = None, pool: Pool = SERIAL) -> None:
        self._folder, self._pool, self.active = folder, pool, folder is not None
        self._resumed = False

    def restore(self, name: str) -> StoredData | None:
        if not (self._folder and (self._folder / name).is_dir()):
            return None
        try:
            store = folders.read(self._folder / name, "checkpoint")
            dict(store.arrays)  # checkpoints are not flushed, so a power cut may have damaged one
        except PtcmError:
            shutil.rmtree(self._folder / name)
            return None
        if not self._resumed:
            log.warning(f"resuming from the checkpoint in {self._folder.parent}")
        self._resumed = True
        return store

    def keep(self, name: str, store: StoredData) -> None:
        if self._folder:
            folders.save(self._folder / name, store._replace(kind="checkpoint"), self._pool, durable=False)

    def once(self, name: str, make: Callable[[], StoredData]) -> StoredData:
        if (store := self.restore(name)) is None:
            self.keep(name, store := make())
        return store


NO_CHECKPOINTS = Checkpoints()
