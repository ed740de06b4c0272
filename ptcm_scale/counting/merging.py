"""Add up counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ptcm_scale.corpora import combine, with_counts
from ptcm_scale.counting.census import recounted
from ptcm_scale.counting.counted import Counted
from ptcm_scale.counting.kept_text import KeptText
from ptcm_scale.counting.matrices import count_type
from ptcm_scale.errors import PtcmError, option
from ptcm_scale.linalg import Rows, sums
from ptcm_scale.runtime import Run
from ptcm_scale.settings import COUNTING


def summed(parts: Sequence[Counted], total: Counted, run: Run) -> Counted:
    """`total`, whose vocabulary stays, with the sums of the parts' matrices, or their texts."""
    words = total.census.vocabulary
    names, dtype = [words.ids_of(part.census.vocabulary) for part in parts], count_type(words.counts)
    if total.is_compact:
        joined = KeptText.joined(zip((part.text for part in parts), names, strict=True), run.scratch)
        return replace(total, arrays=total.arrays | joined)
    parts = [part.expanded(run) for part in parts]

    def add(name: str) -> Rows:
        terms = [(part.matrix(name), ids) for part, ids in zip(parts, names, strict=True)]
        return sums.add(terms, words.size, dtype, run.pool, run.scratch)

    matrices = run.progress.track("merge", total.census.drifts, len(total.census.drifts))
    return total.with_matrices({name: add(name) for name in matrices})


def _check_alike(first: Counted, other: Counted) -> None:
    lists = {"stopwords": "stopword_list", "word_rho": "word_rho", "phrases": "phrase_rounds"}
    failure = f"cannot merge {first.arrays.origin} and {other.arrays.origin}"
    ours, theirs = (
        vars(c.census.settings) | {k: getattr(c.census, lists[k]) for k in lists} for c in (first, other)
    )
    for name in COUNTING:
        if ours[name] != theirs[name]:
            shown = (
                "different lists" if name in (*lists, "vocabulary") else f"{ours[name]} and {theirs[name]}"
            )
            raise PtcmError(f"{failure}: {option(name)} differs ({shown})")


def merge_counts(parts: Sequence[Counted], run: Run) -> Counted:
    if not parts:
        raise PtcmError("there are no counts to merge")
    for other in parts[1:]:
        _check_alike(parts[0], other)
    if len({part.census.tokenizer_version for part in parts}) > 1:
        run.progress.note(
            "these counts come from versions that split some words differently; "
            f"text that is counted with {option('vocabulary')} of earlier counts is split as they were"
        )
    seen = combine([part.seen for part in parts], run.pool, run.scratch)
    words = with_counts((word for part in parts for word in part.census.vocabulary.lexicon.words()), seen)
    census = parts[0].census.noting(
        [note for part in parts for note in part.census.notes] + run.progress.notes
    )
    census = replace(census, separate_rates=min(part.census.separate_rates for part in parts))
    kept = words.take(np.arange(words.size)[: census.settings.max_vocab])
    return summed(parts, recounted(census, kept, seen), run)
