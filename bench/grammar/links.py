"""Gold links found under each score, and after parsing again with the learned disjuncts."""

from dataclasses import replace

import numpy as np

from bench.grammar import LANGUAGES, Language
from bench.harness import Bench, print_table
from ptcm_scale import grammar
from ptcm_scale.grammar.learning import link_scores
from ptcm_scale.grammar.learning.pipeline import parser_and_classes
from ptcm_scale.grammar.parsing import Parser, SentenceBatch, token_heads
from ptcm_scale.grammar.query import treebank as evaluation
from ptcm_scale.grammar.query.treebank import Links
from ptcm_scale.grammar.settings import GrammarSettings
from ptcm_scale.runtime.run import Run

_TARGETS = {"en": 70, "de": 67}
_GOLD = ["UD gold", "Function-head gold"]


def parsed(parser: Parser, language: Language) -> list[Links]:
    vocabulary, found = language.corpus.vocabulary, []
    for gold in language.treebank:
        batch = SentenceBatch.of(vocabulary.entries(gold.tokens), vocabulary.is_punct)
        found.append(gold.links(token_heads(len(gold.tokens), batch.places, parser.heads(batch))))
    return found


def percentages(found: list[Links], language: Language) -> list[float]:
    return [
        round(100 * (share or 0), 1) for share in evaluation.link_scores(language.treebank, found).values()
    ]


def measure(bench: Bench, language: Language, run: Run) -> None:
    corpus, treebank = language.corpus, language.treebank
    bench.learn(bench.corpus(file=LANGUAGES[language.name][0]))
    learned = grammar.load(bench.work / "grammar")
    default = learned._state.parser
    without_mi = default.links._replace(weights=default.links.weights * np.array([0, 1, 1, 1]))
    parsers = {
        "mi": link_scores.paper_parser("mi", corpus),
        "mi --crossing": replace(link_scores.paper_parser("mi", corpus), crossing=True),
        "distance": link_scores.paper_parser("distance", corpus),
        "function": link_scores.tuned_parser("function", default.links.groups, corpus, run.pool),
        "content without MI": replace(default, links=without_mi),
        "content without roles": replace(default, roles=None),
    }
    rows = {"The chain": [gold.chain for gold in treebank]}
    rows |= {name: parsed(parser, language) for name, parser in parsers.items()}
    for name, rerank in (("content", False), ("content --rerank", True)):
        rows[name] = [gold.links(learned.parse(gold.tokens, rerank=rerank)[0].heads) for gold in treebank]
    scores = {name: percentages(found, language) for name, found in rows.items()}
    print_table(
        [f"--links, {language.name}", *_GOLD], ([name, *map(str, both)] for name, both in scores.items())
    )
    bench.target("the default on UD gold", scores["content"][0], _TARGETS[language.name])
    if language.name == "en":
        bench.target("--links function against the chain", scores["function"][1], scores["The chain"][1])


def loop(bench: Bench, language: Language, run: Run) -> None:
    rows = []
    for links in ("mi", "content"):
        parser, _, bits = parser_and_classes(
            language.corpus, GrammarSettings(links=links, rounds="auto"), run
        )
        before, after = (
            percentages(parsed(p, language), language) for p in (replace(parser, valence=None), parser)
        )
        rows.append(
            [
                links,
                len(bits),
                bits[0],
                bits[-1],
                *(f"{a} to {b}" for a, b in zip(before, after, strict=True)),
            ]
        )
    print_table([f"--rounds auto, {language.name}", "Rounds", "Bits at first", "At last", *_GOLD], rows)
