"""The commands under `ptcm grammar`."""

import io
import itertools
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import click
from cloup import argument, option

from ptcm_scale.cli import options as opts
from ptcm_scale.cli.app import example, ptcm
from ptcm_scale.cli.printing import print_json, print_table
from ptcm_scale.cli.training import writing_to
from ptcm_scale.corpora import Record, TextSource, conllu, read_records
from ptcm_scale.errors import PtcmError, printable
from ptcm_scale.grammar.api import Grammar, import_learner, load
from ptcm_scale.grammar.class_pairs import KINDS
from ptcm_scale.grammar.query import dictionary
from ptcm_scale.grammar.query.rendering import as_conllu
from ptcm_scale.grammar.settings import MAX_PARSE_WORDS, GrammarSettings, long_sentence_note
from ptcm_scale.grammar.vocabulary import is_punctuation
from ptcm_scale.runtime import log

_GRAMMAR = argument("path", metavar="GRAMMAR", type=opts.PATH, help="a folder written by ptcm grammar learn")
_CONNECTOR = option("--connector", is_flag=True, help="connector vectors, not disjunct vectors")
_RERANK = option("--rerank", is_flag=True, help="choose among trees by disjunct MI")
_CONTRAST_HELP = f"or at most X times as often as when shuffled ({dictionary.CONTRAST})"


@ptcm.group("grammar", epilog=example("grammar learn books/ -o grammar"), no_args_is_help=False)
def commands() -> None:
    """Learn a grammar from text, parse with it, and export it to Link Grammar."""


@commands.command(epilog=example("grammar learn books/ -o grammar"))
@opts.output("GRAMMAR")
@option("--slim", is_flag=True, help="leave out the disjuncts of words, which vector and similarity need")
@opts.setting_options(of=GrammarSettings)
@opts.inputs()
@opts.RUNNING
def learn(source: tuple[str, ...], slim: bool, **options: Any) -> None:
    """Learn word classes, senses and links from text."""
    learn_from = import_learner(opts.given_settings(options, GrammarSettings))
    with writing_to(options, "grammar") as (run, folder):
        text = TextSource(list(source), None, opts.reading_options(options), run.progress)
        folder.save(learn_from(text, run).stored(slim))


def _inputs(
    source: tuple[str, ...], text: str | None, **options: Any
) -> Iterator[tuple[str, Iterable[Record]]]:
    """Each input's name and records. On a terminal, each line is an input, and so is answered at once."""
    if text is not None and source:
        raise PtcmError("give either INPUT or --text, not both")
    reading = replace(opts.reading_options(options), keep_conllu=True)
    if text is not None:
        yield "--text", [text]
    elif not source and sys.stdin is not None and sys.stdin.isatty():
        log.warning("type a sentence on each line; Ctrl-D ends")
        yield "standard input", []
        yield from (("standard input", [line]) for line in sys.stdin)
    else:
        for name in source or ["-"]:
            yield "standard input" if name == "-" else name, read_records([name], reading)


def _sentences(
    grammar: Grammar, name: str, texts: Iterable[Record], plain: bool
) -> Iterator[tuple[list[str], conllu.Sentence | None]]:
    suffix = "." + name.rpartition(".")[2]
    for text in texts:
        if isinstance(text, str) and not plain and conllu.looks_like_conllu(text, suffix):
            given = conllu.read_sentences(io.StringIO(text, newline=None), name)
            yield from ((sentence.tokens, sentence) for sentence in given)
        else:
            yield from ((tokens, None) for tokens in grammar._sentences(text))


