"""Recognise the files that a model has learned, by hashes of their bytes. No path is kept."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import xxhash

from ptcm_scale.corpora import archives
from ptcm_scale.corpora.inputs import InputFile
from ptcm_scale.errors import NoWordsError, plural
from ptcm_scale.runtime import Progress

NO_DIGESTS = np.zeros((0, 3), np.uint64)  # one row per file: size, hash, hash of its first bytes

_HEAD_BYTES = 256


def _hash(source: InputFile, size: int, field: str | None) -> int:
    """Hash the first `size` bytes and the field name, since each field of a table is a different text."""
    digest = xxhash.xxh3_64((field or "").casefold().encode(errors="replace"))
    if source.size is None:  # an NLTK corpus
        digest.update(source.path.encode(errors="replace"))
        return digest.intdigest()
    with archives.reading(source.path), open(source.path, "rb") as file:
        while block := file.read(min(1 << 20, size - file.tell())):
            digest.update(block)
    return digest.intdigest()


def _digest(source: InputFile, field: str | None) -> tuple[int, int, int] | None:
    if source.is_pipe or source.size == 0:
        return None
    size = source.size or 0
    return size, _hash(source, size, field), _hash(source, _HEAD_BYTES, field)


def file_digests(inputs: Sequence[InputFile], field: str | None) -> np.ndarray:
    found = {_digest(source, field) for source in inputs}
    return np.array(sorted(filter(None, found)), np.uint64).reshape(-1, 3)


def skip_learned_files(
    inputs: Sequence[InputFile], learned: np.ndarray, field: str | None, progress: Progress
) -> list[InputFile]:
    """Drop the inputs already learned. Raises if none is left, or if a learned file has since grown."""
    by_head, new, known = defaultdict(list), [], []
    for size, whole, head in learned.tolist():
        by_head[head].append((size, whole))
    for source in inputs:
        size, whole, head = _digest(source, field) or (0, 0, None)
        if (size, whole) in by_head[head]:
            known.append(source.path)
            continue
        for learned_size, learned_hash in by_head[head]:
            if learned_size < size and _hash(source, learned_size, field) == learned_hash:
                problem = f"the model has already learned its first {learned_size:,} bytes"
                raise NoWordsError(f"{source.path}: {problem}; give it only the rest")
        new.append(source)
    names = ", ".join(known[:3]) + ", ..." * (len(known) > 3)
    if known and not new:
        raise NoWordsError(f"{names}: the model has already learned this text")
    if known:
        message = f"skipped {plural(len(known), 'file')} that the model has already learned"
        progress.note(f"{message}: {names}", message)
    return new
