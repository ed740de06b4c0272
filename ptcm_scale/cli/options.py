"""The options that several commands share, and their conversion to the library's arguments."""

import logging
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, suppress
from dataclasses import fields
from typing import Any

import click
import cloup
from cloup import argument, option

from ptcm_scale.corpora import ReadingOptions
from ptcm_scale.runtime import Run, log, running
from ptcm_scale.settings import GivenSettings, Settings, SettingsBase

Options = dict[str, Any]  # keyed by Click's parameter names
Decorator = Callable[[Callable[..., None]], Callable[..., None]]

PATH = click.Path(readable=False)  # the shell completes it; the library checks it


def _number(text: str) -> object:
    """The text as a number if it is one, else unchanged, so that the library can explain what is wrong."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def _numbers(text: str) -> object:
    if text.startswith("0,") and text[2:].isdigit():  # a decimal comma, not a list
        return text
    return [_number(part) for part in text.split(",")]


def setting_options(names: Collection[str] | None = None, of: type[SettingsBase] = Settings) -> Decorator:
    """An option for each of these fields of the settings, or for all of them."""
    options, types = [], {"X[,X...]": _numbers, "X": _number, "N": _number}
    for field in fields(of):
        metavar = field.metadata["metavar"]
        kind = {"metavar": metavar, "type": types.get(metavar)} if metavar else {"is_flag": True}
        if names is None or field.name in names:
            options.append(option("--" + field.name.replace("_", "-"), help=field.metadata["help"], **kind))
    return cloup.option_group("Settings", *options)


def given_settings(options: Options, of: type[SettingsBase] = Settings) -> GivenSettings:
    given = {field.name: options.get(field.name) for field in fields(of)}
    return of.choose(**{name: value for name, value in given.items() if value is not False})


def reading_options(options: Options) -> ReadingOptions:
    return ReadingOptions(options["encoding"], options["field"], options["plain"])


def start_run(options: Options) -> AbstractContextManager[Run]:
    return running(options["threads"], options["memory"], options["tmp"], not options["quiet"])


def integer(names: str, help: str, default: int | None = None, least: int = 1) -> Decorator:
    kind = click.IntRange(least)
    return option(*names.split(), metavar="N", type=kind, default=default, show_default=True, help=help)


def output(metavar: str) -> Decorator:
    where = option("-o", "--output", metavar=metavar, type=PATH, required=True, help="where to write")
    force = option("--force", is_flag=True, help="replace what an earlier run wrote there")
    return lambda command: where(force(command))


def inputs(required: bool = True) -> Decorator:
    help = "a file, folder, pattern, - or nltk:NAME"
    source = argument("source", metavar="INPUT...", type=PATH, nargs=-1, required=required, help=help)
    return lambda command: source(READING(command))


def _hide_progress_notes(context: click.Context, _: click.Parameter, quiet: bool) -> bool:
    if quiet and isinstance(context.obj, logging.Handler):
        context.obj.addFilter(lambda entry: entry.name == log.name)  # notes on the text are never hidden
    return quiet


READING = cloup.option_group(
    "Reading",
    option("--encoding", metavar="NAME", help="the text's encoding, in place of a guess"),
    option("--field", metavar="NAME", help="the field of JSON, CSV or TSV that holds the text"),
    option("--plain", is_flag=True, help="read every input as running text"),
)
RUNNING = cloup.option_group(
    "Running",
    option("--threads", metavar="N", type=_number, help="threads to use (all cores)"),
    option("--memory", metavar="SIZE", help="memory to stay within, as 4G (most of what is free)"),
    option("--tmp", metavar="FOLDER", type=PATH, help="where temporary files go (beside the output)"),
    option("-q", "--quiet", is_flag=True, callback=_hide_progress_notes, help="no progress and no summary"),
)
MODEL = argument("path", metavar="MODEL", type=PATH, help="a folder written by ptcm train")
WORD = argument("word")
WORDS = argument("words", metavar="WORD...", nargs=-1, required=True)
JSON = option("--json", "as_json", is_flag=True, help="print JSON")
TOPN = integer("-n --topn", "how many to show", 10)
MIN_COUNT = integer("--min-count", "hide words seen fewer times", least=0)
_MEASURES = "cosine, meaning or association; for the paper's methods mi, s, semantic, association or cosine"
MEASURE = option("--measure", metavar="NAME", help=_MEASURES)
