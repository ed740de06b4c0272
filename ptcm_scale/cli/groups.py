"""Commands that ask how groups or periods of a text differ."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import click
import cloup
from cloup import argument, option

from ptcm_scale.cli import options as opts
from ptcm_scale.cli.app import example, ptcm
from ptcm_scale.cli.printing import print_json, print_ranking, print_table
from ptcm_scale.cli.training import writing_to
from ptcm_scale.groups import load
from ptcm_scale.groups.building import Division, learn_state, regrouped
from ptcm_scale.groups.findings import MIN_CHANGE
from ptcm_scale.groups.labels import PERIODS
from ptcm_scale.groups.learning import SETTINGS
from ptcm_scale.groups.pictures import Estimates
from ptcm_scale.store import check_file
from ptcm_scale.tables import Table, cell_text


def _bins(text: str) -> int | str | list[int]:
    try:
        return (
            text
            if text in PERIODS
            else [int(part) for part in text.split(",") if part]
            if "," in text
            else int(text)
        )
    except ValueError:
        expected = "a width, years with commas, or one of " + ", ".join(PERIODS)
        raise click.BadParameter(f"must be {expected}, not {text[:100]!r}") from None


def _words(text: str) -> list[str]:
    return text.split(",")


def _order(text: str) -> list[str] | bool:
    return text != "none" and text.split(",")


def _once(_: click.Context, parameter: click.Parameter, values: tuple[object, ...]) -> object:
    """Click would silently keep the last."""
    if len(values) > 1:
        raise click.BadParameter("give it once; a second column is held fixed with a question's --covariates")
    return values[0] if values else None


_division_option = partial(option, multiple=True, callback=_once)
_NO_FINDING = "no word is shown to differ by more than chance"
_GROUPS = argument("path", metavar="GROUPS", type=opts.PATH, help="a folder written by ptcm groups learn")
_GROUP = option("--group", metavar="NAME", help="only this group")
_FDR = option("--fdr", metavar="X", default=0.05, help="the share of findings that may be false (0.05)")
_LEVEL = option("--level", metavar="X", default=0.95, help="the intervals' confidence (0.95)")
_WORDS = option(
    "--word",
    "words",
    metavar="WORD",
    multiple=True,
    help="ask about this word, phrase or a|b set; repeat it for more",
)
_COVARIATES = option(
    "--covariates",
    metavar="COLUMN[,...]",
    type=_words,
    multiple=True,
    help="columns to hold fixed, such as year",
)
_NAMES = option("--names", is_flag=True, help="rank names and numbers among other words, not after them")
_DESCRIBE = option("--describe", is_flag=True, help="rank the words that are no finding too")
_FINDINGS = cloup.option_group(
    "Findings",
    _WORDS,
    _COVARIATES,
    opts.integer("-n --topn", "the most to show", 50),
    opts.MIN_COUNT,
    _FDR,
    option("--least", metavar="X", default=MIN_CHANGE, help=f"find only larger changes ({MIN_CHANGE})"),
    _NAMES,
    _DESCRIBE,
    opts.JSON,
)
_DIVISION = cloup.option_group(
    "Groups",
    _division_option("--by", metavar="COLUMN", help="a column or JSON key, or folder or file"),
    _division_option(
        "--bins",
        metavar="N[,N...]",
        type=_bins,
        help="a width, where each group begins, or " + ", ".join(PERIODS),
    ),
    _division_option("--order", metavar="GROUP,...", type=_order, help="the groups in their order, or none"),
    _division_option(
        "--cluster",
        metavar="COLUMN",
        help="the independent unit, such as author (a column nested in the groups)",
    ),
)
_ESTIMATES = cloup.option_group(
    "Estimates",
    _LEVEL,
    opts.JSON,
    option("-o", "--output", metavar="FILE", type=opts.PATH, help="draw it too, as PNG, SVG or PDF"),
    option("--force", is_flag=True, help="replace that file"),
)


@ptcm.group("groups", epilog=example("groups learn speeches.jsonl --by year -o years"), no_args_is_help=False)
def commands() -> None:
    """Ask how groups or periods of a text differ, with error bars."""


def _asked(options: opts.Options) -> opts.Options:
    """Click gives a tuple for an option that may be repeated."""
    covariates = [name for names in options["covariates"] for name in names]
    return options | {"words": list(options["words"]) or None, "covariates": covariates or None}


def _division(options: opts.Options) -> Division:
    return Division(*(options[name] for name in Division._fields))


def _show(table: Table, as_json: bool, nothing: str = "") -> None:
    if as_json:
        known = (
            [None if isinstance(v, float) and math.isnan(v) else v for v in row] for row in table.cells()
        )
        print_json([dict(zip(table.columns, row, strict=True)) for row in known])
    else:
        rows = (list(map(cell_text, row)) for row in table.cells())
        print_table([table.columns, *rows] if table else [[nothing]])


def _show_estimates(found: Estimates, output: str | None, force: bool, as_json: bool) -> None:
    if output:
        check_file(Path(output), force)
        found.plot(output, force=True)
    if not as_json:
        print(found.title)
    _show(found, as_json)


@commands.command(epilog=example("groups learn speeches.jsonl --by year --bins 10 -o decades"))
@opts.inputs()
@opts.output("GROUPS")
@_DIVISION
@opts.setting_options(SETTINGS)
@opts.RUNNING
def learn(source: tuple[str, ...], **options: Any) -> None:
    """Read a text in groups, put them all in one space, and test every word for change."""
    with writing_to(options, "groups") as (run, folder):
        settings, reading = opts.given_settings(options), opts.reading_options(options)
        folder.save(learn_state(list(source), None, _division(options), settings, reading, run).stored())


@commands.command(epilog=example("groups regroup decades --by country -o countries"))
@_GROUPS
@opts.output("GROUPS")
@_DIVISION
@opts.RUNNING
def regroup(path: str, **options: Any) -> None:
    """Divide a learned text into other groups or units, without learning it again."""
    with writing_to(options, "groups") as (run, folder):
        folder.save(regrouped(load(path)._state, _division(options), run).stored())


@commands.command(epilog=example("groups changes decades -n 20"))
@_GROUPS
@_FINDINGS
def changes(path: str, as_json: bool, **options: Any) -> None:
    """List the words whose contexts differ by more than chance, with the neighbours that show how."""
    _show(load(path).changes(**_asked(options)), as_json, _NO_FINDING)


@commands.command(epilog=example("groups contrast blocs west east --covariates year"))
@_GROUPS
@argument("first")
@argument("second")
@_LEVEL
@_FINDINGS
def contrast(path: str, as_json: bool, **options: Any) -> None:
    """Measure how far apart words are in two groups."""
    _show(load(path).contrast(**_asked(options)), as_json, _NO_FINDING)


@commands.command(epilog=example("groups trend decades --word 'rule of law'"))
@_GROUPS
@_LEVEL
@_FINDINGS
def trend(path: str, as_json: bool, **options: Any) -> None:
    """Measure how far words move in a straight line over time."""
    _show(load(path).trend(**_asked(options)), as_json, _NO_FINDING)


@commands.command(epilog=example("groups keyness blocs --group west --covariates year"))
@_GROUPS
@_GROUP
@option("--against", metavar="NAME", help="compare with this group, not with all the others")
@_WORDS
@_COVARIATES
@opts.integer("-n --topn", "the most for each group", 20)
@_FDR
@_LEVEL
@_NAMES
@_DESCRIBE
@opts.JSON
def keyness(path: str, as_json: bool, **options: Any) -> None:
    """List the words that a group uses more often than the others."""
    _show(load(path).keyness(**_asked(options)), as_json, _NO_FINDING)


@commands.command(epilog=example("groups turnover decades"))
@_GROUPS
@_FDR
@opts.JSON
def turnover(path: str, fdr: float, as_json: bool) -> None:
    """List the words that are new in some group, vanish after it, or occur in no other."""
    _show(load(path).turnover(fdr=fdr), as_json, "no word is shown to be absent by more than chance")


@commands.command(
    aliases=["neighbors"], epilog=example("groups neighbours decades climate --group 1960-1969")
)
@_GROUPS
@opts.WORD
@_GROUP
@opts.TOPN
@opts.JSON
def neighbours(path: str, as_json: bool, **options: Any) -> None:
    """List the words nearest to a word as one group uses it."""
    print_ranking(load(path).most_similar(**options), as_json)


@commands.command(epilog=example("groups similarity decades climate weather"))
@_GROUPS
@opts.WORD
@argument("other")
@option("--rank", is_flag=True, help="give OTHER's rank among WORD's neighbours")
@_ESTIMATES
def similarity(path: str, word: str, other: str, rank: bool, level: float, **options: Any) -> None:
    """Measure the similarity of two words in each group."""
    groups = load(path)
    measure = groups.rank if rank else groups.similarity
    _show_estimates(measure(word, other, level=level), **options)


@commands.command(epilog=example("groups axis decades leader he,she man,woman -o leader.png"))
@_GROUPS
@opts.WORD
@argument("pairs", metavar="[LOW,HIGH]...", nargs=-1, type=_words, help="(the neighbours that differ)")
@_ESTIMATES
def axis(path: str, word: str, pairs: tuple[list[str], ...], level: float, **options: Any) -> None:
    """Measure where a word lies on an axis in each group."""
    _show_estimates(load(path).axis(word, pairs or None, level=level), **options)


@commands.command(epilog=example("groups weat decades science,trade family,home he,man she,woman"))
@_GROUPS
@argument("sets", metavar="X Y A B", nargs=4, type=_words, help="two targets and two attributes, with commas")
@_ESTIMATES
def weat(path: str, sets: tuple[list[str], ...], level: float, **options: Any) -> None:
    """Measure the effect size of the Word Embedding Association Test in each group."""
    _show_estimates(load(path).weat(*sets, level=level), **options)


@commands.command(epilog=example("groups evidence decades climate"))
@_GROUPS
@opts.WORD
@argument("other", required=False)
@_GROUP
@opts.integer("-n --topn", "from each group", 2)
@opts.JSON
def evidence(path: str, as_json: bool, **options: Any) -> None:
    """Show the sentences behind a word or a pair."""
    _show(load(path).evidence(**options), as_json, "no such sentence")


@commands.command(epilog=example("groups report decades -o report.html"))
@_GROUPS
@opts.output("FILE")
@opts.integer("-n --topn", "findings to list", 20)
@opts.integer("--common", "how many of the commonest words can be searched", 2000, least=0)
@_WORDS
@_COVARIATES
def report(path: str, output: str, force: bool, **options: Any) -> None:
    """Write a web page on which to search words, and see their neighbours, rates and sentences."""
    check_file(Path(output), force)
    load(path).report(output, force=True, **_asked(options))
