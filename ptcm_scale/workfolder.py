"""Internal. The folder that holds a command's temporary files, and the checkpoints for --resume."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ptcm_scale import storage
from ptcm_scale.corpora.errors import PtcmError
from ptcm_scale.corpora.job import Job, log
from ptcm_scale.corpora.sources import Input
from ptcm_scale.storage import Store


def fingerprint(inputs: Sequence[Input], choices: Any) -> str | None:
    """Tells whether a run is the same as an earlier one. A pipe can't be recognised again."""
    if any(source.size is None and not source.path.startswith("nltk:") for source in inputs):
        return None
    files = [(os.path.abspath(s.path), s.size, s.size and os.stat(s.path).st_mtime_ns) for s in inputs]
    return hashlib.sha256(json.dumps([files, choices]).encode()).hexdigest()[:32]


class Checkpoints:
    """Results that outlive a killed run. Without a folder, nothing is kept."""

    def __init__(self, folder: Path | None = None, job: Job | None = None) -> None:
        self._folder, self._job, self.active = folder, job, folder is not None
        self._resumed = False

    def restore(self, name: str) -> Store | None:
        if not (self._folder and self._job and (self._folder / name).is_dir()):
            return None
        try:
            store = storage.read(self._folder / name, "checkpoint", job=self._job)
            dict(store.arrays)  # checkpoints are not flushed, so a power cut may have damaged one
        except PtcmError:
            shutil.rmtree(self._folder / name)
            return None
        if not self._resumed:
            log.warning(f"resuming from the checkpoint in {self._folder.parent}")
        self._resumed = True
        return store

    def keep(self, name: str, store: Store) -> None:
        if self._folder:
            storage.save(self._folder / name, store._replace(kind="checkpoint"), self._job, durable=False)

    def once(self, name: str, make: Callable[[], Store]) -> Store:
        if (store := self.restore(name)) is None:
            self.keep(name, store := make())
        return store


def _location(output: str, tmp: Path | None) -> Path:
    """Beside the output if possible: finished files are then linked into it, not copied."""
    target = Path(output).resolve()
    if tmp is None and os.access(target.parent, os.W_OK):
        return target.with_name(f".{target.name[:100]}.ptcm-work")
    return Path(tmp or tempfile.gettempdir(), f".ptcm-work-{hashlib.sha256(bytes(target)).hexdigest()[:16]}")


def _remove(entries: Iterator[Path]) -> None:
    for entry in list(entries):
        shutil.rmtree(entry, ignore_errors=True) if entry.is_dir() else entry.unlink(missing_ok=True)


@contextmanager
def work_folder(output: str, run: str | None, resume: bool, job: Job) -> Iterator[Checkpoints]:
    """Point the job at the folder. After Ctrl-C only checkpoints are left in it; otherwise nothing is."""
    folder, name = _location(output, job.folder), f"run-{run}"
    with ExitStack() as stack:
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            stack.enter_context(storage.locked(folder, wait=False))
        except BlockingIOError:
            raise PtcmError(f"{output}: another ptcm command is writing to it") from None
        except OSError as error:
            raise PtcmError(f"{folder}: cannot be created: {error.strerror}") from None
        earlier = {manifest.parts[-3] for manifest in folder.glob(f"run-*/[!.]*/{storage.MANIFEST}")}
        if resume and earlier and name not in earlier:
            raise PtcmError(f"--resume: the run that left {folder} had other inputs or settings")
        if resume and not earlier:
            log.warning("--resume: there is no checkpoint, so starting from the beginning")
        _remove(entry for entry in folder.iterdir() if not (resume and entry.name == name))
        (folder / name).mkdir(exist_ok=True)
        job.folder, job.name_files, resumable = folder, True, False
        try:
            yield Checkpoints(folder / name if run else None, job)
        except KeyboardInterrupt:
            _remove(entry for entry in folder.iterdir() if entry.name != name)
            _remove((folder / name).glob(".*"))
            resumable = any((folder / name).iterdir())
            raise
        finally:
            if not resumable:
                shutil.rmtree(folder, ignore_errors=True)
