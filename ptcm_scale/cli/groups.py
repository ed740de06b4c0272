"""Commands that ask how groups or periods of a text differ."""

import math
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
from ptcm_scale.groups.api import MIN_CHANGE, SETTINGS, learn_state
from ptcm_scale.groups.pictures import Estimates
from ptcm_scale.store import check_file
from ptcm_scale.tables import Table, cell_text

_GROUPS = argument("path", metavar="GROUPS", type=opts.PATH, help="a folder written by ptcm groups learn")
_GROUP = option("--group", metavar="NAME", help="only this group")
_FDR = option("--fdr", metavar="X", default=0.05, help="the share of findings that may be false (0.05)")
_ESTIMATES = cloup.option_group(
    "Estimates",
    option("--level", metavar="X", default=0.95, help="the intervals' confidence (0.95)"),
    opts.JSON,
    option("-o", "--output", metavar="FILE", type=opts.PATH, help="draw it too, as PNG, SVG or PDF"),
    option("--force", is_flag=True, help="replace that file"),
)


@ptcm.group("groups", epilog=example("groups learn speeches.jsonl --by year -o years"), no_args_is_help=False)
def commands() -> None:
    """Ask how groups or periods of a text differ, with error bars."""


def _bins(text: str) -> int | list[int]:
    try:
        return [int(part) for part in text.split(",") if part] if "," in text else int(text)
    except ValueError:
        raise click.BadParameter(f"must be a width, or years with commas, not {text[:100]!r}") from None


def _words(text: str) -> list[str]:
    return text.split(",")


def _show(table: Table, as_json: bool, nothing: str = "") -> None:
    if as_json:
        known = ([None if isinstance(v, float) and math.isnan(v) else v for v in row] for row in table)
        print_json([dict(zip(table.columns, row, strict=True)) for row in known])
    else:
        print_table([table.columns, *(list(map(cell_text, row)) for row in table)] if table else [[nothing]])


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
@option("--by", metavar="FIELD", help="a column or JSON key, or folder or file")
@option(
    "--bins", metavar="N[,N...]", type=_bins, help="for years or dates: a width, or where each group begins"
)
@opts.setting_options(SETTINGS)
@opts.RUNNING
def learn(source: tuple[str, ...], by: str | None, bins: int | list[int] | None, **options: Any) -> None:
    """Read a text in groups, put them all in one space, and test every word for change."""
    with writing_to(options, "groups") as (run, folder):
        settings = opts.given_settings(options)
        state = learn_state(list(source), None, by, bins, settings, opts.reading_options(options), run)
        folder.save(state.stored())


@commands.command(epilog=example("groups changes decades -n 20"))
@_GROUPS
@opts.integer("-n --topn", "the most to show", 50)
@opts.MIN_COUNT
@_FDR
@opts.JSON
@option("--least", metavar="X", default=MIN_CHANGE, help=f"find only larger changes ({MIN_CHANGE})")
def changes(path: str, as_json: bool, **options: Any) -> None:
    """List the words that differ by more than chance, with the neighbours that they lost and gained."""
    _show(load(path).changes(**options), as_json, "no word differs by more than chance")


@commands.command(epilog=example("groups turnover decades"))
@_GROUPS
@_FDR
@opts.JSON
def turnover(path: str, fdr: float, as_json: bool) -> None:
    """List the words that are new in some group, or vanish after it."""
    _show(load(path).turnover(fdr=fdr), as_json, "no word is new or has vanished")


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
@argument("pairs", metavar="[LOW,HIGH]...", nargs=-1, type=_words, help="(the neighbours lost and gained)")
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
@opts.integer("-n --topn", "words", 20)
def report(path: str, output: str, force: bool, topn: int) -> None:
    """Write a web page with the words that changed most, their trajectories and their sentences."""
    check_file(Path(output), force)
    load(path).report(output, topn=topn, force=True)
