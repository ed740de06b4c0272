"""The commands under `ptcm grammar`."""

import io
import itertools
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ptcm_scale.cli import parsing
from ptcm_scale.cli.parsing import Arguments, Commands
from ptcm_scale.cli.printing import print_json, print_table, shown
from ptcm_scale.corpora import conllu
from ptcm_scale.corpora.errors import PtcmError
from ptcm_scale.corpora.job import Job, log
from ptcm_scale.corpora.sources import ReadingOptions, read_records
from ptcm_scale.grammar import Grammar, dictionary, load
from ptcm_scale.grammar.lexis import is_punctuation
from ptcm_scale.grammar.rendering import as_conllu
from ptcm_scale.grammar.request import learn_with
from ptcm_scale.grammar.settings import LONGEST_SENTENCE, GrammarSettings, long_sentence_note


def learn(arguments: Arguments) -> None:
    """Learn word classes, senses and links from text."""
    started = time.perf_counter()
    contents = learn_with(vars(arguments) | {"progress": not arguments.quiet})
    if not arguments.quiet:
        words = len(contents.arrays["words.counts"])
        print(
            f"{arguments.output}: {words:,} words in {contents.number_of_classes} classes "
            f"from {contents.meta['tokens']:,} tokens in {time.perf_counter() - started:.1f} s",
            file=sys.stderr,
        )


def _inputs(arguments: Arguments) -> Iterator[tuple[str, Iterable[str]]]:
    """Each input's name and records. On a terminal, each line is an input, and so is answered at once."""
    if arguments.text is not None and arguments.source:
        raise PtcmError("give either INPUT or --text, not both")
    reading = ReadingOptions(arguments.encoding, arguments.field, arguments.plain, keep_conllu=True)
    if arguments.text is not None:
        yield "--text", [arguments.text]
    elif not arguments.source and sys.stdin is not None and sys.stdin.isatty():
        log.warning("type a sentence on each line; Ctrl-D ends")
        yield "standard input", []
        yield from (("standard input", [line]) for line in sys.stdin)
    else:
        for source in arguments.source or ["-"]:
            yield "standard input" if source == "-" else source, read_records([source], reading, Job())


def _sentences(
    grammar: Grammar, name: str, texts: Iterable[str], plain: bool
) -> Iterator[tuple[list[str], conllu.Sentence | None]]:
    for text in texts:
        if not plain and conllu.looks_like_conllu(text, "." + name.rpartition(".")[2]):
            given = conllu.read_sentences(io.StringIO(text, newline=None), name)
            yield from ((sentence.tokens, sentence) for sentence in given)
        else:
            yield from ((tokens, None) for tokens in grammar._sentences(text))


def parse(arguments: Arguments) -> None:
    """Link the words of each sentence, and tag them with their classes and senses."""
    grammar, done, long, name = load(arguments.grammar), 0, 0, ""
    as_table = arguments.format == "conllu"
    if as_table and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")  # as CoNLL-U demands
    for name, texts in _inputs(arguments):
        sentences, again = itertools.tee(_sentences(grammar, name, texts, arguments.plain))
        parses = grammar._parsed((tokens for tokens, _ in again), arguments.rerank)
        for found, (tokens, given) in zip(parses, sentences, strict=True):
            sys.stdout.write(as_conllu(found, given) if as_table else found.diagram() + "\n\n")
            done += 1
            long += len(tokens) - sum(map(is_punctuation, tokens)) > LONGEST_SENTENCE
        sys.stdout.flush()
    if not done:
        raise PtcmError(f"{name}: the input is empty, or holds no words")
    if long:
        log.warning(long_sentence_note(long))


def classes(arguments: Arguments) -> None:
    """List the word classes, each with its size and its commonest words."""
    found, members = load(arguments.grammar).classes, defaultdict(list)
    if arguments.json:
        print_json(found)
        return
    for word, number in found.items():
        members[number].append(word)
    print_table(
        [
            (
                number,
                f"{len(words):,}",
                " ".join(words[: arguments.topn]) + " ..." * (len(words) > arguments.topn),
            )
            for number, words in sorted(members.items())
        ]
    )


def senses(arguments: Arguments) -> None:
    """Show each sense of a word, with its share, its nearest words and its typical contexts."""
    found = load(arguments.grammar).senses(arguments.word, topn=arguments.topn)
    if arguments.json:
        print_json([sense._asdict() for sense in found])
        return
    for sense in found:
        print(f"{shown(sense.name)}  {sense.share:.0%}  class {sense.word_class}")
        lists = {"like": sense.nearest, "before it": sense.before, "after it": sense.after}
        print_table([(title, " ".join(words)) for title, words in lists.items() if words], "  ")


