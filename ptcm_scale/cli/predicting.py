"""Commands that ask a model what comes next."""

import csv
import os
import sys

import numpy as np

from ptcm_scale import load
from ptcm_scale.cli import parsing
from ptcm_scale.cli.parsing import Arguments, Commands
from ptcm_scale.cli.printing import print_json, print_ranking, print_rankings, shown
from ptcm_scale.corpora.errors import PtcmError
from ptcm_scale.corpora.job import Job
from ptcm_scale.corpora.sources import ReadingOptions, read_records
from ptcm_scale.prediction import perplexity
from ptcm_scale.similarity import top


def predict(arguments: Arguments) -> None:
    """List the likeliest next words, with their probabilities."""
    print_ranking(
        load(arguments.model).predict(" ".join(arguments.text), arguments.topn), arguments.json, "probability"
    )


def _is_input(argument: str) -> bool:
    """Whether it names a file, or is meant to: one word with a slash or a text file's ending."""
    like_path = " " not in argument and (
        "/" in argument or argument.endswith((".txt", ".gz", ".csv", ".jsonl"))
    )
    return argument == "-" or argument.startswith("nltk:") or like_path or os.path.exists(argument)


def surprisal(arguments: Arguments) -> None:
    """Write each token's surprisal in bits as TSV, and the perplexity to standard error."""
    model, given = load(arguments.model), arguments.source or ["-"]
    if arguments.text is not None and arguments.source:
        raise PtcmError("give either INPUT or --text, not both")
    if arguments.text is None and _is_input(given[0]):
        with Job() as job:
            texts = list(
                read_records(given, ReadingOptions(arguments.encoding, arguments.field, arguments.plain), job)
            )
    else:
        texts = [arguments.text or " ".join(arguments.source)]
    rows = model._predictor.surprisal(texts)
    if not rows:
        raise PtcmError(f"{', '.join(arguments.source) or 'the text'}: the input is empty, or holds no words")
    found, scored = perplexity(rows), sum(not row.dropped for row in rows)
    if arguments.json:
        print_json({"perplexity": found, "scored": scored, "tokens": [row._asdict() for row in rows]})
        return
    table = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    table.writerow(rows[0]._fields)
    table.writerows((shown(token), f"{bits:.4f}", int(dropped)) for token, bits, dropped in rows)
    sys.stdout.flush()
    shown_perplexity = "undefined" if found is None else f"{found:.2f}"
    print(
        f"perplexity {shown_perplexity} over {scored:,} tokens; {len(rows) - scored:,} dropped",
        file=sys.stderr,
    )


def generate(arguments: Arguments) -> None:
    """Draw words from the model's predictions."""
    words = load(arguments.model).generate(arguments.length or arguments.n, arguments.prompt, arguments.seed)
    print_json(words) if arguments.json else print(" ".join(map(shown, words)))


def infer(arguments: Arguments) -> None:
    """Show the meaning that a new word would get after these contexts."""
    meaning = load(arguments.model).infer(arguments.contexts, arguments.topn, min_count=arguments.min_count)
    print_ranking(meaning, arguments.json)


def associates(arguments: Arguments) -> None:
    """List what each word calls to mind next."""
    model = load(arguments.model)
    found = {
        word: model.associates(word, arguments.topn, min_count=arguments.min_count)
        for word in arguments.words
    }
    print_rankings(found, arguments.json)


def transitions(arguments: Arguments) -> None:
    """Show a word's column of the transition matrix (eq. 45): what follows it on average."""
    model, found = load(arguments.model), {}
    matrix = model.transition_matrix()
    for word in arguments.words or model._record.words[: arguments.topn]:
        cue = np.zeros(len(model))
        cue[model._lookup.id(word)] = 1
        found[word] = top(matrix @ cue, model._record.words, arguments.topn)
    print_rankings(found, arguments.json)


def add_commands(commands: Commands) -> None:
    parser = parsing.add_command(
        commands, "predict", predict, 'ptcm predict model "the baker pulled out the"'
    )
    parsing.add_model(parser)
    parser.add_argument("text", nargs="+", metavar="TEXT")
    parsing.add_ranking(parser, rare=False)

    parser = parsing.add_command(
        commands, "surprisal", surprisal, "ptcm surprisal model story.txt > story.tsv"
    )
    parsing.add_model(parser)
    parser.add_argument(
        "source", nargs="*", metavar="INPUT", help="files, or the text itself (standard input)"
    )
    parser.add_argument("--text", help="the text itself, even if a file has that name")
    parsing.add_reading(parser)
    parsing.add_json(parser)

    parser = parsing.add_command(
        commands, "generate", generate, 'ptcm generate model -n 20 --prompt "the" --seed 1'
    )
    parsing.add_model(parser)
    parser.add_argument("length", nargs="?", type=parsing.at_least(1), metavar="N", help="the same as -n")
    parser.add_argument("-n", type=parsing.at_least(1), default=30, metavar="N", help="how many words (30)")
    parser.add_argument("--prompt", metavar="TEXT", help="the text to go on from")
    parser.add_argument("--seed", type=parsing.at_least(0), metavar="N", help="for the same words again")
    parsing.add_json(parser)

    parser = parsing.add_command(
        commands, "infer", infer, 'ptcm infer model "the baker pulled out the" --min-count 50'
    )
    parsing.add_model(parser)
    parser.add_argument(
        "contexts", nargs="+", metavar="CONTEXT", help="the text before the new word, in quotes"
    )
    parsing.add_ranking(parser)

    parser = parsing.add_command(
        commands, "associates", associates, "ptcm associates model bread --min-count 50"
    )
    parsing.add_model(parser)
    parser.add_argument("words", nargs="+", metavar="WORD")
    parsing.add_ranking(parser)

    example = "ptcm transition-matrix model bread"
    parser = parsing.add_command(commands, "transition-matrix", transitions, example, ["transitions"])
    parsing.add_model(parser)
    parser.add_argument("words", nargs="*", metavar="WORD", help="(the commonest words)")
    parsing.add_ranking(parser, rare=False)
