"""Tokenize and encode a text on a Dask cluster."""

import operator
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ptcm_scale.corpora import (
    EncodedCorpus,
    InputPart,
    ReadingOptions,
    TextSource,
    TokenizedText,
    Tokenizer,
    WordFrequencies,
    find_respellings,
    respelled,
    share_out,
    tokenize_part,
)
from ptcm_scale.counting.cooccurrence_counts import CooccurrenceCounts
from ptcm_scale.counting.vocabulary_rules import VocabularyRules
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.runtime import SERIAL, DaskWorkers, Notes, Run, Scratch, running, worker_budget

_MIN_PART_BYTES, _MAX_PART_BYTES = 1 << 18, 1 << 27


class _TokenizedPart(NamedTuple):
    tokens: TokenizedText
    report: tuple[list[WordFrequencies], Notes, bool]  # its words, its notes, and whether it held fields


def _read(part: InputPart, options: ReadingOptions, tokenizer: Tokenizer) -> _TokenizedPart:
    with running(1, worker_budget()) as run:
        tokens, structured = tokenize_part(part, options, tokenizer, run)
    return _TokenizedPart(tokens, (tokens.frequency_tables, run.progress.notes, structured))


def _encode(read: _TokenizedPart, words: WordFrequencies, spellings: Mapping[str, str]) -> np.ndarray:
    return read.tokens.respelled(spellings).encoded(words, SERIAL, Scratch()).ids


def encode_on_cluster(
    text: TextSource, rules: VocabularyRules, workers: DaskWorkers, run: Run
) -> tuple[CooccurrenceCounts, EncodedCorpus]:
    """The workers read the parts, and this machine chooses the vocabulary."""
    if not text.inputs:
        raise PtcmError(f"{text.name}: a cluster needs files that its workers can open")
    if rules.phrases:
        raise PtcmError(f"{option('phrases')} and {option('phrase_list')} cannot be used on a cluster")
    submit, total = workers.submit, sum(source.size or 0 for source in text.inputs)
    part_bytes = min(_MAX_PART_BYTES, max(_MIN_PART_BYTES, total // (4 * workers.threads)))
    parts = share_out(text.inputs, part_bytes, text.options, rules.tokenizer, run.progress)
    reads = [submit(_read, part=part, options=text.options, tokenizer=rules.tokenizer) for part in parts]
    reports = [submit(operator.attrgetter("report"), read) for read in reads]
    frequency_tables, structured = [], False
    for found, notes, held_fields in run.progress.track("read", map(workers.result, reports), len(reads)):
        frequency_tables += [WordFrequencies(*run.scratch.spill(*frequencies)) for frequencies in found]
        structured |= held_fields
        for note in notes.items():
            run.progress.note(*note)
    text.options.check_field_was_used(structured)
    with run.progress.stage("vocabulary"):
        spellings = find_respellings(frequency_tables, rules.tokenizer, rules.known)
        frequency_tables = [respelled(frequencies, spellings) for frequencies in frequency_tables]
        cooccurrences = rules.take(frequency_tables, text.name, run)
    vocabulary = cooccurrences.vocabulary
    words, shared = map(workers.share, (vocabulary.frequencies, spellings))
    pieces = workers.results(submit(_encode, read, words, shared) for read in reads)
    ids = run.scratch.joined(run.progress.track("gather", pieces, len(reads)), np.int32, lasting=True)
    return cooccurrences, EncodedCorpus(ids, vocabulary.size)
