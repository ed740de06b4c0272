"""Pieces that the commands' parsers share."""

import argparse
from collections.abc import Callable, Collection, Sequence
from dataclasses import fields
from typing import Any, NoReturn

from ptcm_scale.settings import Checked, Settings

Commands = Any  # what ArgumentParser.add_subparsers returns
Arguments = argparse.Namespace

_NUMERIC = {"rho", "phi", "phi_decay", "tail", "dim", "spelling", "keep", "min_count", "max_vocab"}
_NUMERIC |= {"classes", "rounds", "senses", "window"}


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Abbreviations would break as soon as a later release added a flag.
        super().__init__(**options, allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter)
        self._mixing = False

    def parse_known_args(self, args: Sequence[str] | None = None, namespace: Any = None) -> Any:  # type: ignore[override]
        """Let options stand between a command's words."""
        if self._mixing or self._subparsers or "--" in (args or ()):
            return super().parse_known_args(args, namespace)
        self._mixing = True
        try:
            return self.parse_known_intermixed_args(args, namespace)
        finally:
            self._mixing = False

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def add_command(
    commands: Commands,
    name: str,
    run: Callable[[Arguments], object],
    example: str,
    aliases: Sequence[str] = (),
) -> argparse.ArgumentParser:
    """The function's docstring is the command's help."""
    parser = commands.add_parser(
        name, aliases=aliases, help=run.__doc__, description=run.__doc__, epilog=f"example:\n  {example}"
    )
    parser.set_defaults(command=run)
    return parser


def at_least(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least} up, not {text!r}")
        return int(text)

    return parse


def _number(text: str) -> Any:
    """A number if it is one. Settings explains what is wrong with anything else."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text


def _numbers(text: str) -> Any:
    if text.startswith("0,") and text[2:].isdigit():  # a decimal comma, not a list
        return text
    return [_number(part) for part in text.split(",")]


def add_settings(
    parser: argparse.ArgumentParser, names: Collection[str] | None = None, of: type[Checked] = Settings
) -> None:
    group = parser.add_argument_group("settings")
    for setting in fields(of):
        if names is None or setting.name in names:
            flag, metavar, text = (
                "--" + setting.name.replace("_", "-"),
                *map(setting.metadata.get, ("metavar", "help")),
            )
            if metavar is None:
                group.add_argument(flag, action="store_true", default=None, help=text)
            else:
                kind = _numbers if setting.name == "rho" else _number if setting.name in _NUMERIC else str
                group.add_argument(flag, type=kind, metavar=metavar, help=text)


def add_reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading")
    group.add_argument("--encoding", metavar="NAME", help="the text's encoding, in place of a guess")
    group.add_argument("--field", metavar="NAME", help="the field of JSON, CSV or TSV that holds the text")
    group.add_argument("--plain", action="store_true", help="read every input as running text")


def add_inputs(parser: argparse.ArgumentParser, nargs: str = "+") -> None:
    parser.add_argument(
        "source", nargs=nargs, metavar="INPUT", help="a file, folder, pattern, - or nltk:NAME"
    )
    add_reading(parser)


def add_running(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("running")
    group.add_argument("--threads", type=_number, metavar="N", help="threads to use (all cores)")
    group.add_argument("--memory", metavar="SIZE", help="memory to stay within, as 4G (most of what is free)")
    group.add_argument("--tmp", metavar="FOLDER", help="where temporary files go (beside the output)")
    group.add_argument("-q", "--quiet", action="store_true", help="no progress and no summary")
    return group


def add_output(parser: argparse.ArgumentParser, metavar: str) -> None:
    parser.add_argument("-o", "--output", required=True, metavar=metavar, help="where to write")
    parser.add_argument("--force", action="store_true", help="replace what an earlier run wrote there")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a folder written by ptcm train")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_min_count(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--min-count", type=at_least(0), metavar="N", help="hide words seen fewer times")


def add_measure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--measure", metavar="NAME", help="for the paper's methods: mi (the default), s or cosine"
    )


def add_ranking(parser: argparse.ArgumentParser, rare: bool = True) -> None:
    parser.add_argument(
        "-n", "--topn", type=at_least(1), default=10, metavar="N", help="how many to show (10)"
    )
    if rare:
        add_min_count(parser)
    add_json(parser)
