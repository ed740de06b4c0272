"""Words that a text may spell in two ways. The text's own counts say which spelling stands for both.

So the same letters in another language, as in Arabic or in Zoé, stay as they are.
"""

import re
import unicodedata
from collections.abc import Callable

import numpy as np

VARIANTS_VERSION = 4  # of the tokenizer
UNDECIDED_I = "\v"  # stands for a capital I until it is known to be i or ı. As white space, it is in no word.

_TO_PERSIAN, _TO_ARABIC = str.maketrans("يك", "یک"), str.maketrans("یک", "يك")
_TONES = "[\u0300\u0301\u0303\u0309\u0323]"
# Vietnamese has the tone mark on either vowel of a final oa, oe or uy.
_TONE_FIRST = re.compile(f"([a-zđ]{{0,3}}(?:o(?=.[ae])|u(?=.y)))({_TONES})(.)", re.IGNORECASE)
_TONE_LAST = re.compile(f"([a-zđ]{{0,3}}(?:o(?=[ae])|(?<!q)u(?=y)))(.)({_TONES})", re.IGNORECASE)
_MAX_ONSET_BYTES = 4
_ROMAN_NUMERAL = re.compile(f"[{UNDECIDED_I}vx]+")


def may_vary(text: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The places in some words' UTF-8 at which one may have another spelling, and a few more."""
    at = np.flatnonzero(text[:-1] >= 0xC3)
    lead, pair = text[at], text[at].astype(np.int32) << 8 | text[at + 1]
    toned = at[np.isin(lead, [0xC3, 0xC5, 0xE1])]
    words = np.searchsorted(offsets, toned, "right")
    rest = offsets[words] - (toned + 2 + (text[toned] == 0xE1))  # bytes, to the word's end
    is_last = (rest == 0) & np.isin(text[toned - 1], list(b"ouOU"))
    is_first = (rest == 1) & np.isin(text[offsets[words] - 1], list(b"aeyAEY"))
    persian = np.isin(pair, [int.from_bytes(letter.encode()) for letter in "يكیک"])
    return np.concatenate(
        [toned[(is_last | is_first) & (toned - offsets[words - 1] <= _MAX_ONSET_BYTES)], at[persian]]
    )


def _turkish(word: str, count: Callable[[str], int]) -> str:
    dotted, dotless = word.replace(UNDECIDED_I, "i"), word.replace(UNDECIDED_I, "ı")
    is_turkish = (count("bir") and count("bir") + count("ve") > count("the")) or re.search("[ığ]", word)
    if count(dotted) or (count(dotless) and (is_turkish or len(word) > 2)):
        return max(dotted, dotless, key=count)
    return dotless if is_turkish and not _ROMAN_NUMERAL.fullmatch(word) else dotted


def commonest_spelling(word: str, count: Callable[[str], int]) -> str:
    if UNDECIDED_I in word:
        return _turkish(word, count)
    if word.isascii():
        return word
    if (persian := word.translate(_TO_PERSIAN)) != (arabic := word.translate(_TO_ARABIC)):
        best = max(persian, arabic, key=count)
    elif len(word) < 6 and (
        match := _TONE_FIRST.fullmatch(apart := unicodedata.normalize("NFD", word))
        or _TONE_LAST.fullmatch(apart)
    ):
        vowel, tone = sorted(match.groups()[1:])
        best = max(
            (unicodedata.normalize("NFC", match[1] + end) for end in (tone + vowel, vowel + tone)), key=count
        )
    else:
        return word
    return best if count(best) else word
