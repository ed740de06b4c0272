"""How much of its text a folder gives away. That decides who may read it, and what it may replace."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ptcm_scale.store.arrays import Json
from ptcm_scale.store.migrations import KEPT_TEXT

_TEXT = {"text", "documents", "parses", KEPT_TEXT}
_COUNTS = {
    "drift",
    "adjacent",
    "pairs",
    "sense_pairs",
    "direct",
    "increments",
}  # full ones, unless the manifest lists them as pruned


class FolderContents(NamedTuple):
    summary: str
    private: bool


def contents(kind: str, meta: Mapping[str, Json], arrays: Iterable[str]) -> FolderContents:
    names = [name.split(".") for name in arrays]
    groups = {parts[1] if parts[0].removeprefix("rate").isdigit() else parts[0] for parts in names}
    pruned = meta.get("pruned", {})
    if groups & _TEXT:
        return FolderContents("the text itself", True)
    if groups & _COUNTS - pruned.keys() or "seen" in groups or kind == "checkpoint":
        return FolderContents("full counts, from which passages of the text can be rebuilt", True)
    if not groups & _COUNTS:
        return FolderContents("words and vectors, and no text", False)
    learned = "classes, senses, disjuncts" if kind == "grammar" else "words, vectors"
    return FolderContents(
        f"{learned}, and pairs that met at least {min(pruned.values())} times; no text", False
    )


def reductions(meta: Mapping[str, Json]) -> int:
    """0 for a full model or grammar, 1 for a slim one, and 2 for a shrunk one."""
    return bool(meta.get("slim")) + ("shrunk_to" in meta.get("fit", {}))
