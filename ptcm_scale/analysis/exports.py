"""Export a model in other tools' formats."""

import io
import os
import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

import numpy as np

from ptcm_scale.corpora import encode
from ptcm_scale.errors import PtcmError, option, plural
from ptcm_scale.model import Model
from ptcm_scale.runtime import PathLike, log, slices
from ptcm_scale.store import check_file, is_archive_of, read_head, unpacked_name, writing

FORMATS = ("word2vec", "word2vec-binary", "glove", "projector", "npz", "matrix-market")
_BY_SUFFIX = {".txt": "word2vec", ".vec": "word2vec", ".w2v": "word2vec", ".bin": "word2vec-binary"}
_BY_SUFFIX |= {".glove": "glove", ".tsv": "projector", ".npz": "npz", ".mtx": "matrix-market"}
_COMPANIONS = {"projector": ".metadata.tsv", "matrix-market": ".words.txt"}  # files with the words
_FLOAT_FORMAT = "%.9g"  # nine digits give a float32 back exactly
_M0_COMMENT = " M0: row = word, column = an earlier word"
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


def table_cells(words: Sequence[str]) -> list[str]:
    """Words as TSV cells: quoted as in CSV, with an apostrophe where a spreadsheet would see a formula."""
    marked = [f"'{word}" if re.match("'*(?:=|[-+@].)", word) else word for word in words]
    if formulas := [word for word, cell in zip(words, marked, strict=True) if word != cell]:
        count = plural(len(formulas), "word")
        log.warning(f"wrote ' before {count} that would be a formula, as {formulas[0]!r}")
    return ['"' + cell.replace('"', '""') + '"' if '"' in cell else cell for cell in marked]


def _write_rows(out: IO[bytes], labels: Sequence[str] | None, vectors: np.ndarray, separator: str) -> None:
    numbers = separator.join([_FLOAT_FORMAT] * vectors.shape[1]) + "\n"
    for span in slices(len(vectors), 1024):
        rows = [numbers % tuple(row) for row in vectors[span].tolist()]
        if labels is not None:
            rows = [f"{label} {row}" for label, row in zip(labels[span], rows, strict=True)]
        out.write("".join(rows).encode())


def write_word2vec_binary(out: IO[bytes], words: Sequence[str], vectors: np.ndarray) -> None:
    out.write(b"%d %d\n" % vectors.shape)
    for word, vector in zip(writable_words(words), vectors, strict=True):
        out.write(word.encode() + b" " + vector.astype("<f4").tobytes() + b"\n")


def _guess_format(path: Path) -> str:
    name = unpacked_name(path).lower()
    guessed = _BY_SUFFIX.get(os.path.splitext(name)[1])
    if guessed is None:
        raise PtcmError(f"{path}: the name gives no format; set {option('format')} to {', '.join(FORMATS)}")
    return "glove" if guessed == "word2vec" and "glove" in name else guessed


def _companion(path: Path, ending: str) -> Path:
    return path.with_name(os.path.splitext(unpacked_name(path))[0] + ending)


def _are_exported_floats(cells: list[bytes]) -> bool:
    with suppress(ValueError), np.errstate(over="ignore"):
        rewritten = [(_FLOAT_FORMAT % np.float32(cell.decode())).encode() for cell in cells]
        return bool(cells) and rewritten == cells
    return False


def _format_of(path: Path) -> str | None:
    """The format of an earlier export, detected from its first bytes. None for any other file."""
    if is_archive_of(path, ["words.npy", "vectors.npy", "counts.npy"]):
        return "npz"
    first, _, rest = (head := read_head(path)).partition(b"\n")
    if head.startswith(b"%%MatrixMarket") and _M0_COMMENT.encode() in head:
        return "matrix-market"
    if header := re.fullmatch(rb"\d{1,12} (\d{1,4})", first):
        dim, vector = int(header[1]), rest.partition(b" ")[2]
        if _are_exported_floats(cells := vector.partition(b"\n")[0].split(b" ")) and len(cells) == dim:
            return "word2vec"
        is_binary = vector[4 * dim : 4 * dim + 1] == b"\n" and re.search(rb"[^\t-~]", vector[: 4 * dim])
        return "word2vec-binary" if is_binary else None
    if _are_exported_floats(first.split(b"\t")) and _companion(path, _COMPANIONS["projector"]).exists():
        return "projector"
    return "glove" if b"." in first and _are_exported_floats(first.split(b" ")[1:]) else None


def export(
    model: Model, output: PathLike, format: str | None, force: bool, replace_earlier: bool
) -> list[Path]:
    """Write the model in a format, and return the files that were written."""
    if format is not None and format not in FORMATS:
        raise PtcmError(f"{option('format')} must be one of {', '.join(FORMATS)}, not {format!r}")
    path, words, vectors = Path(output), model._vocabulary.words, model.vectors
    format = format or _guess_format(path)
    paths = [path, _companion(path, _COMPANIONS[format])] if format in _COMPANIONS else [path]
    check_file(path, force, _format_of if replace_earlier else None)
    for each in paths[1:]:
        check_file(each, force or (path.is_file() and _format_of(path) == format))
    private = format == "matrix-market" and "drift" not in model._cooccurrences.corpus_info.pruned
    with ExitStack() as stack:
        out, *labels = (stack.enter_context(writing(each, private)) for each in paths)
        if format == "word2vec":
            out.write(b"%d %d\n" % vectors.shape)
            _write_rows(out, writable_words(words), vectors, " ")
        elif format == "word2vec-binary":
            write_word2vec_binary(out, words, vectors)
        elif format == "glove":
            _write_rows(out, writable_words(words), vectors, " ")
        elif format == "projector":
            _write_rows(out, None, vectors, "\t")
        elif format == "npz":
            # NumPy's strings drop trailing NULs.
            exact = writable_words(words) if any(word.endswith("\0") for word in words) else words
            np.savez(packed := io.BytesIO(), words=np.array(exact), vectors=vectors, counts=model.counts)
            out.write(packed.getbuffer())  # a compressed file cannot go back to fill in a zip's headers
        else:
            from scipy.io import mmwrite

            mmwrite(out, model.M0, comment=_M0_COMMENT, symmetry="general")
        for file in labels:
            written = table_cells(writable_words(words)) if format == "projector" else writable_words(words)
            file.write("".join(f"{word}\n" for word in written).encode())
    if model._state.measures[0] != "cosine" and format != "matrix-market":
        log.warning("these vectors are a low-rank summary of M: their cosines differ from its neighbours")
    return paths
