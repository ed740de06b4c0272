"""Count the words of many texts, as a model would tokenize them."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ptcm_scale.corpora import RESET
from ptcm_scale.corpora.tokenize.spelling_variants import UNDECIDED_I
from ptcm_scale.corpora.tokenize.streaming import tokenize
from ptcm_scale.counting import phrases
from ptcm_scale.kernels import RESET_ID
from ptcm_scale.linalg import Csr, offsets_of
from ptcm_scale.model.lookup import WordLookup
from ptcm_scale.runtime import SERIAL, Progress, Run, Scratch

Text = str | Iterable[str]

_MIN_COMPILED_CHARACTERS = 1 << 14  # less is not worth loading the kernels for


def _compiled(texts: Sequence[str], lookup: WordLookup) -> tuple[list[str], np.ndarray, np.ndarray]:
    run, tokenizer = Run(SERIAL, Scratch(), Progress()), replace(lookup.tokenizer, boundary="document")
    text = RESET.join([text.encode(errors="replace") for text in texts]) + RESET
    tokens = phrases.apply(lookup.phrase_rounds, tokenize([text], tokenizer, run), run)[0]
    firsts = offsets_of([table.size for table in tokens.frequency_tables])
    ids = tokens.ids + np.repeat(*np.array([(firsts[table], size) for table, size in tokens.pieces]).T)
    is_word = tokens.ids >= 0
    words = [word for table in tokens.frequency_tables for word in table.words()]
    return words, ids[is_word], np.append(0, np.cumsum(is_word)[tokens.ids == RESET_ID])


def _in_python(texts: Sequence[Text], lookup: WordLookup) -> tuple[list[str], np.ndarray, np.ndarray]:
    numbers: dict[str, int] = {}
    rows = [
        [numbers.setdefault(token, len(numbers)) for token in itertools.chain(*lookup.records(text))]
        for text in texts
    ]
    return list(numbers), np.fromiter(itertools.chain(*rows), np.int64), offsets_of(list(map(len, rows)))


def count_words(texts: Sequence[Text], lookup: WordLookup) -> tuple[Csr, list[str]]:
    """A row of counts for each text. The columns are the vocabulary, and then the unseen words listed."""
    from scipy.sparse import csr_matrix

    strings = [text for text in texts if isinstance(text, str)] if lookup.splits_raw_text else []
    is_long = len(strings) == len(texts) and sum(map(len, strings)) >= _MIN_COMPILED_CHARACTERS
    words, ids, starts = _compiled(strings, lookup) if is_long else _in_python(texts, lookup)
    index, unseen, size = lookup.vocabulary.index, dict[str, int](), lookup.vocabulary.size

    def column(word: str) -> int:
        if not (is_long and word.isascii() and word.isprintable()):  # or it has its spelling already
            word = lookup.spelling(word.replace(UNDECIDED_I, "I") if is_long else word)
        return index[word] if word in index else unseen.setdefault(word, size + len(unseen))

    columns = np.array([index[word] if word in index else column(word) for word in words], np.int32)
    counts = csr_matrix(
        (np.ones(len(ids), np.float32), columns[ids], starts), (len(texts), size + len(unseen))
    )
    counts.sum_duplicates()
    return counts, list(unseen)
