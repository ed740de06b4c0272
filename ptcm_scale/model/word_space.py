"""The part of Model that is about words, their vectors and their neighbours."""

import numbers
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import overload

import numpy as np

from ptcm_scale.corpora import TokenizerFunction
from ptcm_scale.errors import PtcmError, UnknownWordError, refuse, whole
from ptcm_scale.linalg import Csr, neighbour_graph, unit
from ptcm_scale.methods import Fitted
from ptcm_scale.model import pairs
from ptcm_scale.model.guessing import Guesser
from ptcm_scale.model.lookup import Lookup
from ptcm_scale.model.ranking import Ranking, choose_measure, how_many_words, top
from ptcm_scale.model.sentences import Embedder
from ptcm_scale.runtime import Pool
from ptcm_scale.settings import one_of

Query = str | np.ndarray | Iterable[str | np.ndarray | tuple[str, float]]


def _terms(query: Query | None, sign: int) -> list[tuple[object, float]]:
    """Words and vectors with their weights. As in gensim, an item of a list may be (word, weight)."""
    if query is None:
        return []
    is_vector = isinstance(query, np.ndarray) and query.ndim == 1 and query.dtype.kind in "fiu"
    items: Iterable[object] = (
        [query] if is_vector or isinstance(query, str) or not isinstance(query, Iterable) else query
    )
    terms = [item if isinstance(item, tuple) and len(item) == 2 else (item, sign) for item in items]
    for _, weight in terms:
        if not isinstance(weight, numbers.Real) or not (weight < 1e15 and not weight < -1e15):
            refuse("the weight of a query word", weight, "a finite number")
    return terms


