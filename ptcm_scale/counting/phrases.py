"""Join phrases into single words: new york becomes new_york.

The user's own come first. Then come those that are found in the text, and in a second round those found in
the joined text, such as new_york_city.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora import TokenizedText, WordFrequencies, WordTable
from ptcm_scale.counting.collocations import find_phrases
from ptcm_scale.kernels import ABSENT_ID
from ptcm_scale.linalg import offsets_of
from ptcm_scale.runtime import Run, Scratch

Phrases = list[list[str]]
Rule = Sequence[Phrases | int]  # for each round: its phrases, or the minimum count of those to find

FOUND_ROUNDS = 2
_MIN_COUNT = 10  # below this, chance gives any two rare words a high score


def _trie(phrases: list[tuple[int, ...]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `join_phrases` takes it. In order of length, and then sorted, a node's children lie together."""
    prefixes = sorted(
        {phrase[: n + 1] for phrase in phrases for n in range(len(phrase))}, key=lambda p: (len(p), p)
    )
    nodes, numbers = ({key: i for i, key in enumerate(keys)} for keys in ([(), *prefixes], phrases))
    indptr = offsets_of(np.bincount([nodes[prefix[:-1]] for prefix in prefixes], minlength=len(nodes)))
    return (
        indptr,
        np.array([prefix[-1] for prefix in prefixes]),
        np.array([numbers.get(prefix, -1) for prefix in prefixes]),
    )


def _join(tokens: TokenizedText, phrases: Phrases, scratch: Scratch) -> TokenizedText:
    number = {word: i for i, word in enumerate(sorted(set(itertools.chain(*phrases))))}
    trie, longest = (
        _trie([tuple(map(number.__getitem__, phrase)) for phrase in phrases]),
        max(map(len, phrases)),
    )
    table, names = WordTable.of(WordFrequencies.of(number)), WordFrequencies.of(map("_".join, phrases))
    frequency_tables, members = [], []
    for old in tokens.frequency_tables:
        *extended, numbers = scratch.spill(
            np.concatenate([old.text, names.text]),
            np.concatenate([old.offsets, names.offsets[1:] + len(old.text)]),
            np.zeros(old.size + names.size, np.int64),
            np.pad(table.find(old), (0, 2), constant_values=-1),  # for the two negative ids
        )
        frequency_tables.append(WordFrequencies(*extended))
        members.append(numbers)
    pieces = [piece for piece in tokens.pieces if piece[1]]
    starts, spool, overrun, joined = offsets_of([size for _, size in pieces]), scratch.spool(np.int32), 0, []
    for i, (source, _) in enumerate(pieces):
        stops = np.minimum(
            starts[i + 1 : i + longest + 1], starts[i + 1] + longest
        )  # a phrase may straddle pieces
        words = [
            members[own][tokens.ids[a:b]]
            for (own, _), a, b in zip(pieces[i : i + longest], starts[i:], stops, strict=False)
        ]
        ids, base = tokens.ids[starts[i] : starts[i + 1]].copy(), tokens.frequency_tables[source].size
        overrun = kernels.phrases.join_phrases(ids, np.concatenate(words), overrun, *trie, base)
        kernels.occurrences.tally(ids, frequency_tables[source].counts)
        spool.append(ids := ids[ids != ABSENT_ID])
        joined.append((source, len(ids)))
    return TokenizedText(spool.finish(), joined, frequency_tables)


def apply(rule: Rule, tokens: TokenizedText, run: Run) -> tuple[TokenizedText, list[Phrases]]:
    """The joined text, and the phrases of each round that had any."""
    rounds: list[Phrases] = []
    for given in rule:
        with run.progress.stage("phrases"):
            phrases = find_phrases(tokens, max(given, _MIN_COUNT), run) if isinstance(given, int) else given
            if not phrases:
                break
            tokens = _join(tokens, phrases, run.scratch)
            rounds.append(phrases)
    return tokens, rounds
