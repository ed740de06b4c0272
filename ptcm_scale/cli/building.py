"""Commands that write a model or counts: train, update, count, merge and derive."""

import argparse
import sys
import time
from collections.abc import Callable
from typing import Any

from ptcm_scale.cli import parsing
from ptcm_scale.cli.parsing import Arguments, Commands
from ptcm_scale.record import Record
from ptcm_scale.request import Request
from ptcm_scale.settings import COUNTING, DERIVING


def build(
    arguments: Arguments, kind: str, make: Callable[[Request], Record], **options: Any
) -> tuple[Record, Request]:
    started, options = time.perf_counter(), vars(arguments) | {"progress": not arguments.quiet} | options
    with Request(options) as request:
        record = make(request)
        request.save(record.slim() if options.get("slim") else record, kind)
    if not arguments.quiet:
        print(
            f"{options['output']}: {record.size:,} words from {record.meta['tokens']:,} tokens "
            f"in {time.perf_counter() - started:.1f} s",
            file=sys.stderr,
        )
    return record, request


def train(arguments: Arguments) -> None:
    """Learn a model from text."""
    build(arguments, "model", Request.train)


def update(arguments: Arguments) -> None:
    """Add more text to a model, new words included."""
    path = arguments.model
    in_place = {} if arguments.output else {"output": path, "force": True}
    build(
        arguments,
        "model",
        lambda request: request.update(Record.read(path, "model", job=request.job)),
        **in_place,
    )


def count(arguments: Arguments) -> None:
    """Tokenize and count text, to merge or derive later."""
    build(arguments, "counts", Request.count)


def merge(arguments: Arguments) -> None:
    """Add up counts that were made with the same settings."""

    def make(request: Request) -> Record:
        return request.merge(
            [Record.read(path, "counts", "model", job=request.job) for path in arguments.counts]
        )

    build(arguments, "counts", make)


def derive(arguments: Arguments) -> None:
    """Make a model from counts, without reading the text again."""
    build(arguments, "model", lambda r: r.derive(Record.read(arguments.counts, "counts", "model", job=r.job)))


def _add_long_run(parser: argparse.ArgumentParser) -> None:
    parsing.add_inputs(parser)
    group = parsing.add_running(parser)
    group.add_argument("--resume", action="store_true", help="go on with a run that was stopped")
    group.add_argument("--scheduler", metavar="ADDRESS", help="tokenize and count on this Dask cluster")


def _add_slim(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--slim", action="store_true", help="keep only what neighbour queries need")


def add_commands(commands: Commands) -> None:
    parser = parsing.add_command(commands, "train", train, "ptcm train books/ reviews.csv.gz -o model")
    parsing.add_output(parser, "MODEL")
    _add_slim(parser)
    parsing.add_settings(parser)
    _add_long_run(parser)

    parser = parsing.add_command(commands, "update", update, "ptcm update model more.txt")
    parsing.add_model(parser)
    parser.add_argument(
        "-o", "--output", metavar="MODEL", help="write here, and leave the first model as it is"
    )
    parser.add_argument("--force", action="store_true", help="with -o: replace a model that is there")
    _add_long_run(parser)

    parser = parsing.add_command(commands, "count", count, "ptcm count part1.txt -o counts1 --min-count 1")
    parsing.add_output(parser, "COUNTS")
    parsing.add_settings(parser, (*COUNTING, "method", "preset"))
    _add_long_run(parser)

    parser = parsing.add_command(commands, "merge", merge, "ptcm merge counts1 counts2 -o counts")
    parser.add_argument(
        "counts", nargs="+", metavar="COUNTS", help="folders written by count, merge or train"
    )
    parsing.add_output(parser, "COUNTS")
    parsing.add_running(parser)

    parser = parsing.add_command(
        commands, "derive", derive, "ptcm derive counts -o model --phi 0.2 --dim 100"
    )
    parser.add_argument("counts", metavar="COUNTS", help="a folder written by count, merge or train")
    parsing.add_output(parser, "MODEL")
    _add_slim(parser)
    parsing.add_settings(parser, DERIVING)
    parsing.add_running(parser)
