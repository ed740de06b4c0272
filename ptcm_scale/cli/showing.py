"""Commands that show the product at work: demo, bench and paper."""

import os
import sys
import tempfile
import time

from ptcm_scale.analysis.paper.figures import redraw
from ptcm_scale.api import train
from ptcm_scale.cli.flags import JSON, RUNNING, inputs, number, setting_flags
from ptcm_scale.cli.parsing import Arguments, chosen, command, flag, reading_of, running_as
from ptcm_scale.cli.printing import print_json, print_table
from ptcm_scale.corpora import Text, installed_docstrings
from ptcm_scale.methods import History, learn, rules_for
from ptcm_scale.model import Model
from ptcm_scale.runtime import MB, peak_memory
from ptcm_scale.store import Destination

_DEMO_WORDS = ("integer", "matrix", "file", "error", "sentence", "gaussian")


@command("demo")
def demo(arguments: Arguments) -> None:
    """Train on the docstrings of the installed Python, NumPy, SciPy and NLTK, and show neighbours."""
    print("Training on the docstrings of Python, NumPy, SciPy and NLTK.", flush=True)
    started = time.perf_counter()
    model: Model = train(texts=installed_docstrings())
    seconds = time.perf_counter() - started
    print(f"Learned {len(model):,} words from {model.info()['tokens']:,} tokens in {seconds:.1f} s.\n")
    nearest = {word: model.most_similar(word, topn=8, min_count=10) for word in _DEMO_WORDS if word in model}
    print_table([(word, ", ".join(other for other, _ in found)) for word, found in nearest.items()], "  ")
    print("\nNow with your own text:\n\n  ptcm train YOUR_FILES -o model\n  ptcm neighbours model WORD")


@command("bench corpus.txt --threads 2 --json", JSON, setting_flags(), inputs("*"), RUNNING)
def bench(arguments: Arguments) -> None:
    """Time training, stage by stage, on your text or on the demo's."""
    texts = None if arguments.source else list(installed_docstrings())
    started, clock = time.perf_counter(), time.process_time()
    with running_as(arguments) as run, tempfile.TemporaryDirectory(dir=run.scratch.folder) as folder:
        rules = rules_for(chosen(arguments), None, run.progress)
        text = Text(arguments.source or None, texts, reading_of(arguments), run.progress)
        fitted = learn(text, rules, run, History(), Destination(os.path.join(folder, "model")))
        seconds, tokens, stages = time.perf_counter() - started, fitted.census.tokens, run.progress.seconds
    found = {"method": fitted.census.settings.method, "threads": run.pool.threads, "tokens": tokens}
    found |= {"vocabulary": fitted.size, "seconds": seconds, "cpu_seconds": time.process_time() - clock}
    found |= {"tokens_per_second": tokens / seconds, "peak_memory_mb": peak_memory() / MB}
    if arguments.json:
        print_json(found | {"stages": stages})
        return
    rows = [(name, f"{found[name]:,}") for name in ("tokens", "vocabulary", "threads")]
    rows += [(stage, f"{spent:.2f} s") for stage, spent in (stages | {"total": seconds}).items()]
    rows += [("speed", f"{tokens / seconds:,.0f} tokens/s"), ("peak memory", f"{peak_memory() / MB:,.0f} MB")]
    print_table(rows)


@command(
    "paper -o figures --start uniform",
    flag("-o --output", "FOLDER", "where to write", required=True)
    + number("--lists", "lists a point", 2000, most=10**6),
    flag("--start", help="of the context, M and S (zero)", choices=("zero", "uniform"), default="zero"),
    number("--seed", "of the token lists", 0, least=0) + RUNNING,
    flag("--force", help="replace files of the same names that an earlier run did not write"),
)
def paper(arguments: Arguments) -> None:
    """Redraw the paper's Figs. 2, 3a, 3b, 4a and 4b, as PNG and CSV."""
    with running_as(arguments) as run:
        files = redraw(
            arguments.output, arguments.lists, arguments.start, arguments.seed, arguments.force, run
        )
    if not arguments.quiet:
        print(f"{arguments.output}: wrote {', '.join(files)}", file=sys.stderr)
