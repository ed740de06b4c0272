"""The way from a text to its counts: `tokenize_text`, then `count_tokens`."""

from dataclasses import replace

import numpy as np

from ptcm_scale.corpora import Lexicon, Text, Tokens
from ptcm_scale.counting import phrases
from ptcm_scale.counting.census import Rules, keeps_text
from ptcm_scale.counting.cluster import RemoteTokens
from ptcm_scale.counting.counted import Counted
from ptcm_scale.counting.kept_text import STEP, KeptText
from ptcm_scale.counting.matrices import count_stream
from ptcm_scale.runtime import Cluster, Run, Scratch, Workers, slices
from ptcm_scale.store import NO_CHECKPOINTS, Arrays, Checkpoints, Stored, flattened


def tokenize_text(
    text: Text,
    rules: Rules,
    run: Run,
    client: Cluster = None,
    checkpoints: Checkpoints = NO_CHECKPOINTS,
) -> Tokens | RemoteTokens:
    if client is not None:
        return RemoteTokens(Workers(client), text, rules.tokenizer)

    def read() -> Stored:
        tokens = text.tokens(rules.tokenizer, run, known=rules.known)
        lexicons = flattened(**{str(number): lexicon for number, lexicon in enumerate(tokens.lexicons)})
        meta = {"pieces": tokens.pieces, "lexicons": len(tokens.lexicons), "notes": run.progress.notes}
        meta["from_lists"] = tokens.from_lists
        return Stored("checkpoint", meta, Arrays(lexicons | {"ids": tokens.ids}))

    _, meta, arrays = checkpoints.once("tokens", read)
    for note in meta["notes"]:
        run.progress.note(note)
    lexicons = [arrays.group(str(number), Lexicon) for number in range(meta["lexicons"])]
    return Tokens(arrays["ids"], meta["pieces"], lexicons, meta["from_lists"], text.name)


def _noted(counted: Counted, notes: list[str]) -> Counted:
    return replace(counted, census=counted.census.noting(notes))


def _single_boundaries(stream: np.ndarray, scratch: Scratch) -> np.ndarray:
    """A sentence that also ends a paragraph or a file must drift the context only once."""

    def piece(span: slice) -> np.ndarray:
        ids = stream[span]
        return ids[(ids >= 0) | (np.append(stream[span.start - 1] if span.start else -1, ids[:-1]) >= 0)]

    return scratch.joined(map(piece, slices(len(stream), 1 << 22)), np.int32)


def count_tokens(
    tokens: Tokens | RemoteTokens, rules: Rules, run: Run, checkpoints: Checkpoints = NO_CHECKPOINTS
) -> Counted:
    if isinstance(tokens, RemoteTokens):
        count = tokens.count
        stored = checkpoints.once("counts", lambda: _noted(count(rules, run), run.progress.notes).stored())
        return replace(Counted.of(stored), workers=tokens.workers)
    joined, rounds = phrases.apply(rules.phrases, tokens, run)
    with run.progress.stage("vocabulary"):
        counted = rules.take(joined.lexicons, tokens.name, run)
        words = counted.census.vocabulary
        stream = joined.stream(words.lexicon, run.pool, run.scratch)
        stream = _single_boundaries(stream, run.scratch) if counted.census.settings.carry else stream
    from_lists = rules.census.from_lists if rules.census.tokens else tokens.from_lists
    pairs, longer = (rounds + [[], []])[:2]
    census = replace(counted.census, phrase_list=pairs, longer_phrase_list=longer, from_lists=from_lists)
    if keeps_text(rules, census, run.scratch):
        with run.progress.stage("vocabulary"):
            kept = KeptText.arrays_of(map(stream.__getitem__, slices(len(stream), STEP)), run.scratch)
        return _noted(replace(counted, census=census, arrays=counted.arrays | kept), run.progress.notes)
    matrices = count_stream(stream, words.counts, census.drifts, run, checkpoints)
    return _noted(replace(counted, census=census, stream=stream).with_matrices(matrices), run.progress.notes)
