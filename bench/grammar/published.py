"""The measures of published work: as many word classes as there are tags, and directed attachment."""

from collections.abc import Sequence

import numpy as np

from bench.grammar import LANGUAGES
from bench.harness import Bench, print_table
from ptcm_scale import grammar
from ptcm_scale.grammar.query.treebank import GoldSentence, class_scores, links_found, read_treebank

_UPOS_TAGS = 17


def branching(gold: GoldSentence, rightwards: bool) -> list[int]:
    """The heads of a chain of words. Branching rightwards, each word's head is the word before it."""
    words = gold.words if rightwards else gold.words[::-1]
    read_head = dict(zip(words[1:], words, strict=False))
    return [read_head.get(number, 0) for number in range(1, len(gold.tokens) + 1)]


def attachment(treebank: Sequence[GoldSentence], heads: Sequence[list[int]]) -> list[str]:
    """The share of words with the gold head (the root counts), and the share of gold links found."""
    pairs = list(zip(treebank, heads, strict=True))
    directed = np.mean(
        [found[word - 1] == gold.heads[word - 1] for gold, found in pairs for word in gold.words]
    )
    gold_links = (gold.links(gold.heads) for gold in treebank)
    undirected = links_found((gold.links(found) for gold, found in pairs), gold_links)
    return [f"{directed:.1%}", f"{undirected:.1%}"]


def measure(bench: Bench, language: str) -> None:
    file, treebank_file = LANGUAGES[language]
    text, treebank = bench.corpus(file=file), read_treebank(bench.data / treebank_file)[1::2]

    bench.learn(text, "--classes", _UPOS_TAGS, output=f"grammar-{language}-upos")
    state = grammar.load(bench.work / f"grammar-{language}-upos")._state
    entries = state.vocabulary.entries(token for gold in treebank for token in gold.tokens)
    classes, tags = state.arrays["classes"][entries], np.concatenate([gold.tags for gold in treebank])
    rows = []
    for name, scored in (("All tokens", slice(None)), ("Without punctuation", tags != "PUNCT")):
        scores = class_scores(classes[scored].tolist(), tags[scored].tolist())
        rows.append([name, len(tags[scored]), *(f"{score:.1%}" for score in scores.values())])
    print_table([f"{_UPOS_TAGS} classes, {language}", "Tokens", "Many-to-one", "V-measure"], rows)

    bench.learn(text, output=f"grammar-{language}")
    default = grammar.load(bench.work / f"grammar-{language}")
    heads = {
        "The default grammar": [default.parse(gold.tokens)[0].heads for gold in treebank],
        "Left-branching": [branching(gold, rightwards=False) for gold in treebank],
        "Right-branching": [branching(gold, rightwards=True) for gold in treebank],
    }
    print_table(
        [f"Attachment, {len(treebank):,} sentences, {language}", "Directed", "Undirected"],
        ([name, *attachment(treebank, found)] for name, found in heads.items()),
    )
