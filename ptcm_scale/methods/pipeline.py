"""The one way from a text to a model, whatever its method: `learn`, and `refit` for stored counts."""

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
    with_thresholds,
)
from ptcm_scale.errors import PtcmError, option, refuse
from ptcm_scale.methods.base import TrainingContext
from ptcm_scale.methods.registry import METHODS, method_named, resolve
from ptcm_scale.methods.shrinking import SHRUNK, ShrunkState
from ptcm_scale.methods.state import CALIBRATION, IMPORTED, ModelState
from ptcm_scale.runtime import Progress, Run, flush_in_background
from ptcm_scale.settings import COUNTING, GivenSettings, Settings
from ptcm_scale.store import FORMAT_VERSION, Checkpoints, Destination, StoredData, folders


def rules_for(
    asked: GivenSettings, function: TokenizerFunction | None, progress: Progress
) -> NewVocabularyRules:
    settings = resolve(asked)
    if settings.tokenizer == "callable" and function is None:
        refuse("tokenizer", "callable", "one of words, whitespace, nltk, or in Python a function")
    asked = {**asked, "method": settings.method} if "method" in asked else asked
    method = method_named(settings.method)
    rules = NewVocabularyRules(
        asked, settings, settings.make_tokenizer(function), method.drops_common_words, progress
    )
    rules.corpus_info = with_thresholds(rules.corpus_info, method.keeps_m0)
    return rules


def rules_for_update(
    earlier: ModelState, function: TokenizerFunction | None, min_count: int | None
) -> UpdateVocabularyRules:
    earlier.cooccurrences.require_not_slim()
    from_one_use = method_named(earlier.corpus_info.settings.method).from_one_use
    return UpdateVocabularyRules(earlier.cooccurrences, function, min_count, from_one_use)


def learn(
    text: TextSource,
    rules: VocabularyRules,
    run: Run,
    history: TrainingContext,
    destination: Destination | None = None,
    slim: bool = False,
) -> ModelState:
    """With `history.earlier`, the text is added to that model."""
    method, earlier = method_named(rules.corpus_info.settings.method), history.earlier
    if method.sequential and run.workers:
        raise PtcmError(f"{option('method')} {method.name} learns token by token, so it cannot use a cluster")
    if history.watcher and not method.sequential:
        raise PtcmError("callback needs method='ptcm': the other methods have no order of learning")
    if destination is None:
        return fit(read_corpus(text, rules, run), run, history)

    def make(checkpoints: Checkpoints) -> StoredData:
        cooccurrences = read_corpus(text, rules, run, checkpoints)
        return fit(cooccurrences, run, history._replace(checkpoints=checkpoints)).stored(slim)

    onto = folders.checksum(earlier.corpus_info.vocabulary.counts) if earlier else ""
    # A finished update in place has changed its model, and must still be recognised.
    in_place = earlier and os.path.realpath(earlier.arrays.origin) == os.path.realpath(destination.path)
    fingerprint = run_fingerprint(text, rules, slim, None if in_place else onto)
    return open_state(destination.build("model", fingerprint, str(onto), run, make))


def fit(
    cooccurrences: CooccurrenceCounts, run: Run, history: TrainingContext = TrainingContext()
) -> ModelState:  # noqa: B008
    """With `history.earlier`, `counted` is the text that is added to it."""
    corpus_info, size = cooccurrences.corpus_info, cooccurrences.corpus_info.vocabulary.size
    method = method_named(corpus_info.settings.method)
    asked = resolve({**corpus_info.requested, "method": corpus_info.settings.method})
    if history.earlier:  # what was built on its vectors needs their length to stay
        dim = max(asked.dim, history.earlier.corpus_info.settings.dim)
    else:
        dim = asked.dim if "dim" in corpus_info.requested else method.dimensions(asked, corpus_info.tokens)
    settings = replace(
        corpus_info.settings, dim=min(dim, size)
    )  # an update keeps phi, whatever its preset says now
    settings = method.settled(settings, corpus_info.tokens) if asked.phi == "auto" else settings
    cooccurrences = replace(
        cooccurrences, corpus_info=replace(corpus_info, settings=settings), format_version=FORMAT_VERSION
    )
    earlier = history.earlier.cooccurrences if history.earlier else None
    if cooccurrences.index and (method.keeps_m0 or earlier):
        cooccurrences = count_corpus(cooccurrences, run, history.checkpoints, earlier)
        history = history._replace(added=cooccurrences)
    if history.earlier:
        parts, with_drift = [history.earlier.cooccurrences, cooccurrences], not history.earlier.sums_own_drift
        cooccurrences = summed(parts, replace(cooccurrences, index=None), run, with_drift)
    run.scratch.require(BYTES_PER_WORD * size, f"a vocabulary of {size:,} words")
    flush_in_background(cooccurrences.arrays.sources.values())
    state = method.fit(cooccurrences, run, history)
    if history.earlier and CALIBRATION in history.earlier.report:
        state.report[CALIBRATION] = history.earlier.report[CALIBRATION]
    return state


def refit(cooccurrences: CooccurrenceCounts, changes: GivenSettings, run: Run) -> ModelState:
    """A model from the same counts, with other settings for the step after counting."""
    cooccurrences.require_not_slim()
    corpus_info, before = cooccurrences.corpus_info, method_named(cooccurrences.corpus_info.settings.method)
    dropped = ("preset", *before.own_settings) if changes.get("method", before.name) != before.name else ()
    asked = {
        name: value for name, value in corpus_info.requested.items() if name not in (*dropped, "keep_counts")
    }
    asked |= {"method": before.name, **changes}
    settings = Settings.of(
        vars(resolve(asked)) | {name: getattr(corpus_info.settings, name) for name in COUNTING}
    )
    if (method := method_named(settings.method)).sequential:
        raise PtcmError(
            f"{option('method')} {settings.method} learns from the text in order, and cannot be derived from "
            f"counts: choose {' or '.join(name for name in sorted(METHODS) if not METHODS[name].sequential)}"
        )
    only_m0 = method.keeps_m0 and not settings.keep_counts
    cooccurrences.require_full_counts("deriving a model", ["drift"] if only_m0 else MATRICES)
    cooccurrences = cooccurrences.with_matrices()
    state = fit(
        replace(cooccurrences, corpus_info=replace(corpus_info, settings=settings, requested=asked)), run
    )
    return method.opened(
        pruned(state.cooccurrences, method.keeps_m0, run.scratch), state.arrays, state.report
    )


def open_state(stored: StoredData) -> ModelState:
    cooccurrences = CooccurrenceCounts.of(stored)
    if SHRUNK in stored.meta["fit"]:
        return ShrunkState(cooccurrences, stored.arrays.without(GROUPS), stored.meta["fit"])
    if (name := cooccurrences.corpus_info.settings.method) == IMPORTED:
        return ModelState(cooccurrences, stored.arrays.without(GROUPS))
    if name not in METHODS:
        raise PtcmError(f"{stored.arrays.origin}: its method, {name}, is not one that this program knows")
    return METHODS[name].opened(cooccurrences, stored.arrays.without(GROUPS), stored.meta["fit"])
