"""Tokenize and encode a text on a Dask cluster."""

import operator
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ptcm_scale.corpora import (
    EncodedCorpus,
    Lexicon,
    Part,
    ReadingOptions,
    Text,
    Tokenizer,
    Tokens,
    find_mends,
    mended,
    share_out,
    tokenize_part,
)
from ptcm_scale.counting.census import Rules
from ptcm_scale.counting.counted import Counted
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.runtime import SERIAL, Notes, Run, Scratch, Workers, running

_SMALLEST_PART, _LARGEST_PART = 1 << 18, 1 << 27  # bytes of text


class _Read(NamedTuple):
    tokens: Tokens
    report: tuple[list[Lexicon], Notes, bool]  # its words, its notes, and whether it held fields


def _read(part: Part, options: ReadingOptions, tokenizer: Tokenizer) -> _Read:
    with running(1) as run:
        tokens, structured = tokenize_part(part, options, tokenizer, run)
    return _Read(tokens, (tokens.lexicons, run.progress.notes, structured))


def _encode(read: _Read, words: Lexicon, mends: Mapping[str, str]) -> np.ndarray:
    return read.tokens.with_mends(mends).encoded(words, SERIAL, Scratch()).ids


def encode_on_cluster(text: Text, rules: Rules, workers: Workers, run: Run) -> tuple[Counted, EncodedCorpus]:
    """The workers read the parts, and this machine chooses the vocabulary."""
    if not text.inputs:
        raise PtcmError(f"{text.name}: a cluster needs files that its workers can open")
    if rules.phrases:
        raise PtcmError(f"{option('phrases')} cannot be used on a cluster")
    submit, total = workers.submit, sum(source.size or 0 for source in text.inputs)
    part_bytes = min(_LARGEST_PART, max(_SMALLEST_PART, total // (4 * workers.threads)))
    parts = share_out(text.inputs, part_bytes, text.options, rules.tokenizer, run.progress)
    reads = [submit(_read, part=part, options=text.options, tokenizer=rules.tokenizer) for part in parts]
    reports = [submit(operator.attrgetter("report"), read) for read in reads]
    lexicons, structured = [], False
    for found, notes, held_fields in run.progress.track("read", map(workers.result, reports), len(reads)):
        lexicons += [Lexicon(*run.scratch.spill(*lexicon)) for lexicon in found]
        structured |= held_fields
        for note in notes.items():
            run.progress.note(*note)
    text.options.check_field_was_used(structured)
    with run.progress.stage("vocabulary"):
        mends = find_mends(lexicons, rules.tokenizer, rules.known)
        counted = rules.take([mended(lexicon, mends) for lexicon in lexicons], text.name, run)
    vocabulary = counted.census.vocabulary
    words, shared = map(workers.share, (vocabulary.lexicon, mends))
    pieces = workers.results(submit(_encode, read, words, shared) for read in reads)
    ids = run.scratch.joined(run.progress.track("gather", pieces, len(reads)), np.int32, lasting=True)
    return counted, EncodedCorpus(ids, vocabulary.size)
