"""Commands that write a model or counts: train, update, calibrate, count, merge, derive and shrink."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
import cloup
from cloup import argument, option

from ptcm_scale.api import training as api
from ptcm_scale.api.opening import opened
from ptcm_scale.cli import options as opts
from ptcm_scale.cli.app import example, ptcm
from ptcm_scale.corpora import read_records
from ptcm_scale.counting import CooccurrenceCounts, merge_counts
from ptcm_scale.methods import NUMBER_TYPES, refit
from ptcm_scale.runtime import Run, connect
from ptcm_scale.settings import COUNTING, DERIVING
from ptcm_scale.store import OutputFolder, folders, write_lock

_UPDATE_OUTPUT_HELP = "write here, and leave the first model as it is"
_SLIM = option("--slim", is_flag=True, help="keep only what neighbour queries need")
_LONG_RUNS = cloup.option_group(
    "Long runs",
    option("--resume", is_flag=True, help="go on with a run that was stopped"),
    option("--scheduler", metavar="ADDRESS", help="share the work with this Dask cluster"),
)


@contextmanager
def _printing_summary(options: opts.Options) -> Iterator[None]:
    """Print a summary of the output folder when the block ends."""
    started = time.perf_counter()
    yield
    if not options["quiet"]:
        manifest = folders.peek(options["output"])
        (words,), tokens = manifest["arrays"]["words.counts"]["shape"], manifest["tokens"]
        classes = f"in {manifest['classes']} classes " if "classes" in manifest else ""
        summary = f"{words:,} words {classes}from {tokens:,} tokens"
        print(f"{options['output']}: {summary} in {time.perf_counter() - started:.1f} s", file=sys.stderr)


@contextmanager
def writing_to(options: opts.Options, kind: str) -> Iterator[tuple[Run, OutputFolder]]:
    with (
        _printing_summary(options),
        opts.start_run(options) as run,
        OutputFolder(options["output"], kind, options["force"], run) as folder,
    ):
        folder.begin()
        yield run, folder


@contextmanager
def _training_keywords(options: opts.Options) -> Iterator[opts.Options]:
    """The keywords that `train`, `update` and `count` share."""
    names = ("encoding", "field", "plain", "threads", "memory", "tmp", "output", "force", "resume")
    with _printing_summary(options), connect(options["scheduler"]) as client:
        yield {name: options[name] for name in names} | {"client": client, "progress": not options["quiet"]}


@ptcm.command(epilog=example("train books/ reviews.csv.gz -o model"))
@opts.output("MODEL")
@_SLIM
@opts.setting_options()
@opts.inputs()
@opts.RUNNING
@_LONG_RUNS
def train(source: tuple[str, ...], slim: bool, **options: Any) -> None:
    """Learn a model from text."""
    with _training_keywords(options) as keywords:
        api.train(list(source), slim=slim, **{**opts.given_settings(options), **keywords})


@ptcm.command(epilog=example("update model more.txt"))
@opts.MODEL
@option("-o", "--output", metavar="MODEL", type=opts.PATH, help=_UPDATE_OUTPUT_HELP)
@option("--force", is_flag=True, help="with -o: replace a model that is there")
@opts.integer("--min-count", "the count at which a new word joins (the model's; 1 learns them all)")
@opts.inputs()
@opts.RUNNING
@_LONG_RUNS
def update(path: str, source: tuple[str, ...], min_count: int | None, **options: Any) -> None:
    """Add more text to a model, new words included."""
    if not options["output"]:
        folders.read(path, "model")
        options |= {"output": path, "force": True}
    folders.check_destination(options["output"], "model", replace=True)
    with write_lock(options["output"]), _training_keywords(options) as keywords:
        api.load(path).update(list(source), min_count=min_count, **keywords)


@ptcm.command(epilog=example("calibrate model held-out.txt"))
@opts.MODEL
@opts.inputs()
@opts.RUNNING
def calibrate(path: str, source: tuple[str, ...], **options: Any) -> None:
    """Fit the model's predictions to text that it was not trained on, in place."""
    folders.read(path, "model")
    with writing_to(options | {"output": path, "force": True}, "model") as (_, folder):
        model = api.load(path).calibrate(read_records(source, opts.reading_options(options)))
        folder.save(model._state.stored())


@ptcm.command(epilog=example("count part1.txt -o counts1"))
@opts.output("COUNTS")
@opts.setting_options([*COUNTING, "method", "preset"])
@opts.inputs()
@opts.RUNNING
@_LONG_RUNS
def count(source: tuple[str, ...], **options: Any) -> None:
    """Tokenize and count text, to merge or derive later."""
    with _training_keywords(options) as keywords:
        api.count(list(source), **{**opts.given_settings(options), **keywords})


@ptcm.command(epilog=example("merge counts1 counts2 -o counts"))
@argument("counts", type=opts.PATH, nargs=-1, required=True, help="what count, merge or train wrote")
@opts.output("COUNTS")
@opts.RUNNING
def merge(counts: tuple[str, ...], **options: Any) -> None:
    """Add up counts that were made with the same settings."""
    with writing_to(options, "counts") as (run, folder):
        folder.save(merge_counts(list(map(CooccurrenceCounts.read, counts)), run).stored())


@ptcm.command(epilog=example("derive counts -o model --phi 0.2"))
@argument("counts", type=opts.PATH, help="what count, merge or train wrote")
@opts.output("MODEL")
@_SLIM
@opts.setting_options(DERIVING)
@opts.RUNNING
def derive(counts: str, slim: bool, **options: Any) -> None:
    """Make a model from counts, without reading the text again."""
    with writing_to(options, "model") as (run, folder):
        folder.save(refit(CooccurrenceCounts.read(counts), opts.given_settings(options), run).stored(slim))


@ptcm.command(epilog=example("shrink model -o small"))
@opts.MODEL
@opts.output("MODEL")
@opts.integer("--words", "keep only the commonest so many")
@opts.integer("--dim", "the most dimensions", 512)
@option("--dtype", type=click.Choice(NUMBER_TYPES), default="int4", help="how each number is stored (int4)")
def shrink(path: str, output: str, force: bool, **options: Any) -> None:
    """Make a small model for serving, which answers neighbour queries only."""
    folders.check_destination(output, "model", force)
    with write_lock(output):
        small = opened(path).shrink(**options)
        small.save(output, force=force)
    print(f"{output}: {len(small):,} words in {small.vector_size} dimensions", file=sys.stderr)
