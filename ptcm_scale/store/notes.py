"""A run's notes in a manifest, which names no input and quotes no text."""

from collections.abc import Mapping

from ptcm_scale.runtime import Notes
from ptcm_scale.store.arrays import Json


def saved_notes(notes: Notes) -> list[str]:
    return list(dict.fromkeys(filter(None, notes.values())))


def notes_of(meta: Mapping[str, Json]) -> Notes:
    return meta.get("anonymous_notes") or {note: note for note in meta.get("notes", ())}
