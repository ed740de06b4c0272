"""Share the inputs out in parts that can be tokenized on different machines."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ptcm_scale.corpora import archives, decoding
from ptcm_scale.corpora.inputs import Input
from ptcm_scale.corpora.markup import unfinished_from
from ptcm_scale.corpora.reader import Reader, ReadingOptions
from ptcm_scale.corpora.tokenize.chunks import last_cut
from ptcm_scale.corpora.tokenize.rules import Tokenizer
from ptcm_scale.corpora.tokenize.stream import tokenize
from ptcm_scale.corpora.tokenize.tokens import Tokens
from ptcm_scale.errors import PtcmError
from ptcm_scale.runtime import Progress, Run

_SEARCHED = 1 << 16  # bytes, for a place to cut


class Part(NamedTuple):
    inputs: list[Input]
    span: tuple[int, int] | None = None  # the bytes to read, if it is a stretch of one plain file


def _stretches(source: Input, size: int, tokenizer: Tokenizer) -> Iterator[Part]:
    start, total = 0, source.size or 0
    with archives.reading(source.path), open(source.path, "rb") as file:
        for near in range(size, total - size // 2, size):
            file.seek(near)
            window = file.read(min(_SEARCHED, size // 2))
            if (cut := last_cut(window[: unfinished_from(window)], tokenizer)) > 0 and unfinished_from(
                window[:cut]
            ) == cut:
                yield Part([source], (start, near + cut))
                start = near + cut
    yield Part([source], (start, total))


def share_out(
    inputs: Sequence[Input], size: int, options: ReadingOptions, tokenizer: Tokenizer, progress: Progress
) -> list[Part]:
    """Parts of about `size` bytes, in order. Compressed and structured files are not split."""
    reader, room = Reader(options, b"", progress), 0
    parts: list[Part] = []
    for source in inputs:
        if source.is_pipe:
            raise PtcmError(
                f"{source.path}: a cluster cannot read a pipe; save it where the workers can open it"
            )
        if source.size is not None:
            source = source._replace(path=os.path.abspath(source.path))
        if (source.size or 0) > 1.5 * size and reader.is_plain_bytes(source):
            parts += _stretches(source, size, tokenizer)
            room = 0
            continue
        if room <= 0:
            parts.append(Part([]))
            room = size
        parts[-1].inputs.append(source)
        room -= size if source.size is None else source.size
    return parts


def tokenize_part(part: Part, options: ReadingOptions, tokenizer: Tokenizer, run: Run) -> tuple[Tokens, bool]:
    """Its tokens, and whether it held a structured file."""
    reader = Reader(options, tokenizer.between_records, run.progress)
    tokens = tokenize(
        _stretch(part, reader, options) if part.span else reader.read(part.inputs),
        tokenizer,
        run,
    )
    reader.markup.report(run.progress)
    return tokens, reader.structured


def _stretch(part: Part, reader: Reader, options: ReadingOptions) -> Iterator[bytes]:
    assert part.span
    (source,), (start, stop) = part.inputs, part.span

    def raw() -> Iterator[bytes]:
        with archives.reading(source.path), open(source.path, "rb") as file:
            if os.fstat(file.fileno()).st_size != source.size:
                raise PtcmError(f"{source.path}: a worker sees another file than the client does")
            file.seek(start)
            while block := file.read(min(archives.BLOCK_BYTES, stop - file.tell())):
                yield block

    yield from reader.running_text(
        decoding.to_utf8(raw(), source.path, options.encoding, reader.note), source.path
    )
    if stop == source.size:
        yield reader.separator
