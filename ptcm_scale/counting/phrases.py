"""Find frequent pairs of high mutual information, and join them: new york becomes new_york.

A second round does the same to the joined text, which gives new_york_city.
"""

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora import TokenizedText, WordFrequencies, WordTable, combine, vocabulary
from ptcm_scale.counting.context_drift import ADJACENT
from ptcm_scale.counting.inverted_index import InvertedIndex
from ptcm_scale.counting.pair_counting import PairCounter, PairFilter, count_pairs
from ptcm_scale.kernels import ABSENT_ID
from ptcm_scale.linalg import offsets_of
from ptcm_scale.runtime import Run, Scratch

Pairs = list[list[str]]
Rule = int | list[Pairs]  # the minimum count of the pairs to find, or each round's pairs

_ROUNDS = 2
_MIN_COUNT = 10  # below this, chance gives any two rare words a high score
_MIN_NPMI = 0.5  # mutual information over -log p(pair): 0 is chance, 1 is never apart


def _find(tokens: TokenizedText, min_count: int, run: Run) -> Pairs:
    seen = combine(tokens.frequency_tables, run.pool, run.scratch)
    common = vocabulary.commonest(seen, min_count, None, (), run.scratch)
    words, counts = common.words(), common.counts
    corpus, total = tokens.encoded(common, run.pool, run.scratch, keep_gaps=True), seen.counts.sum()
    if not words:
        return []
    counter = PairCounter(InvertedIndex(corpus, run.pool), ADJACENT, PairFilter(min_count))
    after = count_pairs(counter, run).weighted
    frequent = np.flatnonzero(after.indices < len(words))
    frequent = frequent[frequent < after.indptr[len(words)]]
    first, second = after.indices[frequent], np.searchsorted(after.indptr, frequent, "right") - 1
    share = after.data[frequent].astype(np.float64) / total
    chosen = np.log(share / (counts[first] / total * counts[second] / total)) > -_MIN_NPMI * np.log(share)
    return sorted([words[a], words[b]] for a, b in zip(first[chosen], second[chosen], strict=True) if a != b)


def _join(tokens: TokenizedText, pairs: Pairs, scratch: Scratch) -> TokenizedText:
    words = sorted({word for pair in pairs for word in pair})
    number = {word: i for i, word in enumerate(words)}
    firsts, seconds = np.array([[number[word] for word in pair] for pair in pairs]).T.copy()
    indptr = offsets_of(np.bincount(firsts, minlength=len(words)))
    table = WordTable.of(WordFrequencies.of(words))
    names = WordFrequencies.of(map("_".join, pairs))
    frequency_tables, members = [], []
    for old in tokens.frequency_tables:
        *extended, numbers = scratch.spill(
            np.concatenate([old.text, names.text]),
            np.concatenate([old.offsets, names.offsets[1:] + len(old.text)]),
            np.zeros(old.size + names.size, np.int64),
            np.pad(table.find(old), (0, names.size), constant_values=-1),
        )
        frequency_tables.append(WordFrequencies(*extended))
        members.append(numbers)
    spool, pieces = scratch.spool(np.int32), [piece for piece in tokens.pieces if piece[1]]
    start, swallowed, joined = 0, False, []
    for (source, length), following in zip(pieces, [*pieces[1:], None], strict=True):
        ids, base = tokens.ids[start : start + length].copy(), tokens.frequency_tables[source].size
        start += length
        if swallowed:
            ids[0] = ABSENT_ID
        kernels.phrases.join_pairs(ids, members[source], indptr, seconds, base)
        swallowed = False
        if following and min(ids[-1], tokens.ids[start]) >= 0:  # a pair may straddle two pieces
            edge = np.array([0, 1], np.int32)
            both = np.array([members[source][ids[-1]], members[following[0]][tokens.ids[start]]], np.int32)
            kernels.phrases.join_pairs(edge, both, indptr, seconds, base)
            if swallowed := bool(edge[1] < 0):
                ids[-1] = edge[0]
        kernels.occurrences.tally(ids, frequency_tables[source].counts)
        spool.append(ids := ids[ids != ABSENT_ID])
        joined.append((source, len(ids)))
    return TokenizedText(spool.finish(), joined, frequency_tables)


def apply(rule: Rule, tokens: TokenizedText, run: Run) -> tuple[TokenizedText, list[Pairs]]:
    """The joined text, and the pairs of each round that had any."""
    rounds: list[Pairs] = []
    for number in range(_ROUNDS if isinstance(rule, int) else len(rule)):
        with run.progress.stage("phrases"):
            pairs = _find(tokens, max(rule, _MIN_COUNT), run) if isinstance(rule, int) else rule[number]
            if not pairs:
                break
            tokens = _join(tokens, pairs, run.scratch)
            rounds.append(pairs)
    return tokens, rounds
