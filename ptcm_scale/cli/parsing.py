"""How a command declares its arguments, and how they become the library's values."""

import argparse
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import fields
from typing import NoReturn

from ptcm_scale.corpora import ReadingOptions
from ptcm_scale.runtime import Run, running
from ptcm_scale.settings import Choices, Options, Settings
from ptcm_scale.store import Json

Arguments = argparse.Namespace
Command = Callable[[Arguments], None]
Flags = list[tuple[str, tuple[str, ...], dict[str, Json]]]  # each with its heading, names and options

COMMANDS: list[tuple[Command, str, Sequence[str], Flags]] = []


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str) -> None:
        # Abbreviations would break as soon as a later release added a flag.
        layout = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, None, description, epilog, allow_abbrev=False, formatter_class=layout)
        self._mixing = False

    def parse_known_args(  # type: ignore[override]
        self, args: Sequence[str] | None = None, namespace: Arguments | None = None
    ) -> tuple[Arguments, list[str]]:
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


def flag(
    names: str, metavar: str | None = None, help: str | None = None, heading: str = "", **more: object
) -> Flags:
    """An argument as argparse takes it. One with nothing but its help is a switch."""
    options = {"metavar": metavar, **more} if metavar or more else {"action": "store_true"}
    return [(heading, tuple(names.split()), {"help": help, **options})]


def command(example: str, *flags: Flags, aliases: Sequence[str] = ()) -> Callable[[Command], Command]:
    """The example starts with the command's name, and the function's docstring is its help."""

    def register(run: Command) -> Command:
        COMMANDS.append((run, example, aliases, sum(flags, [])))
        return run

    return register


def chosen(arguments: Arguments, of: type[Options] = Settings) -> Choices:
    return of.choose(**{each.name: getattr(arguments, each.name, None) for each in fields(of)})


def reading_of(arguments: Arguments) -> ReadingOptions:
    return ReadingOptions(arguments.encoding, arguments.field, arguments.plain)


def running_as(arguments: Arguments) -> AbstractContextManager[Run]:
    return running(arguments.threads, arguments.memory, arguments.tmp, not arguments.quiet)
