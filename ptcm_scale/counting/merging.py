"""Add up counts."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import DTypeLike

from ptcm_scale.corpora import Vocabulary, combine, with_counts
from ptcm_scale.counting.cooccurrence_counts import MATRICES, CooccurrenceCounts
from ptcm_scale.counting.pair_counting import count_type
from ptcm_scale.counting.vocabulary_rules import without_matrices
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.linalg import CsrRows, sums
from ptcm_scale.runtime import Run
from ptcm_scale.settings import COUNTING
from ptcm_scale.store import flattened


def renumbered(cooccurrences: CooccurrenceCounts, name: str, vocabulary: Vocabulary, run: Run) -> CsrRows:
    """One of the count matrices, in the ids of another vocabulary."""
    matrix, ids = cooccurrences.matrix(name), vocabulary.ids_of(cooccurrences.vocabulary)
    return sums.add([(matrix, ids)], vocabulary.size, matrix.data.dtype, run.pool, run.scratch)


def summed(
    parts: Sequence[CooccurrenceCounts], total: CooccurrenceCounts, run: Run, with_drift: bool = True
) -> CooccurrenceCounts:
    """A copy of `total` whose matrices are the sums of the parts', in its own vocabulary."""
    words = total.corpus_info.vocabulary
    drifts = [name for name in total.corpus_info.drifts if with_drift or name != "drift"]
    part_ids, dtype = [words.ids_of(part.vocabulary) for part in parts], count_type(words.counts)

    def add(matrices: Iterable[CsrRows], dtype: DTypeLike) -> CsrRows:
        return sums.add(list(zip(matrices, part_ids, strict=True)), words.size, dtype, run.pool, run.scratch)

    arrays = {"files": np.unique(np.vstack([part.files for part in parts]), axis=0)}
    for name in run.progress.track("merge", drifts, len(drifts)):
        arrays |= flattened(**{name: add((part.matrix(name) for part in parts), dtype)})
    for name in MATRICES:
        arrays[f"{name}.margins"] = margins = np.zeros((2, words.size))
        for part, ids in zip(parts, part_ids, strict=True):
            margins[:, ids[ids >= 0]] += part.margins(name)[:, ids >= 0]
    if with_drift and all(meetings := [part.meetings("drift") for part in parts]):
        arrays["drift.meetings"] = add(filter(None, meetings), np.uint16).data
    return replace(total, arrays=total.arrays.without(MATRICES) | arrays)


def _check_alike(first: CooccurrenceCounts, other: CooccurrenceCounts) -> None:
    lists = {"stopwords": "stopword_list", "word_rho": "word_rho", "phrases": "phrase_rounds"}
    failure = f"cannot merge {first.arrays.origin} and {other.arrays.origin}"
    ours = vars(first.settings) | {name: getattr(first.corpus_info, field) for name, field in lists.items()}
    theirs = vars(other.settings) | {name: getattr(other.corpus_info, field) for name, field in lists.items()}
    for name in COUNTING:
        if ours[name] != theirs[name]:
            is_list = name in (*lists, "vocabulary")
            shown = "different lists" if is_list else f"{ours[name]} and {theirs[name]}"
            raise PtcmError(f"{failure}: {option(name)} differs ({shown})")


def _check_disjoint(parts: Sequence[CooccurrenceCounts]) -> None:
    """No folder, object or file of text may be counted twice."""
    owners: dict[object, int] = {}
    for number, part in enumerate(parts):
        origin = part.arrays.origin
        folder = [(os.path.realpath(origin), part.corpus_info.tokens)] if os.path.isdir(origin) else []
        for mark in (id(part), *folder, *map(tuple, part.files.tolist())):
            if (first := owners.setdefault(mark, number)) != number:
                raise PtcmError(
                    f"cannot merge {parts[first].arrays.origin} and {origin}: "
                    "they were counted from the same text, which would count twice"
                )


def merge_counts(parts: Sequence[CooccurrenceCounts], run: Run) -> CooccurrenceCounts:
    if not parts:
        raise PtcmError("there are no counts to merge")
    for part in parts:
        part.require_full_counts("merging")
    _check_disjoint(parts)
    for other in parts[1:]:
        _check_alike(parts[0], other)
    if len({part.corpus_info.tokenizer_version for part in parts}) > 1:
        run.progress.note(
            "these counts come from versions that split some words differently; "
            f"text that is counted with {option('vocabulary')} of earlier counts is split as they were"
        )
    seen = combine([part.seen for part in parts], run.pool, run.scratch)
    words = with_counts((word for part in parts for word in part.vocabulary.frequencies.words()), seen)
    notes = {note: saved for part in parts for note, saved in part.corpus_info.notes.items()}
    corpus_info = replace(
        parts[0].corpus_info,
        notes=notes | run.progress.notes,
        settings=replace(parts[0].settings, keep_counts=True),
        separate_rates=min(part.corpus_info.separate_rates for part in parts),
    )
    kept = words.take(np.arange(words.size)[: corpus_info.settings.max_vocab])
    tokens = sum(part.corpus_info.tokens for part in parts)
    return summed(parts, without_matrices(corpus_info, kept, seen, tokens), run)
