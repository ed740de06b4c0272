"""The entry point: choose a command, and turn errors into one line and an exit status."""

import argparse
import gc
import logging
import math
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NoReturn

from ptcm_scale import __version__
from ptcm_scale.cli import building, grammar, groups, predicting, querying, sharing, showing
from ptcm_scale.cli.parsing import COMMANDS, Parser
from ptcm_scale.errors import PtcmError, UnknownWordError, spell_options_as_flags


def make_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="ptcm",
        description="Word meanings from plain text with the predictive Temporal Context Model.",
        epilog="example:\n  ptcm train books/ -o model\n  ptcm neighbours model bread",
    )
    parser.add_argument("--version", action="version", version=f"ptcm-scale {__version__}")
    levels = {"": parser.add_subparsers(title="commands", metavar="COMMAND", required=True)}

    def add(group: str, name: str, text: str | None, example: str, aliases: Sequence[str] = ()) -> Parser:
        epilog = f"example:\n  ptcm {example}"
        return levels[group].add_parser(name, aliases=aliases, help=text, description=text, epilog=epilog)

    modules = [
        module.__name__ for module in (building, querying, predicting, sharing, showing, groups, grammar)
    ]
    families = {"grammar": grammar.HELP, "groups": groups.HELP}
    for run, example, aliases, flags in sorted(
        COMMANDS, key=lambda entry: modules.index(entry[0].__module__)
    ):
        group = example.split()[0] if example.split()[0] in families else ""
        if group not in levels:
            nested = add("", group, families[group], example)
            levels[group] = nested.add_subparsers(title="commands", metavar="COMMAND", required=True)
        own = add(group, example.split()[bool(group)], run.__doc__, example, aliases)
        own.set_defaults(command=run)
        heading_named = cache(own.add_argument_group)
        for heading, names, options in flags:
            (heading_named(heading) if heading else own).add_argument(*names, **options)
    return parser


def _fail(error: Exception, message: str = "") -> int:
    parts = [message or str(error), *getattr(error, "__notes__", ())]
    print("ptcm: error: " + " ".join("; ".join(parts).splitlines()), file=sys.stderr)
    return 1


def main(argv: Sequence[str] | None = None) -> int:
    arguments = make_parser().parse_args(argv)
    handler, log = logging.StreamHandler(), logging.getLogger("ptcm_scale")
    handler.setFormatter(logging.Formatter("ptcm: %(message)s"))
    if getattr(arguments, "quiet", False):
        handler.addFilter(lambda entry: entry.name == log.name)  # notes on the text are never hidden
    log.addHandler(handler)
    try:
        with spell_options_as_flags(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: log.warning(message)
            arguments.command(arguments)
        sys.stdout.flush()
    except (PtcmError, UnknownWordError) as error:
        return _fail(error)
    except BrokenPipeError:
        pass
    except OSError as error:
        return _fail(error, f"{error.filename or 'output'}: {error.strerror or error}")
    except MemoryError as error:
        return _fail(error, "out of memory; when training, --memory sets a budget that is kept to")
    except KeyboardInterrupt:
        return 130
    finally:
        log.removeHandler(handler)
    return 0


class _Interrupter:
    """Raises KeyboardInterrupt, but not twice in a moment: that would cut the clean-up short."""

    last = -math.inf

    def __call__(self, *_: object) -> None:
        if time.monotonic() > self.last + 1:
            self.last = time.monotonic()
            raise KeyboardInterrupt

    def try_again(self, lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised in a finalizer or a callback from C."""
        if lost.exc_type is not KeyboardInterrupt:
            return sys.__unraisablehook__(lost)
        self.last = 0
        threading.Timer(0.01, os.kill, [os.getpid(), signal.SIGINT]).start()


def run() -> NoReturn:
    # Importing Numba makes the collector walk the same few objects over and over.
    gc.set_threshold(200_000)
    interrupter = _Interrupter()
    sys.unraisablehook = interrupter.try_again
    signal.signal(signal.SIGINT, interrupter)
    signal.signal(signal.SIGTERM, interrupter)
    with suppress(AttributeError):
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = main()
    except (Exception, KeyboardInterrupt):
        if interrupter.last < 0:  # an import that is interrupted may raise something else
            raise
        status = 130
    with suppress(OSError):
        sys.stdout.flush()
    with suppress(OSError):
        sys.stderr.flush()
    # Files are closed by now. An ordinary exit would wait for busy threads, and for Numba to unload.
    os._exit(status)
