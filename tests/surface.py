"""The public surface of the installed package as plain data. `python tests/surface.py` prints it."""

import inspect
import json

import click

import ptcm_scale
from ptcm_scale.cli.app import load_commands, ptcm

load_commands()


def commands_of(command=ptcm, *names):
    if not isinstance(command, click.Group):
        return {" ".join(names): command}
    inner = {name: each for own, each in command.commands.items() for name in (own, *each.aliases)}
    return {key: found for name in inner for key, found in commands_of(inner[name], *names, name).items()}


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


def _arguments(command):
    """Each option with what it takes. Under "", how many values each positional argument takes."""
    found = {"": []}
    for each in (parameter.to_info_dict() for parameter in command.params):
        if each["param_type_name"] == "argument":
            counts = ["+" if each["required"] else "*"] if each["nargs"] < 0 else ["None"] * each["nargs"]
            found[""] += [
                f"nargs={count}" for count in (counts if each["required"] or each["nargs"] < 0 else "?")
            ]
        else:
            default = None if each["is_flag"] else each["default"]
            form = f"nargs={0 if each['is_flag'] else None} default={default} required={each['required']}"
            choices = each["type"].get("choices")
            found |= dict.fromkeys(each["opts"], f"{form} choices={choices and tuple(choices)}")
    return found


def surface():
    return {
        "python": {name: _parameters(value) for name, value in public_objects().items()},
        "commands": {name: _arguments(command) for name, command in commands_of().items()},
    }


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1))
