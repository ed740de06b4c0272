"""Commands that demonstrate the library: demo, bench and paper."""

import os
import sys
import tempfile
import time
from typing import Any

import click
from cloup import option

from ptcm_scale.analysis.paper.figures import redraw
from ptcm_scale.api.training import train
from ptcm_scale.cli import options as opts
from ptcm_scale.cli.app import example, ptcm
from ptcm_scale.cli.printing import print_json, print_table
from ptcm_scale.corpora import TextSource, installed_docstrings
from ptcm_scale.methods import TrainingContext, learn, rules_for
from ptcm_scale.runtime import MB, peak_memory
from ptcm_scale.store import Destination

_DEMO_WORDS = ("integer", "matrix", "file", "error", "sentence", "gaussian")


@ptcm.command(epilog=example("demo"))
def demo() -> None:
    """Train on the docstrings of the installed Python, NumPy, SciPy and NLTK, and show neighbours."""
    print("Training on the docstrings of Python, NumPy, SciPy and NLTK.", flush=True)
    started = time.perf_counter()
    model = train(texts=installed_docstrings())
    seconds = time.perf_counter() - started
    print(f"Learned {len(model):,} words from {model.info()['tokens']:,} tokens in {seconds:.1f} s.\n")
    nearest = {word: model.most_similar(word, topn=8, min_count=10) for word in _DEMO_WORDS if word in model}
    print_table([(word, ", ".join(other for other, _ in found)) for word, found in nearest.items()], "  ")
    print("\nNow with your own text:\n\n  ptcm train YOUR_FILES -o model\n  ptcm neighbours model WORD")


@ptcm.command(epilog=example("bench corpus.txt --threads 2 --json"))
@opts.JSON
@opts.setting_options()
@opts.inputs(required=False)
@opts.RUNNING
def bench(source: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Time training, stage by stage, on your text or on the demo's."""
    texts = None if source else list(installed_docstrings())
    started, clock = time.perf_counter(), time.process_time()
    with opts.start_run(options) as run, tempfile.TemporaryDirectory(dir=run.scratch.folder) as folder:
        rules = rules_for(opts.given_settings(options), None, run.progress)
        text = TextSource(list(source) or None, texts, opts.reading_options(options), run.progress)
        state = learn(text, rules, run, TrainingContext(), Destination(os.path.join(folder, "model")))
        seconds = time.perf_counter() - started
        tokens = state.corpus_info.tokens
        stages = run.progress.seconds
    found = {"method": state.corpus_info.settings.method, "threads": run.pool.threads, "tokens": tokens}
    found |= {"vocabulary": state.size, "seconds": seconds, "cpu_seconds": time.process_time() - clock}
    found |= {"tokens_per_second": tokens / seconds, "peak_memory_mb": peak_memory() / MB}
    if as_json:
        print_json(found | {"stages": stages})
        return
    rows = [(name, f"{found[name]:,}") for name in ("tokens", "vocabulary", "threads")]
    rows += [(stage, f"{spent:.2f} s") for stage, spent in (stages | {"total": seconds}).items()]
    rows += [("speed", f"{tokens / seconds:,.0f} tokens/s"), ("peak memory", f"{peak_memory() / MB:,.0f} MB")]
    print_table(rows)


@ptcm.command(epilog=example("paper -o figures --start uniform"))
@opts.output("FOLDER")
@option("--lists", metavar="N", type=click.IntRange(1, 10**6), default=2000, help="lists a point (2,000)")
@option(
    "--start", type=click.Choice(["zero", "uniform"]), default="zero", help="of the context, M and S (zero)"
)
@opts.integer("--seed", "of the token lists", 0, least=0)
@opts.RUNNING
def paper(output: str, force: bool, lists: int, start: str, seed: int, **options: Any) -> None:
    """Redraw the paper's Figs. 2, 3a, 3b, 4a and 4b, as PNG and CSV."""
    with opts.start_run(options) as run:
        files = redraw(output, lists, start, seed, force, run)
    if not options["quiet"]:
        print(f"{output}: wrote {', '.join(files)}", file=sys.stderr)
