"""Split the inputs into parts that can be tokenized on different machines."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ptcm_scale.corpora import archives, decoding
from ptcm_scale.corpora.inputs import InputFile
from ptcm_scale.corpora.limits import with_word_ends
from ptcm_scale.corpora.markup import unclosed_markup_start
from ptcm_scale.corpora.reader import InputReader, ReadingOptions
from ptcm_scale.corpora.tokenize.chunks import last_cut
from ptcm_scale.corpora.tokenize.streaming import tokenize
from ptcm_scale.corpora.tokenize.tokenized_text import TokenizedText
from ptcm_scale.corpora.tokenize.tokenizer import Tokenizer
from ptcm_scale.errors import PtcmError
from ptcm_scale.runtime import Progress, Run

_CUT_SEARCH_BYTES = 1 << 16


class InputPart(NamedTuple):
    inputs: list[InputFile]
    span: tuple[int, int] | None = None  # the bytes to read, if the part is a range of one plain file


def _split_file(source: InputFile, size: int, tokenizer: Tokenizer) -> Iterator[InputPart]:
    start, total = 0, source.size or 0
    with archives.reading(source.path), open(source.path, "rb") as file:
        for near in range(size, total - size // 2, size):
            file.seek(near)
            window = file.read(min(_CUT_SEARCH_BYTES, size // 2))
            cut = last_cut(window[: unclosed_markup_start(window)], tokenizer)
            if cut > 0 and unclosed_markup_start(window[:cut]) == cut:
                yield InputPart([source], (start, near + cut))
                start = near + cut
    yield InputPart([source], (start, total))


def share_out(
    inputs: Sequence[InputFile], size: int, options: ReadingOptions, tokenizer: Tokenizer, progress: Progress
) -> list[InputPart]:
    """Group the inputs, in order, into parts of about `size` bytes. Only plain text files are split."""
    reader, room = InputReader(options, b"", progress), 0
    parts: list[InputPart] = []
    for source in inputs:
        if source.is_pipe:
            advice = "save it where the workers can open it"
            raise PtcmError(f"{source.path}: a cluster cannot read a pipe; {advice}")
        if source.size is not None:
            source = source._replace(path=os.path.abspath(source.path))
        if (source.size or 0) > 1.5 * size and reader.is_splittable(source):
            parts += _split_file(source, size, tokenizer)
            room = 0
            continue
        if room <= 0:
            parts.append(InputPart([]))
            room = size
        parts[-1].inputs.append(source)
        room -= size if source.size is None else source.size
    return parts


def tokenize_part(
    part: InputPart, options: ReadingOptions, tokenizer: Tokenizer, run: Run
) -> tuple[TokenizedText, bool]:
    """Return the part's tokens, and whether it held a file with fields."""
    reader = InputReader(options, tokenizer.record_separator, run.progress)
    pieces = _read_span(part, reader, options) if part.span else reader.read(part.inputs)
    tokens = tokenize(pieces, tokenizer, run)
    reader.markup.report(run.progress)
    return tokens, reader.structured


def _read_span(part: InputPart, reader: InputReader, options: ReadingOptions) -> Iterator[bytes]:
    assert part.span
    (source,), (start, stop) = part.inputs, part.span

    def raw() -> Iterator[bytes]:
        with archives.reading(source.path), open(source.path, "rb") as file:
            if os.fstat(file.fileno()).st_size != source.size:
                raise PtcmError(f"{source.path}: a worker sees another file than the client does")
            file.seek(start)
            while block := file.read(min(archives.BLOCK_BYTES, stop - file.tell())):
                yield block

    blocks = decoding.to_utf8(raw(), source.path, options.encoding, reader.note)
    yield from reader.running_text(with_word_ends(blocks, source.path), source.path)
    if stop == source.size:
        yield reader.separator