@commands.command(epilog=example('grammar parse grammar --text "The cat sat on the mat."'))
@_GRAMMAR
@opts.inputs(required=False)
@_RERANK
@option("--text", help="parse this, in place of INPUT or standard input")
@option("--disambiguate", is_flag=True, help="choose the senses that suit the links")
@option("--cycles", metavar="BITS", type=float, help="add to the tree each link with at least this MI")
@option("--format", type=click.Choice(["diagram", "conllu"]), default="diagram", help="(diagram)")
def parse(
    path: str, rerank: bool, disambiguate: bool, cycles: float | None, format: str, **options: Any
) -> None:
    """Link the words of each sentence, and tag them with their classes and senses."""
    grammar, done, long, name = load(path), 0, 0, ""
    if format == "conllu" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")  # as CoNLL-U demands
    for name, texts in _inputs(**options):
        sentences, again = itertools.tee(_sentences(grammar, name, texts, options["plain"]))
        parses = grammar._parsed((tokens for tokens, _ in again), rerank, disambiguate, cycles)
        for found, (tokens, given) in zip(parses, sentences, strict=True):
            sys.stdout.write(as_conllu(found, given) if format == "conllu" else found.diagram() + "\n\n")
            done += 1
            long += len(tokens) - sum(map(is_punctuation, tokens)) > MAX_PARSE_WORDS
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
    connectors = [f"{'*' if name is None else name}{side}" for side, names in sides for name in names]
    return " & ".join(connectors) or "()"


@commands.command(epilog=example("grammar classes grammar -n 8"))
@_GRAMMAR
@opts.TOPN
@opts.JSON
def classes(path: str, topn: int, as_json: bool) -> None:
    """List the word classes, each with its size and its commonest words."""
    grammar = load(path)
    if as_json:
        print_json(grammar.classes)
        return
    rows = sorted(_members(grammar).items())
    print_table([(label, f"{len(w):,}", " ".join(w[:topn]) + " ..." * (len(w) > topn)) for label, w in rows])


@commands.command(epilog=example("grammar senses grammar saw"))
@_GRAMMAR
@opts.WORD
@opts.TOPN
@opts.JSON
def senses(path: str, word: str, topn: int, as_json: bool) -> None:
    """Show each sense of a word, with its share, its nearest words and its typical contexts."""
    found = load(path).senses(word, topn=topn)
    if as_json:
        print_json([sense._asdict() for sense in found])
        return
    for sense in found:
        print(f"{printable(sense.name)}  {sense.share:.0%}  class {sense.word_class}")
        lists = {"like": sense.nearest, "before it": sense.before, "after it": sense.after}
        print_table([(title, " ".join(words)) for title, words in lists.items() if words], "  ")


@commands.command(epilog=example("grammar pairs grammar bread"))
@_GRAMMAR
@argument("word", required=False)
@opts.TOPN
@opts.JSON
@option("--senses", is_flag=True, help="pairs of senses, not of words")
@opts.integer("--min-count", "leave out pairs seen fewer times (grows with the text)")
def pairs(path: str, word: str | None, as_json: bool, **options: Any) -> None:
    """List collocations, with their mutual information in bits and their count."""
    found = load(path).pairs(word, **options)
    if as_json:
        print_json([pair._asdict() for pair in found])
    elif found:
        print_table([(pair.left, pair.right, f"{pair.mi:.2f}", f"{pair.times:,}") for pair in found])
    else:
        log.warning("no pair occurs often enough; see --min-count")


@commands.command(epilog=example("grammar disjuncts grammar bread"))
@_GRAMMAR
@opts.WORD
@opts.TOPN
@opts.JSON
def disjuncts(path: str, word: str, topn: int, as_json: bool) -> None:
    """List a word's commonest disjuncts, with their mutual information in bits and their count."""
    found = load(path).disjuncts(word, topn=topn)
    if as_json:
        print_json([disjunct._asdict() for disjunct in found])
        return
    if not found:
        log.warning("it has no disjuncts: punctuation takes no links")
    print_table([(_connectors(d.left, d.right), f"{d.mi:.2f}", f"{d.times:,}") for d in found])


