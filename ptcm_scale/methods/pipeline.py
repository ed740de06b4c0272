"""Train a model by any method: `learn` from a text, or `refit` from stored counts."""

import os
from dataclasses import replace

from ptcm_scale.corpora import BYTES_PER_WORD, TextSource, TokenizerFunction
from ptcm_scale.counting import (
    GROUPS,
    MATRICES,
    CooccurrenceCounts,
    NewVocabularyRules,
    UpdateVocabularyRules,
    VocabularyRules,
    count_corpus,
    pruned,
    read_corpus,
    run_fingerprint,
    summed,
    with_pair_min_counts,
)
from ptcm_scale.errors import PtcmError, option, refuse
from ptcm_scale.methods.base import TrainingContext
from ptcm_scale.methods.registry import METHODS, method_named, resolve
from ptcm_scale.methods.shrinking import SHRUNK, ShrunkState
from ptcm_scale.methods.state import CALIBRATION, IMPORTED, ModelState
from ptcm_scale.runtime import Progress, Run, flush_in_background
from ptcm_scale.settings import COUNTING, GivenSettings, Settings
from ptcm_scale.store import FORMAT_VERSION, Checkpoints, Destination, StoredData, folders

_NEW_MODEL = TrainingContext()


def rules_for(
    requested: GivenSettings, function: TokenizerFunction | None, progress: Progress
) -> NewVocabularyRules:
    settings = resolve(requested)
    if settings.tokenizer == "callable" and function is None:
        refuse("tokenizer", "callable", "one of words, whitespace, nltk, or in Python a function")
    requested = {**requested, "method": settings.method} if "method" in requested else requested
    method = method_named(settings.method)
    tokenizer = settings.make_tokenizer(function)
    rules = NewVocabularyRules(requested, settings, tokenizer, method.drops_common_words, progress)
    rules.corpus_info = with_pair_min_counts(rules.corpus_info, method.keeps_m0)
    return rules


def rules_for_update(
    earlier: ModelState, function: TokenizerFunction | None, min_count: int | None
) -> UpdateVocabularyRules:
    earlier.cooccurrences.require_not_slim()
    method = method_named(earlier.settings.method)
    return UpdateVocabularyRules(earlier.cooccurrences, function, min_count, method.learns_from_one_use)


def learn(
    text: TextSource,
    rules: VocabularyRules,
    run: Run,
    training: TrainingContext,
    destination: Destination | None = None,
    slim: bool = False,
) -> ModelState:
    """Train a model on the text, or add the text to `training.earlier`."""
    method, earlier = method_named(rules.corpus_info.settings.method), training.earlier
    if method.sequential and run.workers:
        raise PtcmError(f"{option('method')} {method.name} learns token by token, so it cannot use a cluster")
    if training.hook and not method.sequential:
        raise PtcmError("callback needs method='ptcm': the other methods have no order of learning")
    if destination is None:
        return fit(read_corpus(text, rules, run), run, training)

    def make(checkpoints: Checkpoints) -> StoredData:
        counts = read_corpus(text, rules, run, checkpoints)
        return fit(counts, run, training._replace(checkpoints=checkpoints)).stored(slim)

    earlier_checksum = folders.checksum(earlier.vocabulary.counts) if earlier else ""
    # A finished update in place has changed its model, and must still be recognised.
    in_place = earlier and os.path.realpath(earlier.arrays.origin) == os.path.realpath(destination.path)
    fingerprint = run_fingerprint(text, rules, slim, None if in_place else earlier_checksum)
    return open_state(destination.build("model", fingerprint, str(earlier_checksum), run, make))


def fit(counts: CooccurrenceCounts, run: Run, training: TrainingContext = _NEW_MODEL) -> ModelState:
    """Fit a model to the counts, or add them to `training.earlier`."""
    corpus_info, size = counts.corpus_info, counts.size
    method, earlier = method_named(corpus_info.settings.method), training.earlier
    requested = resolve({**corpus_info.requested, "method": corpus_info.settings.method})
    if earlier:  # what was built on its vectors needs their length to stay
        dim = max(requested.dim, earlier.settings.dim)
    elif "dim" in corpus_info.requested:
        dim = requested.dim
    else:
        dim = method.dimensions(requested, corpus_info.tokens)
    # An update keeps phi, whatever its preset says now.
    settings = replace(corpus_info.settings, dim=min(dim, size))
    settings = method.with_auto_phi(settings, corpus_info.tokens) if requested.phi == "auto" else settings
    corpus_info = replace(corpus_info, settings=settings)
    counts = replace(counts, corpus_info=corpus_info, format_version=FORMAT_VERSION)
    if counts.index and (method.keeps_m0 or earlier):
        earlier_counts = earlier.cooccurrences if earlier else None
        counts = count_corpus(counts, run, training.checkpoints, earlier_counts)
        training = training._replace(added=counts)
    if earlier:
        parts, with_drift = [earlier.cooccurrences, counts], not earlier.sums_own_drift
        counts = summed(parts, replace(counts, index=None), run, with_drift)
    run.scratch.require(BYTES_PER_WORD * size, f"a vocabulary of {size:,} words")
    flush_in_background(counts.arrays.sources.values())
    state = method.fit(counts, run, training)
    if earlier and CALIBRATION in earlier.report:
        state.report[CALIBRATION] = earlier.report[CALIBRATION]
    return state


def refit(counts: CooccurrenceCounts, changes: GivenSettings, run: Run) -> ModelState:
    """A model from the same counts, with other settings for the step after counting."""
    counts.require_not_slim()
    corpus_info, before = counts.corpus_info, method_named(counts.settings.method)
    dropped = ("preset", *before.own_settings) if changes.get("method", before.name) != before.name else ()
    dropped = (*dropped, "keep_counts")
    requested = {name: value for name, value in corpus_info.requested.items() if name not in dropped}
    requested |= {"method": before.name, **changes}
    fixed = {name: getattr(corpus_info.settings, name) for name in COUNTING}
    settings = Settings.of(vars(resolve(requested)) | fixed)
    method = method_named(settings.method)
    if method.sequential:
        raise PtcmError(
            f"{option('method')} {settings.method} learns from the text in order, and cannot be derived from "
            f"counts: choose {' or '.join(name for name in sorted(METHODS) if not METHODS[name].sequential)}"
        )
    only_m0 = method.keeps_m0 and not settings.keep_counts
    counts.require_full_counts("deriving a model", ["drift"] if only_m0 else MATRICES)
    corpus_info = replace(corpus_info, settings=settings, requested=requested)
    state = fit(replace(counts.with_matrices(), corpus_info=corpus_info), run)
    kept = pruned(state.cooccurrences, method.keeps_m0, run.scratch)
    return method.open(kept, state.arrays, state.report)


def open_state(stored: StoredData) -> ModelState:
    counts = CooccurrenceCounts.of(stored)
    if SHRUNK in stored.meta["fit"]:
        return ShrunkState(counts, stored.arrays.without(GROUPS), stored.meta["fit"])
    if (name := counts.settings.method) == IMPORTED:
        return ModelState(counts, stored.arrays.without(GROUPS))
    if name not in METHODS:
        raise PtcmError(f"{stored.arrays.origin}: its method, {name}, is not one that this program knows")
    return METHODS[name].open(counts, stored.arrays.without(GROUPS), stored.meta["fit"])
