"""Commands that write a model or counts: train, update, calibrate, count, merge, derive and shrink."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ptcm_scale import api
from ptcm_scale.cli.flags import MODEL, RUNNING, destination, inputs, number, setting_flags
from ptcm_scale.cli.parsing import Arguments, chosen, command, flag, reading_of, running_as
from ptcm_scale.corpora import read_records
from ptcm_scale.counting import Counted, merge_counts
from ptcm_scale.methods import NUMBER_TYPES, refit
from ptcm_scale.runtime import Run, connect
from ptcm_scale.settings import COUNTING, DERIVING
from ptcm_scale.store import Json, Output, folders, sole_writer

_SLIM = flag("--slim", help="keep only what neighbour queries need")
_LONG_RUN = inputs() + RUNNING + flag("--resume", None, "go on with a run that was stopped", "running")
_LONG_RUN += flag("--scheduler", "ADDRESS", "share the work with this Dask cluster", "running")
_COUNTS = partial(flag, "counts", "COUNTS", "what count, merge or train wrote")


@contextmanager
def _summarised(arguments: Arguments) -> Iterator[None]:
    """Afterwards, say what was written."""
    started = time.perf_counter()
    yield
    if not arguments.quiet:
        manifest = folders.peek(arguments.output)
        (words,), tokens = manifest["arrays"]["words.counts"]["shape"], manifest["tokens"]
        classes = f"in {manifest['classes']} classes " if "classes" in manifest else ""
        summary = f"{words:,} words {classes}from {tokens:,} tokens"
        print(f"{arguments.output}: {summary} in {time.perf_counter() - started:.1f} s", file=sys.stderr)


@contextmanager
def writing_to(arguments: Arguments, kind: str) -> Iterator[tuple[Run, Output]]:
    with (
        _summarised(arguments),
        running_as(arguments) as run,
        Output(arguments.output, kind, arguments.force, run) as output,
    ):
        output.begin()
        yield run, output


@contextmanager
def _long_run(arguments: Arguments) -> Iterator[dict[str, Json]]:
    """The keywords that `train`, `update` and `count` share."""
    names = ("encoding", "field", "plain", "threads", "memory", "tmp", "output", "force", "resume")
    with _summarised(arguments), connect(arguments.scheduler) as client:
        yield {name: getattr(arguments, name) for name in names} | {
            "client": client,
            "progress": not arguments.quiet,
        }


@command("train books/ reviews.csv.gz -o model", destination("MODEL"), _SLIM, setting_flags(), _LONG_RUN)
def train(arguments: Arguments) -> None:
    """Learn a model from text."""
    with _long_run(arguments) as options:
        api.train(arguments.source, slim=arguments.slim, **{**chosen(arguments), **options})


@command(
    "update model more.txt",
    MODEL,
    flag("-o --output", "MODEL", "write here, and leave the first model as it is"),
    flag("--force", help="with -o: replace a model that is there"),
    number("--min-count", "the count at which a new word joins (the model's; 1 learns them all)"),
    _LONG_RUN,
)
def update(arguments: Arguments) -> None:
    """Add more text to a model, new words included."""
    if not arguments.output:
        folders.read(arguments.model, "model")
        arguments.output, arguments.force = arguments.model, True
    folders.check_destination(arguments.output, "model", replace=True)
    with sole_writer(arguments.output), _long_run(arguments) as options:
        api.load(arguments.model).update(arguments.source, min_count=arguments.min_count, **options)


@command("calibrate model held-out.txt", MODEL, inputs(), RUNNING)
def calibrate(arguments: Arguments) -> None:
    """Fit the model's predictions to text that it was not trained on, in place."""
    folders.read(arguments.model, "model")
    arguments.output, arguments.force = arguments.model, True
    with writing_to(arguments, "model") as (_, output):
        model = api.load(arguments.model).calibrate(read_records(arguments.source, reading_of(arguments)))
        output.save(model._fitted.stored())


@command(
    "count part1.txt -o counts1",
    destination("COUNTS"),
    setting_flags([*COUNTING, "method", "preset"]),
    _LONG_RUN,
)
def count(arguments: Arguments) -> None:
    """Tokenize and count text, to merge or derive later."""
    with _long_run(arguments) as options:
        api.count(arguments.source, **{**chosen(arguments), **options})


@command("merge counts1 counts2 -o counts", _COUNTS(nargs="+"), destination("COUNTS"), RUNNING)
def merge(arguments: Arguments) -> None:
    """Add up counts that were made with the same settings."""
    with writing_to(arguments, "counts") as (run, output):
        output.save(merge_counts(list(map(Counted.read, arguments.counts)), run).stored())


@command(
    "derive counts -o model --phi 0.2",
    _COUNTS(),
    destination("MODEL"),
    _SLIM,
    setting_flags(DERIVING),
    RUNNING,
)
def derive(arguments: Arguments) -> None:
    """Make a model from counts, without reading the text again."""
    with writing_to(arguments, "model") as (run, output):
        output.save(refit(Counted.read(arguments.counts), chosen(arguments), run).stored(arguments.slim))


@command(
    "shrink model -o small",
    MODEL + destination("MODEL") + number("--words", "keep only the commonest so many"),
    number("--dim", "the most dimensions", 512),
    flag("--dtype", help="how each number is stored (int4)", choices=NUMBER_TYPES, default="int4"),
)
def shrink(arguments: Arguments) -> None:
    """Make a small model for serving, which answers neighbour queries only."""
    folders.check_destination(arguments.output, "model", arguments.force)
    with sole_writer(arguments.output):
        model = api.opened(arguments.model)
        small = model.shrink(words=arguments.words, dim=arguments.dim, dtype=arguments.dtype)
        small.save(arguments.output, force=arguments.force)
    print(f"{arguments.output}: {len(small):,} words in {small.vector_size} dimensions", file=sys.stderr)
