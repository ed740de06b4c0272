"""Commands that ask a model about words."""

import sys
from collections.abc import Sequence
from typing import Any

from cloup import argument, option

from ptcm_scale import api
from ptcm_scale.cli import options as opts
from ptcm_scale.cli.app import example, ptcm
from ptcm_scale.cli.printing import as_objects, print_json, print_ranking, print_rankings, print_table
from ptcm_scale.corpora import read_lines
from ptcm_scale.counting import CooccurrenceCounts
from ptcm_scale.errors import PtcmError, UnknownWordError, printable
from ptcm_scale.grammar.api import Grammar
from ptcm_scale.grammar.state import GrammarState
from ptcm_scale.groups import Groups
from ptcm_scale.groups.state import GroupsState
from ptcm_scale.model import Model
from ptcm_scale.store import folders


def _words_in(line: str, model: Model) -> list[str]:
    return [line.strip()] if line.strip() in model else line.split()


def _answer(model: Model, words: Sequence[str], guess: bool, as_json: bool, **options: Any) -> None:
    """Answer for the words that are known, and then fail if some were not."""
    guessed = {word for word in words if guess and word not in model}
    found, unknown = {}, []
    known = model.neighbours([word for word in words if word in model], **options) if words[1:] else {}
    for word in words:
        try:
            query = model.vector(word, guess=True) if word in guessed else word
            found[word] = known[word] if word in known else model.most_similar(query, **options)
        except UnknownWordError as error:
            unknown.append(str(error))
    if as_json and found:
        marks = {word: {"guessed": True} if word in guessed else {} for word in found}
        print_json({word: [entry | marks[word] for entry in as_objects(found[word])] for word in found})
    elif found:
        print_rankings({word + " (guessed)" * (word in guessed): ranking for word, ranking in found.items()})
    if unknown:
        raise UnknownWordError(". ".join(unknown))


def _prompt_loop(model: Model, options: opts.Options) -> None:
    print("Type a word. An empty line ends.", file=sys.stderr)
    while True:
        print("word> ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()).strip():
            return
        try:
            _answer(model, _words_in(line, model), **options)
        except UnknownWordError as error:
            print(error, file=sys.stderr)
        sys.stdout.flush()


@ptcm.command(aliases=["neighbors"], epilog=example("neighbours model bread -n 5"))
@opts.MODEL
@argument("words", metavar="[WORD]...", nargs=-1)
@opts.MEASURE
@opts.TOPN
@opts.JSON
@opts.MIN_COUNT
@option("--guess", is_flag=True, help="for an unseen word, guess a vector from its spelling")
def neighbours(path: str, words: Sequence[str], **options: Any) -> None:
    """List the words most like each given word. With none given, read them from standard input."""
    model = api.opened(path)
    if not words and sys.stdin.isatty():
        _prompt_loop(model, options)
        return
    if words in ((), ("-",)):
        words = [word for line in read_lines("-") for word in _words_in(line, model)]
    if not words:
        raise PtcmError("no WORD was given, and standard input holds none")
    _answer(model, words, **options)


@ptcm.command(epilog=example("analogy model man king woman"))
@opts.MODEL
@argument("words", metavar="A B C", nargs=3)
@opts.MEASURE
@opts.TOPN
@opts.JSON
@opts.MIN_COUNT
def analogy(path: str, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """A is to B as C is to what?"""
    print_ranking(api.opened(path).most_similar(list(words[1:]), words[0], **options), as_json)


@ptcm.command(epilog=example("explain model bread cake"))
@opts.MODEL
@opts.WORD
@argument("other", required=False)
@opts.TOPN
@opts.JSON
def explain(path: str, word: str, other: str | None, topn: int, as_json: bool) -> None:
    """List the shared contexts that make two words alike, or one word's most telling contexts."""
    contexts = api.opened(path).explain(word, other, topn=topn)
    if as_json:
        print_json([context._asdict() for context in contexts])
    elif contexts:
        rows = [(context.word, context.side, f"{context.share:.1%}") for context in contexts]
        print_table([("context", "side", "share"), *rows])
    else:
        print("no context stands out" if other is None else "they share no telling context")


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


@ptcm.command(epilog=example("info model --json"))
@opts.MODEL
@opts.JSON
def info(path: str, as_json: bool) -> None:
    """Describe a model, counts, groups or a grammar, and check every file in it."""
    kind, meta, arrays = stored = folders.read(path, "model", "counts", "grammar", "groups")
    dict(arrays)  # reading an array checks its file
    if kind == "grammar":
        summary = Grammar(GrammarState(meta, arrays)).info()
    elif kind == "groups":
        summary = Groups(GroupsState(meta, arrays)).info()
    else:
        summary = CooccurrenceCounts.of(stored).info(stored, meta.get("fit", {}))
    if as_json:
        print_json(summary)
        return

    def text(value: object) -> str:
        if isinstance(value, list | dict):
            return ", ".join(map(str, list(value)[:12])) + f", ... ({len(value):,})" * (len(value) > 12)
        return f"{value:,}" if type(value) is int else f"{value:.4g}" if type(value) is float else str(value)

    notes, settings, asked = (summary.pop(key, {}) for key in ("notes", "settings", "requested"))
    rows = [(key, text(value)) for key, value in summary.items() if value != []]
    for name, value in settings.items():
        if value is not None and (name != "method" or kind == "grammar"):
            other = f" (asked for: {text(asked[name])})" if asked.get(name) not in (None, value) else ""
            rows.append(("--" + name.replace("_", "-"), text(value) + other))
    print_table(rows + [("note", note) for note in notes])
