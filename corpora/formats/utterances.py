"""Lines that each begin with an id, as in ParlaMint, the Leipzig corpora and speech transcripts."""

import re
from collections.abc import Iterator

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record

# Before a space, a mere number or date may be the text's own.
_ID = re.compile(r"(?=[!-~]*\d)(?:[!-~]+\t|(?![\d./-]{1,10} )\w+(?:[-_.]\w+){2,} )", re.ASCII)


def _utterances(file: DecodedFile) -> Iterator[Record]:
    for line in file.lines():
        found = _ID.match(line)
        if file.columns:
            file.columns.current = {"id": found[0].strip()} if found else {}
        if text := line[found.end() if found else 0 :].strip():
            yield text


def read(file: DecodedFile) -> Iterator[Record] | None:
    lines = [line for line in file.head.splitlines()[:200] if line.strip()]
    ids = {found[0] for found in map(_ID.match, lines) if found}
    if (
        len(lines) < 3
        or len(ids) < max(0.95 * len(lines), len(lines) - 1 - len(lines) // 50)
        or file.field is not None
    ):
        return None
    file.announce("a record on each line, after its id")
    return _utterances(file)
