"""Commands that ask a model what comes next."""

import os
import re
import sys
from typing import Any

import click
import numpy as np
from cloup import argument, option

from ptcm_scale.analysis.exports import table_cells
from ptcm_scale.api.training import load
from ptcm_scale.cli import options as opts
from ptcm_scale.cli.app import example, ptcm
from ptcm_scale.cli.printing import print_json, print_ranking, print_rankings
from ptcm_scale.corpora import read_records
from ptcm_scale.errors import PtcmError, printable
from ptcm_scale.model import perplexity, top

_SOURCE_HELP = "files, or the text itself (standard input)"


@ptcm.command(epilog=example('predict model "the baker pulled out the"'))
@opts.MODEL
@argument("text", nargs=-1, required=True)
@opts.TOPN
@opts.JSON
def predict(path: str, text: tuple[str, ...], topn: int, as_json: bool) -> None:
    """List the likeliest next words, with their probabilities."""
    print_ranking(load(path).predict(" ".join(text), topn), as_json, "probability")


def _is_input(argument: str) -> bool:
    """Whether an argument names a file, or looks like a path: no spaces, and a slash or a text suffix."""
    like_path = bool(re.fullmatch(r"[^ ]*(/[^ ]*|\.(txt|gz|csv|jsonl))", argument))
    return argument == "-" or argument.startswith("nltk:") or like_path or os.path.exists(argument)


@ptcm.command(epilog=example("surprisal model story.txt > story.tsv"))
@opts.MODEL
@argument("source", metavar="[INPUT]...", type=opts.PATH, nargs=-1, help=_SOURCE_HELP)
@option("--text", help="the text itself, even if a file has that name")
@opts.READING
@opts.JSON
def surprisal(path: str, source: tuple[str, ...], text: str | None, as_json: bool, **options: Any) -> None:
    """Write each token's surprisal in bits as TSV, and the perplexity to standard error."""
    model, given = load(path), source or ["-"]
    if text is not None and source:
        raise PtcmError("give either INPUT or --text, not both")
    if text is None and _is_input(given[0]):
        texts = list(read_records(given, opts.reading_options(options)))
    else:
        texts = [text or " ".join(source)]
    rows = model._predictor.surprisal(texts)
    if not rows:
        raise PtcmError(f"{', '.join(source) or 'the text'}: the input is empty, or holds no words")
    found, scored = perplexity(rows), sum(not row.dropped for row in rows)
    if as_json:
        tokens = [row._asdict() | ({"bits": None} if row.dropped else {}) for row in rows]
        print_json({"perplexity": found, "scored": scored, "tokens": tokens})
        return
    print(*rows[0]._fields, sep="\t")
    for cell, row in zip(table_cells([printable(row.token) for row in rows]), rows, strict=True):
        bits = "NA" if row.dropped else f"{row.bits:.4f}"
        sys.stdout.write(f"{cell}\t{bits}\t{row.dropped:d}\n")
    sys.stdout.flush()
    shown_perplexity = "undefined" if found is None else f"{found:.2f}"
    dropped = len(rows) - scored
    print(f"perplexity {shown_perplexity} over {scored:,} tokens; {dropped:,} dropped", file=sys.stderr)


@ptcm.command(epilog=example('generate model -n 20 --prompt "the" --seed 1'))
@opts.MODEL
@argument("length", metavar="[N]", type=click.IntRange(1), required=False, help="the same as -n")
@opts.integer("-n", "how many words", 30)
@option("--prompt", help="the text to go on from")
@opts.integer("--seed", "for the same words again", least=0)
@opts.JSON
def generate(path: str, length: int | None, n: int, as_json: bool, **options: Any) -> None:
    """Draw words from the model's predictions."""
    words = load(path).generate(length or n, **options)
    if as_json:
        print_json(words)
    else:
        print(" ".join(map(printable, words)))


@ptcm.command(epilog=example('infer model "the baker pulled out the ___" --min-count 50'))
@opts.MODEL
@argument("contexts", nargs=-1, required=True, help="the text before the new word, or with ___ in its place")
@opts.TOPN
@opts.JSON
@opts.MIN_COUNT
def infer(path: str, contexts: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Show the meaning of a new word after these contexts, or its neighbours if ___ marks its place."""
    print_ranking(load(path).infer(contexts, **options), as_json)


@ptcm.command(epilog=example("associates model bread --min-count 50"))
@opts.MODEL
@opts.WORDS
@opts.TOPN
@opts.JSON
@opts.MIN_COUNT
def associates(path: str, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """List what each word calls to mind next."""
    model = load(path)
    print_rankings({word: model.associates(word, **options) for word in words}, as_json)


@ptcm.command("transition-matrix", aliases=["transitions"], epilog=example("transition-matrix model bread"))
@opts.MODEL
@argument("words", metavar="[WORD]...", nargs=-1, help="(the commonest words)")
@opts.TOPN
@opts.JSON
def transitions(path: str, words: tuple[str, ...], topn: int, as_json: bool) -> None:
    """Show a word's column of the transition matrix (eq. 45): what follows it on average."""
    model, found = load(path), {}
    matrix = model.transition_matrix()
    for word in words or model._vocabulary.words[:topn]:
        cue = np.zeros(len(model))
        cue[model._lookup.id(word)] = 1
        found[word] = top(matrix @ cue, model._vocabulary.words, topn)
    print_rankings(found, as_json)
