"""Commands that take a model to other people and tools: export, evaluate, plot and report."""

import sys
from pathlib import Path

from ptcm_scale import exports, load
from ptcm_scale.cli import parsing
from ptcm_scale.cli.parsing import Arguments, Commands
from ptcm_scale.cli.printing import print_json, print_table
from ptcm_scale.corpora.job import Job
from ptcm_scale.evaluation import datasets, scoring
from ptcm_scale.files import check_file


def export(arguments: Arguments) -> None:
    """Write the vectors, or M0, in another tool's format."""
    paths = exports.export(load(arguments.model), arguments.output, arguments.format, arguments.force)
    print("wrote", ", ".join(map(str, paths)), file=sys.stderr)


def evaluate(arguments: Arguments) -> None:
    """Score a model or a word2vec file on similarity ratings, analogies or synonym tests."""
    with Job() as job:
        tests = [datasets.read_dataset(path, arguments.kind, job) for path in arguments.files]
        space = scoring.Space.read(arguments.model, arguments.restrict_vocab, arguments.measure)
        results = [
            {"file": path} | scoring.score(space, test, job)
            for path, test in zip(arguments.files, tests, strict=True)
        ]
    if arguments.json:
        print_json(results)
        return
    rows = [["file", "kind", "metric", "score", "95% interval", "coverage"]]
    for result in results:
        known = result["score"] is not None
        figures = (
            [f"{result['score']:.3f}", "{:.3f} to {:.3f}".format(*result["interval"])]
            if known
            else ["undefined", ""]
        )
        coverage = "{covered:,} of {total:,} ({coverage:.0%})".format(**result)
        rows.append([result["file"], result["kind"], result["metric"], *figures, coverage])
    print_table(rows)


def plot(arguments: Arguments) -> None:
    """Draw a map of some words and their neighbours."""
    from ptcm_scale.pictures.plot import draw_map

    check_file(Path(arguments.output), arguments.force)
    draw_map(
        load(arguments.model), arguments.words, Path(arguments.output), arguments.topn, arguments.min_count
    )


def report(arguments: Arguments) -> None:
    """Write one web page, which works offline, for exploring the commonest words."""
    from ptcm_scale.pictures.report import write_report

    check_file(Path(arguments.output), arguments.force)
    with Job(progress=True) as job:
        write_report(load(arguments.model), Path(arguments.output), arguments.words, job)


def add_commands(commands: Commands) -> None:
    parser = parsing.add_command(commands, "export", export, "ptcm export model -o vectors.bin")
    parsing.add_model(parser)
    parsing.add_output(parser, "FILE")
    parser.add_argument("--format", choices=exports.FORMATS, help="(guessed from the name)")

    parser = parsing.add_command(
        commands, "evaluate", evaluate, "ptcm evaluate model wordsim353.tsv analogies.txt"
    )
    parser.add_argument("model", metavar="MODEL", help="a model, or vectors in word2vec's or GloVe's format")
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--kind", choices=datasets.KINDS, help="what the files hold (told from their rows)")
    parser.add_argument(
        "--restrict-vocab",
        type=parsing.at_least(1),
        default=scoring.RESTRICT_VOCAB,
        metavar="N",
        help=f"use only the N commonest words ({scoring.RESTRICT_VOCAB:,})",
    )
    parsing.add_measure(parser)
    parsing.add_json(parser)

    parser = parsing.add_command(commands, "plot", plot, "ptcm plot model bread king river -o map.png")
    parsing.add_model(parser)
    parser.add_argument("words", nargs="+", metavar="WORD")
    parsing.add_output(parser, "FILE")
    parser.add_argument(
        "-n", "--topn", type=parsing.at_least(0), default=8, metavar="N", help="neighbours each (8)"
    )
    parsing.add_min_count(parser)

    parser = parsing.add_command(commands, "report", report, "ptcm report model -o report.html")
    parsing.add_model(parser)
    parsing.add_output(parser, "FILE")
    parser.add_argument(
        "--words", type=parsing.at_least(1), default=10_000, metavar="N", help="how many (10,000)"
    )