class WordSpace:
    def __init__(self, fitted: Fitted, tokenizer: TokenizerFunction | None = None) -> None:
        self._fitted, self._counted, self._vocabulary = fitted, fitted.counted, fitted.census.vocabulary
        self._lookup = Lookup(fitted.counted, tokenizer)

    @property
    def words(self) -> list[str]:
        """By falling count, ties by spelling. Each call makes a new list, so keep it for a loop.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.words[:3]
        ['sat', 'the', 'a']
        """
        return list(self._vocabulary.words)

    @property
    def counts(self) -> np.ndarray:
        """How often each of `words` occurs.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.counts[:3].tolist()
        [2, 2, 1]
        """
        return self._vocabulary.counts

    @cached_property
    def vectors(self) -> np.ndarray:
        """float32, a row for each word. Those of ptcm-mi have unit length.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.vectors.shape
        (7, 7)
        """
        vectors = self._fitted.arrays["vectors"].view()
        vectors.flags.writeable = False
        return vectors

    def __len__(self) -> int:
        return self._fitted.size

    def __iter__(self) -> Iterator[str]:
        return iter(self._vocabulary.words)

    def __contains__(self, word: object) -> bool:
        return self._lookup.find(word) is not None

    def __getitem__(self, word: str | Iterable[str]) -> np.ndarray:
        """A word's vector, or a row for each of several words."""
        if isinstance(word, str) or not isinstance(word, Iterable):
            return self.vectors[self._lookup.id(word)].copy()
        return self.vectors[[self._lookup.id(each) for each in word]]

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser(self._vocabulary, self._fitted.directions)

    def vector(self, word: str, guess: bool = False) -> np.ndarray:
        """A word's vector.

        Parameters
        ----------
        word : str
            It is spelled as in training.
        guess : bool
            Give an unseen word a vector from its spelling, with a warning.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.vector("Cat").shape
        (7,)
        """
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

        An unseen word counts too, with a vector that is guessed from its spelling.

        Parameters
        ----------
        texts : str, or list of str or of token lists
            One with no known word gets zeros, and a warning.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.embed(["The cat sat.", ["a", "dog"]]).shape
        (2, 7)
        """
        if isinstance(texts, str):
            return self.embed([texts])[0]
        if isinstance(texts, Mapping) or hasattr(texts, "columns"):
            raise PtcmError(
                f"texts cannot be a {type(texts).__name__}: pass its values, or its column of text"
            )
        vectors = self._embedded(texts, len(self))
        if empty := int(np.count_nonzero(~vectors.any(1))):
            warnings.warn(
                f"{empty:,} of the texts have no word in the vocabulary, and get zeros", stacklevel=2
            )
        return vectors

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(self._fitted, self._lookup, self._guesser)

    def _embedded(self, texts: Iterable[str | Iterable[str]], most_words: int) -> np.ndarray:
        rows = [self._embedder.embed(text, most_words) for text in texts]
        return np.array(rows, np.float32).reshape(-1, self.vectors.shape[1])

    def _mean_direction(self, words: Iterable[str]) -> np.ndarray:
        ids = [self._lookup.id(word) for word in ([words] if isinstance(words, str) else words)]
        if not ids:
            raise PtcmError("a list of words is empty")
        return unit(self._fitted.directions[ids].mean(0))

    def n_similarity(self, first: Iterable[str], second: Iterable[str]) -> float:
        """The cosine between the mean directions of two lists of words.

        Parameters
        ----------
        first, second : list of str

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> round(model.n_similarity(["cat", "bird"], ["bird", "cat"]), 3)
        1.0
        """
        return float(self._mean_direction(first) @ self._mean_direction(second))

    def doesnt_match(self, words: Iterable[str]) -> str:
        """The word whose vector is furthest from the mean of them all.

        Parameters
        ----------
        words : list of str

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.doesnt_match(["cat", "dog", "flew"])
        'flew'
        """
        words = words.split() if isinstance(words, str) else list(words)
        mean = self._mean_direction(words)
        return min(words, key=lambda word: float(self._direction(word) @ mean))

    def _direction(self, item: object) -> np.ndarray:
        if not isinstance(item, np.ndarray):
            return self._fitted.directions[self._lookup.id(item)]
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
        """The words nearest to the `positive` ones less the `negative` ones, as (word, score).

        Parameters
        ----------
        positive, negative : str, array, or list of these, optional
            Words or vectors. An item of a list may be (word, weight).
        topn : int
            How many to return.
        min_count : int, optional
            Hide rarer words.
        measure : {"cosine", "meaning", "mi", "s", "semantic", "association"}, optional
            ptcm-mi has "cosine", and "meaning", which is the cosine with spelling left out. The
            paper's methods have "mi" (their default), "s", "cosine", and "semantic", which compares
            columns of S without their shared background. "association" is the probability of each
            word as a free response to the query.
        restrict_vocab : int, optional
            Hide all but the commonest so many words.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> [word for word, score in model.most_similar("cat", topn=1)]
        ['dog']
        """
        terms = _terms(positive, 1) + _terms(negative, -1)
        if not terms:
            raise PtcmError("most_similar needs at least one word or vector")
        words = [self._lookup.id(item) for item, _ in terms if not isinstance(item, np.ndarray)]
        by_vector = len(words) < len(terms)
        measure = choose_measure(self._fitted.measures, measure or ("cosine" if by_vector else None))
        size = how_many_words(self.counts, min_count, restrict_vocab)
        if measure == "cosine":
            query = unit(np.sum([sign * self._direction(item) for item, sign in terms], 0))
            scores = self._fitted.directions[:size] @ query
        elif by_vector:
            raise PtcmError(f"a vector can only be compared by cosine, not by measure={measure!r}")
        else:
            each = pairs.scores(self._fitted, words, measure)[:size]
            with np.errstate(invalid="ignore"):
                scores = (each * [sign for _, sign in terms]).mean(1)
        return top(scores, self._vocabulary.words, topn, words)

    def neighbours(
        self,
        words: Iterable[str],
        *,
        topn: int = 10,
        min_count: int | None = None,
        measure: str | None = None,
        restrict_vocab: int | None = None,
    ) -> dict[str, Ranking]:
        """`most_similar` for each of many words, at the speed of one matrix product.

        Parameters
        ----------
        words : list of str
        topn, min_count, measure, restrict_vocab
            As for `most_similar`.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.neighbours(["cat", "dog"], topn=1)["dog"][0][0]
        'cat'
        """
        words = [words] if isinstance(words, str) or not isinstance(words, Iterable) else list(words)
        ids, measure = self._ids(words).tolist(), choose_measure(self._fitted.measures, measure)
        rows = pairs.rows(self._fitted, ids, measure, how_many_words(self.counts, min_count, restrict_vocab))
        return {
            word: top(scores, self._vocabulary.words, topn, [own])
            for word, own, scores in zip(words, ids, rows, strict=True)
        }

    @overload
    def similarity(self, first: str, second: str, *, measure: str | None = None) -> float: ...  # type: ignore[overload-overlap]

    @overload
    def similarity(
        self, first: Iterable[str], second: Iterable[str], *, measure: str | None = None
    ) -> np.ndarray: ...

    def similarity(
        self, first: str | Iterable[str], second: str | Iterable[str], *, measure: str | None = None
    ) -> float | np.ndarray:
        """The score that `second` has in `most_similar(first)`.

        Parameters
        ----------
        first, second : str, or list of str
            Lists give an array, with a score for each pair in turn. One word goes with all of a list.
        measure : str, optional
            As for `most_similar`.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.similarity("cat", "dog") > model.similarity("cat", "flew")
        True
        """
        a, b, measure = self._ids(first), self._ids(second), choose_measure(self._fitted.measures, measure)
        if a.ndim and b.ndim and len(a) != len(b):
            raise PtcmError(f"first has {len(a):,} words and second has {len(b):,}: they must pair up")
        if a.ndim or b.ndim or measure == "association":
            left, right = np.broadcast_arrays(*np.atleast_1d(a, b))
            found = pairs.of_pairs(self._fitted, left, right, measure)
            return found if a.ndim or b.ndim else float(found[0])
        return self._fitted.pair_score(int(a), int(b), measure)

    def _ids(self, words: str | Iterable[str]) -> np.ndarray:
        one = isinstance(words, str) or not isinstance(words, Iterable)
        return np.array(self._lookup.id(words) if one else list(map(self._lookup.id, words)), np.int64)

    def matrix(self, words: Iterable[str], of: str | None = None) -> np.ndarray:
        """A dense matrix with a row and a column for each of `words`, in their order.

        Parameters
        ----------
        words : list of str
            Up to 20,000.
        of : str, optional
            A measure, for `similarity(row, column)`: the model's default. For the paper's methods also
            "M" or "S", for their entries, or "distance", between columns of S as in its Figure 3.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> model.matrix(["b", "c"], "M").shape
        (2, 2)
        """
        ids, has_s = np.atleast_1d(self._ids(words)), "s" in self._fitted.measures
        of = of or self._fitted.measures[0]
        one_of((*self._fitted.measures, *("M", "S", "distance") * has_s))("of", of)
        if not 0 < len(ids) <= pairs.MOST_WORDS:
            raise PtcmError(f"a matrix takes from 1 to {pairs.MOST_WORDS:,} words, not {len(ids):,}")
        if of == "distance":
            return pairs.distances(self._fitted, ids)
        return (pairs.entries if of in ("M", "S") else pairs.among)(self._fitted, ids, of)

    def neighbour_graph(self, topn: int = 10, *, threads: int | None = None) -> Csr:
        """CSR: row w holds the cosines between the vector of word w and those of its nearest words.

        Parameters
        ----------
        topn : int
            Neighbours for each word.
        threads : int, optional
            All cores by default.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.neighbour_graph(2).nnz
        14
        """
        with Pool(threads) as pool:
            return neighbour_graph(self._fitted.directions, whole("topn", topn), pool).to_scipy(len(self))
