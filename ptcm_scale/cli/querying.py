"""Commands that ask a model about words."""

from ptcm_scale import load
from ptcm_scale.cli import parsing
from ptcm_scale.cli.parsing import Arguments, Commands
from ptcm_scale.cli.printing import print_json, print_rankings, print_table
from ptcm_scale.record import Record


def neighbours(arguments: Arguments) -> None:
    """List the words most like each of the given words."""
    model = load(arguments.model)
    options = {"topn": arguments.topn, "min_count": arguments.min_count, "measure": arguments.measure}
    print_rankings({word: model.most_similar(word, **options) for word in arguments.words}, arguments.json)


def info(arguments: Arguments) -> None:
    """Describe a model or counts, and check every file in it."""
    record = Record.read(arguments.model, "model", "counts")
    dict(record.arrays)
    summary = record.info("model" if "fit" in record.meta else "counts")
    if arguments.json:
        print_json(summary)
        return

    def text(value: object) -> str:
        if isinstance(value, list | dict):
            return ", ".join(map(str, list(value)[:12])) + f", ... ({len(value):,})" * (len(value) > 12)
        return f"{value:,}" if type(value) is int else f"{value:.4g}" if type(value) is float else str(value)

    notes, settings, asked = (summary.pop(key) for key in ("notes", "settings", "requested"))
    rows = [(key, text(value)) for key, value in summary.items() if value != []]
    for name, value in settings.items():
        if value is not None and name != "method":
            other = f" (asked for: {text(asked[name])})" if asked[name] not in (None, value) else ""
            rows.append(("--" + name.replace("_", "-"), text(value) + other))
    print_table(rows + [("note", note) for note in notes])


def add_commands(commands: Commands) -> None:
    parser = parsing.add_command(
        commands, "neighbours", neighbours, "ptcm neighbours model bread -n 5", ["neighbors"]
    )
    parsing.add_model(parser)
    parser.add_argument("words", nargs="+", metavar="WORD")
    parsing.add_measure(parser)
    parsing.add_ranking(parser)

    parser = parsing.add_command(commands, "info", info, "ptcm info model --json")
    parsing.add_model(parser)
    parsing.add_json(parser)
