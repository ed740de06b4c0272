"""Whatever the user passes as text: paths, raw strings, or lists of tokens."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ptcm_scale.corpora import python_inputs
from ptcm_scale.corpora.inputs import InputFile, find_inputs
from ptcm_scale.corpora.reader import InputReader, ReadingOptions
from ptcm_scale.corpora.tokenize.normalisation import find_respellings
from ptcm_scale.corpora.tokenize.sentences import SentenceSplitter
from ptcm_scale.corpora.tokenize.streaming import tokenize
from ptcm_scale.corpora.tokenize.tokenized_text import TokenizedText
from ptcm_scale.corpora.tokenize.tokenizer import Tokenizer
from ptcm_scale.corpora.tokenize.word_frequencies import WordFrequencies
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.runtime import PathLike, Progress, Run

Texts = Iterable[str] | Iterable[Mapping[str, object]]  # or a data frame
Source = PathLike | Iterable[PathLike] | Iterable[Iterable[str]]


class TextSource:
    """A corpus that is validated on construction and read once, by `tokens`."""

    def __init__(
        self, source: Source | None, texts: Texts | None, options: ReadingOptions, progress: Progress
    ) -> None:
        if (source is None) == (texts is None):
            raise PtcmError("pass either source (paths, or lists of tokens) or texts (raw strings)")
        self.options, self.name = options, "source" if texts is None else "texts"
        self.inputs: list[InputFile] = []
        note = progress.note
        self._records = None if texts is None else python_inputs.text_records(texts, options.field, note)
        self._lists: Iterable[Iterable[str]] | None = None
        if source is None:
            return
        python_inputs.check_source(given := [source] if isinstance(source, str | os.PathLike) else source)
        rest: Iterator[object] = iter(given)
        first = list(itertools.islice(rest, 1))
        if first and isinstance(first[0], str | os.PathLike):
            paths = [*first, *rest]
            self.inputs = find_inputs(paths, progress)
            self.name = ", ".join(map(str, paths[:3])).replace("\n", " ") + ", ..." * (len(paths) > 3)
            self.name = "standard input" if self.name == "-" else self.name
        else:
            self._lists = python_inputs.token_lists(itertools.chain(first, rest))

    def tokens(
        self,
        tokenizer: Tokenizer,
        run: Run,
        splitter: SentenceSplitter | None = None,
        known: Sequence[WordFrequencies] = (),
    ) -> TokenizedText:
        """Read and tokenize. `known` holds earlier word counts, which help to dehyphenate words."""
        sizes = [source.size for source in self.inputs]
        total_bytes = sum(filter(None, sizes)) if sizes and None not in sizes else None
        with run.progress.stage("read", total_bytes, "B"):
            if self._lists is not None:
                if tokenizer.stem or tokenizer.boundary not in ("none", "document"):
                    raise PtcmError(
                        f"lists of tokens are used as they are: {option('stem')} does not apply, "
                        f"and {option('boundary')} must be none or document"
                    )
                return replace(tokenize(self._lists, tokenizer, run), name=self.name)
            reader = InputReader(self.options, tokenizer.record_separator, run.progress, run.scratch)
            records = self._records
            pieces = reader.read(self.inputs) if records is None else reader.pieces(records, "texts")
            tokens = replace(tokenize(pieces, tokenizer, run, splitter), name=self.name)
            self.options.check_field_was_used(reader.structured or records is not None)
            reader.markup.report(run.progress)
            return tokens.respelled(find_respellings(tokens.frequency_tables, tokenizer, known))
