"""Commands that ask how groups or periods of a text differ."""

import argparse
import math
from pathlib import Path

from ptcm_scale.cli.building import writing_to
from ptcm_scale.cli.flags import COMMON, JSON, RUNNING, TOP, destination, inputs, number, setting_flags
from ptcm_scale.cli.parsing import Arguments, chosen, command, flag, reading_of
from ptcm_scale.cli.printing import print_json, print_ranking, print_table
from ptcm_scale.groups import load
from ptcm_scale.groups.api import LEAST_CHANGE, SETTINGS, learned
from ptcm_scale.groups.pictures import Estimates
from ptcm_scale.store import check_file
from ptcm_scale.tables import Table, cell_text

HELP = "Ask how groups or periods of a text differ, with error bars."

_GROUPS = flag("groups", "GROUPS", "a folder written by ptcm groups learn")
_WORD = flag("word", "WORD")
_GROUP = flag("--group", "NAME", "only this group")
_FDR = flag("--fdr", "X", "the share of findings that may be false (0.05)", type=float, default=0.05)
_ESTIMATES = flag("--level", "X", "the intervals' confidence (0.95)", type=float, default=0.95) + JSON
_ESTIMATES += flag("-o --output", "FILE", "draw it too, as PNG, SVG or PDF") + flag(
    "--force", help="replace that file"
)


def _bins(text: str) -> int | list[int]:
    try:
        return [int(part) for part in text.split(",") if part] if "," in text else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"must be a width, or years with commas, not {text[:100]!r}"
        ) from None


def _words(text: str) -> list[str]:
    return text.split(",")


def _show(table: Table, as_json: bool, nothing: str = "") -> None:
    if as_json:
        known = ([None if isinstance(v, float) and math.isnan(v) else v for v in row] for row in table)
        print_json([dict(zip(table.columns, row, strict=True)) for row in known])
    else:
        print_table([table.columns, *(list(map(cell_text, row)) for row in table)] if table else [[nothing]])


def _show_estimates(found: Estimates, arguments: Arguments) -> None:
    if arguments.output:
        check_file(Path(arguments.output), arguments.force)
        found.plot(arguments.output, force=True)
    if not arguments.json:
        print(found.title)
    _show(found, arguments.json)


@command(
    "groups learn speeches.jsonl --by year --bins 10 -o decades",
    inputs() + destination("GROUPS") + flag("--by", "FIELD", "a column or JSON key, or folder or file"),
    flag("--bins", "N[,N...]", "for years or dates: a width, or where each group begins", type=_bins),
    setting_flags(SETTINGS) + RUNNING,
)
def learn(arguments: Arguments) -> None:
    """Read a text in groups, put them all in one space, and test every word for change."""
    with writing_to(arguments, "groups") as (run, output):
        source, reading = arguments.source, reading_of(arguments)
        output.save(
            learned(source, None, arguments.by, arguments.bins, chosen(arguments), reading, run).stored()
        )


@command(
    "groups changes decades -n 20",
    _GROUPS + number("-n --topn", "the most to show", 50) + COMMON + _FDR + JSON,
    flag("--least", "X", f"find only larger changes ({LEAST_CHANGE})", type=float, default=LEAST_CHANGE),
)
def changes(arguments: Arguments) -> None:
    """List the words that differ by more than chance, with the neighbours that they lost and gained."""
    found = load(arguments.groups).changes(
        arguments.topn, fdr=arguments.fdr, least=arguments.least, min_count=arguments.min_count
    )
    _show(found, arguments.json, "no word differs by more than chance")


@command("groups turnover decades", _GROUPS, _FDR, JSON)
def turnover(arguments: Arguments) -> None:
    """List the words that are new in some group, or vanish after it."""
    _show(
        load(arguments.groups).turnover(fdr=arguments.fdr), arguments.json, "no word is new or has vanished"
    )


@command(
    "groups neighbours decades climate --group 1960-1969", _GROUPS, _WORD, _GROUP, TOP, aliases=["neighbors"]
)
def neighbours(arguments: Arguments) -> None:
    """List the words nearest to a word as one group uses it."""
    print_ranking(
        load(arguments.groups).most_similar(arguments.word, arguments.group, topn=arguments.topn),
        arguments.json,
    )


@command(
    "groups similarity decades climate weather",
    _GROUPS
    + _WORD
    + flag("other", "OTHER")
    + flag("--rank", help="give OTHER's rank among WORD's neighbours"),
    _ESTIMATES,
)
def similarity(arguments: Arguments) -> None:
    """Measure the similarity of two words in each group."""
    groups = load(arguments.groups)
    measure = groups.rank if arguments.rank else groups.similarity
    _show_estimates(measure(arguments.word, arguments.other, level=arguments.level), arguments)


@command(
    "groups axis decades leader he,she man,woman -o leader.png",
    _GROUPS + _WORD + flag("pairs", "LOW,HIGH", "(the neighbours lost and gained)", nargs="*", type=_words),
    _ESTIMATES,
)
def axis(arguments: Arguments) -> None:
    """Measure where a word lies on an axis in each group."""
    _show_estimates(
        load(arguments.groups).axis(arguments.word, arguments.pairs or None, level=arguments.level), arguments
    )


@command(
    "groups weat decades science,trade family,home he,man she,woman",
    _GROUPS
    + flag("sets", "WORDS", "targets X and Y, then attributes A and B, with commas", nargs=4, type=_words),
    _ESTIMATES,
)
def weat(arguments: Arguments) -> None:
    """Measure the effect size of the Word Embedding Association Test in each group."""
    _show_estimates(load(arguments.groups).weat(*arguments.sets, level=arguments.level), arguments)


@command(
    "groups evidence decades climate",
    _GROUPS
    + _WORD
    + flag("other", "OTHER", nargs="?")
    + _GROUP
    + number("-n --topn", "from each group", 2)
    + JSON,
)
def evidence(arguments: Arguments) -> None:
    """Show the sentences behind a word or a pair."""
    found = load(arguments.groups).evidence(
        arguments.word, arguments.other, group=arguments.group, topn=arguments.topn
    )
    _show(found, arguments.json, "no such sentence")


@command(
    "groups report decades -o report.html", _GROUPS, destination("FILE"), number("-n --topn", "words", 20)
)
def report(arguments: Arguments) -> None:
    """Write a web page with the words that changed most, their trajectories and their sentences."""
    check_file(Path(arguments.output), arguments.force)
    load(arguments.groups).report(arguments.output, topn=arguments.topn, force=True)
