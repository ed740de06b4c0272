"""Read CoNLL-U, the format of the Universal Dependencies treebanks."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record
from ptcm_scale.errors import PtcmError

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
_START = re.compile(
    r"(?:\s*#[^\r\n]*+)*+\s*(?:1|1-\d+|0\.1)(?:\t[^\t\r\n]*){5}\t(?:_|\d+)(?:\t[^\t\r\n]*){3}"
)
_ID = re.compile(r"[0-9]+([-.][0-9]+)?")


class Sentence(NamedTuple):
    line: int  # where it starts in its file
    comments: list[str]
    rows: list[list[str]]  # ten columns each; ranges (1-2) and empty nodes (1.1) are among them

    @property
    def words(self) -> list[list[str]]:
        return [row for row in self.rows if row[ID].isdigit()]

    @property
    def tokens(self) -> list[str]:
        return [row[FORM] for row in self.words]


def looks_like_conllu(head: str, suffix: str) -> bool:
    return suffix == ".conllu" or bool(_START.match(head))


def read_sentences(lines: Iterable[str], name: str) -> Iterator[Sentence]:
    sentence, words = Sentence(1, [], []), 0
    for number, line in enumerate(lines, 1):
        line = line.strip("\ufeff\r\n\x1a")
        row = line.strip().split("\t")
        if sentence.rows and (not line.strip() or line.startswith("#")):
            yield sentence
            sentence, words = Sentence(number + (not line.strip()), [], []), 0
        if line.startswith("#"):
            sentence.comments.append(line.rstrip())
        elif line.strip():
            if len(row) != 10 or not _ID.fullmatch(row[ID]):
                raise PtcmError(f"{name}, line {number}: CoNLL-U has ten columns between tabs, an ID first")
            words += row[ID].isdigit()
            if row[ID].isdigit() and row[ID] != str(words):
                raise PtcmError(f"{name}, line {number}: the ID is {row[ID]}, where {words} should follow")
            sentence.rows.append(row)
    if sentence.rows:
        yield sentence


def read(file: DecodedFile) -> Iterator[Record] | None:
    if not looks_like_conllu(file.head, file.suffix):
        return None
    return (" ".join(sentence.tokens) for sentence in read_sentences(file.lines(), file.name))
