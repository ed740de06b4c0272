"""Each stage of grammar learning beside its baselines. Exits 1 if a target is missed."""

import sys

from bench import harness
from bench.grammar import LANGUAGES, Language, classes, contexts, dictionary, links, published, senses
from bench.harness import Bench, median, print_table
from bench.race import run_peer
from ptcm_scale.corpora.reader import ReadingOptions
from ptcm_scale.corpora.text_source import TextSource
from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.query.treebank import read_treebank
from ptcm_scale.grammar.settings import GrammarSettings
from ptcm_scale.runtime.run import Run, running

PARTS = ("speed", "senses", "dictionary", "published", "links", "loop", "classes", "methods", "contexts")
BY_LANGUAGE = {
    "links": links.measure,
    "loop": links.loop,
    "classes": classes.measure,
    "methods": classes.methods,
}


def speed(bench: Bench) -> None:
    bench.learn(bench.corpus(0, 200_000))  # warms the kernel cache
    ours = median(bench.learn(bench.corpus()) for _ in range(3))
    peer = run_peer(bench, "cbow", bench.corpus())
    rows = {"`ptcm grammar learn`": ours, "gensim CBOW": peer}
    print_table(
        ["", "Wall s", "CPU s", "Peak MB"],
        ([name, *(f"{row[cost]:,.1f}" for cost in ("wall", "cpu", "peak"))] for name, row in rows.items()),
    )
    bench.target("learn, times faster than CBOW", peer["wall"] / ours["wall"], 1)
    bench.target("learn, peak MB", ours["peak"], most=4e9 / (1 << 20))


def read(bench: Bench, file: str, run: Run) -> SentenceCorpus:
    text = TextSource(bench.corpus(file=file), None, ReadingOptions(), run.progress)
    return SentenceCorpus.read(text, GrammarSettings(), run)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="measure just these")
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    arguments = parser.parse_args()
    bench, parts = Bench(arguments), set(arguments.only)
    if "speed" in parts:
        speed(bench)
    if "senses" in parts:
        senses.measure(bench)
    if "dictionary" in parts:
        bench.learn(bench.corpus())
        dictionary.measure(bench, read_treebank(bench.data / LANGUAGES["en"][1])[1::2])
    if "published" in parts:
        for name in arguments.languages:
            published.measure(bench, name)
    for name in arguments.languages if parts & {*BY_LANGUAGE, "contexts"} else ():
        (file, treebank), wanted = LANGUAGES[name], [part for part in BY_LANGUAGE if part in parts]
        with running(bench.threads) as run:
            if wanted:
                language = Language(name, read(bench, file, run), read_treebank(bench.data / treebank)[1::2])
            for part in wanted:
                BY_LANGUAGE[part](bench, language, run)
            if "contexts" in parts:
                contexts.measure(bench, name, read(bench, f"wikipedia/{name}.txt", run), run)
    sys.exit(bench.missed > 0)


main()
