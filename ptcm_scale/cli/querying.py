"""Commands that ask a model about words."""

import sys
from typing import Any

from ptcm_scale import Model, PtcmError, comparison, load, storage
from ptcm_scale.cli import parsing
from ptcm_scale.cli.parsing import Arguments, Commands
from ptcm_scale.cli.printing import as_objects, print_json, print_ranking, print_rankings, print_table, shown
from ptcm_scale.corpora.job import Job
from ptcm_scale.corpora.sources import read_lines
from ptcm_scale.grammar import Grammar
from ptcm_scale.grammar.contents import Contents
from ptcm_scale.lookup import UnknownWordError
from ptcm_scale.record import Record


def _ranking_options(arguments: Arguments) -> dict[str, Any]:
    return {"topn": arguments.topn, "min_count": arguments.min_count, "measure": arguments.measure}


def _words_in(line: str, model: Model) -> list[str]:
    return [line.strip()] if line.strip() in model else line.split()


def _answer(model: Model, words: list[str], arguments: Arguments) -> None:
    """Answer for the words that are known, and then fail if some were not."""
    guessed = {word for word in words if arguments.guess and word not in model}
    found, unknown = {}, []
    for word in words:
        try:
            query = model.vector(word, guess=True) if word in guessed else word
            found[word] = model.most_similar(query, **_ranking_options(arguments))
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


def neighbours(arguments: Arguments) -> None:
    """List the words most like each given word. With none given, read them from standard input."""
    model, words = load(arguments.model), arguments.words
    if not words and sys.stdin.isatty():
        _converse(model, arguments)
        return
    if words in ([], ["-"]):
        words = [word for line in read_lines("-", Job()) for word in _words_in(line, model)]
    if not words:
        raise PtcmError("no WORD was given, and standard input holds none")
    _answer(model, words, arguments)


def analogy(arguments: Arguments) -> None:
    """A is to B as C is to what?"""
    found = load(arguments.model).most_similar(
        [arguments.b, arguments.c], arguments.a, **_ranking_options(arguments)
    )
    print_ranking(found, arguments.json)


def explain(arguments: Arguments) -> None:
    """List the shared contexts that make two words alike, or one word's most telling contexts."""
    contexts = load(arguments.model).explain(arguments.word, arguments.other, topn=arguments.topn)
    if arguments.json:
        print_json([context._asdict() for context in contexts])
    elif contexts:
        print_table(
            [("context", "side", "share"), *((word, side, f"{share:.1%}") for word, side, share in contexts)]
        )
    else:
        print(
            "no context stands out" if arguments.other is None else "the two words share no telling context"
        )


def compare(arguments: Arguments) -> None:
    """Align two models and list the words whose use differs most, with their neighbours in each."""
    paths = (arguments.first, arguments.second)
    models = (load(paths[0]), load(paths[1]))
    entries: list[dict[str, Any]] = []
    for found in comparison.compare(*models, arguments.words, arguments.topn, arguments.min_count):
        near = [
            [other for other, _ in m.most_similar(found.word, topn=8, restrict_vocab=20_000)] for m in models
        ]
        entries.append(found._asdict() | {"neighbours_a": near[0], "neighbours_b": near[1]})
    if arguments.json:
        print_json(entries)
        return
    for entry in entries:
        print(f"{shown(entry['word'])}  (score {entry['score']:.1f}, distance {entry['distance']:.2f})")
        lists = (", ".join(entry[f"neighbours_{side}"]) for side in "ab")
        print_table(
            list(zip(paths, (f"{count:,} times" for count in entry["counts"]), lists, strict=True)), "  "
        )


def info(arguments: Arguments) -> None:
    """Describe a model, counts or a grammar, and check every file in it."""
    kind, meta, arrays = storage.read(arguments.model, "model", "counts", "grammar")
    dict(arrays)
    summary = (
        Grammar(Contents(meta, arrays, arguments.model)).info()
        if kind == "grammar"
        else Record(meta, arrays).info(kind)
    )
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


def add_commands(commands: Commands) -> None:
    parser = parsing.add_command(
        commands, "neighbours", neighbours, "ptcm neighbours model bread -n 5", ["neighbors"]
    )
    parsing.add_model(parser)
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument(
        "--guess", action="store_true", help="for an unseen word, guess a vector from its spelling"
    )
    parsing.add_measure(parser)
    parsing.add_ranking(parser)

    parser = parsing.add_command(commands, "analogy", analogy, "ptcm analogy model man king woman")
    parsing.add_model(parser)
    for name in "abc":
        parser.add_argument(name, metavar=name.upper())
    parsing.add_measure(parser)
    parsing.add_ranking(parser)

    parser = parsing.add_command(commands, "explain", explain, "ptcm explain model bread cake")
    parsing.add_model(parser)
    parser.add_argument("word", metavar="WORD")
    parser.add_argument("other", nargs="?", metavar="OTHER")
    parsing.add_ranking(parser, rare=False)

    parser = parsing.add_command(commands, "compare", compare, "ptcm compare model1900 model2000 -n 20")
    parser.add_argument("first", metavar="MODEL_A")
    parser.add_argument("second", metavar="MODEL_B")
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help="show these, and not the ones that differ most"
    )
    parsing.add_ranking(parser)

    parser = parsing.add_command(commands, "info", info, "ptcm info model --json")
    parsing.add_model(parser)
    parsing.add_json(parser)
