"""Commands that show the product at work: demo, bench and paper."""

import os
import sys
import tempfile
import time

from ptcm_scale import Model, train
from ptcm_scale.cli import building, parsing
from ptcm_scale.cli.parsing import Arguments, Commands
from ptcm_scale.cli.printing import print_json, print_table
from ptcm_scale.corpora.docstrings import installed_docstrings
from ptcm_scale.corpora.resources import MB, peak_memory
from ptcm_scale.request import Request

_DEMO_WORDS = ("integer", "matrix", "file", "error", "sentence", "gaussian")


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


def bench(arguments: Arguments) -> None:
    """Time training, stage by stage, on your text or on the demo's."""
    text = {} if arguments.source else {"source": None, "texts": list(installed_docstrings())}
    with tempfile.TemporaryDirectory(prefix="ptcm-bench-", dir=Request(vars(arguments)).job.folder) as folder:
        started, clock = time.perf_counter(), time.process_time()
        silent = Arguments(**vars(arguments) | {"quiet": True, "output": os.path.join(folder, "model")})
        record, request = building.build(silent, "model", Request.train, progress=not arguments.quiet, **text)
        seconds, tokens = time.perf_counter() - started, record.meta["tokens"]
    found = {"method": record.settings.method, "threads": request.job.threads, "tokens": tokens}
    found |= {"vocabulary": record.size, "seconds": seconds, "cpu_seconds": time.process_time() - clock}
    found |= {"tokens_per_second": tokens / seconds, "peak_memory_mb": peak_memory() / MB}
    if arguments.json:
        print_json(found | {"stages": request.job.seconds})
        return
    rows = [(name, f"{found[name]:,}") for name in ("tokens", "vocabulary", "threads")]
    rows += [(stage, f"{spent:.2f} s") for stage, spent in (request.job.seconds | {"total": seconds}).items()]
    print_table(
        [
            *rows,
            ("speed", f"{tokens / seconds:,.0f} tokens/s"),
            ("peak memory", f"{peak_memory() / MB:,.0f} MB"),
        ]
    )


def paper(arguments: Arguments) -> None:
    """Redraw the paper's Figs. 2, 3a, 3b, 4a and 4b, as PNG and CSV."""
    from ptcm_scale.paper.figures import redraw

    with Request(vars(arguments) | {"progress": not arguments.quiet}) as request:
        files = redraw(arguments.output, arguments.lists, arguments.start, arguments.seed, request.job)
    if not arguments.quiet:
        print(f"{arguments.output}: wrote {', '.join(files)}", file=sys.stderr)


def add_commands(commands: Commands) -> None:
    parsing.add_command(commands, "demo", demo, "ptcm demo")

    parser = parsing.add_command(commands, "bench", bench, "ptcm bench corpus.txt --threads 2 --json")
    parsing.add_json(parser)
    parsing.add_settings(parser)
    parsing.add_inputs(parser, "*")
    parsing.add_running(parser)

    parser = parsing.add_command(commands, "paper", paper, "ptcm paper -o figures --start uniform")
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER", help="where to write")
    parser.add_argument(
        "--lists", type=parsing.at_least(1), default=2000, metavar="N", help="lists a point (2000)"
    )
    parser.add_argument(
        "--start", choices=("zero", "uniform"), default="zero", help="of the context, M and S (zero)"
    )
    parser.add_argument(
        "--seed", type=parsing.at_least(0), default=0, metavar="N", help="of the token lists (0)"
    )
    parsing.add_running(parser)
