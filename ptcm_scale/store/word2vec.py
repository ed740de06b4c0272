"""Write vectors in word2vec's formats and GloVe's, and recognise a file that was written so."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np

from ptcm_scale.corpora import encode
from ptcm_scale.runtime import log, slices
from ptcm_scale.store.files import read_head

_FLOAT_FORMAT = "%.9g"  # nine digits give a float32 back exactly
_UNWRITABLE = re.compile("[\\s\x00-\x1f\x7f\ud800-\udfff\ufeff]")


def writable_words(words: Sequence[str]) -> list[str]:
    """Percent-encode white space and control characters, appending `%` until each name is unique."""
    written, taken = list(words), set(words)
    changed = [i for i, word in enumerate(words) if _UNWRITABLE.search(word)]
    for i in changed:
        name = _UNWRITABLE.sub(lambda match: "".join(f"%{byte:02X}" for byte in encode(match[0])), words[i])
        while name in taken:
            name += "%"
        taken.add(name)
        written[i] = name
    if changed:
        example = f"{words[changed[0]]!r} is written {written[changed[0]]}"
        log.warning(f"respelled {len(changed):,} of the words, which the format cannot hold: {example}")
    return written


def write_rows(out: IO[bytes], labels: Sequence[str] | None, vectors: np.ndarray, separator: str) -> None:
    numbers = separator.join([_FLOAT_FORMAT] * vectors.shape[1]) + "\n"
    for span in slices(len(vectors), 1024):
        rows = [numbers % tuple(row) for row in vectors[span].tolist()]
        if labels is not None:
            rows = [f"{label} {row}" for label, row in zip(labels[span], rows, strict=True)]
        out.write("".join(rows).encode())


def write_vectors(
    out: IO[bytes], words: Sequence[str], vectors: np.ndarray, binary: bool, header: bool = True
) -> None:
    out.write(b"%d %d\n" % vectors.shape * header)
    if not binary:
        write_rows(out, writable_words(words), vectors, " ")
        return
    for word, vector in zip(writable_words(words), vectors, strict=True):
        out.write(word.encode() + b" " + vector.astype("<f4").tobytes() + b"\n")


def are_exported_floats(cells: list[bytes]) -> bool:
    with suppress(ValueError), np.errstate(over="ignore"):
        rewritten = [(_FLOAT_FORMAT % np.float32(cell.decode())).encode() for cell in cells]
        return bool(cells) and rewritten == cells
    return False


def format_of(path: Path) -> str | None:
    first, _, rest = read_head(path).partition(b"\n")
    if header := re.fullmatch(rb"\d{1,12} (\d{1,4})", first):
        dim, vector = int(header[1]), rest.partition(b" ")[2]
        if are_exported_floats(cells := vector.partition(b"\n")[0].split(b" ")) and len(cells) == dim:
            return "word2vec"
        is_binary = vector[4 * dim : 4 * dim + 1] == b"\n" and re.search(rb"[^\t-~]", vector[: 4 * dim])
        return "word2vec-binary" if is_binary else None
    return "glove" if b"." in first and are_exported_floats(first.split(b" ")[1:]) else None
