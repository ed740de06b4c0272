"""Commands that ask a model about words."""

import sys
from collections.abc import Sequence
from typing import Any

from cloup import argument, option

from ptcm_scale.api.opening import opened
from ptcm_scale.cli import options as opts
from ptcm_scale.cli.app import example, ptcm
from ptcm_scale.cli.printing import as_objects, print_json, print_ranking, print_rankings, print_table
from ptcm_scale.corpora import read_lines
from ptcm_scale.errors import PtcmError, UnknownWordError
from ptcm_scale.model import Model


def _words_in(line: str, model: Model) -> list[str]:
    return [line.strip()] if line.strip() in model else line.split()


def _answer(model: Model, words: Sequence[str], guess: bool, as_json: bool, **options: Any) -> None:
    """Answer for the words that are known, and then fail if some were not."""
    guessed = {word for word in words if guess and word not in model}
    found, unknown = {}, []
    known = model.neighbours([word for word in words if word in model], **options) if words[4:] else {}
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
    model = opened(path)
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
    print_ranking(opened(path).most_similar(list(words[1:]), words[0], **options), as_json)


@ptcm.command(epilog=example("explain model bread cake"))
@opts.MODEL
@opts.WORD
@argument("other", required=False)
@opts.TOPN
@opts.JSON
def explain(path: str, word: str, other: str | None, topn: int, as_json: bool) -> None:
    """List the shared contexts that make two words alike, or one word's most telling contexts."""
    contexts = opened(path).explain(word, other, topn=topn)
    if as_json:
        print_json([context._asdict() for context in contexts])
    elif contexts:
        rows = [(context.word, context.side, f"{context.share:.1%}") for context in contexts]
        print_table([("context", "side", "share"), *rows])
    else:
        print("no context stands out" if other is None else "they share no telling context")
