"""A command's locked output, and its work folder for temporary files and checkpoints."""

import hashlib
import shutil
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, Self, cast

from ptcm_scale.errors import NoWordsError, PtcmError, option
from ptcm_scale.runtime import PathLike, Run, log
from ptcm_scale.store import folders
from ptcm_scale.store.checkpoints import Checkpoints
from ptcm_scale.store.folders import StoredData
from ptcm_scale.store.locks import beside, write_lock

Builder = Callable[[Checkpoints], StoredData]


class Destination(NamedTuple):
    """Where a long run saves its result, and keeps its checkpoints until then."""

    path: PathLike
    force: bool = False
    resume: bool = False

    @classmethod
    def of(cls, path: PathLike | None, force: bool, resume: bool) -> Self | None:
        if path is None and (force or resume):
            raise PtcmError(f"{'resume' if resume else 'force'} needs output, the folder to save to")
        return None if path is None else cls(path, force, resume)

    def build(self, kind: str, fingerprint: str | None, onto: str, run: Run, make: Builder) -> StoredData:
        """Save and return the result of `make`. If the run to resume had finished, return what it saved."""
        with OutputFolder(self.path, kind, self.force, run) as output:
            checkpoints = output.begin(fingerprint, self.resume, onto)
            if checkpoints is None:
                log.warning(f"{self.path}: that run had finished, so there is nothing to resume")
                return folders.read(self.path, kind)
            output.save(stored := make(checkpoints))
        return stored


def _remove(entries: Iterable[Path]) -> None:
    for entry in list(entries):
        shutil.rmtree(entry, ignore_errors=True) if entry.is_dir() else entry.unlink(missing_ok=True)


class OutputFolder:
    """A context manager, entered before reading what it may replace. A failed run keeps its checkpoints."""

    def __init__(self, path: PathLike, kind: str, replace: bool, run: Run) -> None:
        self._path, self._kind, self._replace, self._run = path, kind, replace, run
        target, tmp = Path(path).resolve(), run.scratch.folder
        name_in_tmp = f".ptcm-work-{hashlib.sha256(bytes(target)).hexdigest()[:16]}"
        # Beside the output, finished files can be linked into it, not copied.
        self._folder = tmp / name_in_tmp if tmp else beside(target, "work")
        self._exits, self._fingerprint = ExitStack(), cast(str | None, None)

    def __enter__(self) -> Self:
        folders.check_destination(self._path, self._kind, replace=True)
        with ExitStack() as exits:
            exits.enter_context(write_lock(self._path))
            try:
                self._folder.mkdir(mode=0o700, exist_ok=True)
            except OSError as error:
                raise PtcmError(f"{self._folder}: cannot be created: {error.strerror}") from None
            exits.callback(self._remove_if_empty)
            self._exits = exits.pop_all()
        return self

    def _remove_if_empty(self) -> None:
        with suppress(OSError):
            self._folder.rmdir()

    def _clear(self, keeping: Collection[Path] = ()) -> None:
        _remove(entry for entry in self._folder.iterdir() if entry not in keeping)

    def begin(
        self, fingerprint: str | None = None, resume: bool = False, onto: str = ""
    ) -> Checkpoints | None:
        """Start a run; None if the one to resume had finished. `onto` identifies the model being updated."""
        self._fingerprint = fingerprint
        own = self._folder / f"run-{fingerprint}-{onto}"
        earlier = {file.parents[1] for file in self._folder.glob(f"run-*/[!.]*/{folders.MANIFEST}")}
        # If an identical run wrote the output, only its work folder shows that a repeat was started.
        repeated = bool(fingerprint) and folders.peek(self._path).get("run") == fingerprint
        if resume and repeated and not own.is_dir():
            self._clear()
            return None
        folders.check_destination(self._path, self._kind, self._replace or (resume and repeated))
        if resume and earlier and own not in earlier and not own.is_dir():
            message = f"{option('resume')}: the run that left {self._folder} had other inputs or settings"
            raise PtcmError(message)
        if resume and own not in earlier:
            log.warning(f"{option('resume')}: there is no checkpoint, so starting from the beginning")
        self._clear(earlier if resume else earlier - {own})
        own.mkdir(exist_ok=True)

        @self._exits.push
        def clean_up(_: object, error: BaseException | None, __: object) -> None:
            _remove(own.glob(".*"))
            if error is None:
                self._clear()
            elif isinstance(error, NoWordsError) or not (repeated or any(own.iterdir())):
                self._clear(earlier - {own})
            else:
                self._clear([own])
                error.add_note(f"the work so far is kept for {option('resume')}")

        self._run.scratch.folder, self._run.scratch.name_files = self._folder, True
        return Checkpoints(own if fingerprint else None, self._run.pool)

    def save(self, stored: StoredData) -> None:
        stored = stored._replace(meta=stored.meta | {"run": self._fingerprint})
        with self._run.progress.stage("save"):
            folders.save(self._path, stored, self._run.pool, force=True)

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        self._exits.__exit__(kind, error, None)
