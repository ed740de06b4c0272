"""Normalise the spelling of counted words, and dehyphenate words that were broken across lines."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ptcm_scale.corpora.tokenize.characters import UNSPACED
from ptcm_scale.corpora.tokenize.tokenizer import Tokenizer
from ptcm_scale.corpora.tokenize.vocabulary import with_counts
from ptcm_scale.corpora.tokenize.word_frequencies import WordFrequencies, encode
from ptcm_scale.linalg import offsets_of

# Common letters that need lower-casing and no more: ASCII, Latin, Cyrillic, Han and Hangul.
_SIMPLE = re.compile("[!-~À-ÖØ-öø-įıĴ-ľŁ-ňŊ-žЀ-џ一-鿿가-힣]+")


def _words_containing(frequencies: WordFrequencies, marked: np.ndarray) -> np.ndarray:
    """The indices of the words that contain a marked byte."""
    words = np.searchsorted(frequencies.offsets, np.flatnonzero(marked), "right") - 1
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
        if not tokenizer.stem and _SIMPLE.fullmatch(word):
            return word if tokenizer.keep_case else word.lower()
        return word if tokenizer.is_broken(word) else tokenizer.normalise(word)

    if tokenizer.stem:
        return _respell_words(frequencies, np.arange(frequencies.size), respell)
    return _respell_words(frequencies, _words_containing(frequencies, frequencies.text >= 0xC0), respell)


def _broken_words(frequencies: WordFrequencies) -> np.ndarray:
    return _words_containing(frequencies, frequencies.text <= ord("\r"))


def find_dehyphenations(
    frequency_tables: Sequence[WordFrequencies], tokenizer: Tokenizer, known: Sequence[WordFrequencies] = ()
) -> dict[str, str]:
    """Map each word broken across lines to its spelling, judged by counts in the text and in `known`."""
    candidates = (word for table in frequency_tables for word in table.take(_broken_words(table)).words())
    broken = set(filter(tokenizer.is_broken, candidates))
    counts = Counter[str]()
    for word in broken:  # a dry run, to collect the words whose counts are needed
        tokenizer.dehyphenate(word, lambda candidate: counts.setdefault(candidate, 0))
    for frequencies in (*frequency_tables, *known) if broken else ():
        found = with_counts(counts, frequencies)
        counts.update(dict(zip(found.words(), found.counts.tolist(), strict=True)))
    return {word: tokenizer.normalise(tokenizer.dehyphenate(word, counts.__getitem__)) for word in broken}


def apply_dehyphenations(frequencies: WordFrequencies, mends: Mapping[str, str]) -> WordFrequencies:
    if not mends:
        return frequencies
    return _respell_words(frequencies, _broken_words(frequencies), lambda word: mends.get(word, word))


def unspaced_share(frequency_tables: Sequence[WordFrequencies]) -> float:
    """The share of tokens that are one character of a script written without spaces."""
    unspaced = 0
    for part in (part for frequencies in frequency_tables for part in frequencies.parts()):
        some = part.take(np.flatnonzero(part.text[part.offsets[:-1]] >= 0xE0))
        word_counts = zip(some.words(), some.counts.tolist(), strict=True)
        unspaced += sum(count for word, count in word_counts if UNSPACED.match(word))
    return unspaced / max(1, sum(int(frequencies.counts.sum()) for frequencies in frequency_tables))
