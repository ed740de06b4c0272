"""Which words a model keeps."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from ptcm_scale.corpora import languages
from ptcm_scale.corpora.errors import PtcmError, option
from ptcm_scale.corpora.interner import Interner
from ptcm_scale.corpora.job import Job
from ptcm_scale.corpora.lexicon import Lexicon
from ptcm_scale.corpora.sources import read_lines
from ptcm_scale.corpora.words import Tokenizer

BYTES_PER_WORD = 400  # a word in Python lists and dicts, and its place in the per-word arrays


class Vocabulary(NamedTuple):
    words: list[str]  # by falling count, ties by spelling
    counts: np.ndarray

    @classmethod
    def ranked(cls, words: list[str], counts: np.ndarray, most: int | None = None) -> "Vocabulary":
        order = np.array(sorted(range(len(words)), key=words.__getitem__), np.int64)
        order = order[counts[order] > 0]
        order = order[np.argsort(-counts[order], kind="stable")][:most]
        return cls([words[i] for i in order.tolist()], counts[order])


def _listed_lines(path: str, job: Job) -> list[str]:
    """A line that starts with "# " is a comment."""
    return [
        line.strip() for line in read_lines(path, job) if line.strip() and not line.lstrip().startswith("# ")
    ]


def read_vocabulary(path: str, job: Job) -> list[str]:
    """One word a line. A count may follow it."""
    return [re.sub(r"(?:\s+|(?<=\D)[,;])\d+$", "", line) for line in _listed_lines(path, job)]


def listed_stopwords(choice: str | tuple[str, ...], tokenizer: Tokenizer, job: Job) -> set[str]:
    """The stop words that don't depend on the corpus, both as given and as the tokenizer spells them."""
    if not isinstance(choice, str):
        words = list(choice)
    elif choice in ("auto", "none") or choice.startswith("top:"):
        words = []
    elif choice.startswith("file:"):
        entries = (entry for line in _listed_lines(choice[5:], job) for entry in line.split())
        words = [word for entry in entries for word in re.findall(r'[^,;"]+', entry) or [entry]]
    else:
        words = languages.stopwords(choice)
        words += [form for word in words for form in (word.capitalize(), word.upper()) if tokenizer.keep_case]
    return {form for word in words for form in (word, tokenizer.normalise(word))}


def how_many(seen: Lexicon, least: int) -> int:
    return sum(int(np.count_nonzero(part.counts >= least)) for part in seen.parts())


def commonest(seen: Lexicon, least: int, most: int | None, without: Collection[str], job: Job) -> Vocabulary:
    """Up to `most` of the words seen `least` times or more."""
    available = how_many(seen, least)
    size = min(available, available if most is None else most)
    job.require(BYTES_PER_WORD * size, f"a vocabulary of {size:,} words (see {option('min_count')})")
    wanted = size + len(without)
    if wanted < available:  # raise the bar, so that the mass of rare words never become strings
        top = np.zeros(0, np.int64)
        for part in seen.parts():
            top = np.sort(np.concatenate([top, part.counts]))[-wanted - 1 :]
        least = max(least, int(top[0]))
    best = Vocabulary([], np.zeros(0, np.int64))
    for part in seen.parts(max(1 << 19, size)):
        job.advance(0)
        part = part.take(np.flatnonzero(part.counts >= least))
        words = part.words()
        counts = np.where([word in without for word in words], 0, part.counts) if without else part.counts
        best = Vocabulary.ranked(best.words + words, np.concatenate([best.counts, counts]), size)
    return best


def with_counts(words: Iterable[str], seen: Lexicon) -> Vocabulary:
    """Those of `words` that were seen."""
    words = [word for word in dict.fromkeys(words) if word]
    table, counts = Interner.of(Lexicon.of(words)), np.zeros(len(words), np.int64)
    for part in seen.parts():
        found = table.find(part)
        counts[found[found >= 0]] = part.counts[found >= 0]
    return Vocabulary.ranked(words, counts)


def check_not_empty(vocabulary: Vocabulary, seen: Lexicon, min_count: int, name: str) -> None:
    if vocabulary.words:
        return
    if not seen.size:
        raise PtcmError(f"{name}: the input is empty, or holds no words")
    if seen.counts.max() < min_count:
        raise PtcmError(
            f"{name}: no word occurs {min_count} times, so {option('min_count')} leaves the vocabulary "
            f"empty; the commonest word's count is {seen.counts.max()}"
        )
    raise PtcmError(f"{name}: {option('stopwords')} or {option('vocabulary')} leaves the vocabulary empty")
