"""The one way from a text to a model, whatever its method: `learn`, and `refit` for stored counts."""

import os
from dataclasses import replace

from ptcm_scale.corpora import BYTES_PER_WORD, Text, TokenizerFunction
from ptcm_scale.counting import (
    GROUPS,
    MATRICES,
    Counted,
    FirstRules,
    Rules,
    UpdateRules,
    count_corpus,
    pruned,
    read_corpus,
    run_fingerprint,
    summed,
    with_thresholds,
)
from ptcm_scale.errors import PtcmError, option, refuse
from ptcm_scale.methods.fitted import CALIBRATION, IMPORTED, Fitted
from ptcm_scale.methods.protocol import History
from ptcm_scale.methods.shrinking import SHRUNK, Shrunk
from ptcm_scale.methods.table import METHODS, method_named, resolve
from ptcm_scale.runtime import Progress, Run, flush_in_background
from ptcm_scale.settings import COUNTING, Choices, Settings
from ptcm_scale.store import FORMAT_VERSION, Checkpoints, Destination, Stored, folders


def rules_for(asked: Choices, function: TokenizerFunction | None, progress: Progress) -> FirstRules:
    settings = resolve(asked)
    if settings.tokenizer == "callable" and function is None:
        refuse("tokenizer", "callable", "one of words, whitespace, nltk, or in Python a function")
    asked = {**asked, "method": settings.method} if "method" in asked else asked
    method = method_named(settings.method)
    rules = FirstRules(
        asked, settings, settings.make_tokenizer(function), method.drops_common_words, progress
    )
    rules.census = with_thresholds(rules.census, method.keeps_m0)
    return rules


def rules_for_update(
    earlier: Fitted, function: TokenizerFunction | None, min_count: int | None
) -> UpdateRules:
    earlier.counted.require_not_slim()
    from_one_use = method_named(earlier.census.settings.method).from_one_use
    return UpdateRules(earlier.counted, function, min_count, from_one_use)


def learn(
    text: Text,
    rules: Rules,
    run: Run,
    history: History,
    destination: Destination | None = None,
    slim: bool = False,
) -> Fitted:
    """With `history.earlier`, the text is added to that model."""
    method, earlier = method_named(rules.census.settings.method), history.earlier
    if method.sequential and run.workers:
        raise PtcmError(f"{option('method')} {method.name} learns token by token, so it cannot use a cluster")
    if history.watcher and not method.sequential:
        raise PtcmError("callback needs method='ptcm': the other methods have no order of learning")
    if destination is None:
        return fit(read_corpus(text, rules, run), run, history)

    def make(checkpoints: Checkpoints) -> Stored:
        counted = read_corpus(text, rules, run, checkpoints)
        return fit(counted, run, history._replace(checkpoints=checkpoints)).stored(slim)

    onto = folders.checksum(earlier.census.vocabulary.counts) if earlier else ""
    # A finished update in place has changed its model, and must still be recognised.
    in_place = earlier and os.path.realpath(earlier.arrays.origin) == os.path.realpath(destination.path)
    fingerprint = run_fingerprint(text, rules, slim, None if in_place else onto)
    return open_fitted(destination.build("model", fingerprint, str(onto), run, make))


def fit(counted: Counted, run: Run, history: History = History()) -> Fitted:  # noqa: B008
    """With `history.earlier`, `counted` is the text that is added to it."""
    census, size = counted.census, counted.census.vocabulary.size
    method, asked = (
        method_named(census.settings.method),
        resolve({**census.requested, "method": census.settings.method}),
    )
    if history.earlier:  # what was built on its vectors needs their length to stay
        dim = max(asked.dim, history.earlier.census.settings.dim)
    else:
        dim = asked.dim if "dim" in census.requested else method.dimensions(asked, census.tokens)
    settings = replace(
        census.settings, dim=min(dim, size)
    )  # an update keeps phi, whatever its preset says now
    settings = method.settled(settings, census.tokens) if asked.phi == "auto" else settings
    counted = replace(counted, census=replace(census, settings=settings), format_version=FORMAT_VERSION)
    earlier = history.earlier.counted if history.earlier else None
    if counted.index and (method.keeps_m0 or earlier):
        counted = count_corpus(counted, run, history.checkpoints, earlier)
        history = history._replace(added=counted)
    if history.earlier:
        parts, with_drift = [history.earlier.counted, counted], not history.earlier.sums_own_drift
        counted = summed(parts, replace(counted, index=None), run, with_drift)
    run.scratch.require(BYTES_PER_WORD * size, f"a vocabulary of {size:,} words")
    flush_in_background(counted.arrays.sources.values())
    fitted = method.fit(counted, run, history)
    if history.earlier and CALIBRATION in history.earlier.report:
        fitted.report[CALIBRATION] = history.earlier.report[CALIBRATION]
    return fitted


def refit(counted: Counted, changes: Choices, run: Run) -> Fitted:
    """A model from the same counts, with other settings for the step after counting."""
    counted.require_not_slim()
    census, before = counted.census, method_named(counted.census.settings.method)
    dropped = ("preset", *before.own_settings) if changes.get("method", before.name) != before.name else ()
    asked = {name: value for name, value in census.requested.items() if name not in (*dropped, "keep_counts")}
    asked |= {"method": before.name, **changes}
    settings = Settings.of(vars(resolve(asked)) | {name: getattr(census.settings, name) for name in COUNTING})
    if (method := method_named(settings.method)).sequential:
        raise PtcmError(
            f"{option('method')} {settings.method} learns from the text in order, and cannot be derived from "
            f"counts: choose {' or '.join(name for name in sorted(METHODS) if not METHODS[name].sequential)}"
        )
    only_m0 = method.keeps_m0 and not settings.keep_counts
    counted.require_full_counts("deriving a model", ["drift"] if only_m0 else MATRICES)
    counted = counted.with_matrices()
    fitted = fit(replace(counted, census=replace(census, settings=settings, requested=asked)), run)
    return method.opened(pruned(fitted.counted, method.keeps_m0, run.scratch), fitted.arrays, fitted.report)


def open_fitted(stored: Stored) -> Fitted:
    counted = Counted.of(stored)
    if SHRUNK in stored.meta["fit"]:
        return Shrunk(counted, stored.arrays.without(GROUPS), stored.meta["fit"])
    if (name := counted.census.settings.method) == IMPORTED:
        return Fitted(counted, stored.arrays.without(GROUPS))
    if name not in METHODS:
        raise PtcmError(f"{stored.arrays.origin}: its method, {name}, is not one that this program knows")
    return METHODS[name].opened(counted, stored.arrays.without(GROUPS), stored.meta["fit"])
