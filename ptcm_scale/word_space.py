"""The part of Model that is about words, their vectors and their neighbours."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ptcm_scale import similarity
from ptcm_scale.corpora.errors import PtcmError, import_extra
from ptcm_scale.corpora.job import Job
from ptcm_scale.guessing import Guesser
from ptcm_scale.lookup import Lookup, UnknownWordError
from ptcm_scale.operators import Operators
from ptcm_scale.record import Record
from ptcm_scale.scaling import unit
from ptcm_scale.settings import whole
from ptcm_scale.similarity import Ranking

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Query = str | np.ndarray | Iterable[str | np.ndarray | tuple[str, float]]

_SMOOTH_FREQUENCY = 1e-3  # in `embed`, a word of this frequency counts half


def _terms(query: Query | None, sign: int) -> list[tuple[Any, float]]:
    """Words and vectors with their weights. As in gensim, an item of a list may be (word, weight)."""
    if query is None:
        return []
    is_vector = isinstance(query, np.ndarray) and query.ndim == 1 and query.dtype.kind in "fiu"
    items: Iterable[Any] = (
        [query] if is_vector or isinstance(query, str) or not isinstance(query, Iterable) else query
    )
    return [item if isinstance(item, tuple) and len(item) == 2 else (item, sign) for item in items]


class WordSpace:
    def __init__(self, record: Record, tokenizer: Callable[[str], Iterable[str]] | None = None) -> None:
        self._record, self._lookup, self._operators = record, Lookup(record, tokenizer), Operators(record)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self._record, self._lookup.tokenizer.function)

    @property
    def words(self) -> list[str]:
        """By falling count, ties by spelling."""
        return self._record.public_words

    @property
    def counts(self) -> np.ndarray:
        return self._record.counts

    @cached_property
    def vectors(self) -> np.ndarray:
        """float32, a row for each word. Those of ptcm-mi have unit length."""
        vectors = self._record.arrays["vectors"].view()
        vectors.flags.writeable = False
        return vectors

    @cached_property
    def _directions(self) -> np.ndarray:
        return self.vectors if self._record.settings.method == "ptcm-mi" else unit(self.vectors)

    @property
    def wv(self) -> Self:
        """The model itself, for code written for gensim."""
        return self

    @property
    def index_to_key(self) -> list[str]:
        return self.words

    @property
    def key_to_index(self) -> Mapping[str, int]:
        return self._record.index

    def __len__(self) -> int:
        return self._record.size

    def __iter__(self) -> Iterator[str]:
        return iter(self._record.words)

    def __contains__(self, word: object) -> bool:
        return self._lookup.find(word) is not None

    def __getitem__(self, word: str | Iterable[str]) -> np.ndarray:
        """A word's vector, or a row for each of several words."""
        if isinstance(word, str) or not isinstance(word, Iterable):
            return self.vectors[self._lookup.id(word)].copy()
        return self.vectors[[self._lookup.id(each) for each in word]]

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser(self._record.words, self._directions)

    def vector(self, word: str, guess: bool = False) -> np.ndarray:
        """A word's vector. With `guess`, an unseen word gets one from its spelling, and a warning."""
        if not guess or word in self or not isinstance(word, str):
            return self[word]
        guessed = self._guesser.guess(self._lookup.spelling(word))
        if guessed is None:
            raise UnknownWordError(f"{word!r} is not in the vocabulary, and no word there is spelled like it")
        warnings.warn(
            f"{word!r} is not in the vocabulary: its vector is guessed from its spelling", stacklevel=2
        )
        return guessed

    def embed(self, texts: str | Iterable[str | Iterable[str]]) -> np.ndarray:
        """A unit vector for each text: the mean of its words', where common words count for less.

        A text is a string or a list of tokens. One with no known word gets zeros, and a warning.
        """
        if isinstance(texts, str):
            return self.embed([texts])[0]
        weights = _SMOOTH_FREQUENCY / (_SMOOTH_FREQUENCY + self.counts / self.counts.sum())
        rows = []
        for text in texts:
            ids = np.concatenate([self._lookup.ids(record) for record in self._lookup.records(text)])
            ids, times = np.unique(ids[ids >= 0], return_counts=True)
            rows.append((times * weights[ids]) @ self._directions[ids])
        vectors = unit(np.array(rows, np.float32).reshape(-1, self.vectors.shape[1]))
        if empty := int(np.count_nonzero(~vectors.any(1))):
            warnings.warn(
                f"{empty:,} of the texts have no word in the vocabulary, and get zeros", stacklevel=2
            )
        return vectors

    def _mean_direction(self, words: Iterable[str]) -> np.ndarray:
        ids = [self._lookup.id(word) for word in ([words] if isinstance(words, str) else words)]
        if not ids:
            raise PtcmError("a list of words is empty")
        return unit(self._directions[ids].mean(0))

    def n_similarity(self, first: Iterable[str], second: Iterable[str]) -> float:
        """The cosine between the mean directions of two lists of words."""
        return float(self._mean_direction(first) @ self._mean_direction(second))

    def doesnt_match(self, words: Iterable[str]) -> str:
        """The word whose vector is furthest from the mean of them all."""
        words = words.split() if isinstance(words, str) else list(words)
        mean = self._mean_direction(words)
        return min(words, key=lambda word: float(self._direction(word) @ mean))

    def to_gensim(self) -> Any:
        """A copy of the words, vectors and counts, as gensim's KeyedVectors."""
        copy = import_extra("gensim.models", "gensim").KeyedVectors(self.vectors.shape[1])
        copy.add_vectors(self._record.words, np.array(self.vectors))
        for word, count in zip(self._record.words, self.counts.tolist(), strict=True):
            copy.set_vecattr(word, "count", count)
        return copy

    def _direction(self, item: Any) -> np.ndarray:
        if not isinstance(item, np.ndarray):
            return self._directions[self._lookup.id(item)]
        if item.shape != self.vectors.shape[1:] or not np.isfinite(item).all():
            raise PtcmError(f"a query vector must hold {self.vectors.shape[1]} finite numbers")
        return item.astype(np.float32)

    def most_similar(
        self,
        positive: Query | None = None,
        negative: Query | None = None,
        *,
        topn: int = 10,
        min_count: int | None = None,
        measure: str | None = None,
        restrict_vocab: int | None = None,
    ) -> Ranking:
        """The words nearest to the `positive` words or vectors less the `negative` ones, with scores.

        `min_count` hides rarer words, and `restrict_vocab` all but the commonest so many. `measure`
        is "cosine" for ptcm-mi. For the paper's methods it is "mi" (the default), "s" or "cosine".
        """
        terms = _terms(positive, 1) + _terms(negative, -1)
        if not terms:
            raise PtcmError("most_similar needs at least one word or vector")
        words = [self._lookup.id(item) for item, _ in terms if not isinstance(item, np.ndarray)]
        by_vector = len(words) < len(terms)
        measure = similarity.choose_measure(self._record, measure or ("cosine" if by_vector else None))
        size = similarity.how_many_words(self._record, min_count, restrict_vocab)
        if measure == "cosine":
            scores = self._directions[:size] @ unit(
                np.sum([sign * self._direction(item) for item, sign in terms], 0)
            )
        elif by_vector:
            raise PtcmError(f"a vector can only be compared by cosine, not by measure={measure!r}")
        else:
            each = similarity.paper_scores(self._record, self._operators, words, measure)[:size]
            with np.errstate(invalid="ignore"):
                scores = (each * [sign for _, sign in terms]).mean(1)
        return similarity.top(scores, self._record.words, topn, words)

    def similarity(self, first: str, second: str, *, measure: str | None = None) -> float:
        """The score that `second` has in `most_similar(first)`."""
        a, b = self._lookup.id(first), self._lookup.id(second)
        measure = similarity.choose_measure(self._record, measure)
        if measure == "cosine":
            return float(self._directions[a] @ self._directions[b])
        return similarity.pair_score(self._record, self._operators, a, b, measure)

    def neighbour_graph(self, topn: int = 10, *, threads: int | None = None) -> "csr_matrix":
        """Row w holds the cosines between the vector of word w and those of its `topn` nearest words."""
        from ptcm_scale.nearest import neighbour_graph

        with Job(threads) as job:
            return neighbour_graph(self._directions, whole("topn", topn), job).to_scipy(len(self))
