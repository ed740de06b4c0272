"""Each stage of grammar learning beside its baselines. Exits 1 if a target is missed."""

import sys

from bench import harness
from bench.grammar import TREEBANK, classes, dictionary, links, senses
from bench.harness import Bench, median, print_table
from bench.race import run_peer
from ptcm_scale.corpora.reader import ReadingOptions
from ptcm_scale.corpora.text import Text
from ptcm_scale.grammar.learning.corpus import Corpus
from ptcm_scale.grammar.query.treebank import read_treebank
from ptcm_scale.grammar.settings import GrammarSettings
from ptcm_scale.runtime.run import running

PARTS = ("speed", "senses", "dictionary", "links", "classes")


def speed(bench: Bench) -> None:
    bench.learn(bench.corpus(0, 200_000))  # warms the kernel cache
    ours, peer = (
        median(bench.learn(bench.corpus()) for _ in range(3)),
        run_peer(bench, "cbow", bench.corpus()),
    )
    rows = {"`ptcm grammar learn`": ours, "gensim CBOW": peer}
    print_table(
        ["", "Wall s", "CPU s", "Peak MB"],
        ([name, *(f"{row[cost]:,.1f}" for cost in ("wall", "cpu", "peak"))] for name, row in rows.items()),
    )
    bench.target("learn, times faster than CBOW", peer["wall"] / ours["wall"], 1)
    bench.target("learn, peak MB", ours["peak"], most=4e9 / (1 << 20))


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="measure just these")
    arguments = parser.parse_args()
    bench, parts = Bench(arguments), set(arguments.only)
    treebank = read_treebank(bench.data / TREEBANK)
    if "speed" in parts:
        speed(bench)
    elif parts & {"dictionary", "links"}:
        bench.learn(bench.corpus())
    if "senses" in parts:
        senses.measure(bench)
    if "dictionary" in parts:
        dictionary.measure(bench, treebank)
    if parts & {"links", "classes"}:
        with running(bench.threads) as run:
            text = Text(bench.corpus(), None, ReadingOptions(), run.progress.note)
            corpus = Corpus.read(text, GrammarSettings(), run)
            for name, part in (("links", links), ("classes", classes)):
                if name in parts:
                    part.measure(bench, treebank, corpus, run)
    sys.exit(bench.missed > 0)


main()
