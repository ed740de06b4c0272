"""Read other tools' vectors: word2vec's text and binary formats, GloVe's, and fastText's."""

import itertools
import os
import re
import tempfile
from typing import IO

import numpy as np

from ptcm_scale.corpora import archives, decoding
from ptcm_scale.errors import MissingFileError, PtcmError, import_extra

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_FASTTEXT_HEADER = 72  # bytes, up to the number of words
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_CUT_WORD_BYTES = 90  # word2vec cuts longer words, even inside a character


def _text_row(line: bytes, dim: int) -> tuple[bytes, np.ndarray] | None:
    word, *numbers = line.strip(b" \t\r\n").rsplit(None, dim) or [b""]
    try:
        return (word, np.array(numbers, np.float32)) if len(numbers) == dim else None
    except ValueError:
        return None


def _binary_rows(path: str, data: bytes, size: int, dim: int) -> list[tuple[bytes, np.ndarray]]:
    rows: list[tuple[bytes, np.ndarray]] = []
    at = 0
    for _ in range(size):
        gap = data.find(b" ", at)
        if gap < 0 or gap + 1 + 4 * dim > len(data):
            problem = f"it holds {len(rows):,} of {size:,} words"
            raise PtcmError(f"{path}: truncated, or not word vectors: {problem}")
        rows.append((data[at:gap].lstrip(b"\n"), np.frombuffer(data, "<f4", dim, gap + 1)))
        at = gap + 1 + 4 * dim
    return rows


def _rows(path: str, file: IO[bytes]) -> list[tuple[bytes, np.ndarray]]:
    first, second = file.readline().removeprefix(b"\xef\xbb\xbf"), file.readline()
    header = re.fullmatch(rb"\s*(\d+)\s+(\d+)\s*", first)
    size, dim = map(int, header.groups()) if header else (None, len(first.split()) - 1)
    if dim < 1 or not (header or _text_row(first, dim)):
        raise PtcmError(f"{path}: neither a model nor vectors in word2vec's or GloVe's format")
    if size and not _text_row(second, dim):
        return _binary_rows(path, second + file.read(), size, dim)
    rows = []
    for number, line in enumerate(itertools.chain([b"" if header else first, second], file), 1):
        if line.strip():
            if not (row := _text_row(line, dim)):
                raise PtcmError(f"{path}, line {number}: expected a word and {dim} numbers")
            rows.append(row)
    if len(rows) != (size or len(rows)) or not rows:
        raise PtcmError(f"{path}: its first line promises {size:,} words, but it holds {len(rows):,}")
    return rows


def _fasttext(name: str, path: str, header: bytes) -> tuple[list[str], np.ndarray]:
    dim, buckets, words = np.frombuffer(header.ljust(_FASTTEXT_HEADER, b"\1"), "<u4")[[2, 10, 17]].tolist()
    if os.path.getsize(path) < 4 * dim * (buckets + words):  # gensim would read a cut word list for ever
        raise PtcmError(f"{name}: this fastText model is truncated, or quantised")
    reader = import_extra("gensim.models.fasttext", "gensim")
    try:
        theirs = reader.load_facebook_vectors(os.path.abspath(path))
    except Exception as error:  # gensim's parser raises many kinds
        raise PtcmError(f"{name}: this fastText model cannot be read: {error}") from None
    return theirs.index_to_key, theirs.vectors


def _decoded(path: str, word: bytes, encoding: str) -> str:
    try:
        return word.decode(encoding)
    except UnicodeDecodeError as error:
        if error.end == len(word) >= _CUT_WORD_BYTES:
            return word.decode(encoding, "replace")
        advice = "name its encoding, as in load_vectors(path, encoding='latin-1')"
        raise PtcmError(f"{path}: the word {word[:40]!r} is not {encoding.upper()}: {advice}") from None


def _holds_vectors(head: bytes) -> bool:
    first = head.removeprefix(b"\xef\xbb\xbf").partition(b"\n")[0]
    is_row = len(first.split()) > 1 and _text_row(first, len(first.split()) - 1) is not None
    return is_row or head.startswith(_FASTTEXT_MAGIC)


def _read_member(member: archives.ArchiveMember, encoding: str) -> tuple[list[str], np.ndarray]:
    name = member.name
    if member.head.startswith(_FASTTEXT_MAGIC):
        with tempfile.TemporaryDirectory() as folder:  # gensim takes only a path
            with open(unpacked := os.path.join(folder, "model.bin"), "wb") as file:
                file.writelines(member.blocks)
            return _fasttext(name, unpacked, member.head[:_FASTTEXT_HEADER])
    if _PICKLE.match(member.head):
        advice = "load it with gensim if you trust it, and convert it with save_word2vec_format"
        raise PtcmError(f"{name}: this is a pickle, which could run code, so it is never loaded: {advice}")
    words, vectors = zip(*_rows(name, archives.as_file(member.blocks)), strict=True)
    if not np.isfinite(matrix := np.array(vectors)).all():
        raise PtcmError(f"{name}: some of its numbers are NaN or infinite")
    return [_decoded(name, word, encoding) for word in words], matrix


def read_vectors(path: str, encoding: str = "utf-8") -> tuple[list[str], np.ndarray]:
    """The words and vectors of a file, which may be compressed, or the one such file in an archive."""
    decoding.check_encoding(encoding)
    if not os.path.exists(path):
        raise MissingFileError(f"{path}: no such file or folder")
    with archives.reading(path), open(path, "rb") as file:
        if file.peek(4).startswith(_FASTTEXT_MAGIC):
            return _fasttext(path, path, file.read(_FASTTEXT_HEADER))
        found, first = None, ""
        for member in archives.members(file, path, None):
            if member.in_archive and not _holds_vectors(member.head):
                continue
            if found:
                raise PtcmError(f"{path}: it holds several files of vectors: unpack {first} or {member.name}")
            found, first = _read_member(member, encoding), member.name
    if not found:
        raise PtcmError(f"{path}: the archive holds no file of vectors")
    return found
