"""Internal. text -> tokens -> counts -> model, a function an arrow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ptcm_scale import census, counting, phrases
from ptcm_scale.corpora import vocabulary
from ptcm_scale.corpora.errors import PtcmError, option
from ptcm_scale.corpora.interner import combine
from ptcm_scale.corpora.job import Job
from ptcm_scale.corpora.lexicon import Lexicon
from ptcm_scale.corpora.text import Text
from ptcm_scale.corpora.words import TOKENIZER_VERSION, Tokenizer
from ptcm_scale.drift import Drift
from ptcm_scale.methods import analytic, online, weighted
from ptcm_scale.record import MATRICES, Record
from ptcm_scale.rows import Rows
from ptcm_scale.settings import COUNTING, Settings, automatic_phi
from ptcm_scale.storage import Store
from ptcm_scale.workfolder import Checkpoints


class Run(NamedTuple):
    """How the work is done. None of it changes the result."""

    job: Job
    checkpoints: Checkpoints = Checkpoints()
    client: Any = None  # of a Dask cluster
    observer: online.Observer | None = None


def _with_notes(record: Record, job: Job) -> Record:
    return record.changed(notes=list(dict.fromkeys(record.meta["notes"] + job.notes)))


def _tokenize(
    text: Text,
    tokenizer: Tokenizer,
    choose: Callable[[Sequence[Lexicon]], Record],
    pairs: phrases.Rule,
    job: Job,
) -> Store:
    """The census, with the stream of ids among its arrays."""
    tokens = text.tokens(tokenizer)
    tokens, phrase_list = phrases.apply(pairs, tokens, job)
    with job.stage("vocabulary"):
        record = choose(tokens.lexicons)
        stream = tokens.stream(record.lexicon, job)
    from_lists = record.meta.get("from_lists", text.is_lists)
    record = record.changed({"stream": stream}, phrase_list=phrase_list, from_lists=from_lists)
    return _with_notes(record, job).store("checkpoint")


def count_stream(
    stream: np.ndarray, counts: np.ndarray, drifts: Mapping[str, Drift], run: Run
) -> dict[str, Rows]:
    job, dtype, size = run.job, counting.count_type(counts), len(counts)

    def count_shard(shard: slice) -> Store:
        matrices = counting.count_shard(stream, shard, size, drifts, dtype, job)
        return Record({"stop": shard.stop}, _arrays(matrices)).store("checkpoint")

    shards: list[Store] = []
    with job.stage("count", len(drifts) * len(stream)):
        # A resumed run may have another budget, so each shard says where it ended.
        while not shards or shards[-1].meta["stop"] < len(stream):
            shard = counting.next_shard(shards[-1].meta["stop"] if shards else 0, len(stream), job)
            shards.append(run.checkpoints.once(f"shard-{shard.start}", partial(count_shard, shard)))
    if len(shards) == 1:
        return {name: Rows.stored(shards[0].arrays, name) for name in drifts}
    same = np.arange(size, dtype=np.int32)
    return {
        name: counting.add([(Rows.stored(shard.arrays, name), same) for shard in shards], size, dtype, job)
        for name in drifts
    }


def _arrays(matrices: dict[str, Rows]) -> dict[str, np.ndarray]:
    return {key: array for name, matrix in matrices.items() for key, array in matrix.arrays(name).items()}


def _added(parts: Sequence[Record], total: Record, job: Job) -> Record:
    names = [counting.renaming(part.words, total.index) for part in parts]
    dtype = counting.count_type(total.counts)
    sums = {
        name: counting.add(
            [(p.matrix(name), ids) for p, ids in zip(parts, names, strict=True)], total.size, dtype, job
        )
        for name in MATRICES
    }
    return total.changed(_arrays(sums))


def _count(
    text: Text,
    tokenizer: Tokenizer,
    choose: Callable[[Sequence[Lexicon]], Record],
    pairs: phrases.Rule,
    run: Run,
) -> Record:
    if run.client is not None:
        from ptcm_scale import cluster

        if pairs:
            raise PtcmError(f"{option('phrases')} cannot be used on a cluster")

        def count_there() -> Store:
            record, matrices = cluster.count(text, tokenizer, choose, run.client, run.job)
            return _with_notes(record, run.job).changed(_arrays(matrices)).store("checkpoint")

        return Record(*run.checkpoints.once("counts", count_there)[1:])
    record = Record(
        *run.checkpoints.once("tokens", partial(_tokenize, text, tokenizer, choose, pairs, run.job))[1:]
    )
    return record.changed(_arrays(count_stream(record.arrays["stream"], record.counts, record.drifts, run)))


def count(text: Text, requested: Settings, tokenizer: Tokenizer, run: Run) -> Record:
    """Counts. Unless a cluster made them, the stream of ids is still among their arrays."""
    rules, settings = census.Census(requested, tokenizer, run.job), requested.with_defaults()

    def choose(lexicons: Sequence[Lexicon]) -> Record:
        return rules.take(combine(lexicons, run.job), text.name)

    return _count(text, tokenizer, choose, settings.min_count if settings.phrases else [], run)


def _resolved(counts: Record) -> Record:
    """Fill in the settings that depend on the size of the text."""
    asked, settings = counts.requested.with_defaults(), counts.settings
    settings = replace(settings, dim=min(asked.dim, counts.size), phi=asked.phi)
    if settings.phi == "auto" and settings.method == "ptcm":
        settings = replace(settings, phi=0.4, phi_decay=settings.phi_decay or online.AUTOMATIC_DECAY)
    elif settings.phi == "auto":
        settings = replace(settings, phi=automatic_phi(counts.meta["tokens"]))
    return counts.changed(settings=settings.as_dict())


def derive(counts: Record, job: Job) -> Record:
    counts.require_full()
    counts = _resolved(counts.counts_only())
    job.require(vocabulary.BYTES_PER_WORD * counts.size, f"a vocabulary of {counts.size:,} words")
    job.flush_in_background(counts.arrays.sources.values())
    return (weighted if counts.settings.method == "ptcm-mi" else analytic).derive(counts, job)


def rederive(counts: Record, changes: dict[str, Any], job: Job) -> Record:
    """A model from the same counts, with other settings for the step after counting."""
    changes = {name: value for name, value in changes.items() if value is not None}
    requested = replace(counts.requested, method=counts.settings.method)
    if changes.get("method", requested.method) != requested.method:
        requested = replace(requested, preset=None, spelling=None, keep=None, start=None, phi_decay=None)  # type: ignore[arg-type]
    requested = replace(requested, **changes)
    settings = requested.with_defaults()
    if settings.method == "ptcm":
        raise PtcmError(
            f"{option('method')} ptcm learns from the text in order, and cannot be derived from counts: "
            "choose ptcm-a or ptcm-mi"
        )
    settings = replace(settings, **{name: getattr(counts.settings, name) for name in COUNTING})
    return derive(counts.changed(requested=requested.as_dict(), settings=settings.as_dict()), job)


def _check_method(settings: Settings, run: Run) -> None:
    if settings.method == "ptcm" and run.client is not None:
        raise PtcmError(f"{option('method')} ptcm learns token by token, so it cannot use a cluster")
    if settings.method != "ptcm" and run.observer:
        raise PtcmError("callback needs method='ptcm': the other methods have no order of learning")


def _learn(counts: Record, stream: np.ndarray, earlier: Record | None, run: Run) -> Record:
    def counted_so_far(stop: int) -> Record:
        with run.job.again() as job:
            part = counts.changed(
                _arrays(count_stream(stream[:stop], counts.counts, counts.drifts, Run(job)))
            )
            return _added([earlier, part], counts, job) if earlier else part

    counts = _resolved(counts.counts_only())
    observer = run.observer and run.observer._replace(counted_so_far=counted_so_far)
    return online.learn(counts, stream, earlier, run.job, run.checkpoints, observer)


def train(text: Text, requested: Settings, tokenizer: Tokenizer, run: Run) -> Record:
    _check_method(requested.with_defaults(), run)
    counts = count(text, requested, tokenizer, run)
    if counts.settings.method == "ptcm":
        return _learn(counts, counts.arrays["stream"], None, run)
    return derive(counts, run.job)


def update(earlier: Record, text: Text, tokenizer: Tokenizer, run: Run) -> Record:
    _check_method(earlier.settings, run)
    seen = earlier.seen
    if earlier.meta["tokenizer_version"] != TOKENIZER_VERSION:
        run.job.note(f"{earlier.name} was tokenized by another version; some words may be split differently")

    def choose(lexicons: Sequence[Lexicon]) -> Record:
        if not any(lexicon.size for lexicon in lexicons):
            raise PtcmError(f"{text.name}: the input is empty, or holds no words")
        return census.extend(earlier, combine([seen, *lexicons], run.job), run.job)

    new = _count(text, tokenizer, choose, earlier.meta["phrase_list"], run)
    counts = _added([earlier, new], new, run.job)
    if counts.settings.method == "ptcm":
        return _learn(counts, new.arrays["stream"], earlier, run)
    return derive(counts, run.job)


def _check_alike(first: Record, other: Record) -> None:
    lists = {"stopwords": "stopword_list", "word_rho": "word_rho", "phrases": "phrase_list"}
    for name in COUNTING:
        ours, theirs = (
            r.meta[lists[name]] if name in lists else r.meta["settings"][name] for r in (first, other)
        )
        if ours != theirs:
            shown = "different lists" if name in (*lists, "vocabulary") else f"{ours} and {theirs}"
            raise PtcmError(f"cannot merge {first.name} and {other.name}: {option(name)} differs ({shown})")
    if first.meta["tokenizer_version"] != other.meta["tokenizer_version"]:
        raise PtcmError(f"cannot merge {first.name} and {other.name}: their tokenizer versions differ")


def merge(parts: Sequence[Record], job: Job) -> Record:
    if not parts:
        raise PtcmError("there are no counts to merge")
    for other in parts[1:]:
        _check_alike(parts[0], other)
    seen = combine([part.seen for part in parts], job)
    words = vocabulary.with_counts((word for part in parts for word in part.words), seen)
    total = census.word_arrays(words.take(np.arange(words.size)[: parts[0].settings.max_vocab]), seen)
    notes = list(dict.fromkeys(note for part in parts for note in part.meta["notes"]))
    return _added(
        parts, Record(parts[0].counts_only().meta | total.meta | {"notes": notes}, total.arrays), job
    )
