"""The public surface of the installed package as plain data. `python tests/surface.py` prints it."""

import inspect
import json

import ptcm_scale
from ptcm_scale.cli.main import make_parser


def commands_of(parser, *names):
    if not parser._subparsers:
        return {" ".join(names): parser}
    choices = parser._subparsers._group_actions[0].choices
    return {key: found for name in choices for key, found in commands_of(choices[name], *names, name).items()}


def public_objects():
    found = {
        name: getattr(ptcm_scale, name) for name in ptcm_scale.__all__ if name not in ("grammar", "groups")
    }
    groups = getattr(ptcm_scale, "groups", None)
    found |= {f"groups.{name}": getattr(groups, name) for name in getattr(groups, "__all__", ())}
    found |= {f"grammar.{name}": getattr(ptcm_scale.grammar, name) for name in ptcm_scale.grammar.__all__}
    for owner in ("Model", "Counts", "grammar.Grammar", *["groups.Groups"] * bool(groups)):
        names = [name for name in dir(found[owner]) if not name.startswith("_")]
        found |= {f"{owner}.{name}": getattr(found[owner], name) for name in names}
    return found


def _parameters(function):
    if not inspect.isfunction(function):
        return None
    return [
        f"{each.kind.name} {each.replace(annotation=each.empty)}"
        for each in inspect.signature(function).parameters.values()
    ]


def _arguments(parser):
    """Each flag with what it takes. Under "", the positional ones in order."""
    found = {"": []}
    for action in parser._actions[1:]:
        form = f"nargs={action.nargs} default={action.default} required={action.required}"
        found |= dict.fromkeys(action.option_strings, f"{form} choices={action.choices}")
        found[""] += [form] * (not action.option_strings)
    return found


def surface():
    return {
        "python": {name: _parameters(value) for name, value in public_objects().items()},
        "commands": {name: _arguments(parser) for name, parser in commands_of(make_parser()).items()},
    }


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1))
