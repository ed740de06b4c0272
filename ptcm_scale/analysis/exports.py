"""Export a model in other tools' formats."""

import io
import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ptcm_scale.errors import PtcmError, option, plural
from ptcm_scale.model import Model
from ptcm_scale.runtime import PathLike, log
from ptcm_scale.store import check_file, is_archive_of, read_head, unpacked_name, writing
from ptcm_scale.store.word2vec import (
    are_exported_floats,
    format_of,
    writable_words,
    write_rows,
    write_vectors,
)

FORMATS = ("word2vec", "word2vec-binary", "glove", "projector", "npz", "matrix-market")
_BY_SUFFIX = {".txt": "word2vec", ".vec": "word2vec", ".w2v": "word2vec", ".bin": "word2vec-binary"}
_BY_SUFFIX |= {".glove": "glove", ".tsv": "projector", ".npz": "npz", ".mtx": "matrix-market"}
_COMPANIONS = {"projector": ".metadata.tsv", "matrix-market": ".words.txt"}  # files with the words
_M0_COMMENT = " M0: row = word, column = an earlier word"


def _without_formulas(words: Sequence[str]) -> list[str]:
    """With an apostrophe where a spreadsheet would see a formula."""
    marked = [f"'{word}" if re.match(r"""['"]*(?:=|[-+@].)""", word) else word for word in words]
    if formulas := [word for word, cell in zip(words, marked, strict=True) if word != cell]:
        count = plural(len(formulas), "word")
        log.warning(f"wrote ' before {count} that would be a formula, as {formulas[0]!r}")
    return marked


def table_cells(words: Sequence[str]) -> list[str]:
    """Words as TSV cells, quoted as in CSV."""
    return ['"' + cell.replace('"', '""') + '"' if '"' in cell else cell for cell in _without_formulas(words)]


def _guess_format(path: Path) -> str:
    name = unpacked_name(path).lower()
    guessed = _BY_SUFFIX.get(os.path.splitext(name)[1])
    if guessed is None:
        raise PtcmError(f"{path}: the name gives no format; set {option('format')} to {', '.join(FORMATS)}")
    return "glove" if guessed == "word2vec" and "glove" in name else guessed


def _companion(path: Path, ending: str) -> Path:
    return path.with_name(os.path.splitext(unpacked_name(path))[0] + ending)


def _format_of(path: Path) -> str | None:
    """The format of an earlier export, detected from its first bytes. None for any other file."""
    if is_archive_of(path, ["words.npy", "vectors.npy", "counts.npy"]):
        return "npz"
    first = (head := read_head(path)).partition(b"\n")[0]
    if head.startswith(b"%%MatrixMarket") and _M0_COMMENT.encode() in head:
        return "matrix-market"
    if are_exported_floats(first.split(b"\t")) and _companion(path, _COMPANIONS["projector"]).exists():
        return "projector"
    return format_of(path)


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
        if format in ("word2vec", "word2vec-binary", "glove"):
            write_vectors(out, words, vectors, format == "word2vec-binary", header=format != "glove")
        elif format == "projector":
            write_rows(out, None, vectors, "\t")
        elif format == "npz":
            # NumPy's strings drop trailing NULs.
            exact = writable_words(words) if any(word.endswith("\0") for word in words) else words
            np.savez(packed := io.BytesIO(), words=np.array(exact), vectors=vectors, counts=model.counts)
            out.write(packed.getbuffer())  # a compressed file cannot go back to fill in a zip's headers
        else:
            from scipy.io import mmwrite

            mmwrite(out, model.M0, comment=_M0_COMMENT, symmetry="general")
        for file in labels:
            written = _without_formulas(writable_words(words))  # the projector reads quotes as they are
            file.write("".join(f"{word}\n" for word in written).encode())
    if model._state.measures[0] != "cosine" and format != "matrix-market":
        log.warning("these vectors are a low-rank summary of M: their cosines differ from its neighbours")
    return paths
