"""Lines that each begin with an id, as in ParlaMint, the Leipzig corpora and speech transcripts."""

import re
from collections.abc import Iterator

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record

# Before a space, a mere number or date may be the text's own.
_ID = re.compile(
    r"(?=[!-~]*\d)(?:[!-~]+\t|(?![\d./-]{1,10} )[^\W_]++(?:[-_.]++[^\W_]++){2,}+ )",
    re.ASCII,
)
_LONG_ID = 15  # characters; with a tab after it, a few lines are enough to tell
_TRANSCRIBERS_NOTE = re.compile(r"\[\[[^][]*\]\]")


def _utterances(file: DecodedFile) -> Iterator[Record]:
    for line in file.lines():
        found = _ID.match(line)
        if file.columns:
            file.columns.current = {"id": found[0].strip()} if found else {}
        if text := _TRANSCRIBERS_NOTE.sub("", line[found.end() if found else 0 :]).strip():
            yield text


def read(file: DecodedFile) -> Iterator[Record] | None:
    lines = [line for line in file.head.splitlines()[:200] if line.strip()]
    ids = {found[0] for found in map(_ID.match, lines) if found}
    fewest = 1 if all(len(own) > _LONG_ID and own[-1] == "\t" for own in ids) else 3
    if len(ids) < max(fewest, 0.95 * len(lines), len(lines) - 1 - len(lines) // 50) or file.field is not None:
        return None
    file.announce("a record on each line, after its id")
    return _utterances(file)
