"""A grammar as a Link Grammar dictionary (section 2)."""

import math
import re
import string
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ptcm_scale.errors import PtcmError, option
from ptcm_scale.grammar.state import GrammarState
from ptcm_scale.runtime import PathLike
from ptcm_scale.store import check_parent, writing

_COMMENT_MARKS = {"dict": "%", "affix": "%", "regex": "%", "knowledge": ";", "constituent-knowledge": ";"}
_HEADERS = {f"4.0.{kind}": f"{mark} Learned by ptcm-scale.\n" for kind, mark in _COMMENT_MARKS.items()}
_NO_KNOWLEDGE = "STARTING_LINK_TYPE_TABLE:\n"  # the least that loads without an error
CONTRAST = 0.25
_BITS_PER_COST = 10
_MAX_DISJUNCTS = 500_000
_MAX_COST = 20
_PREAMBLE = f"#define max-disjunct-cost {_MAX_COST};\n\n<punctuation>: P- or Q+;\n"
_MAX_WORD_BYTES = 170  # bytes, with room for a subscript
_MISREAD = re.compile(
    r"""[\s\x00-\x1f\x7f\u200b\u2060\ud800-\udfff]
    | %(?=[0-9A-F]{2})               # our own escape
    | (?<=.)_(?=.)                   # an idiom
    | ^/(?=.)                        # a file
    | ^\#(?=define|include)          # a directive
    | ^<(?=.*>$)                     # a macro
    | ^[LR](?=(?:EFT|IGHT)-WALL)     # once defined, a wall must link
    | "(?=.*[:;])                    # the end of the word
    """,
    re.VERBOSE,
)
_PATTERNS = {  # in the order in which they are tried
    "number": "^[^[:alpha:]]*[0-9][^[:alpha:]]*$",
    "mixed": "[0-9]",
    "punctuation": "^[[:punct:]]+$",
    "capital": "^[[:upper:]]",
    "hyphen": "-",
}


