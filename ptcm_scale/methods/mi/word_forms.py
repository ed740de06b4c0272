"""Which words may be forms of one word, going by their spelling alone.

Two words are paired if they differ only in an ending (walks, walked), or if one adds a beginning to the
other (kind, unkind). What differs is the pair's rule. No list of affixes is used: a rule is one that
many pairs share.
"""

import re
import unicodedata
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora import WordFrequencies
from ptcm_scale.linalg import offsets_of

_MAX_WORDS, _MAX_RULES = 500_000, 20_000  # the commonest
_MAX_AFFIX_LETTERS, _MIN_STEM_LETTERS = 4, 3
_MAX_PARTNERS = 12  # the commonest words with a stem, to which each of its others is paired
_MIN_PAIRS_PER_RULE, _MAX_SHORT_LETTERS = 3, 5
_LETTER_CODES = 32  # the low bits that tell most letters of an alphabet apart
_DIGIT = re.compile(r"\d")
_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]")


def _pairs(letters: np.ndarray, offsets: np.ndarray, prefixes: bool) -> list[np.ndarray]:
    """The first words, the second words, a code for each rule, and for an ending the letter before it."""
    hashes = np.empty((2, len(offsets) - 1, _MAX_AFFIX_LETTERS + 1), np.uint64)
    initials = np.empty(hashes.shape[1:], np.uint32)
    min_stem = _MIN_STEM_LETTERS + prefixes
    kernels.word_forms.cut(letters, offsets, prefixes, min_stem, hashes[0], hashes[1], initials)
    stems, affixes = hashes.reshape(2, -1)
    cuts = np.flatnonzero(stems)
    # One plain sort, with each cut's number in the low bits, is several times faster than a stable one.
    keys = np.sort(stems[cuts] >> 24 << 24 | cuts.astype(np.uint64))
    cuts, stems = (keys & 0xFFFFFF).astype(np.int32), keys >> 24
    given = (stems, affixes[cuts], initials.ravel()[cuts], _MAX_PARTNERS, prefixes)
    found = np.empty((2, 0), np.int32)
    found = np.empty((2, kernels.word_forms.pair_up(*given, found)), np.int32)
    kernels.word_forms.pair_up(*given, found)
    first, second = cuts[found]
    codes = affixes[first] * np.uint64(3) + affixes[second] + np.uint64(prefixes)
    first, affix_letters = np.divmod(first, hashes.shape[2])
    last_letters = letters[offsets[first + 1] - affix_letters - 1] * (not prefixes)
    return [first, second // hashes.shape[2], codes, last_letters]


class WordForms(NamedTuple):
    """Pairs of words, in the order of their rules; and each Han character in a word, which is a morpheme."""

    first: np.ndarray
    second: np.ndarray
    rules: np.ndarray
    cases: np.ndarray  # a rule after one letter: -d is a past tense after e, and not after r
    is_short: np.ndarray  # either word is so short that chance gives it look-alikes
    character_words: np.ndarray
    characters: np.ndarray

    @classmethod
    def of(cls, frequencies: WordFrequencies) -> Self:
        words = frequencies.take(np.arange(min(frequencies.size, _MAX_WORDS))).words()
        # Decomposed, Korean syllables are letters like any others.
        spelled = ["" if _DIGIT.search(word) else unicodedata.normalize("NFD", word) for word in words]
        text, offsets = "".join(spelled), offsets_of(list(map(len, spelled)))
        letters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
        sides = [_pairs(letters, offsets, prefixes) for prefixes in (False, True)]
        first, second, codes, last_letters = map(np.concatenate, zip(*sides, strict=True))
        order = np.argsort(codes, kind="stable")
        sizes = np.unique_counts(codes).counts
        kept = sizes >= max(_MIN_PAIRS_PER_RULE, np.sort(sizes)[:-_MAX_RULES].max(initial=0) + 1)
        order = order[np.repeat(kept, sizes)]
        rules = np.repeat(np.arange(kept.sum(), dtype=np.int32), sizes[kept])
        places = np.array([match.start() for match in _HAN.finditer(text)], np.int64)
        owners = (np.searchsorted(offsets, places, "right") - 1).astype(np.int32)
        characters = np.unique(letters[places], return_inverse=True)[1].astype(np.int32)
        first, second, lengths = first[order], second[order], np.diff(offsets)
        cases = rules * _LETTER_CODES + (last_letters[order] % _LETTER_CODES).astype(np.int32)
        is_short = np.minimum(lengths[first], lengths[second]) <= _MAX_SHORT_LETTERS
        return cls(first, second, rules, cases, is_short, owners, characters)
