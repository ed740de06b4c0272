"""The names by which pickles of version 0.1 refer to their classes."""

import sys
from types import ModuleType

from ptcm_scale.counting import Counted
from ptcm_scale.grammar.api import Grammar
from ptcm_scale.grammar.learned import Learned
from ptcm_scale.methods import Fitted, open_fitted
from ptcm_scale.model import Counts, Model
from ptcm_scale.store import Arrays, Json, Stored
from ptcm_scale.store.migrations import migrated


def _record(meta: dict[str, Json], arrays: Arrays, name: str) -> Fitted | Counted:
    stored = Stored("", migrated(meta | {"format_version": 1, "kind": "model"}), Arrays(arrays, name))
    return open_fitted(stored) if "vectors" in arrays else Counted.of(stored)


def _reopening(kind: type, part: str) -> type:
    def reopen(old: object, state: dict[str, object]) -> None:
        old.__class__ = kind
        kind.__init__(old, state[part])  # type: ignore[misc]

    return type(kind.__name__, (), {"__setstate__": reopen})


vars(sys.modules["ptcm_scale.model"])["Model"] = Model
for _module, _name, _now in (
    ("record", "Record", _record),
    ("arrays", "Arrays", Arrays),
    ("counts", "Counts", _reopening(Counts, "_record")),
    ("grammar.contents", "Contents", lambda meta, arrays, name: Learned(meta, Arrays(arrays, name))),
    ("grammar.grammar", "Grammar", _reopening(Grammar, "_contents")),
):
    setattr(sys.modules.setdefault(f"ptcm_scale.{_module}", ModuleType(f"ptcm_scale.{_module}")), _name, _now)
