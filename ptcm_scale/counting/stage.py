"""The one way from a text to its counts: `read_corpus`, then `count_corpus`."""

from dataclasses import replace
from functools import partial

import numpy as np

from ptcm_scale.corpora import EncodedCorpus, Text, digests_of, not_yet_learned
from ptcm_scale.counting import phrases
from ptcm_scale.counting.census import Rules, UpdateRules
from ptcm_scale.counting.cluster import encode_on_cluster
from ptcm_scale.counting.counted import Counted
from ptcm_scale.counting.merging import renumbered
from ptcm_scale.runtime import Run, Scratch, slices
from ptcm_scale.settings import Settings
from ptcm_scale.store import NO_CHECKPOINTS, Checkpoints, Stored, fingerprint


def _single_boundaries(corpus: EncodedCorpus, scratch: Scratch) -> EncodedCorpus:
    """A sentence that also ends a paragraph or a file must drift the context only once."""

    def piece(span: slice) -> np.ndarray:
        ids, previous = corpus.ids[span], corpus.ids[span.start - 1] if span.start else -1
        return ids[(ids >= 0) | (np.append(previous, ids[:-1]) >= 0)]

    return replace(corpus, ids=scratch.joined(map(piece, slices(len(corpus), 1 << 22)), np.int32, True))


def _encode_here(text: Text, rules: Rules, run: Run) -> tuple[Counted, EncodedCorpus]:
    tokens = text.tokens(rules.tokenizer, run, known=rules.known)
    joined, rounds = phrases.apply(rules.phrases, tokens, run)
    with run.progress.stage("vocabulary"):
        counted = rules.take(joined.lexicons, tokens.name, run)
        corpus = joined.encoded(counted.census.vocabulary.lexicon, run.pool, run.scratch)
    from_lists = rules.census.from_lists if rules.census.tokens else tokens.from_lists
    pairs, longer = (rounds + [[], []])[:2]
    census = replace(counted.census, phrase_list=pairs, longer_phrase_list=longer, from_lists=from_lists)
    return replace(counted, census=census), corpus


def _encode(text: Text, rules: Rules, run: Run) -> tuple[Counted, EncodedCorpus]:
    if rules.earlier:
        text.inputs = not_yet_learned(text.inputs, rules.earlier.files, text.options.field, run.progress)
    digests = run.pool.submit(partial(digests_of, field=text.options.field), text.inputs)
    counted, corpus = (
        encode_on_cluster(text, rules, run.workers, run) if run.workers else _encode_here(text, rules, run)
    )
    if counted.census.settings.carry:
        corpus = _single_boundaries(corpus, run.scratch)
    return replace(counted, arrays=counted.arrays | {"files": digests.result()}), corpus


def read_corpus(text: Text, rules: Rules, run: Run, checkpoints: Checkpoints = NO_CHECKPOINTS) -> Counted:
    """Counts that have the corpus and its margins, but no pairs yet."""

    def encode() -> Stored:
        counted, corpus = _encode(text, rules, run)
        kind, meta, arrays = counted.stored()
        return Stored(kind, meta | {"run_notes": run.progress.notes}, arrays | {"text": corpus.ids})

    encoded = checkpoints.once("corpus", encode)
    for note in encoded.meta["run_notes"].items():
        run.progress.note(*note)
    counted = Counted.of(encoded)
    census = replace(counted.census, notes=rules.census.notes | run.progress.notes)
    return replace(counted, census=census).reading(
        EncodedCorpus(encoded.arrays["text"], census.vocabulary.size), run
    )


def count_corpus(
    counted: Counted, run: Run, checkpoints: Checkpoints = NO_CHECKPOINTS, earlier: Counted | None = None
) -> Counted:
    """With its pairs. Those that `earlier` counts have are kept however seldom they meet here."""

    def count() -> Stored:
        census = counted.census
        known = {name: renumbered(earlier, name, census.vocabulary, run) for name in census.pruned if earlier}
        return counted.counting(run, known).stored()

    return replace(counted, arrays=Counted.of(checkpoints.once("counts", count)).arrays)


def run_fingerprint(text: Text, rules: Rules, *more: object) -> str | None:
    """A run is known by its inputs, its settings, what its side files held, and anything `more`."""
    census = rules.census
    choices = [vars(text.options), Settings.as_json(census.requested), census.tokenizer_version, *more]
    choices += [census.stopword_list, census.word_rho, census.settings.vocabulary]
    choices += [rules.min_count] if isinstance(rules, UpdateRules) else []
    return None if rules.tokenizer.function else fingerprint(text.inputs, choices)
