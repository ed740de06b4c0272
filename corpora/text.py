"""Whatever the user passes as text: paths, raw strings, or lists of tokens."""

import itertools
import os
from collections.abc import Iterable
from dataclasses import replace

from ptcm_scale.corpora.inputs import Input, find_inputs
from ptcm_scale.corpora.reader import Reader, ReadingOptions, join_records
from ptcm_scale.corpora.tokenize.rules import Tokenizer
from ptcm_scale.corpora.tokenize.sentences import Splitter
from ptcm_scale.corpora.tokenize.tokens import Tokens, from_lists, tokenize
from ptcm_scale.errors import PtcmError
from ptcm_scale.runtime import Note, PathLike, Run

Source = PathLike | Iterable[PathLike] | Iterable[Iterable[str]]


class Text:
    """Checked on construction, and read once, by `tokens`."""

    def __init__(
        self, source: Source | None, texts: Iterable[str] | None, options: ReadingOptions, note: Note
    ) -> None:
        if (source is None) == (texts is None):
            raise PtcmError("pass either source (paths, or lists of tokens) or texts (raw strings)")
        self.options = options
        self.inputs: list[Input] = []
        self._strings: Iterable[object] | None = None
        self._lists: Iterable[object] | None = None
        self.name = "source" if texts is None else "texts"
        given: object = source if texts is None else texts
        given = [given] if isinstance(given, str | os.PathLike) else given
        if not isinstance(given, Iterable) or isinstance(given, bytes):
            raise PtcmError(f"{self.name} cannot be a {type(given).__name__}")
        rest = iter(given)
        first = list(itertools.islice(rest, 1))
        if texts is not None:
            self._strings = itertools.chain(first, rest)
        elif first and isinstance(first[0], str | os.PathLike):
            paths = [*first, *rest]
            self.inputs = find_inputs(paths, note)
            self.name = ", ".join(map(str, paths[:3])).replace("\n", " ") + ", ..." * (len(paths) > 3)
            self.name = "standard input" if self.name == "-" else self.name
        else:
            self._lists = itertools.chain(first, rest)

    def tokens(self, tokenizer: Tokenizer, run: Run, splitter: Splitter | None = None) -> Tokens:
        return replace(self._read(tokenizer, run, splitter), name=self.name)

    def _read(self, tokenizer: Tokenizer, run: Run, splitter: Splitter | None) -> Tokens:
        sizes = [source.size for source in self.inputs]
        with run.progress.stage(
            "read", sum(filter(None, sizes)) if sizes and None not in sizes else None, "B"
        ):
            if self._lists is not None:
                return from_lists(self._lists, tokenizer, run.scratch, run.progress.note)
            if self._strings is not None:
                blocks = join_records(self._strings, tokenizer.between_records)
                return tokenize(blocks, tokenizer, run, splitter)
            reader = Reader(self.options, tokenizer.between_records, run.progress, run.scratch.folder)
            tokens = tokenize(reader.read(self.inputs), tokenizer, run, splitter)
            self.options.check_field_was_used(reader.structured)
            return tokens
