"""Select the words that a model keeps."""

from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np

from ptcm_scale.corpora.tokenize.word_frequencies import WordFrequencies
from ptcm_scale.corpora.tokenize.word_table import WordTable
from ptcm_scale.errors import NoWordsError, option
from ptcm_scale.runtime import Scratch

BYTES_PER_WORD = 400  # a word in Python lists and dicts, and its place in the per-word arrays
_MAX_SCANS = 20


class Vocabulary:
    """The kept words, most frequent first. They become Python strings only on demand."""

    def __init__(self, frequencies: WordFrequencies) -> None:
        self.frequencies, self.counts, self.size = frequencies, frequencies.counts.view(), frequencies.size
        self.counts.flags.writeable = False  # the array is exposed to users
        self._scans = 0

    def __reduce__(self) -> tuple[type, tuple[WordFrequencies]]:
        return Vocabulary, (self.frequencies,)

    @cached_property
    def words(self) -> list[str]:
        return self.frequencies.words()

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words)}

    def __getitem__(self, word: int) -> str:
        if "words" in vars(self):
            return self.words[word]
        start, stop = self.frequencies.offsets[word : word + 2]
        return self.frequencies.text[start:stop].tobytes().decode("utf-8", "surrogatepass")

    def find(self, word: str) -> int | None:
        """A word's id. For the first few words, a scan is quicker than making the index."""
        self._scans += 1
        if self._scans > _MAX_SCANS or "index" in vars(self):
            return self.index.get(word)
        return self.frequencies.find(word)

    def count(self, word: str) -> int:
        return 0 if (found := self.find(word)) is None else int(self.counts[found])

    def ids_of(self, other: "Vocabulary") -> np.ndarray:
        """The id in this vocabulary of each word of `other`, or -1."""
        ids = (self.index.get(word, -1) for word in other.frequencies.words())
        return np.fromiter(ids, np.int32, other.size)


def ranked(words: WordFrequencies, max_words: int | None = None) -> WordFrequencies:
    """The words with a positive count, most frequent first, with ties in alphabetical order."""
    order = words.alphabetical()
    order = order[words.counts[order] > 0]
    return words.take(order[np.argsort(-words.counts[order], kind="stable")][:max_words])


def count_frequent_words(seen: WordFrequencies, min_count: int) -> int:
    return sum(int(np.count_nonzero(part.counts >= min_count)) for part in seen.parts())


def commonest(
    seen: WordFrequencies, min_count: int, max_words: int | None, excluded: Collection[str], scratch: Scratch
) -> WordFrequencies:
    """The `max_words` most frequent words that occur at least `min_count` times and are not excluded."""
    available = count_frequent_words(seen, min_count)
    size = min(available, available if max_words is None else max_words)
    scratch.require(BYTES_PER_WORD * size, f"a vocabulary of {size:,} words (see {option('min_count')})")
    wanted = size + len(excluded)
    if wanted < available:  # raise the threshold, so that the many rare words are never sorted
        top = np.zeros(0, np.int64)
        for part in seen.parts():
            top = np.sort(np.concatenate([top, part.counts]))[-wanted - 1 :]
        min_count = max(min_count, int(top[0]))
    best, unwanted = WordFrequencies.of([]), WordTable.of(WordFrequencies.of(filter(None, excluded)))
    for part in seen.parts(max(1 << 19, size)):
        part = part.take(np.flatnonzero(part.counts >= min_count))
        if excluded:
            part = part.take(np.flatnonzero(unwanted.find(part) < 0))
        best = ranked(WordFrequencies.joined([best, part]), size)
    return best


def with_counts(words: Iterable[str], seen: WordFrequencies) -> WordFrequencies:
    """The `words` that occur in `seen`, with their counts there, most frequent first."""
    wanted = WordFrequencies.of(word for word in dict.fromkeys(words) if word)
    table, counts = WordTable.of(wanted), np.zeros(wanted.size, np.int64)
    for part in seen.parts():
        found = table.find(part)
        np.add.at(counts, found[found >= 0], part.counts[found >= 0])
    return ranked(wanted._replace(counts=counts))


def check_not_empty(vocabulary: WordFrequencies, seen: WordFrequencies, min_count: int, name: str) -> None:
    if vocabulary.size:
        return
    if not seen.size:
        raise NoWordsError(f"{name}: the input is empty, or holds no words")
    if seen.counts.max() < min_count:
        raise NoWordsError(
            f"{name}: no word occurs {min_count} times, so {option('min_count')} leaves the vocabulary "
            f"empty; the commonest word's count is {seen.counts.max()}"
        )
    raise NoWordsError(f"{name}: {option('stopwords')} or {option('vocabulary')} leaves the vocabulary empty")
