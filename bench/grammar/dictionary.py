"""The exported dictionary in the real link-parser, on short sentences and on the same words shuffled."""

from typing import Any

import numpy as np

from bench.harness import Bench, print_table
from ptcm_scale import grammar
from ptcm_scale.grammar.query.treebank import GoldSentence, links_found
from tests.link_parser import link_parse

_OPTIONS: list[dict[str, Any]] = [{}, {"contrast": 0}, {"contrast": 0, "min_count": 5}, {"min_count": 5}]


def measure(bench: Bench, treebank: list[GoldSentence]) -> None:
    learned, folder = grammar.load(bench.work / "grammar"), bench.work / "dictionary"
    short, random = [gold for gold in treebank if 2 <= len(gold.words) <= 10], np.random.default_rng(0)
    words = [[gold.tokens[word - 1] for word in gold.words] for gold in short]
    shuffled = [random.permutation(tokens).tolist() for tokens in words]
    rows = []
    for options in _OPTIONS:
        learned.export(folder, **options)
        (parses, complaints), (controls, _) = link_parse(folder, words), link_parse(folder, shuffled)
        whole, control = (
            float(np.mean([links is not None for links in each])) for each in (parses, controls)
        )
        parsed = [(gold, links) for gold, links in zip(short, parses, strict=True) if links is not None]
        wanted = [gold.links(gold.heads) for gold, _ in parsed]
        ours = links_found(({(g.words[a], g.words[b]) for a, b in links} for g, links in parsed), wanted)
        chain = links_found((gold.chain for gold, _ in parsed), wanted)
        rows.append([options or "default", *(f"{share:.1%}" for share in (whole, control, ours, chain))])
        if not options:
            bench.target("link-parser's complaints", len(complaints), most=0)
            bench.target(f"parsed in full, of {len(short)}", whole, 0.8)
            bench.target("less when shuffled", whole - control, 0.3)
            given = link_parse(folder, [gold.tokens for gold in short])[0]
            print(f"with their punctuation: {np.mean([links is not None for links in given]):.1%}")
    print_table(["Options", "Parsed in full", "Shuffled", "Gold links found", "The chain"], rows)
    print({key: value for key, value in learned.info().items() if key != "settings"})
