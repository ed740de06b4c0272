"""Whatever the user passes as text: paths, raw strings, or lists of tokens."""

import itertools
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ptcm_scale.corpora.errors import PtcmError, option
from ptcm_scale.corpora.job import Job
from ptcm_scale.corpora.sources import Input, Reader, ReadingOptions, find_inputs, join_records
from ptcm_scale.corpora.words import Tokenizer

if TYPE_CHECKING:
    from ptcm_scale.corpora.sentences import Splitter
    from ptcm_scale.corpora.tokens import Tokens


class Text:
    """Checked on construction, and read once, by `tokens`."""

    def __init__(self, source: Any, texts: Any, options: ReadingOptions, job: Job) -> None:
        if (source is None) == (texts is None):
            raise PtcmError("pass either source (paths, or lists of tokens) or texts (raw strings)")
        self.options, self._job = options, job
        self.inputs: list[Input] = []
        self._strings: Iterable[str] | None = None
        self._lists: Iterable[Iterable[str]] | None = None
        self.name = "source" if texts is None else "texts"
        given = source if texts is None else texts
        given = [given] if isinstance(given, str | os.PathLike) else given
        if not isinstance(given, Iterable) or isinstance(given, bytes):
            raise PtcmError(f"{self.name} cannot be a {type(given).__name__}")
        rest = iter(given)
        first = list(itertools.islice(rest, 1))
        if texts is not None:
            self._strings = itertools.chain(first, rest)
        elif first and isinstance(first[0], str | os.PathLike):
            paths = [*first, *rest]
            self.inputs = find_inputs(paths, job)
            self.name = ", ".join(map(str, paths[:3])).replace("\n", " ") + ", ..." * (len(paths) > 3)
            self.name = "standard input" if self.name == "-" else self.name
        else:
            self._lists = itertools.chain(first, rest)

    @property
    def is_lists(self) -> bool:
        return self._lists is not None

    def tokens(self, tokenizer: Tokenizer, splitter: "Splitter | None" = None) -> "Tokens":
        from ptcm_scale.corpora.tokens import from_lists, tokenize

        job = self._job
        sizes = [source.size for source in self.inputs]
        with job.stage("read", sum(filter(None, sizes)) if sizes and None not in sizes else None, "B"):
            if self._lists is not None:
                if tokenizer.stem or tokenizer.boundary not in ("none", "document"):
                    raise PtcmError(
                        f"lists of tokens are used as they are: {option('stem')} does not apply, "
                        f"and {option('boundary')} must be none or document"
                    )
                return from_lists(self._lists, tokenizer.boundary != "none", job)
            if self._strings is not None:
                blocks = join_records(self._strings, tokenizer.between_records)
                return tokenize(blocks, tokenizer, job, splitter=splitter)
            reader = Reader(self.options, tokenizer.between_records, job)
            tokens = tokenize(reader.read(self.inputs), tokenizer, job, splitter=splitter)
            self.options.check_field_was_used(reader.structured)
            return tokens
