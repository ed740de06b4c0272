"""Normalise the spelling of counted words, and settle what only the whole text can: hyphens and variants."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from ptcm_scale.corpora.tokenize.characters import UNSPACED
from ptcm_scale.corpora.tokenize.spelling_variants import commonest_spelling, may_vary
from ptcm_scale.corpora.tokenize.tokenizer import Tokenizer
from ptcm_scale.corpora.tokenize.vocabulary import with_counts
from ptcm_scale.corpora.tokenize.word_frequencies import WordFrequencies, encode
from ptcm_scale.linalg import offsets_of

# Common letters that need lower-casing and no more: ASCII, Latin, Cyrillic, Han and Hangul.
_SIMPLE = re.compile("[!-~À-ÖØ-öø-įıĴ-ľŁ-ňŊ-žЀ-џ一-鿿가-힣]+")


@cache
def _settled_pairs() -> np.ndarray:
    """Whether two bytes are a simple letter that is in lower case already."""
    settled = np.zeros(1 << 16, bool)
    for letter in filter(_SIMPLE.fullmatch, map(chr, range(0xC0, 0x460))):
        settled[int.from_bytes(letter.encode())] = letter == letter.lower()
    return settled


def _words_at(frequencies: WordFrequencies, places: np.ndarray) -> np.ndarray:
    """The indices of the words that contain the bytes at these rising places."""
    words = np.searchsorted(frequencies.offsets, places, "right") - 1
    return words[np.diff(words, prepend=-1) > 0]


def _respell_words(
    frequencies: WordFrequencies, chosen: np.ndarray, respell: Callable[[str], str]
) -> WordFrequencies:
    text, lengths = frequencies.text.tobytes(), np.diff(frequencies.offsets)
    starts, stops = frequencies.offsets[chosen].tolist(), frequencies.offsets[chosen + 1].tolist()
    pieces = [b""] * (2 * len(chosen) + 1)
    pieces[::2] = [text[a:b] for a, b in zip([0, *stops], [*starts, len(text)], strict=True)]
    words = (text[a:b].decode(errors="replace") for a, b in zip(starts, stops, strict=True))
    pieces[1::2] = [encode(respell(word)) for word in words]
    lengths[chosen] = list(map(len, pieces[1::2]))
    return WordFrequencies(np.frombuffer(b"".join(pieces), np.uint8), offsets_of(lengths), frequencies.counts)


def normalise_words(frequencies: WordFrequencies, tokenizer: Tokenizer) -> WordFrequencies:
    """Normalise each word that is not broken across lines. The scan has already lower-cased ASCII."""

    def respell(word: str) -> str:
        if not tokenizer.stem and "I" not in word and _SIMPLE.fullmatch(word):
            return word if tokenizer.keep_case else word.lower()
        return word if tokenizer.is_broken(word) else tokenizer.normalise_but_i(word)

    if tokenizer.stem:
        return _respell_words(frequencies, np.arange(frequencies.size), respell)
    text = frequencies.text
    places = np.flatnonzero((text >= 0xC0) | ((text - np.uint8(ord("A")) < 26) & (not tokenizer.keep_case)))
    pairs = text[places].astype(np.int32) << 8 | text.take(places + 1, mode="clip")
    return _respell_words(frequencies, _words_at(frequencies, places[~_settled_pairs()[pairs]]), respell)


def _doubtful_words(frequencies: WordFrequencies) -> np.ndarray:
    """Those that may be broken across lines, or have another spelling."""
    marked = np.flatnonzero(frequencies.text <= ord("\r"))
    return _words_at(
        frequencies, np.sort(np.concatenate([marked, may_vary(frequencies.text, frequencies.offsets)]))
    )


def find_respellings(
    frequency_tables: Sequence[WordFrequencies], tokenizer: Tokenizer, known: Sequence[WordFrequencies] = ()
) -> dict[str, str]:
    """Map words that are broken across lines, or are variants, to their spelling.

    It is judged by counts in the text and in `known`. Of two variants, one that is known stays.
    """
    doubtful = {word for table in frequency_tables for word in table.take(_doubtful_words(table)).words()}
    broken = set(filter(tokenizer.is_broken, doubtful))
    variants = doubtful - broken if tokenizer.merges_variants else set[str]()
    counts, earlier = Counter[str](), Counter[str]()
    for word in broken:  # a dry run, to collect the words whose counts are needed
        tokenizer.spelling(word, lambda candidate: counts.setdefault(candidate, 0))
    for word in variants:
        commonest_spelling(word, lambda candidate: counts.setdefault(candidate, 0))
    for total, tables in ((earlier, known), (counts, [*frequency_tables, *known])) if counts else ():
        for found in (with_counts(counts, frequencies) for frequencies in tables):
            total.update(dict(zip(found.words(), found.counts.tolist(), strict=True)))
    spellings = {word: tokenizer.spelling(word, counts.__getitem__) for word in broken}
    for word in variants:
        spellings[word] = commonest_spelling(word, lambda w: (earlier[w] << 40) + counts[w])
    return {word: spelling for word, spelling in spellings.items() if word != spelling}


def respelled(frequencies: WordFrequencies, spellings: Mapping[str, str]) -> WordFrequencies:
    if not spellings:
        return frequencies
    return _respell_words(frequencies, _doubtful_words(frequencies), lambda word: spellings.get(word, word))


def unspaced_share(frequency_tables: Sequence[WordFrequencies]) -> float:
    """The share of tokens that are one character of a script written without spaces."""
    unspaced = 0
    for part in (part for frequencies in frequency_tables for part in frequencies.parts()):
        some = part.take(np.flatnonzero(part.text[part.offsets[:-1]] >= 0xE0))
        word_counts = zip(some.words(), some.counts.tolist(), strict=True)
        unspaced += sum(count for word, count in word_counts if UNSPACED.match(word))
    return unspaced / max(1, sum(int(frequencies.counts.sum()) for frequencies in frequency_tables))
