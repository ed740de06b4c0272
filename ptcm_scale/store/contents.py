"""How much of its text a folder reveals, which decides who may read it and what it may replace."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ptcm_scale.runtime import Notes
from ptcm_scale.store.arrays import Json
from ptcm_scale.store.migrations import KEPT_TEXT

_TEXT_GROUPS = {"text", "documents", "parses", KEPT_TEXT}
# These hold full counts, unless the manifest lists them as pruned.
_COUNT_GROUPS = {"drift", "adjacent", "pairs", "sense_pairs", "direct", "increments"}


class FolderContents(NamedTuple):
    summary: str
    private: bool


def contents(kind: str, meta: Mapping[str, Json], arrays: Iterable[str]) -> FolderContents:
    names = [name.split(".") for name in arrays]
    groups = {parts[1] if parts[0].removeprefix("rate").isdigit() else parts[0] for parts in names}
    pruned = meta.get("pruned", {})
    if groups & _TEXT_GROUPS:
        return FolderContents("the text itself", True)
    if groups & _COUNT_GROUPS - pruned.keys() or "seen" in groups or kind == "checkpoint":
        return FolderContents("full counts, from which passages of the text can be rebuilt", True)
    if not groups & _COUNT_GROUPS:
        return FolderContents("words and vectors, and no text", False)
    learned = "classes, senses, disjuncts" if kind == "grammar" else "words, vectors"
    min_count = min(pruned.values())
    return FolderContents(f"{learned}, and pairs that met at least {min_count} times; no text", False)


def reduction_level(meta: Mapping[str, Json]) -> int:
    """0 for a full model or grammar, 1 for a slim one, and 2 for a shrunk one."""
    return bool(meta.get("slim")) + ("shrunk_to" in meta.get("fit", {}))


def saved_notes(notes: Notes) -> list[str]:
    """The notes' anonymous forms: a manifest names no input and quotes no text."""
    return list(dict.fromkeys(filter(None, notes.values())))


def notes_of(meta: Mapping[str, Json]) -> Notes:
    return meta.get("anonymous_notes") or {note: note for note in meta.get("notes", ())}
