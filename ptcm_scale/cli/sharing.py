"""Commands that take a model to other people and tools: export, evaluate, plot and report."""

import sys
from pathlib import Path

from ptcm_scale import api
from ptcm_scale.analysis import exports
from ptcm_scale.analysis.evaluation import datasets, scoring
from ptcm_scale.cli.flags import COMMON, JSON, MEASURE, MODEL, WORDS, destination, number
from ptcm_scale.cli.parsing import Arguments, command, flag
from ptcm_scale.cli.printing import print_json, print_table
from ptcm_scale.store import check_file


@command(
    "export model -o vectors.bin",
    MODEL + destination("FILE") + flag("--format", help="(guessed from the name)", choices=exports.FORMATS),
)
def export(arguments: Arguments) -> None:
    """Write the vectors, or M0, in another tool's format."""
    model = api.opened(arguments.model)
    paths = exports.export(model, arguments.output, arguments.format, arguments.force, replace_earlier=False)
    print("wrote", ", ".join(map(str, paths)), file=sys.stderr)


@command(
    "evaluate model wordsim353.tsv analogies.txt",
    flag("model", "MODEL", "a model, or vectors in word2vec's or GloVe's format")
    + flag("files", "FILE", nargs="+"),
    flag("--kind", help="what the files hold (told from their rows)", choices=datasets.KINDS),
    flag("--column", "NAME", "the column of the ratings, by name or number"),
    number("--restrict-vocab", "use only the N commonest words", scoring.RESTRICT_VOCAB) + MEASURE + JSON,
)
def evaluate(arguments: Arguments) -> None:
    """Score a model or a word2vec file on similarity ratings, analogies or synonym tests."""
    options = {name: getattr(arguments, name) for name in ("kind", "column", "restrict_vocab", "measure")}
    results = [row._asdict() for row in api.evaluate(arguments.model, arguments.files, **options)]
    if arguments.json:
        print_json(results)
        return
    rows = [["file", "kind", "metric", "score", "95% interval", "coverage", "column"]]
    for result in results:
        known = result["score"] is not None
        figures = f"{result['score']:.3f}" if known else "undefined"
        interval = "{:.3f} to {:.3f}".format(*result["interval"]) if known else ""
        coverage = "{covered:,} of {total:,} ({coverage:.0%})".format(**result)
        rows.append(
            [
                result["file"],
                result["kind"],
                result["metric"],
                figures,
                interval,
                coverage,
                result["column"] or "",
            ]
        )
    print_table(rows)


@command(
    "plot model bread king river -o map.png",
    MODEL + WORDS + destination("FILE") + number("-n --topn", "neighbours each", 8, least=0) + COMMON,
)
def plot(arguments: Arguments) -> None:
    """Draw a map of some words and their neighbours."""
    check_file(path := Path(arguments.output), arguments.force)
    api.plot(
        arguments.model, arguments.words, path, topn=arguments.topn, min_count=arguments.min_count, force=True
    )


@command("report model -o report.html", MODEL, destination("FILE"), number("--words", "how many", 10_000))
def report(arguments: Arguments) -> None:
    """Write one web page, which works offline, for exploring the commonest words."""
    check_file(path := Path(arguments.output), arguments.force)
    api.report(arguments.model, path, words=arguments.words, force=True)
