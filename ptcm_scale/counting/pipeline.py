"""The one way from a text to its counts: `read_corpus`, then `count_corpus`."""

from dataclasses import replace
from functools import partial

import numpy as np

from ptcm_scale.corpora import EncodedCorpus, TextSource, file_digests, skip_learned_files
from ptcm_scale.counting import phrases
from ptcm_scale.counting.cluster import encode_on_cluster
from ptcm_scale.counting.cooccurrence_counts import CooccurrenceCounts
from ptcm_scale.counting.merging import renumbered
from ptcm_scale.counting.vocabulary_rules import UpdateVocabularyRules, VocabularyRules
from ptcm_scale.runtime import Run, Scratch, slices
from ptcm_scale.settings import Settings
from ptcm_scale.store import NO_CHECKPOINTS, Checkpoints, StoredData, fingerprint


def _single_boundaries(corpus: EncodedCorpus, scratch: Scratch) -> EncodedCorpus:
    """A sentence that also ends a paragraph or a file must drift the context only once."""

    def piece(span: slice) -> np.ndarray:
        ids, previous = corpus.ids[span], corpus.ids[span.start - 1] if span.start else -1
        return ids[(ids >= 0) | (np.append(previous, ids[:-1]) >= 0)]

    return replace(corpus, ids=scratch.joined(map(piece, slices(len(corpus), 1 << 22)), np.int32, True))


def _encode_locally(
    text: TextSource, rules: VocabularyRules, run: Run
) -> tuple[CooccurrenceCounts, EncodedCorpus]:
    tokens = text.tokens(rules.tokenizer, run, known=rules.known)
    joined, rounds = phrases.apply(rules.phrases, tokens, run)
    with run.progress.stage("vocabulary"):
        counts = rules.take(joined.frequency_tables, tokens.name, run)
        corpus = joined.encoded(counts.vocabulary.frequencies, run.pool, run.scratch)
    from_lists = rules.corpus_info.from_lists if rules.corpus_info.tokens else tokens.from_lists
    first, longer = [*rounds[bool(counts.settings.phrase_list) :], [], []][:2]
    corpus_info = replace(counts.corpus_info, from_lists=from_lists)
    corpus_info = replace(corpus_info, phrase_list=first, longer_phrase_list=longer)
    return replace(counts, corpus_info=corpus_info), corpus


def _encode(text: TextSource, rules: VocabularyRules, run: Run) -> tuple[CooccurrenceCounts, EncodedCorpus]:
    if rules.earlier:
        text.inputs = skip_learned_files(text.inputs, rules.earlier.files, text.options.field, run.progress)
    digests = run.pool.submit(partial(file_digests, field=text.options.field), text.inputs)
    if run.workers:
        counts, corpus = encode_on_cluster(text, rules, run.workers, run)
    else:
        counts, corpus = _encode_locally(text, rules, run)
    if counts.settings.carry:
        corpus = _single_boundaries(corpus, run.scratch)
    return replace(counts, arrays=counts.arrays | {"files": digests.result()}), corpus


def read_corpus(
    text: TextSource, rules: VocabularyRules, run: Run, checkpoints: Checkpoints = NO_CHECKPOINTS
) -> CooccurrenceCounts:
    """Counts that have the corpus and its margins, but no pairs yet."""

    def encode() -> StoredData:
        counts, corpus = _encode(text, rules, run)
        kind, meta, arrays = counts.stored()
        return StoredData(kind, meta | {"run_notes": run.progress.notes}, arrays | {"text": corpus.ids})

    encoded = checkpoints.once("corpus", encode)
    for note in encoded.meta["run_notes"].items():
        run.progress.note(*note)
    counts = CooccurrenceCounts.of(encoded)
    corpus_info = replace(counts.corpus_info, notes=rules.corpus_info.notes | run.progress.notes)
    corpus = EncodedCorpus(encoded.arrays["text"], counts.size)
    corpus = corpus.shared_with(run.workers, run.scratch) if run.workers else corpus
    return replace(counts, corpus_info=corpus_info).reading(corpus, run)


def count_corpus(
    counts: CooccurrenceCounts,
    run: Run,
    checkpoints: Checkpoints = NO_CHECKPOINTS,
    earlier: CooccurrenceCounts | None = None,
) -> CooccurrenceCounts:
    """Count the pairs of an indexed corpus. Pairs in `earlier` are kept however rare they are here."""

    def count() -> StoredData:
        words, pruned = counts.vocabulary, counts.corpus_info.pruned
        known = {name: renumbered(earlier, name, words, run) for name in pruned if earlier}
        return counts.counting(run, known).stored()

    return replace(counts, arrays=CooccurrenceCounts.of(checkpoints.once("counts", count)).arrays)


def run_fingerprint(text: TextSource, rules: VocabularyRules, *more: object) -> str | None:
    """A hash of a run's inputs, settings, word lists and `more`; None with a tokenizer function."""
    corpus_info = rules.corpus_info
    requested = Settings.as_json(corpus_info.requested)
    choices = [vars(text.options), requested, corpus_info.tokenizer_version, *more]
    choices += [corpus_info.stopword_list, corpus_info.word_rho, corpus_info.settings.vocabulary]
    choices += [corpus_info.settings.phrase_list]
    choices += [rules.min_count] if isinstance(rules, UpdateVocabularyRules) else []
    return None if rules.tokenizer.function else fingerprint(text.inputs, choices)