def pairs(arguments: Arguments) -> None:
    """List collocations, with their mutual information in bits and their count."""
    options = {name: getattr(arguments, name) for name in ("topn", "min_count", "senses")}
    found = load(arguments.grammar).pairs(arguments.word, **options)
    if arguments.json:
        print_json([pair._asdict() for pair in found])
    elif found:
        print_table([(pair.left, pair.right, f"{pair.mi:.2f}", f"{pair.times:,}") for pair in found])
    else:
        log.warning("no pair occurs often enough; see --min-count")


def disjuncts(arguments: Arguments) -> None:
    """List a word's commonest disjuncts, with their mutual information in bits and their count."""
    found = load(arguments.grammar).disjuncts(arguments.word, topn=arguments.topn)
    if arguments.json:
        print_json([disjunct._asdict() for disjunct in found])
        return
    if not found:
        log.warning("it has no disjuncts: punctuation takes no links")
    rows = [([*(f"{c}-" for c in d.left), *(f"{c}+" for c in d.right)], d) for d in found]
    print_table([(" & ".join(connectors) or "()", f"{d.mi:.2f}", f"{d.times:,}") for connectors, d in rows])


def export(arguments: Arguments) -> None:
    """Write a dictionary for link-parser."""
    grammar = load(arguments.grammar)
    dictionary.check_folder(arguments.output, arguments.force)
    grammar.export(arguments.output, min_count=arguments.min_count, contrast=arguments.contrast)


def evaluate(arguments: Arguments) -> None:
    """Score the links and the classes against a treebank, beside linking each word to the next."""
    found = load(arguments.grammar).evaluate(arguments.treebank, rerank=arguments.rerank)
    if arguments.json:
        print_json(found)
        return

    def row(title: str, scores: dict[str, float | None]) -> tuple[str, ...]:
        return title, *("none" if score is None else f"{score:.1%}" for score in scores.values())

    print(f"{found['sentences']:,} sentences, {found['words']:,} words, {found['coverage']:.1%} known\n")
    header = ("gold links found", "UD", "function-head")
    print_table([header, row("this grammar", found["links"]), row("the chain", found["chain"])])
    if scores := found["classes"]:
        print(f"\nclasses: many-to-one {scores['many_to_one']:.1%}, V-measure {scores['v_measure']:.3f}")


def add_commands(commands: Commands) -> None:
    text = "Learn a grammar from text, parse with it, and export it to Link Grammar."
    group = commands.add_parser(
        "grammar", help=text, description=text, epilog="example:\n  ptcm grammar learn books/ -o grammar"
    )
    commands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    parser = parsing.add_command(
        commands, "learn", learn, "ptcm grammar learn books/ -o grammar --classes auto"
    )
    parsing.add_output(parser, "GRAMMAR")
    parsing.add_settings(parser, of=GrammarSettings)
    parsing.add_inputs(parser)
    parsing.add_running(parser)

    examples = {
        parse: '--text "The cat sat on the mat."',
        classes: "-n 8",
        senses: "saw",
        pairs: "bread",
        disjuncts: "bread",
        export: "-o dictionary",
        evaluate: "en_ewt-ud-dev.conllu",
    }
    parsers = {}
    for run, example in examples.items():
        name = run.__name__
        parsers[run] = parser = parsing.add_command(
            commands, name, run, f"ptcm grammar {name} grammar {example}"
        )
        parser.add_argument("grammar", metavar="GRAMMAR", help="a folder written by ptcm grammar learn")

    parsing.add_inputs(parsers[parse], "*")
    parsers[parse].add_argument(
        "--text", metavar="TEXT", help="parse this, in place of INPUT or standard input"
    )
    parsers[parse].add_argument(
        "--format", choices=("diagram", "conllu"), default="diagram", help="(diagram)"
    )
    for run in (senses, disjuncts, pairs):
        parsers[run].add_argument("word", metavar="WORD", nargs="?" if run is pairs else None)
    for run in (classes, senses, disjuncts, pairs):
        parsing.add_ranking(parsers[run], rare=False)
    parsers[pairs].add_argument("--senses", action="store_true", help="pairs of senses, not of words")
    for run, default, help in (
        (pairs, None, "leave out pairs seen fewer times (grows with the text)"),
        (export, 1, "leave out disjuncts seen fewer times (1)"),
    ):
        parsers[run].add_argument(
            "--min-count", type=parsing.at_least(1), default=default, metavar="N", help=help
        )
    help = f"or at most X times as often as in shuffled text ({dictionary.CONTRAST})"
    parsers[export].add_argument(
        "--contrast", type=float, default=dictionary.CONTRAST, metavar="X", help=help
    )
    parsing.add_output(parsers[export], "FOLDER")
    parsers[evaluate].add_argument("treebank", metavar="FILE.conllu", help="sentences with HEAD and UPOS")
    parsing.add_json(parsers[evaluate])
    for run in (parse, evaluate):
        parsers[run].add_argument("--rerank", action="store_true", help="choose among trees by disjunct MI")
