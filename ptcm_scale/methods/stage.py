"""The way from counts to a model, whatever its method: `fit`, and the rules that counting needs for it."""

from dataclasses import replace

from ptcm_scale.corpora import BYTES_PER_WORD, TokenizerFunction
from ptcm_scale.counting import GROUPS, Counted, FirstRules, Rules, UpdateRules, summed
from ptcm_scale.errors import PtcmError, option, refuse
from ptcm_scale.methods.fitted import CALIBRATION, IMPORTED, Fitted
from ptcm_scale.methods.protocol import History
from ptcm_scale.methods.shrinking import SHRUNK, Shrunk
from ptcm_scale.methods.steadying import steadied
from ptcm_scale.methods.table import METHODS, method_named, resolve
from ptcm_scale.runtime import Progress, Run, flush_in_background
from ptcm_scale.settings import COUNTING, Choices, Settings
from ptcm_scale.store import FORMAT_VERSION, Stored


def rules_for(
    asked: Choices, function: TokenizerFunction | None, progress: Progress, compact: bool = False
) -> FirstRules:
    """With `compact`, a large text may be kept in place of its counts."""
    settings = resolve(asked)
    if settings.tokenizer == "callable" and function is None:
        refuse("tokenizer", "callable", "one of words, whitespace, nltk, or in Python a function")
    asked = {**asked, "method": settings.method} if "method" in asked else asked
    method = method_named(settings.method)
    rules = FirstRules(
        asked, settings, settings.make_tokenizer(function), method.drops_common_words, progress
    )
    rules.may_keep_text = compact and method.reads_text
    return rules


def rules_for_update(
    earlier: Fitted, function: TokenizerFunction | None, min_count: int | None
) -> UpdateRules:
    earlier.counted.require_full()
    from_one_use = method_named(earlier.census.settings.method).from_one_use
    return UpdateRules(earlier.counted, function, min_count, from_one_use)


def check_use(rules: Rules, on_cluster: bool, watched: bool = False) -> None:
    """Fail before the text is read."""
    method = method_named(rules.census.settings.method)
    if method.sequential and on_cluster:
        raise PtcmError(f"{option('method')} {method.name} learns token by token, so it cannot use a cluster")
    if watched and not method.sequential:
        raise PtcmError("callback needs method='ptcm': the other methods have no order of learning")


def fit(counted: Counted, run: Run, history: History = History()) -> Fitted:  # noqa: B008
    """With `history.earlier`, `counted` is the text that is added to it."""
    counted.require_full()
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
    if history.earlier:
        counted = summed([history.earlier.counted, counted], counted, run)
    counted = counted if method.reads_text else counted.expanded(run)
    run.scratch.require(BYTES_PER_WORD * size, f"a vocabulary of {size:,} words")
    flush_in_background(counted.arrays.sources.values())
    fitted = method.fit(counted, run, history)
    if history.earlier and CALIBRATION in history.earlier.report:
        fitted.report[CALIBRATION] = history.earlier.report[CALIBRATION]
    if history.earlier is None or fitted.stored_vectors.shape[1] < history.earlier.stored_vectors.shape[1]:
        return fitted
    with run.progress.stage("steady"):
        vectors = steadied(fitted, history.earlier, run.pool, run.scratch)
    return fitted.revised(vectors, fitted.report)


def refit(counted: Counted, changes: Choices, run: Run) -> Fitted:
    """A model from the same counts, with other settings for the step after counting."""
    counted.require_full()
    census, before = counted.census, method_named(counted.census.settings.method)
    dropped = ("preset", *before.own_settings) if changes.get("method", before.name) != before.name else ()
    asked = {name: value for name, value in census.requested.items() if name not in dropped}
    asked |= {"method": before.name, **changes}
    settings = Settings.of(vars(resolve(asked)) | {name: getattr(census.settings, name) for name in COUNTING})
    if method_named(settings.method).sequential:
        raise PtcmError(
            f"{option('method')} {settings.method} learns from the text in order, and cannot be derived from "
            f"counts: choose {' or '.join(name for name in sorted(METHODS) if not METHODS[name].sequential)}"
        )
    return fit(replace(counted, census=replace(census, settings=settings, requested=asked)), run)


def open_fitted(stored: Stored) -> Fitted:
    counted = Counted.of(stored)
    if SHRUNK in stored.meta["fit"]:
        return Shrunk(counted, stored.arrays.without(GROUPS), stored.meta["fit"])
    if (name := counted.census.settings.method) == IMPORTED:
        return Fitted(counted, stored.arrays.without(GROUPS))
    if name not in METHODS:
        raise PtcmError(f"{stored.arrays.origin}: its method, {name}, is not one that this program knows")
    return METHODS[name].opened(counted, stored.arrays.without(GROUPS), stored.meta["fit"])
