"""The one way from a text to its counts: `read_corpus`, then `count_corpus`."""

from dataclasses import replace
from functools import partial

import numpy as np

from ptcm_scale.corpora import EncodedCorpus, TextSource, digests_of, not_yet_learned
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


def _encode_here(
    text: TextSource, rules: VocabularyRules, run: Run
) -> tuple[CooccurrenceCounts, EncodedCorpus]:
    tokens = text.tokens(rules.tokenizer, run, known=rules.known)
    joined, rounds = phrases.apply(rules.phrases, tokens, run)
    with run.progress.stage("vocabulary"):
        cooccurrences = rules.take(joined.frequency_tables, tokens.name, run)
        corpus = joined.encoded(cooccurrences.corpus_info.vocabulary.frequencies, run.pool, run.scratch)
    from_lists = rules.corpus_info.from_lists if rules.corpus_info.tokens else tokens.from_lists
    pairs, longer = (rounds + [[], []])[:2]
    corpus_info = replace(
        cooccurrences.corpus_info, phrase_list=pairs, longer_phrase_list=longer, from_lists=from_lists
    )
    return replace(cooccurrences, corpus_info=corpus_info), corpus


def _encode(text: TextSource, rules: VocabularyRules, run: Run) -> tuple[CooccurrenceCounts, EncodedCorpus]:
    if rules.earlier:
        text.inputs = not_yet_learned(text.inputs, rules.earlier.files, text.options.field, run.progress)
    digests = run.pool.submit(partial(digests_of, field=text.options.field), text.inputs)
    cooccurrences, corpus = (
        encode_on_cluster(text, rules, run.workers, run) if run.workers else _encode_here(text, rules, run)
    )
    if cooccurrences.corpus_info.settings.carry:
        corpus = _single_boundaries(corpus, run.scratch)
    return replace(cooccurrences, arrays=cooccurrences.arrays | {"files": digests.result()}), corpus


def read_corpus(
    text: TextSource, rules: VocabularyRules, run: Run, checkpoints: Checkpoints = NO_CHECKPOINTS
) -> CooccurrenceCounts:
    """Counts that have the corpus and its margins, but no pairs yet."""

    def encode() -> StoredData:
        cooccurrences, corpus = _encode(text, rules, run)
        kind, meta, arrays = cooccurrences.stored()
        return StoredData(kind, meta | {"run_notes": run.progress.notes}, arrays | {"text": corpus.ids})

    encoded = checkpoints.once("corpus", encode)
    for note in encoded.meta["run_notes"].items():
        run.progress.note(*note)
    cooccurrences = CooccurrenceCounts.of(encoded)
    corpus_info = replace(cooccurrences.corpus_info, notes=rules.corpus_info.notes | run.progress.notes)
    return replace(cooccurrences, corpus_info=corpus_info).reading(
        EncodedCorpus(encoded.arrays["text"], corpus_info.vocabulary.size), run
    )


def count_corpus(
    cooccurrences: CooccurrenceCounts,
    run: Run,
    checkpoints: Checkpoints = NO_CHECKPOINTS,
    earlier: CooccurrenceCounts | None = None,
) -> CooccurrenceCounts:
    """With its pairs. Those that `earlier` counts have are kept however seldom they meet here."""

    def count() -> StoredData:
        corpus_info = cooccurrences.corpus_info
        known = {
            name: renumbered(earlier, name, corpus_info.vocabulary, run)
            for name in corpus_info.pruned
            if earlier
        }
        return cooccurrences.counting(run, known).stored()

    return replace(cooccurrences, arrays=CooccurrenceCounts.of(checkpoints.once("counts", count)).arrays)


def run_fingerprint(text: TextSource, rules: VocabularyRules, *more: object) -> str | None:
    """A run is known by its inputs, its settings, what its side files held, and anything `more`."""
    corpus_info = rules.corpus_info
    choices = [
        vars(text.options),
        Settings.as_json(corpus_info.requested),
        corpus_info.tokenizer_version,
        *more,
    ]
    choices += [corpus_info.stopword_list, corpus_info.word_rho, corpus_info.settings.vocabulary]
    choices += [rules.min_count] if isinstance(rules, UpdateVocabularyRules) else []
    return None if rules.tokenizer.function else fingerprint(text.inputs, choices)
