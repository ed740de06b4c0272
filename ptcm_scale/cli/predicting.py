"""Commands that ask a model what comes next."""

import os
import re
import sys

import numpy as np

from ptcm_scale.analysis.exports import table_cells
from ptcm_scale.api import load
from ptcm_scale.cli.flags import COMMON, JSON, MODEL, READING, TOP, WORDS, at_least, number
from ptcm_scale.cli.parsing import Arguments, command, flag, reading_of
from ptcm_scale.cli.printing import print_json, print_ranking, print_rankings
from ptcm_scale.corpora import read_records
from ptcm_scale.errors import PtcmError, printable
from ptcm_scale.model import perplexity, top


@command('predict model "the baker pulled out the"', MODEL, flag("text", "TEXT", nargs="+"), TOP)
def predict(arguments: Arguments) -> None:
    """List the likeliest next words, with their probabilities."""
    found = load(arguments.model).predict(" ".join(arguments.text), arguments.topn)
    print_ranking(found, arguments.json, "probability")


def _is_input(argument: str) -> bool:
    """Whether it names a file, or is meant to: one word with a slash or a text file's ending."""
    like_path = bool(re.fullmatch(r"[^ ]*(/[^ ]*|\.(txt|gz|csv|jsonl))", argument))
    return argument == "-" or argument.startswith("nltk:") or like_path or os.path.exists(argument)


@command(
    "surprisal model story.txt > story.tsv",
    MODEL + flag("source", "INPUT", "files, or the text itself (standard input)", nargs="*"),
    flag("--text", "TEXT", "the text itself, even if a file has that name") + READING + JSON,
)
def surprisal(arguments: Arguments) -> None:
    """Write each token's surprisal in bits as TSV, and the perplexity to standard error."""
    model, given = load(arguments.model), arguments.source or ["-"]
    if arguments.text is not None and arguments.source:
        raise PtcmError("give either INPUT or --text, not both")
    if arguments.text is None and _is_input(given[0]):
        texts = list(read_records(given, reading_of(arguments)))
    else:
        texts = [arguments.text or " ".join(arguments.source)]
    rows = model._predictor.surprisal(texts)
    if not rows:
        raise PtcmError(f"{', '.join(arguments.source) or 'the text'}: the input is empty, or holds no words")
    found, scored = perplexity(rows), sum(not row.dropped for row in rows)
    if arguments.json:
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


@command(
    'generate model -n 20 --prompt "the" --seed 1',
    MODEL + flag("length", "N", "the same as -n", nargs="?", type=at_least(1)),
    number("-n", "how many words", 30) + flag("--prompt", "TEXT", "the text to go on from"),
    number("--seed", "for the same words again", least=0) + JSON,
)
def generate(arguments: Arguments) -> None:
    """Draw words from the model's predictions."""
    words = load(arguments.model).generate(arguments.length or arguments.n, arguments.prompt, arguments.seed)
    print_json(words) if arguments.json else print(" ".join(map(printable, words)))


@command(
    'infer model "the baker pulled out the ___" --min-count 50',
    MODEL
    + flag("contexts", "CONTEXT", "the text before the new word, or with ___ in its place", nargs="+")
    + TOP
    + COMMON,
)
def infer(arguments: Arguments) -> None:
    """Show the meaning of a new word after these contexts, or its neighbours if ___ marks its place."""
    meaning = load(arguments.model).infer(arguments.contexts, arguments.topn, min_count=arguments.min_count)
    print_ranking(meaning, arguments.json)


@command("associates model bread --min-count 50", MODEL, WORDS, TOP, COMMON)
def associates(arguments: Arguments) -> None:
    """List what each word calls to mind next."""
    model = load(arguments.model)
    found = {w: model.associates(w, arguments.topn, min_count=arguments.min_count) for w in arguments.words}
    print_rankings(found, arguments.json)


@command(
    "transition-matrix model bread",
    MODEL + flag("words", "WORD", "(the commonest words)", nargs="*") + TOP,
    aliases=["transitions"],
)
def transitions(arguments: Arguments) -> None:
    """Show a word's column of the transition matrix (eq. 45): what follows it on average."""
    model, found = load(arguments.model), {}
    matrix = model.transition_matrix()
    for word in arguments.words or model._vocabulary.words[: arguments.topn]:
        cue = np.zeros(len(model))
        cue[model._lookup.id(word)] = 1
        found[word] = top(matrix @ cue, model._vocabulary.words, arguments.topn)
    print_rankings(found, arguments.json)
