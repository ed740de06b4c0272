"""Refuse, before it is held or scanned, what is far larger than any real record or word."""

import re
from collections.abc import Iterable, Iterator

from ptcm_scale.errors import PtcmError, option
from ptcm_scale.runtime.resources import MB, default_budget, format_size

MAX_RECORD_BYTES = 64 * MB
MAX_UNBROKEN_BYTES = 16 * MB

_COPIES_OF_A_RECORD = 5  # that parsing it may hold at once
_WORD_END = re.compile(rb"[\w\x80-\xff][\0-&(-,./:-@]|\xe3\x80[\x81\x82]|\xef\xbc\x8c")  # the last are 、。，


def with_word_ends(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Hold back blocks in which no word ends, which are slow to read, until it is clear that they stop."""
    held: list[bytes] = []
    size = 0
    for block in blocks:
        held.append(block)
        size += len(block)
        if _WORD_END.search(block):
            yield from held
            held, size = [], 0
        elif size > MAX_UNBROKEN_BYTES:
            problem = f"it has over {format_size(MAX_UNBROKEN_BYTES)} of one word, or of no words"
            raise PtcmError(f"{name}: this is not text: {problem}")
    yield from held


class RecordLimit:
    """Counts the bytes that were read of one file since its last record ended."""

    def __init__(self, name: str = "", budget: int | None = None) -> None:
        self._name, self._budget, self._size = name, budget, 0
        self.is_collection = False  # the whole file is one value that holds many records

    def next_record(self) -> None:
        self._size = 0

    def check(self, size: int, is_collection: bool = False) -> None:
        if size > MAX_RECORD_BYTES and not is_collection:
            advice = f"split it, or read running text with {option('plain')}"
            raise PtcmError(
                f"{self._name}: a record is over the limit of {format_size(MAX_RECORD_BYTES)}: {advice}"
            )
        if size > MB and _COPIES_OF_A_RECORD * size > (budget := self._budget or default_budget()):
            problem = f"it has over {format_size(budget / _COPIES_OF_A_RECORD)} that must be read at once"
            raise PtcmError(f"{self._name}: {problem}: split it, or raise {option('memory')}")

    def watching(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.check(self._size, self.is_collection)
            self._size += len(block)
            yield block
