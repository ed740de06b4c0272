"""Expand the user's paths, folders and glob patterns into a list of files."""

import glob
import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ptcm_scale.corpora import archives
from ptcm_scale.errors import MissingFileError, PtcmError
from ptcm_scale.runtime import Progress


class InputFile(NamedTuple):
    path: str  # or "-", or "nltk:NAME"
    named: bool  # given by the user, rather than found in a folder or by a pattern
    size: int | None  # None for a pipe or an NLTK corpus

    @property
    def is_pipe(self) -> bool:
        return self.size is None and not self.path.startswith("nltk:")


def _is_stored_model(folder: Path) -> bool:
    """Whether a folder is a stored model, which may well lie beside the text it came from."""
    return (folder / "manifest.json").is_file() and any(folder.glob("arrays-*"))


def _walk(folder: Path, seen: set[Path], progress: Progress) -> Iterator[InputFile]:
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    with archives.reading(str(folder)):
        entries = sorted(folder.iterdir())
    for entry in entries:
        if not archives.is_hidden(entry.name):
            yield from _files_at(entry, seen, progress)


def _files_at(entry: Path, seen: set[Path], progress: Progress) -> Iterator[InputFile]:
    if entry.is_file():
        yield InputFile(str(entry), False, entry.stat().st_size)
    elif entry.is_dir() and not _is_stored_model(entry):
        yield from _walk(entry, seen, progress)
    else:
        what = "a stored model" if entry.is_dir() else "not an ordinary file"
        progress.note(f"{entry}: skipped: {what}", f"an input was skipped: {what}")


def _identity(source: InputFile) -> object:
    """A key that is equal for all the paths to one file."""
    if source.size is None:
        return source.path
    with archives.reading(source.path):
        status = os.stat(source.path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(source.path)


def _deduplicate(inputs: list[InputFile], progress: Progress) -> list[InputFile]:
    first: dict[object, InputFile] = {}
    repeated = [each.path for each in inputs if first.setdefault(_identity(each), each) is not each]
    if repeated:
        message = "a file that is named more than once is read once"
        progress.note(f"{', '.join(repeated[:3])}{', ...' * (len(repeated) > 3)}: {message}", message)
    return list(first.values())


def _folders(folder: str, seen: set[str]) -> Iterator[str]:
    """Yield a folder and its descendants, each once however many links lead to it."""
    if (real := os.path.realpath(folder)) not in seen:
        seen.add(real)
        yield folder
        children = glob.glob(os.path.join(glob.escape(folder), "*", ""))
        for inner in sorted(children, key=lambda child: os.path.islink(child[:-1])):
            yield from _folders(inner, seen)


def _glob(pattern: str) -> set[Path]:
    """Like a recursive `glob`, but ** does not follow a cycle of symbolic links."""
    if not (parts := re.fullmatch(r"(|.*?/)\*\*(?:/(.*))?", pattern, re.DOTALL)):
        return set(map(Path, glob.glob(pattern)))
    seen: set[str] = set()
    roots = sorted(glob.glob(parts[1])) if parts[1] else [""]
    folders = [folder for root in roots for folder in _folders(root, seen)]
    return {match for folder in folders for match in _glob(glob.escape(folder) + (parts[2] or "*"))}


def find_inputs(paths: Iterable[object], progress: Progress) -> list[InputFile]:
    """Expand folders and patterns. Every path is checked before any is read."""
    inputs: list[InputFile] = []
    for given in paths:
        if not isinstance(given, str | os.PathLike):
            raise PtcmError("source mixes paths with other things")
        path = os.fspath(given)
        path = path if os.path.exists(path) else os.path.expanduser(path)
        if path == "-" or (path.startswith("nltk:") and not os.path.exists(path)):
            inputs.append(InputFile(path, True, None))
        elif os.path.isdir(path):
            if _is_stored_model(Path(path)):
                raise PtcmError(f"{path}: this is a stored model, where text was expected")
            inputs += _walk(Path(path), set(), progress)
        elif os.path.exists(path):
            status = os.stat(path)
            inputs.append(InputFile(path, True, status.st_size if stat.S_ISREG(status.st_mode) else None))
        elif matches := sorted(_glob(path)):
            seen: set[Path] = set()
            found = (each for match in matches for each in _files_at(match, seen, progress))
            inputs += {_identity(each): each for each in found}.values()
        else:
            hint = " (in Python, pass raw strings as texts=)" if path.count(" ") > 1 else ""
            shown = path if path.isprintable() and len(path) < 300 else repr(path[:80])
            raise MissingFileError(f"{shown}: no such file or folder{hint}")
    return _deduplicate(inputs, progress)
