"""The command that describes a saved folder."""

from ptcm_scale.cli import options as opts
from ptcm_scale.cli.app import example, ptcm
from ptcm_scale.cli.printing import print_json, print_table
from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.grammar.api import Grammar
from ptcm_scale.grammar.state import GrammarState
from ptcm_scale.groups import Groups
from ptcm_scale.groups.state import GroupsState
from ptcm_scale.store import folders


@ptcm.command(epilog=example("info model --json"))
@opts.MODEL
@opts.JSON
def info(path: str, as_json: bool) -> None:
    """Describe a model, counts, groups or a grammar, and check every file in it."""
    kind, meta, arrays = stored = folders.read(path, "model", "counts", "grammar", "groups")
    dict(arrays)  # reading an array checks its file
    if kind == "grammar":
        summary = Grammar(GrammarState(meta, arrays)).info()
    elif kind == "groups":
        summary = Groups(GroupsState(meta, arrays)).info()
    else:
        summary = CooccurrenceCounts.of(stored).info(stored, meta.get("fit", {}))
    if as_json:
        print_json(summary)
        return

    def text(value: object) -> str:
        if isinstance(value, list | dict):
            return ", ".join(map(str, list(value)[:12])) + f", ... ({len(value):,})" * (len(value) > 12)
        return f"{value:,}" if type(value) is int else f"{value:.4g}" if type(value) is float else str(value)

    notes, settings, asked = (summary.pop(key, {}) for key in ("notes", "settings", "requested"))
    rows = [(key, text(value)) for key, value in summary.items() if value != []]
    for name, value in settings.items():
        if value is not None and (name != "method" or kind == "grammar"):
            other = f" (asked for: {text(asked[name])})" if asked.get(name) not in (None, value) else ""
            rows.append(("--" + name.replace("_", "-"), text(value) + other))
    print_table(rows + [("note", note) for note in notes])
