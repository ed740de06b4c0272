"""Project Gutenberg's books, without their header and licence."""

import re
from collections.abc import Iterable, Iterator

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record

_START = re.compile(
    r"^[ \t]*(?:\*{3} ?START OF TH(?:E|IS) (?:COPYRIGHTED )?PROJECT GUTENBERG|\*END[* ] ?THE SMALL PRINT)",
    re.I | re.M,
)
_END = re.compile(r"\s*(?:\*{3} ?END OF|End of) (?:th(?:e|is) )?(?:COPYRIGHTED )?Project Gutenberg", re.I)
_HEADER = re.compile(r"\W*(?:The )?Project Gutenberg(?:['’]s| e-?(?:book|text))", re.I)
_LICENCE_END = re.compile(r"newsletter to hear about new eBooks")
_CREDIT = re.compile(
    r"\A(?:[^\n*]*\*{3})?\s*"
    r"(?:(?:Produced|This e\w+ was \w+|E-?text prepared|Transcribed) (?:by|from) (?:.+\n)+(?=\s*\n))?"
)


def is_book(head: str) -> bool:
    """Text about such books may quote the line that starts one, but has no such header before it."""
    start = ("GUTENBERG" in head or "*END" in head) and _START.search(head.replace("\r", "\n"))
    return bool(
        start and (not head[: start.start()].strip() or _HEADER.search(head[: min(300, start.start())]))
    )


def _without_credit(lines: list[str]) -> str:
    return _CREDIT.sub("", re.sub(r"\r\n?", "\n", "".join(lines))).strip()


def books(lines: Iterable[str]) -> Iterator[str]:
    """Each book, and any other text that was joined on after a licence."""
    kept: list[str] = []
    inside = is_other = False
    for line in lines:
        marked = "utenberg" in line or "UTENBERG" in line or "*END" in line
        starts = marked and bool(_START.match(line))
        if starts or (marked and (_END.match(line) or (is_other and _HEADER.match(line)))):
            if text := _without_credit(kept):
                yield text
            kept, inside, is_other = [], starts, False
        elif inside:
            kept.append(line)
        elif _LICENCE_END.search(line):
            inside = is_other = True
    if text := _without_credit(kept):
        yield text


def read(file: DecodedFile) -> Iterator[Record] | None:
    if not is_book(file.head):
        return None
    file.announce("a book of Project Gutenberg, without its header and licence")
    return books(file.lines())
