"""Commands that take a model to other people and tools: export, evaluate, plot and report."""

import sys
from pathlib import Path
from typing import Any

import click
from cloup import argument, option

from ptcm_scale import api
from ptcm_scale.analysis import exports
from ptcm_scale.analysis.evaluation import datasets, scoring
from ptcm_scale.cli.app import example, ptcm
from ptcm_scale.cli.options import (
    JSON,
    MEASURE,
    MIN_COUNT,
    MODEL,
    PATH,
    WORDS,
    integer,
    output,
)
from ptcm_scale.cli.printing import print_json, print_table
from ptcm_scale.store import check_file


@ptcm.command(epilog=example("export model -o vectors.bin"))
@MODEL
@output("FILE")
@option("--format", type=click.Choice(list(exports.FORMATS)), help="(guessed from the name)")
def export(path: str, output: str, force: bool, format: str | None) -> None:
    """Write the vectors, or M0, in another tool's format."""
    paths = exports.export(api.opened(path), output, format, force, replace_earlier=False)
    print("wrote", ", ".join(map(str, paths)), file=sys.stderr)


@ptcm.command(epilog=example("evaluate model wordsim353.tsv analogies.txt"))
@argument("path", metavar="MODEL", type=PATH, help="a model, or vectors in word2vec's or GloVe's format")
@argument("files", type=PATH, nargs=-1, required=True)
@option("--kind", type=click.Choice(datasets.KINDS), help="what the files hold (told from their rows)")
@option("--column", metavar="NAME", help="the column of the ratings, by name or number")
@integer("--restrict-vocab", "use only the N commonest words", scoring.RESTRICT_VOCAB)
@MEASURE
@JSON
def evaluate(path: str, files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Score a model or a word2vec file on similarity ratings, analogies or synonym tests."""
    results = [row._asdict() for row in api.evaluate(path, files, **options)]
    if as_json:
        print_json(results)
        return
    rows = [["file", "kind", "metric", "score", "95% interval", "coverage", "column"]]
    for result in results:
        known = result["score"] is not None
        figures = f"{result['score']:.3f}" if known else "undefined"
        interval = "{:.3f} to {:.3f}".format(*result["interval"]) if known else ""
        coverage = "{covered:,} of {total:,} ({coverage:.0%})".format(**result)
        names = [result[name] for name in ("file", "kind", "metric")]
        rows.append([*names, figures, interval, coverage, result["column"] or ""])
    print_table(rows)


@ptcm.command(epilog=example("plot model bread king river -o map.png"))
@MODEL
@WORDS
@output("FILE")
@integer("-n --topn", "neighbours each", 8, least=0)
@MIN_COUNT
def plot(path: str, words: tuple[str, ...], output: str, force: bool, **options: Any) -> None:
    """Draw a map of some words and their neighbours."""
    check_file(Path(output), force)
    api.plot(path, words, output, force=True, **options)


@ptcm.command(epilog=example("report model -o report.html"))
@MODEL
@output("FILE")
@integer("--words", "how many", 10_000)
def report(path: str, output: str, force: bool, words: int) -> None:
    """Write one web page, which works offline, for exploring the commonest words."""
    check_file(Path(output), force)
    api.report(path, output, words=words, force=True)