@commands.command(epilog=example("grammar vector grammar bread"))
@_GRAMMAR
@opts.WORD
@_CONNECTOR
@opts.TOPN
@opts.JSON
def vector(path: str, word: str, topn: int, as_json: bool, connector: bool) -> None:
    """List the largest counts in a word's disjunct vector, or in its connector vector."""
    grammar = load(path)
    of_word = grammar.connector_vector if connector else grammar.disjunct_vector
    found = of_word(word, topn=topn)
    if as_json:
        print_json([section._asdict() for section in found])
    elif found:
        print_table([(f"{s.word}: {_connectors(s.left, s.right)}", f"{s.times:,}") for s in found])
    else:
        log.warning("its vector is empty: it took no links")


@commands.command(epilog=example("grammar similarity grammar bread cake"))
@_GRAMMAR
@argument("words", metavar="WORD WORD", nargs=2)
@_CONNECTOR
@opts.JSON
def similarity(path: str, words: tuple[str, str], connector: bool, as_json: bool) -> None:
    """Compare two words' disjunct vectors, by their cosine and their mutual information in bits."""
    cosine, mi = load(path).similarity(*words, vector="connector" if connector else "disjunct")
    if as_json:
        print_json({"cosine": cosine, "mi": mi if cosine else None})
    else:
        print_table([("cosine", f"{cosine:.4f}"), ("mi", f"{mi:.2f}")])


@commands.command(epilog=example("grammar class-pairs grammar"))
@_GRAMMAR
@opts.TOPN
@opts.JSON
@option("--of", type=click.Choice(KINDS), default=KINDS[0], help="what to pair word classes with (disjuncts)")
def class_pairs(path: str, topn: int, as_json: bool, of: str) -> None:
    """List the likeliest pairs of classes, with their joint probability. --json gives them all."""
    grammar = load(path)
    joint, members = grammar.class_pairs(of=of), _members(grammar)
    groups = grammar.disjunct_classes(topn=3) if of == "disjuncts" else []
    if as_json:
        listed = {"disjunct_classes": [[d._asdict() for d in group] for group in groups]} if groups else {}
        print_json({"joint": joint.tolist()} | listed)
        return
    rows = [" ".join(members[label][:3]) or "rare words" for label in range(len(joint))]
    columns = [" or ".join(_connectors(d.left, d.right) for d in group) for group in groups] or rows
    best = sorted(zip(*joint.nonzero(), strict=True), key=lambda pair: -joint[pair])[:topn]
    if not best:
        log.warning("the text had no links")
    print_table([(f"{joint[a, b]:.4f}", f"{a} ({rows[a]})", f"{b} ({columns[b]})") for a, b in best])


@commands.command(epilog=example("grammar export grammar -o dictionary"))
@_GRAMMAR
@opts.output("FOLDER")
@opts.integer("--min-count", "leave out disjuncts seen fewer times", 1)
@option("--contrast", metavar="X", default=dictionary.CONTRAST, help=_CONTRAST_HELP)
def export(path: str, output: str, force: bool, **options: Any) -> None:
    """Write a dictionary for link-parser."""
    grammar = load(path)
    dictionary.check_folder(output, force)
    grammar.export(output, **options)


@commands.command(epilog=example("grammar evaluate grammar dev.conllu"))
@_GRAMMAR
@argument("treebank", metavar="FILE.conllu", type=opts.PATH)
@opts.JSON
@_RERANK
def evaluate(path: str, treebank: str, as_json: bool, rerank: bool) -> None:
    """Score the links and the classes against a treebank, beside linking each word to the next."""
    found = load(path).evaluate(treebank, rerank=rerank)
    if as_json:
        print_json(found)
        return

    def row(title: str, scores: dict[str, float | None]) -> tuple[str, ...]:
        return title, *("none" if score is None else f"{score:.1%}" for score in scores.values())

    print(f"{found['sentences']:,} sentences, {found['words']:,} words, {found['coverage']:.1%} known\n")
    header = ("gold links found", "UD", "function-head")
    print_table([header, row("this grammar", found["links"]), row("the chain", found["chain"])])
    if scores := found["classes"]:
        print(f"\nclasses: many-to-one {scores['many_to_one']:.1%}, V-measure {scores['v_measure']:.3f}")
