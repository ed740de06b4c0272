"""The commands under `ptcm grammar`."""

import io
import itertools
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ptcm_scale.cli.building import writing_to
from ptcm_scale.cli.flags import JSON, RUNNING, TOP, destination, inputs, number, setting_flags
from ptcm_scale.cli.parsing import Arguments, chosen, command, flag, reading_of
from ptcm_scale.cli.printing import print_json, print_table
from ptcm_scale.corpora import Record, Text, conllu, read_records
from ptcm_scale.errors import PtcmError, printable
from ptcm_scale.grammar.api import Grammar, load, prepared
from ptcm_scale.grammar.class_pairs import KINDS
from ptcm_scale.grammar.lexis import is_punctuation
from ptcm_scale.grammar.query import dictionary
from ptcm_scale.grammar.query.dictionary import CONTRAST
from ptcm_scale.grammar.query.rendering import as_conllu
from ptcm_scale.grammar.settings import LONGEST_SENTENCE, GrammarSettings, long_sentence_note
from ptcm_scale.runtime import log

HELP = "Learn a grammar from text, parse with it, and export it to Link Grammar."
_GRAMMAR = flag("grammar", "GRAMMAR", "a folder written by ptcm grammar learn")
_CONNECTOR = flag("--connector", help="connector vectors, not disjunct vectors")
_RERANK = flag("--rerank", help="choose among trees by disjunct MI")


@command(
    "grammar learn books/ -o grammar",
    destination("GRAMMAR")
    + flag("--slim", help="leave out the disjuncts of words, which vector and similarity need"),
    setting_flags(of=GrammarSettings),
    inputs(),
    RUNNING,
)
def learn(arguments: Arguments) -> None:
    """Learn word classes, senses and links from text."""
    learn_from = prepared(chosen(arguments, GrammarSettings))
    with writing_to(arguments, "grammar") as (run, output):
        text = Text(arguments.source, None, reading_of(arguments), run.progress)
        output.save(learn_from(text, run).stored(arguments.slim))


def _inputs(arguments: Arguments) -> Iterator[tuple[str, Iterable[Record]]]:
    """Each input's name and records. On a terminal, each line is an input, and so is answered at once."""
    if arguments.text is not None and arguments.source:
        raise PtcmError("give either INPUT or --text, not both")
    reading = replace(reading_of(arguments), keep_conllu=True)
    if arguments.text is not None:
        yield "--text", [arguments.text]
    elif not arguments.source and sys.stdin is not None and sys.stdin.isatty():
        log.warning("type a sentence on each line; Ctrl-D ends")
        yield "standard input", []
        yield from (("standard input", [line]) for line in sys.stdin)
    else:
        for source in arguments.source or ["-"]:
            yield "standard input" if source == "-" else source, read_records([source], reading)


def _sentences(
    grammar: Grammar, name: str, texts: Iterable[Record], plain: bool
) -> Iterator[tuple[list[str], conllu.Sentence | None]]:
    for text in texts:
        if (
            isinstance(text, str)
            and not plain
            and conllu.looks_like_conllu(text, "." + name.rpartition(".")[2])
        ):
            given = conllu.read_sentences(io.StringIO(text, newline=None), name)
            yield from ((sentence.tokens, sentence) for sentence in given)
        else:
            yield from ((tokens, None) for tokens in grammar._sentences(text))


@command(
    'grammar parse grammar --text "The cat sat on the mat."',
    _GRAMMAR + inputs("*") + _RERANK,
    flag("--text", "TEXT", "parse this, in place of INPUT or standard input"),
    flag("--disambiguate", help="choose the senses that suit the links"),
    flag("--cycles", "BITS", "add to the tree each link with at least this MI", type=float),
    flag("--format", help="(diagram)", choices=("diagram", "conllu"), default="diagram"),
)
def parse(arguments: Arguments) -> None:
    """Link the words of each sentence, and tag them with their classes and senses."""
    grammar, done, long, name = load(arguments.grammar), 0, 0, ""
    as_table = arguments.format == "conllu"
    if as_table and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")  # as CoNLL-U demands
    for name, texts in _inputs(arguments):
        sentences, again = itertools.tee(_sentences(grammar, name, texts, arguments.plain))
        parses = grammar._parsed(
            (tokens for tokens, _ in again), arguments.rerank, arguments.disambiguate, arguments.cycles
        )
        for found, (tokens, given) in zip(parses, sentences, strict=True):
            sys.stdout.write(as_conllu(found, given) if as_table else found.diagram() + "\n\n")
            done += 1
            long += len(tokens) - sum(map(is_punctuation, tokens)) > LONGEST_SENTENCE
        sys.stdout.flush()
    if not done:
        raise PtcmError(f"{name}: the input is empty, or holds no words")
    if long:
        log.warning(long_sentence_note(long))


def _members(grammar: Grammar) -> dict[int, list[str]]:
    members = defaultdict(list)
    for word, label in grammar.classes.items():
        members[label].append(word)
    return members


def _connectors(left: Iterable[object], right: Iterable[object]) -> str:
    sides = (("-", left), ("+", right))
    return (
        " & ".join(f"{'*' if name is None else name}{side}" for side, names in sides for name in names)
        or "()"
    )


