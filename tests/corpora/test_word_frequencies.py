"""Work that is done on words' bytes, against the same work on Python strings."""

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ptcm_scale.corpora.tokenize import vocabulary
from ptcm_scale.corpora.tokenize.word_frequencies import WordFrequencies
from ptcm_scale.corpora.tokenize.word_table import combine
from ptcm_scale.runtime.pool import Pool
from ptcm_scale.runtime.scratch import Scratch

# Few pieces, so that words often share long beginnings and endings.
PIECES = ["a", "b", "\0", "é", "中", "😀", "\uffff", "\ud800", "ing", "aaaaaaa", "a" * 23]
WORD = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)
COUNTED = st.dictionaries(WORD, st.integers(1, 4), max_size=40)


def lexicon_of(counted):
    return WordFrequencies.of(counted, np.array(list(counted.values()), np.int64))


def pairs_of(frequencies):
    return list(zip(frequencies.words(), frequencies.counts.tolist(), strict=True))


@given(st.lists(WORD, max_size=60))
def test_alphabetical_order_is_pythons(words):
    for start, part in enumerate(WordFrequencies.of(words).parts(30)):
        assert part.take(part.alphabetical()).words() == sorted(words[30 * start :][:30])


@given(COUNTED, st.integers(1, 3), st.none() | st.integers(0, 20), st.integers(0, 5))
def test_commonest_words_by_count_then_spelling(counted, least, most, dropped):
    without = {*list(counted)[:dropped], "", "absent"}
    wanted = [(word, count) for word, count in counted.items() if count >= least and word not in without]
    found = vocabulary.commonest(lexicon_of(counted), least, most, without, Scratch())
    assert pairs_of(found) == sorted(wanted, key=lambda pair: (-pair[1], pair[0]))[:most]


@given(st.lists(COUNTED, max_size=4))
def test_lexicons_add_up_alike_on_any_number_of_threads(parts):
    found = []
    for threads in (1, 3):
        with Pool(threads) as pool:
            found.append(pairs_of(combine([lexicon_of(part) for part in parts], pool, Scratch())))
    assert found[0] == found[1]
    assert sorted(found[0]) == sorted(sum(map(Counter, parts), Counter()).items())
