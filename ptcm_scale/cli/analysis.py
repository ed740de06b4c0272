"""Commands that export, evaluate, compare or draw a model."""

import sys
from pathlib import Path
from typing import Any

import click
from cloup import argument, option

from ptcm_scale.analysis import exports
from ptcm_scale.analysis.evaluation import datasets, scoring
from ptcm_scale.api import analysis as api
from ptcm_scale.api.opening import opened
from ptcm_scale.cli import options as opts
from ptcm_scale.cli.app import example, ptcm
from ptcm_scale.cli.printing import print_json, print_table
from ptcm_scale.errors import printable
from ptcm_scale.store import check_file


@ptcm.command(epilog=example("export model -o vectors.bin"))
@opts.MODEL
@opts.output("FILE")
@option("--format", type=click.Choice(list(exports.FORMATS)), help="(guessed from the name)")
def export(path: str, output: str, force: bool, format: str | None) -> None:
    """Write the vectors, or M0, in another tool's format."""
    paths = exports.export(opened(path), output, format, force, replace_earlier=False)
    print("wrote", ", ".join(map(str, paths)), file=sys.stderr)


@ptcm.command(epilog=example("evaluate model wordsim353.tsv analogies.txt"))
@argument("path", metavar="MODEL", type=opts.PATH, help="a model, or vectors in word2vec's or GloVe's format")
@argument("files", type=opts.PATH, nargs=-1, required=True)
@option("--kind", type=click.Choice(datasets.KINDS), help="what the files hold (told from their rows)")
@option("--column", metavar="NAME", help="the column of the ratings, by name or number")
@opts.integer("--restrict-vocab", "use only the N commonest words", scoring.RESTRICT_VOCAB)
@opts.MEASURE
@opts.JSON
def evaluate(path: str, files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Score a model or a word2vec file on similarity ratings, analogies or synonym tests."""
    results = api.evaluate(path, files, **options)
    if as_json:
        print_json([row._asdict() for row in results])
        return
    rows = [["file", "kind", "metric", "score", "95% interval", "coverage", "column"]]
    for result in results:
        score = "undefined" if result.score is None else f"{result.score:.3f}"
        interval = "{:.3f} to {:.3f}".format(*result.interval) if result.interval else ""
        coverage = f"{result.covered:,} of {result.total:,} ({result.coverage:.0%})"
        rows.append([result.file, result.kind, result.metric, score, interval, coverage, result.column or ""])
    print_table(rows)


@ptcm.command(epilog=example("plot model bread king river -o map.png"))
@opts.MODEL
@opts.WORDS
@opts.output("FILE")
@opts.integer("-n --topn", "neighbours each", 8, least=0)
@opts.MIN_COUNT
def plot(path: str, words: tuple[str, ...], output: str, force: bool, **options: Any) -> None:
    """Draw a map of some words and their neighbours."""
    check_file(Path(output), force)
    api.plot(path, words, output, force=True, **options)


@ptcm.command(epilog=example("report model -o report.html"))
@opts.MODEL
@opts.output("FILE")
@opts.integer("--words", "how many", 10_000)
def report(path: str, output: str, force: bool, words: int) -> None:
    """Write one web page, which works offline, for exploring the commonest words."""
    check_file(Path(output), force)
    api.report(path, output, words=words, force=True)


@ptcm.command(epilog=example("compare model1900 model2000 -n 20"))
@argument("paths", metavar="MODEL_A MODEL_B", type=opts.PATH, nargs=2)
@argument("words", metavar="[WORD]...", nargs=-1, help="show these, whether or not they stand out")
@opts.TOPN
@opts.JSON
@opts.MIN_COUNT
def compare(paths: tuple[str, str], words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Align two models and list the words that differ by more than chance, with their neighbours."""
    entries = [row._asdict() for row in api.compare(*paths, words, **options)]
    if as_json:
        print_json(entries)
        return
    if not entries:
        print("no word differs by more than chance")
    for entry in entries:
        print(f"{printable(entry['word'])}  (score {entry['score']:.1f}, distance {entry['distance']:.2f})")
        lists = (", ".join(entry[f"neighbours_{side}"]) for side in "ab")
        print_table(list(zip(paths, map("{:,} times".format, entry["counts"]), lists, strict=True)), "  ")
