"""Find phrases that name things: two content words that go together, with few function words between."""

from collections import Counter

import numpy as np

from ptcm_scale.corpora import EncodedCorpus, TokenizedText, combine, vocabulary
from ptcm_scale.counting.context_drift import ADJACENT
from ptcm_scale.counting.inverted_index import InvertedIndex
from ptcm_scale.counting.pair_counting import PairCounter, PairFilter, count_pairs
from ptcm_scale.kernels import RESET_ID
from ptcm_scale.linalg import Csr
from ptcm_scale.runtime import Run, slices

_MIN_NPMI = 0.5  # mutual information over -log p(phrase): 0 is chance, 1 is never apart
_MIN_BOUND_SHARE, _MIN_BOUND_PMI = (
    0.25,
    3,
)  # or so many of one word's uses are in it, as of bank in world bank
_MIN_FUNCTION_SHARE = 3e-4  # of the tokens
_DETERMINER_CANDIDATES = 5
_MAX_AFTER_DETERMINER, _MIN_EXPECTED = 0.3, 10  # a function word's share of what chance would give
_MAX_INNER_WORDS = 2
_IDS_PER_STEP = 1 << 22


def _adjacent(corpus: EncodedCorpus, min_count: int, run: Run) -> Csr:
    """Row w counts the words just before w."""
    counter = PairCounter(InvertedIndex(corpus, run.pool), ADJACENT, PairFilter(min_count))
    return count_pairs(counter, run).weighted.to_scipy(corpus.vocabulary_size)


def _function_words(corpus: EncodedCorpus, counts: np.ndarray, run: Run) -> np.ndarray:
    """Common words that hardly ever follow the determiner, which is the very common word before the rarest.

    So "world" and "united" are none, however common, and no list for the language is needed.
    """
    common = int(np.count_nonzero(counts >= _MIN_FUNCTION_SHARE * counts.sum()))
    ids = (np.minimum(corpus.ids[span], common) for span in slices(len(corpus), _IDS_PER_STEP))
    before = _adjacent(EncodedCorpus(run.scratch.joined(ids, np.int32), common + 1), 1, run).toarray()
    candidates = before[:, : min(common, _DETERMINER_CANDIDATES)]
    is_function = np.zeros(len(counts) + 1, bool)
    if candidates.size:
        determiner = (candidates[-1] / np.maximum(candidates.sum(0), 1)).argmax()
        # What always follows one word, as york does new, has no chance to follow another.
        free = counts[:common] - np.delete(before[:common, :common], determiner, 1).max(1, initial=0)
        expected = free * counts[determiner] / counts.sum()
        is_function[:common] = (before[:common, determiner] < _MAX_AFTER_DETERMINER * expected) & (
            expected > _MIN_EXPECTED
        )
    return is_function


def _go_together(together: np.ndarray, first: np.ndarray, second: np.ndarray, total: int) -> np.ndarray:
    """From the counts of phrases, and of their first and last words."""
    pmi = np.log(together / first * (total / second))
    is_bound = (together >= _MIN_BOUND_SHARE * np.minimum(first, second)) & (pmi > _MIN_BOUND_PMI)
    return is_bound | (pmi > _MIN_NPMI * np.log(total / together))


def _content_stream(ids: np.ndarray, is_function: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tokens that are no function words, and their places."""
    places = np.flatnonzero(~is_function[ids])
    return ids[places], places


def find_phrases(tokens: TokenizedText, min_count: int, run: Run) -> list[list[str]]:
    seen = combine(tokens.frequency_tables, run.pool, run.scratch)
    common = vocabulary.commonest(seen, min_count, None, (), run.scratch)
    words, counts, total, size = common.words(), common.counts, int(seen.counts.sum()), common.size
    if not words:
        return []
    corpus = tokens.encoded(common, run.pool, run.scratch, keep_gaps=True)
    is_function, steps = _function_words(corpus, counts, run), slices(len(corpus), _IDS_PER_STEP)
    content = run.scratch.joined(
        (_content_stream(corpus.ids[span], is_function)[0] for span in steps), np.int32
    )
    pairs = _adjacent(EncodedCorpus(content, size + 1), min_count, run)[:size, :size].tocoo()
    likely = _go_together(pairs.data, counts[pairs.col], counts[pairs.row], total) & (pairs.col != pairs.row)
    keys = np.sort(pairs.col[likely].astype(np.int64) << 32 | pairs.row[likely])

    def phrases_in(span: slice) -> dict[tuple[int, ...], int]:
        """How often each likely pair has each run of function words between."""
        ids = corpus.ids[span.start : span.stop + _MAX_INNER_WORDS + 1]
        own, places = _content_stream(ids, is_function)
        pair, gaps = own[:-1].astype(np.int64) << 32 | own[1:], np.diff(places)
        found = (keys.take(np.searchsorted(keys, pair), mode="clip") == pair) & (gaps <= _MAX_INNER_WORDS + 1)
        found &= places[:-1] < span.stop - span.start
        lags = np.arange(_MAX_INNER_WORDS + 2)
        runs = np.where(
            lags <= gaps[found, None], ids.take(places[:-1][found, None] + lags, mode="clip"), RESET_ID
        )
        return Counter(map(tuple, runs.tolist()))

    together = Counter[tuple[int, ...]]()
    for found in run.pool.map(phrases_in, steps if len(keys) else []):
        together.update(found)
    frequent = {
        tuple(i for i in ids if i >= 0): times for ids, times in together.items() if times >= min_count
    }
    ends = (counts[[ids[end] for ids in frequent]] for end in (0, -1))
    chosen = _go_together(np.array(list(frequent.values())), next(ends), next(ends), total)
    return sorted(
        [words[i] for i in ids] for ids, is_chosen in zip(frequent, chosen, strict=True) if is_chosen
    )
