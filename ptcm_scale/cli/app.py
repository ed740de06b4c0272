"""The `ptcm` command group, to which the other modules add their commands."""

import importlib

import click
import cloup

from ptcm_scale import __version__

_MODULES = ("analysis", "demos", "grammar", "groups", "info", "prediction", "queries", "training")
_COMMON_COMMANDS = {
    "train": "training",
    "update": "training",
    "neighbours": "queries",
    "neighbors": "queries",
}


def example(*commands: str) -> str:
    """The end of a command's help. Click does not wrap a paragraph that starts with a backspace."""
    return "\b\nexample:" + "".join(f"\n  ptcm {command}" for command in commands)


@cloup.group(
    epilog=example("train books/ -o model", "neighbours model bread"),
    no_args_is_help=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, message="ptcm-scale %(version)s")
def ptcm() -> None:
    """Word meanings from plain text with the predictive Temporal Context Model."""


def load_commands(wanted: str = "") -> None:
    """Import the module that adds this command to `ptcm`, or else all. Each import costs start-up time."""
    for module in [_COMMON_COMMANDS[wanted]] if wanted in _COMMON_COMMANDS else _MODULES:
        importlib.import_module(f"{__package__}.{module}")
    for group in (ptcm, *(each for each in ptcm.commands.values() if isinstance(each, click.Group))):
        for command in group.commands.values():
            command.short_help = command.help  # Click would cut it short in the list of commands
