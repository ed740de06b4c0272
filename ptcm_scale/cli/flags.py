"""The arguments that several commands share."""

import argparse
from collections.abc import Callable, Collection
from dataclasses import fields

from ptcm_scale.cli.parsing import Flags, flag
from ptcm_scale.settings import Options, Settings


def at_least(least: int, most: int | None = None) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or len(text) > 100 or not least <= int(text) <= (most or int(text)):
            limits = f"from {least} " + (f"to {most:,}" if most else "up")
            raise argparse.ArgumentTypeError(f"must be a whole number {limits}, not {text[:100]!r}")
        return int(text)

    return parse


def _number(text: str) -> object:
    """A number if it is one. Settings explains what is wrong with anything else."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text


def _numbers(text: str) -> object:
    if text.startswith("0,") and text[2:].isdigit():  # a decimal comma, not a list
        return text
    return [_number(part) for part in text.split(",")]


def setting_flags(names: Collection[str] | None = None, of: type[Options] = Settings) -> Flags:
    flags: Flags = []
    for each in (each for each in fields(of) if names is None or each.name in names):
        metavar, kinds = each.metadata["metavar"], {"X[,X...]": _numbers, "X": _number, "N": _number}
        options = {"metavar": metavar, "type": kinds.get(metavar)} if metavar else {"action": "store_true"}
        options |= {"help": each.metadata["help"], "default": None}
        flags.append(("settings", ("--" + each.name.replace("_", "-"),), options))
    return flags


def destination(metavar: str) -> Flags:
    where = flag("-o --output", metavar, "where to write", required=True)
    return where + flag("--force", help="replace what an earlier run wrote there")


def inputs(nargs: str = "+") -> Flags:
    return flag("source", "INPUT", "a file, folder, pattern, - or nltk:NAME", nargs=nargs) + READING


def number(
    names: str, help: str, default: int | None = None, least: int = 1, most: int | None = None
) -> Flags:
    help += f" ({default:,})" if default is not None else ""
    return flag(names, "N", help, type=at_least(least, most), default=default)


READING = [
    *flag("--encoding", "NAME", "the text's encoding, in place of a guess", "reading"),
    *flag("--field", "NAME", "the field of JSON, CSV or TSV that holds the text", "reading"),
    *flag("--plain", None, "read every input as running text", "reading"),
]
RUNNING = [
    *flag("--threads", "N", "threads to use (all cores)", "running", type=_number),
    *flag("--memory", "SIZE", "memory to stay within, as 4G (most of what is free)", "running"),
    *flag("--tmp", "FOLDER", "where temporary files go (beside the output)", "running"),
    *flag("-q --quiet", None, "no progress and no summary", "running"),
]
MODEL = flag("model", "MODEL", "a folder written by ptcm train")
WORDS = flag("words", "WORD", nargs="+")
JSON = flag("--json", help="print JSON")
TOP = number("-n --topn", "how many to show", 10) + JSON
COMMON = number("--min-count", "hide words seen fewer times", least=0)
MEASURE = flag(
    "--measure",
    "NAME",
    "cosine, meaning or association; for the paper's methods mi, s, semantic, association or cosine",
)