@command("grammar classes grammar -n 8", _GRAMMAR, TOP)
def classes(arguments: Arguments) -> None:
    """List the word classes, each with its size and its commonest words."""
    grammar = load(arguments.grammar)
    if arguments.json:
        print_json(grammar.classes)
        return
    most, rows = arguments.topn, sorted(_members(grammar).items())
    print_table([(label, f"{len(w):,}", " ".join(w[:most]) + " ..." * (len(w) > most)) for label, w in rows])


@command("grammar senses grammar saw", _GRAMMAR, flag("word", "WORD"), TOP)
def senses(arguments: Arguments) -> None:
    """Show each sense of a word, with its share, its nearest words and its typical contexts."""
    found = load(arguments.grammar).senses(arguments.word, topn=arguments.topn)
    if arguments.json:
        print_json([sense._asdict() for sense in found])
        return
    for sense in found:
        print(f"{printable(sense.name)}  {sense.share:.0%}  class {sense.word_class}")
        lists = {"like": sense.nearest, "before it": sense.before, "after it": sense.after}
        print_table([(title, " ".join(words)) for title, words in lists.items() if words], "  ")


@command(
    "grammar pairs grammar bread",
    _GRAMMAR + flag("word", "WORD", nargs="?") + TOP,
    flag("--senses", help="pairs of senses, not of words"),
    number("--min-count", "leave out pairs seen fewer times (grows with the text)"),
)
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


@command("grammar disjuncts grammar bread", _GRAMMAR, flag("word", "WORD"), TOP)
def disjuncts(arguments: Arguments) -> None:
    """List a word's commonest disjuncts, with their mutual information in bits and their count."""
    found = load(arguments.grammar).disjuncts(arguments.word, topn=arguments.topn)
    if arguments.json:
        print_json([disjunct._asdict() for disjunct in found])
        return
    if not found:
        log.warning("it has no disjuncts: punctuation takes no links")
    print_table([(_connectors(d.left, d.right), f"{d.mi:.2f}", f"{d.times:,}") for d in found])


@command("grammar vector grammar bread", _GRAMMAR, flag("word", "WORD"), _CONNECTOR, TOP)
def vector(arguments: Arguments) -> None:
    """List the largest counts in a word's disjunct vector, or in its connector vector."""
    grammar = load(arguments.grammar)
    of_word = grammar.connector_vector if arguments.connector else grammar.disjunct_vector
    found = of_word(arguments.word, topn=arguments.topn)
    if arguments.json:
        print_json([section._asdict() for section in found])
    elif found:
        print_table([(f"{s.word}: {_connectors(s.left, s.right)}", f"{s.times:,}") for s in found])
    else:
        log.warning("its vector is empty: it took no links")


@command("grammar similarity grammar bread cake", _GRAMMAR, flag("words", "WORD", nargs=2), _CONNECTOR, JSON)
def similarity(arguments: Arguments) -> None:
    """Compare two words' disjunct vectors, by their cosine and their mutual information in bits."""
    kind = "connector" if arguments.connector else "disjunct"
    cosine, mi = load(arguments.grammar).similarity(*arguments.words, vector=kind)
    if arguments.json:
        print_json({"cosine": cosine, "mi": mi if cosine else None})
    else:
        print_table([("cosine", f"{cosine:.4f}"), ("mi", f"{mi:.2f}")])


@command(
    "grammar class-pairs grammar",
    _GRAMMAR + TOP,
    flag(
        "--of",
        help="pair word classes with classes of disjuncts (the default), or with those they link to",
        choices=KINDS,
        default=KINDS[0],
    ),
)
def class_pairs(arguments: Arguments) -> None:
    """List the likeliest pairs of classes, with their joint probability. --json gives them all."""
    grammar = load(arguments.grammar)
    joint, members = grammar.class_pairs(of=arguments.of), _members(grammar)
    groups = grammar.disjunct_classes(topn=3) if arguments.of == "disjuncts" else []
    if arguments.json:
        listed = {"disjunct_classes": [[d._asdict() for d in group] for group in groups]} if groups else {}
        print_json({"joint": joint.tolist()} | listed)
        return
    rows = [" ".join(members[label][:3]) or "rare words" for label in range(len(joint))]
    columns = [" or ".join(_connectors(d.left, d.right) for d in group) for group in groups] or rows
    best = sorted(zip(*joint.nonzero(), strict=True), key=lambda pair: -joint[pair])[: arguments.topn]
    if not best:
        log.warning("the text had no links")
    print_table([(f"{joint[a, b]:.4f}", f"{a} ({rows[a]})", f"{b} ({columns[b]})") for a, b in best])


@command(
    "grammar export grammar -o dictionary",
    _GRAMMAR + destination("FOLDER") + number("--min-count", "leave out disjuncts seen fewer times", 1),
    flag(
        "--contrast",
        "X",
        f"or at most X times as often as when shuffled ({CONTRAST})",
        type=float,
        default=CONTRAST,
    ),
)
def export(arguments: Arguments) -> None:
    """Write a dictionary for link-parser."""
    grammar = load(arguments.grammar)
    dictionary.check_folder(arguments.output, arguments.force)
    grammar.export(arguments.output, min_count=arguments.min_count, contrast=arguments.contrast)


@command("grammar evaluate grammar dev.conllu", _GRAMMAR, flag("treebank", "FILE.conllu"), JSON, _RERANK)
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
