"""Commands that write a model or counts: train, update, calibrate, count, merge, derive and shrink."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ptcm_scale.api import load, opened
from ptcm_scale.cli.flags import MODEL, RUNNING, destination, inputs, number, setting_flags
from ptcm_scale.cli.parsing import Arguments, chosen, command, flag, reading_of, running_as
from ptcm_scale.corpora import Text, read_records
from ptcm_scale.counting import (
    Counted,
    Rules,
    count_tokens,
    merge_counts,
    tokenize_text,
)
from ptcm_scale.methods import (
    NUMBER_TYPES,
    History,
    check_use,
    fit,
    open_fitted,
    refit,
    rules_for,
    rules_for_update,
)
from ptcm_scale.runtime import Run, connect
from ptcm_scale.settings import COUNTING, DERIVING, Settings
from ptcm_scale.store import Checkpoints, Output, fingerprint, folders

_SLIM = flag("--slim", help="keep only what neighbour queries need")
_LONG_RUN = inputs() + RUNNING + flag("--resume", None, "go on with a run that was stopped", "running")
_LONG_RUN += flag("--scheduler", "ADDRESS", "share the work with this Dask cluster", "running")
_COUNTS = partial(flag, "counts", "COUNTS", "what count, merge or train wrote")


@contextmanager
def writing_to(arguments: Arguments, kind: str) -> Iterator[tuple[Run, Output]]:
    """Afterwards, say what was written."""
    started = time.perf_counter()
    with running_as(arguments) as run, Output(arguments.output, kind, arguments.force, run) as output:
        yield run, output
    if not arguments.quiet:
        _, meta, arrays = output.saved
        classes = f"in {meta['classes']} classes " if "classes" in meta else ""
        summary = f"{len(arrays['words.counts']):,} words {classes}from {meta['tokens']:,} tokens"
        print(f"{arguments.output}: {summary} in {time.perf_counter() - started:.1f} s", file=sys.stderr)


def text_of(arguments: Arguments, run: Run) -> Text:
    return Text(arguments.source, None, reading_of(arguments), run.progress.note)


@contextmanager
def _counted(
    arguments: Arguments, rules: Rules, run: Run, output: Output, base: object = None
) -> Iterator[tuple[Counted, Checkpoints]]:
    """A run is known by its inputs, its settings, what its side files held, and any other `base`."""
    text, census = text_of(arguments, run), rules.census
    choices = [arguments.command.__name__, vars(text.options), Settings.as_json(census.requested)]
    choices += [
        census.stopword_list,
        census.word_rho,
        census.settings.vocabulary,
        census.tokenizer_version,
        base,
    ]
    onto = folders.peek(arguments.model).get("checksum") if "model" in arguments else ""
    checkpoints = output.begin(fingerprint(text.inputs, choices), arguments.resume, onto)
    with connect(arguments.scheduler) as client:
        tokens = tokenize_text(text, rules, run, client, checkpoints)
        yield count_tokens(tokens, rules, run, checkpoints), checkpoints


@command("train books/ reviews.csv.gz -o model", destination("MODEL"), _SLIM, setting_flags(), _LONG_RUN)
def train(arguments: Arguments) -> None:
    """Learn a model from text."""
    with writing_to(arguments, "model") as (run, output):
        rules = rules_for(chosen(arguments), None, run.progress, compact=True)
        check_use(rules, bool(arguments.scheduler))
        with _counted(arguments, rules, run, output) as (counted, checkpoints):
            output.save(fit(counted, run, History(None, checkpoints)).stored(arguments.slim))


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
    with writing_to(arguments, "model") as (run, output):
        earlier = open_fitted(folders.read(arguments.model, "model"))
        check_use(rules := rules_for_update(earlier, None, arguments.min_count), bool(arguments.scheduler))
        in_place = os.path.realpath(arguments.model) == os.path.realpath(arguments.output)
        base = None if in_place else folders.peek(arguments.model).get("checksum")
        with _counted(arguments, rules, run, output, [base, arguments.min_count]) as (counted, checkpoints):
            output.save(fit(counted, run, History(earlier, checkpoints)).stored())


@command("calibrate model held-out.txt", MODEL, inputs(), RUNNING)
def calibrate(arguments: Arguments) -> None:
    """Fit the model's predictions to text that it was not trained on, in place."""
    model = load(arguments.model)
    arguments.output, arguments.force = arguments.model, True
    with writing_to(arguments, "model") as (_, output):
        output.begin()
        output.save(model.calibrate(read_records(arguments.source, reading_of(arguments)))._fitted.stored())


@command(
    "count part1.txt -o counts1",
    destination("COUNTS"),
    setting_flags([*COUNTING, "method", "preset"]),
    _LONG_RUN,
)
def count(arguments: Arguments) -> None:
    """Tokenize and count text, to merge or derive later."""
    with writing_to(arguments, "counts") as (run, output):
        rules = rules_for(chosen(arguments), None, run.progress)
        with _counted(arguments, rules, run, output) as (counted, _):
            output.save(counted.stored())


@command("merge counts1 counts2 -o counts", _COUNTS(nargs="+"), destination("COUNTS"), RUNNING)
def merge(arguments: Arguments) -> None:
    """Add up counts that were made with the same settings."""
    with writing_to(arguments, "counts") as (run, output):
        output.begin()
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
        output.begin()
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
    small = opened(arguments.model).shrink(words=arguments.words, dim=arguments.dim, dtype=arguments.dtype)
    small.save(arguments.output)
    print(f"{arguments.output}: {len(small):,} words in {small.vector_size} dimensions", file=sys.stderr)
