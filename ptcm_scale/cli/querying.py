"""Commands that ask a model about words."""

import sys

from ptcm_scale import api
from ptcm_scale.cli.flags import COMMON, JSON, MEASURE, MODEL, TOP
from ptcm_scale.cli.parsing import Arguments, command, flag
from ptcm_scale.cli.printing import as_objects, print_json, print_ranking, print_rankings, print_table
from ptcm_scale.corpora import read_lines
from ptcm_scale.counting import Counted
from ptcm_scale.errors import PtcmError, UnknownWordError, printable
from ptcm_scale.grammar.api import Grammar
from ptcm_scale.grammar.learned import Learned
from ptcm_scale.groups import Groups
from ptcm_scale.groups.study import Study
from ptcm_scale.model import Model
from ptcm_scale.store import Json, folders


def _ranking_options(arguments: Arguments) -> dict[str, Json]:
    return {"topn": arguments.topn, "min_count": arguments.min_count, "measure": arguments.measure}


def _words_in(line: str, model: Model) -> list[str]:
    return [line.strip()] if line.strip() in model else line.split()


def _answer(model: Model, words: list[str], arguments: Arguments) -> None:
    """Answer for the words that are known, and then fail if some were not."""
    guessed = {word for word in words if arguments.guess and word not in model}
    options, found, unknown = _ranking_options(arguments), {}, []
    known = model.neighbours([word for word in words if word in model], **options) if words[1:] else {}
    for word in words:
        try:
            query = model.vector(word, guess=True) if word in guessed else word
            found[word] = known[word] if word in known else model.most_similar(query, **options)
        except UnknownWordError as error:
            unknown.append(str(error))
    if arguments.json and found:
        marks = {word: {"guessed": True} if word in guessed else {} for word in found}
        print_json({word: [entry | marks[word] for entry in as_objects(found[word])] for word in found})
    elif found:
        print_rankings({word + " (guessed)" * (word in guessed): ranking for word, ranking in found.items()})
    if unknown:
        raise UnknownWordError(". ".join(unknown))


def _converse(model: Model, arguments: Arguments) -> None:
    print("Type a word. An empty line ends.", file=sys.stderr)
    while True:
        print("word> ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()).strip():
            return
        try:
            _answer(model, _words_in(line, model), arguments)
        except UnknownWordError as error:
            print(error, file=sys.stderr)
        sys.stdout.flush()


@command(
    "neighbours model bread -n 5",
    MODEL + flag("words", "WORD", nargs="*") + MEASURE + TOP + COMMON,
    flag("--guess", help="for an unseen word, guess a vector from its spelling"),
    aliases=["neighbors"],
)
def neighbours(arguments: Arguments) -> None:
    """List the words most like each given word. With none given, read them from standard input."""
    model, words = api.opened(arguments.model), arguments.words
    if not words and sys.stdin.isatty():
        _converse(model, arguments)
        return
    if words in ([], ["-"]):
        words = [word for line in read_lines("-") for word in _words_in(line, model)]
    if not words:
        raise PtcmError("no WORD was given, and standard input holds none")
    _answer(model, words, arguments)


@command("analogy model man king woman", MODEL, *map(flag, "abc", "ABC"), MEASURE, TOP, COMMON)
def analogy(arguments: Arguments) -> None:
    """A is to B as C is to what?"""
    model = api.opened(arguments.model)
    found = model.most_similar([arguments.b, arguments.c], arguments.a, **_ranking_options(arguments))
    print_ranking(found, arguments.json)


@command("explain model bread cake", MODEL, flag("word", "WORD"), flag("other", "OTHER", nargs="?"), TOP)
def explain(arguments: Arguments) -> None:
    """List the shared contexts that make two words alike, or one word's most telling contexts."""
    contexts = api.opened(arguments.model).explain(arguments.word, arguments.other, topn=arguments.topn)
    if arguments.json:
        print_json([context._asdict() for context in contexts])
    elif contexts:
        print_table(
            [("context", "side", "share"), *((*found[:2], f"{found.share:.1%}") for found in contexts)]
        )
    else:
        print("no context stands out" if arguments.other is None else "they share no telling context")


@command(
    "compare model1900 model2000 -n 20",
    flag("first", "MODEL_A") + flag("second", "MODEL_B") + TOP + COMMON,
    flag("words", "WORD", "show these, whether or not they stand out", nargs="*"),
)
def compare(arguments: Arguments) -> None:
    """Align two models and list the words that differ by more than chance, with their neighbours."""
    paths = (arguments.first, arguments.second)
    found = api.compare(*paths, arguments.words, topn=arguments.topn, min_count=arguments.min_count)
    entries = [row._asdict() for row in found]
    if arguments.json:
        print_json(entries)
        return
    if not entries:
        print("no word differs by more than chance")
    for entry in entries:
        print(f"{printable(entry['word'])}  (score {entry['score']:.1f}, distance {entry['distance']:.2f})")
        lists = (", ".join(entry[f"neighbours_{side}"]) for side in "ab")
        print_table(list(zip(paths, map("{:,} times".format, entry["counts"]), lists, strict=True)), "  ")


@command("info model --json", MODEL, JSON)
def info(arguments: Arguments) -> None:
    """Describe a model, counts, groups or a grammar, and check every file in it."""
    kind, meta, arrays = stored = folders.read(arguments.model, "model", "counts", "grammar", "groups")
    dict(arrays)
    if kind == "grammar":
        summary = Grammar(Learned(meta, arrays)).info()
    elif kind == "groups":
        summary = Groups(Study(meta, arrays)).info()
    else:
        summary = Counted.of(stored).info(stored, meta.get("fit", {}))
    if arguments.json:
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
