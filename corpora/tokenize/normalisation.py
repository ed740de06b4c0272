"""Give the words of a lexicon their one spelling."""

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


def _holding(frequencies: WordFrequencies, marked: np.ndarray) -> np.ndarray:
    """The words that have one of the marked bytes."""
    words = np.searchsorted(frequencies.offsets, np.flatnonzero(marked), "right") - 1
    return words[np.diff(words, prepend=-1) > 0]


def _replaced(
    frequencies: WordFrequencies, chosen: np.ndarray, respell: Callable[[str], str]
) -> WordFrequencies:
    text, lengths = frequencies.text.tobytes(), np.diff(frequencies.offsets)
    starts, stops = frequencies.offsets[chosen].tolist(), frequencies.offsets[chosen + 1].tolist()
    pieces = [b""] * (2 * len(chosen) + 1)
    pieces[::2] = [text[a:b] for a, b in zip([0, *stops], [*starts, len(text)], strict=True)]
    pieces[1::2] = [
        encode(respell(text[a:b].decode(errors="replace"))) for a, b in zip(starts, stops, strict=True)
    ]
    lengths[chosen] = list(map(len, pieces[1::2]))
    return WordFrequencies(np.frombuffer(b"".join(pieces), np.uint8), offsets_of(lengths), frequencies.counts)


def normalised(frequencies: WordFrequencies, tokenizer: Tokenizer) -> WordFrequencies:
    """The scan has lower-cased ASCII, so most words need nothing more. Broken words wait for `mended`."""

    def respell(word: str) -> str:
        if not tokenizer.stem and _SIMPLE.fullmatch(word):
            return word if tokenizer.keep_case else word.lower()
        return word if tokenizer.is_broken(word) else tokenizer.normalise(word)

    return _replaced(
        frequencies,
        np.arange(frequencies.size) if tokenizer.stem else _holding(frequencies, frequencies.text >= 0xC0),
        respell,
    )


def _broken(frequencies: WordFrequencies) -> np.ndarray:
    return _holding(frequencies, frequencies.text <= ord("\r"))


def find_mends(
    frequency_tables: Sequence[WordFrequencies], tokenizer: Tokenizer, known: Sequence[WordFrequencies] = ()
) -> dict[str, str]:
    """The spelling of each word that a line's end broke, going by the whole text and the `known` words."""
    broken = {
        word for frequencies in frequency_tables for word in frequencies.take(_broken(frequencies)).words()
    }
    broken, counts = set(filter(tokenizer.is_broken, broken)), Counter[str]()
    for word in broken:  # to learn which counts are wanted
        tokenizer.mend(word, lambda candidate: counts.setdefault(candidate, 0))
    for frequencies in (*frequency_tables, *known) if broken else ():
        found = with_counts(counts, frequencies)
        counts.update(dict(zip(found.words(), found.counts.tolist(), strict=True)))
    return {word: tokenizer.normalise(tokenizer.mend(word, counts.__getitem__)) for word in broken}


def mended(frequencies: WordFrequencies, mends: Mapping[str, str]) -> WordFrequencies:
    return (
        _replaced(frequencies, _broken(frequencies), lambda word: mends.get(word, word))
        if mends
        else frequencies
    )


def unspaced_share(frequency_tables: Sequence[WordFrequencies]) -> float:
    """Of the tokens: those that are one character of a script that is written without spaces."""
    unspaced = 0
    for part in (part for frequencies in frequency_tables for part in frequencies.parts()):
        some = part.take(np.flatnonzero(part.text[part.offsets[:-1]] >= 0xE0))
        unspaced += sum(
            n for word, n in zip(some.words(), some.counts.tolist(), strict=True) if UNSPACED.match(word)
        )
    return unspaced / max(1, sum(int(frequencies.counts.sum()) for frequencies in frequency_tables))