def _letters(number: int, width: int = 2) -> str:
    """The number in base 26, since link-parser would read digits in a name as a subscript."""
    return "".join(string.ascii_uppercase[number // 26**place % 26] for place in reversed(range(width)))


def _cost(share: float) -> str:
    return f"{min(abs(math.log2(share)) / _BITS_PER_COST, _MAX_COST / 2):.2f}"


def _selected(state: GrammarState, least: int, contrast: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each class, the disjuncts to list, commonest first, and their shares.

    The parser links any string of words, so counts alone would license any order: a disjunct that is far
    more frequent in shuffled sentences is dropped. If too many remain, the rare and long go first.
    """
    table = state.disjuncts.by_class
    classes = np.repeat(np.arange(table.shape[0]), np.diff(table.indptr))
    by_chance = state.shuffled.entries_at(classes, table.indices)
    connectors = np.diff(state.disjuncts.kinds.offsets)[table.indices] // 2 - 1
    worth = table.data / 4.0**connectors * (table.data >= least) * (table.data > contrast * by_chance)
    bar = np.sort(worth)[-_MAX_DISJUNCTS - 1] if len(worth) > _MAX_DISJUNCTS else 0
    for number in range(state.number_of_classes):
        row = slice(*table.indptr[number : number + 2]) if number < table.shape[0] else slice(0)
        order = np.argsort(-table.data[row], kind="stable")
        kept = order[worth[row][order] > bar]
        kept = kept if len(kept) else order[:1]
        yield table.indices[row][kept], table.data[row][kept] / table.data[row].sum()


def _class_rules(state: GrammarState, least: int, contrast: float) -> Iterator[str]:
    """A link is named after its left class and its right one. Any word may take punctuation."""
    names = list(map(_letters, range(state.number_of_classes)))
    for number, (kinds, shares) in enumerate(_selected(state, least, contrast)):
        own, choices = names[number], []
        for kind, share in zip(kinds.tolist(), shares.tolist(), strict=True):
            left, right = state.disjuncts.connectors(kind)
            connectors = [f"{names[c]}{own}-" for c in left] + [f"{own}{names[c]}+" for c in right]
            choices.append(f"[{' & '.join(connectors) or '()'}]{_cost(share)}")
        body = "\n  or ".join(choices) or "()"
        yield f"<class-{number}>: {{[@Q-]0.1}} & {{@P+}} & (\n  {body});\n"


def escaped(word: str) -> str:
    """Characters that a dictionary would misread become %XX, as in a URL."""

    def encoded(found: re.Match[str]) -> str:
        return "".join(f"%{byte:02X}" for byte in found[0].encode("utf-8", "surrogatepass"))

    return _MISREAD.sub(encoded, word)


def _names(state: GrammarState, entry: int) -> list[str]:
    """The entry's spellings in the dictionary, including a capitalised one if that was ever seen."""
    vocabulary = state.vocabulary
    if entry >= len(vocabulary.words):
        shape = entry - len(vocabulary.words)
        return [f"<SHAPE-{_letters(shape, 3)}>"] if _pattern(vocabulary.shapes[shape]) else []
    word = vocabulary.words[entry]
    capital = word[0].upper() + word[1:]
    capitalised = vocabulary.arrays["capitals"][entry] and capital not in vocabulary.index
    forms = [word, capital] if capitalised else [word]
    return [escaped(form) for form in dict.fromkeys(forms)]


def _pattern(shape: str) -> str | None:
    kind, _, ending = shape.partition(":")
    if not ending:
        return _PATTERNS.get(kind)
    return f"{'-.*' if kind == 'hyphen' else '.'}{ending}$" if ending.isalpha() else None


def _word_rules(state: GrammarState, skipped: list[str]) -> Iterator[str]:
    """Senses in one class share an entry, under the letter of the commonest."""
    vocabulary, senses, members = state.vocabulary, state.senses, defaultdict(list)
    counts, classes = state.sense_counts.tolist(), senses.classes.tolist()
    for entry in range(vocabulary.size):
        by_class: dict[int, list[int]] = defaultdict(list)
        for sense in senses.of(entry):
            by_class[classes[sense]].append(sense)
        for name in _names(state, entry):
            if len(name.encode()) > _MAX_WORD_BYTES:
                skipped.append(name)
                continue
            for number, alike in by_class.items():
                rule = "<punctuation>" if vocabulary.is_punct[entry] else f"<class-{number}>"
                subscript = ".x" if "." in name else ""
                if len(by_class) > 1:
                    share = sum(counts[sense] for sense in alike) / vocabulary.counts[entry]
                    rule, subscript = f"[{rule}]{_cost(share)}", "." + state.letter(alike[0])
                members[rule].append(f'"{name}{subscript}"' if entry < len(vocabulary.words) else name)
    unknown = len(vocabulary.words) + vocabulary.shapes.index("lower")
    members[f"<class-{classes[senses.first[unknown]]}>"].append("<UNKNOWN-WORD>")
    for rule, names in sorted(members.items()):
        lines = (" ".join(names[at : at + 10]) for at in range(0, len(names), 10))
        yield "\n".join(lines) + f": {rule};\n"


def _regexes(state: GrammarState) -> str:
    def rank(shape: str) -> tuple[int, int]:
        kind, _, ending = shape.partition(":")
        return [*_PATTERNS, "lower", "symbol"].index(kind), -len(ending)

    shapes, first = state.vocabulary.shapes, len(state.vocabulary.words)
    named = [(n, s) for s in sorted(shapes, key=rank) for n in _names(state, first + shapes.index(s))]
    return "".join(f"{name}: /{_pattern(shape)}/\n" for name, shape in named)


def check_folder(path: PathLike, replace: bool) -> None:
    folder = Path(path)
    if not str(path):
        raise PtcmError("the output path is empty")
    if folder.exists() and not folder.is_dir():
        raise PtcmError(f"{folder}: this is a file, where a folder was expected")
    check_parent(folder)
    for file in (folder / name for name in _HEADERS if (folder / name).exists()):
        with file.open("rb") as existing:
            if existing.read(len(_HEADERS[file.name])) != _HEADERS[file.name].encode():
                raise PtcmError(f"{file}: ptcm-scale did not write this, so it will not be replaced")
        if not replace:
            raise PtcmError(f"{folder}: already holds a dictionary; {option('force')} replaces it")


def _words_are(number: int) -> str:
    return "1 word is" if number == 1 else f"{number:,} words are"


def write(state: GrammarState, folder: Path, least: int, contrast: float) -> list[str]:
    """Write the dictionary, and return notes on the words that had to be escaped or left out."""
    skipped: list[str] = []
    rules = "\n".join([_PREAMBLE, *_class_rules(state, least, contrast), *_word_rules(state, skipped)])
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise PtcmError(f"{folder}: cannot be written: {error.strerror}") from None
    texts = (rules, "", _regexes(state), _NO_KNOWLEDGE, _NO_KNOWLEDGE)
    for (name, header), text in zip(_HEADERS.items(), texts, strict=True):
        with writing(folder / name) as out:
            out.write((header + text).encode())
    notes = []
    if changed := [escaped(word) for word in state.vocabulary.words if escaped(word) != word]:
        notes.append(f"{_words_are(len(changed))} written with %XX for link-parser, as {changed[0][:40]}")
    if skipped:
        first = skipped[0][:40]
        notes.append(f"{_words_are(len(skipped))} too long for link-parser, and left out: {first}...")
    return notes
