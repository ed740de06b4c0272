"""`Model`, the public class. It documents and checks each query, and delegates the work."""

import copy
import numbers
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self, overload

import numpy as np

from ptcm_scale.corpora import ReadingOptions, Source, Texts, TextSource, TokenizerFunction
from ptcm_scale.errors import PtcmError, UnknownWordError, import_extra, refuse, whole
from ptcm_scale.linalg import Csr, Operator, neighbour_graph, reciprocal, summing_to_one, unit
from ptcm_scale.methods import (
    CALIBRATION,
    NUMBER_TYPES,
    SIDES,
    Callback,
    ModelState,
    TrainingContext,
    learn,
    open_state,
    rules_for_update,
    shrunk,
)
from ptcm_scale.model.gensim_names import REPLACEMENTS
from ptcm_scale.model.lookup import WordLookup
from ptcm_scale.model.prediction.contexts import EncodedPassages, Passage
from ptcm_scale.model.prediction.predictor import Predictor, Step, Surprisal, transitions
from ptcm_scale.model.prediction.slots import around_slots
from ptcm_scale.model.ranking import Ranking, how_many_words, top
from ptcm_scale.model.similarity import Query, SimilarityQueries
from ptcm_scale.model.text_vectors import TextEmbedder
from ptcm_scale.model.unseen_words import UnseenWordGuesser
from ptcm_scale.runtime import Cluster, PathLike, Pool, running
from ptcm_scale.settings import one_of
from ptcm_scale.store import Destination, Json, StoredData, folders
from ptcm_scale.tables import Table

if TYPE_CHECKING:
    from gensim.models import KeyedVectors


class Context(NamedTuple):
    word: str
    side: str  # where it stands, seen from the words explained
    share: float


class Model:
    """A trained model, from `train`, `derive` or `load`. Queries are safe from many threads."""

    def __init__(self, state: ModelState, tokenizer: TokenizerFunction | None = None) -> None:
        self._state = state
        self._cooccurrences = state.cooccurrences
        self._vocabulary = state.corpus_info.vocabulary
        self._lookup = WordLookup(state.cooccurrences, tokenizer)
        self._similarities = SimilarityQueries(state, self._lookup)

    def __reduce__(self) -> tuple[object, tuple[StoredData, TokenizerFunction | None]]:
        return _unpickled, (self._state.stored(), self._lookup.tokenizer.function)

    def __repr__(self) -> str:
        settings = self._state.corpus_info.settings
        return (
            f"<Model {settings.method}: {len(self):,} words, {settings.dim} dimensions, "
            f"{self._state.corpus_info.tokens:,} tokens, rho={settings.rho}, phi={settings.phi}>"
        )

    @cached_property
    def _guesser(self) -> UnseenWordGuesser:
        return UnseenWordGuesser(self._vocabulary, self._state.directions)

    @cached_property
    def _embedder(self) -> TextEmbedder:
        return TextEmbedder(self._state, self._lookup, self._guesser)

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self._state, self._lookup)

    # Words and vectors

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
        vectors = self._state.arrays["vectors"].view()
        vectors.flags.writeable = False
        return vectors

    def __len__(self) -> int:
        return self._state.size

    def __iter__(self) -> Iterator[str]:
        return iter(self._vocabulary.words)

    def __contains__(self, word: object) -> bool:
        return self._lookup.find(word) is not None

    def __getitem__(self, word: str | Iterable[str]) -> np.ndarray:
        """A word's vector, or a row for each of several words."""
        if isinstance(word, str) or not isinstance(word, Iterable):
            return self.vectors[self._lookup.id(word)].copy()
        return self.vectors[[self._lookup.id(each) for each in word]]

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

    def _embedded(self, texts: Iterable[str | Iterable[str]], most_words: int) -> np.ndarray:
        rows = [self._embedder.embed(text, most_words) for text in texts]
        return np.array(rows, np.float32).reshape(-1, self.vectors.shape[1])

    # Similarity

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
        size = how_many_words(self.counts, min_count, restrict_vocab)
        return self._similarities.most_similar(positive, negative, topn, measure, size)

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
        size = how_many_words(self.counts, min_count, restrict_vocab)
        return self._similarities.neighbours(words, topn, measure, size)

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
        return self._similarities.of_pairs(first, second, measure)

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
        return float(self._similarities.mean_direction(first) @ self._similarities.mean_direction(second))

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
        mean = self._similarities.mean_direction(words)
        return min(words, key=lambda word: float(self._similarities.direction(word) @ mean))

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
        return self._similarities.matrix(words, of)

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
            return neighbour_graph(self._state.directions, whole("topn", topn), pool).to_scipy(len(self))

    def explain(self, word: str, other: str | None = None, *, topn: int = 10) -> Table[Context]:
        """The contexts behind a word, as (word, side, share).

        Parameters
        ----------
        word : str
        other : str, optional
            Give the shared contexts that make the two alike.
        topn : int
            How many to return.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> sorted({context.word for context in model.explain("cat", "dog")})
        ['sat', 'the']
        """
        ids = [self._lookup.id(each) for each in (word, other) if each is not None]
        self._cooccurrences.require_not_slim()
        shares, words = summing_to_one(self._state.contributions(ids).ravel()), self._vocabulary.words
        found = np.flatnonzero(shares)
        best = found[np.argsort(-shares[found], kind="stable")[: whole("topn", topn, 0)]].tolist()
        rows = (Context(words[i % len(words)], SIDES[i // len(words)], float(shares[i])) for i in best)
        return Table(rows, Context._fields)

    # Prediction

    def predict(self, text: Passage, topn: int = 10) -> Ranking:
        """The likeliest next words and their probabilities. Words with none are left out.

        Parameters
        ----------
        text : str or list of str
            A string, or its tokens.
        topn : int
            How many to return.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> model.predict("a")
        [('b', 0.5), ('c', 0.5)]
        """
        return self._likeliest(self._predictor.next_word(text), topn)

    def surprisal(self, text: Passage) -> Table[Surprisal]:
        """A row (token, bits, dropped) for every token. Outside the vocabulary, bits is NaN.

        Parameters
        ----------
        text : str or list of str
            A string, or its tokens.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> [(row.token, row.dropped) for row in model.surprisal("a z")]
        [('a', False), ('z', True)]
        """
        return self._predictor.surprisal([text])

    def generate(self, n: int, prompt: Passage | None = None, seed: int | None = None) -> list[str]:
        """Words, each drawn from the prediction after those before it.

        Parameters
        ----------
        n : int
            How many.
        prompt : str or list of str, optional
            The text to go on from.
        seed : int, optional
            For the same words again.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> model.generate(1, prompt="b", seed=0)
        ['a']
        """
        seed = seed if seed is None else whole("seed", seed, 0) and seed
        return self._predictor.generate(whole("n", n, 0, 10**9), prompt or "", seed)

    def infer(
        self, contexts: str | Iterable[Passage], topn: int = 10, *, min_count: int | None = None
    ) -> Ranking:
        """The meaning that a new word would get in some place, as (word, share).

        If a slot is marked, as in "she pulled out the ___ and ate it", it is the new word's nearest
        words, as (word, similarity).

        Parameters
        ----------
        contexts : str or list
            The text before the word, or one with a slot; or several such texts.
        topn : int
            How many to return.
        min_count : int, optional
            Hide rarer words.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> model.infer("b")
        [('a', 1.0)]
        """
        before, after = around_slots([contexts] if isinstance(contexts, str) else list(contexts))
        if not after:
            return self._likeliest(np.mean(self._predictor.meanings(before), 0), topn, min_count)
        used = EncodedPassages.of([*before, *after], self._lookup).ids
        if "s" in self._state.measures:
            meanings = zip(self._state.parts, self._predictor.meanings(before), strict=True)
            scores = np.mean([part.likeness_to(meaning) for part, meaning in meanings], 0)
        elif used.max(initial=-1) < 0:
            raise PtcmError("no word of the context is in the vocabulary")
        else:
            scores = (
                self._state.directions @ self.embed([[self._vocabulary.words[i] for i in used[used >= 0]]])[0]
            )
        return top(
            scores[: how_many_words(self.counts, min_count)], self._vocabulary.words, topn, used.tolist()
        )

    def associates(self, word: str, topn: int = 10, *, min_count: int | None = None) -> Ranking:
        """What a word calls to mind next, as (word, share).

        For free association, use `most_similar(word, measure="association")`.

        Parameters
        ----------
        word : str
            The only cue.
        topn : int
            How many to return.
        min_count : int, optional
            Hide rarer words.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> model.associates("a")
        [('b', 0.5), ('c', 0.5)]
        """
        return self._likeliest(self._predictor.associates(self._lookup.id(word)), topn, min_count)

    def trace(self, text: Passage) -> Iterator[Step]:
        """For each token: (token, context, prediction, dropped), as they stood just before it.

        Parameters
        ----------
        text : str or list of str
            A string, or its tokens.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> [step.context.tolist() for step in model.trace("a b")]
        [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]]
        """
        return self._predictor.trace(text)

    def _likeliest(self, shares: np.ndarray, topn: int, min_count: int | None = None) -> Ranking:
        shares = shares[: how_many_words(self.counts, min_count)]
        return top(np.where(shares > 0, shares, -np.inf), self._vocabulary.words, topn)

    def calibrate(self, texts: str | Iterable[Passage]) -> "Model":
        """A copy whose `predict`, `surprisal` and `generate` mix M t with slower cues, as suits some text.

        Parameters
        ----------
        texts : str, or list of str or of token lists
            Text that the model was not trained on. A few thousand words are enough.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> round(sum(model.calibrate("a cat flew").info()["calibration"].values()), 6)
        1.0
        """
        weights = self._predictor.calibration([texts] if isinstance(texts, str) else texts)
        state = copy.copy(self._state)
        state.report = state.report | {CALIBRATION: weights}
        return Model(state, self._lookup.tokenizer.function)

    # The paper's matrices

    @property
    def M0(self) -> Csr:
        """CSR: M at phi = 0. Row w is the mean context before word w.

        A row sums to one, less the pairs that were pruned: see `keep_counts` in `train`.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> model.M0.toarray()[1].tolist()
        [1.0, 0.0, 0.0]
        """
        matrix = self._cooccurrences.matrix("drift").to_scipy(len(self)).astype(np.float64, copy=True)
        sums = matrix @ np.ones(len(self)) + self._cooccurrences.pruned_margins("drift")[0]
        matrix.data *= np.repeat(reciprocal(sums), np.diff(matrix.indptr))
        return matrix

    @property
    def M(self) -> Operator:
        """For the paper's methods: `M @ t` is the prediction from context t (eq. 2). Rows sum to one.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> (model.M @ [1, 0, 0]).tolist()
        [0.0, 1.0, 1.0]
        """
        return self._state.operator("M")

    @property
    def S(self) -> Operator:
        """For the paper's methods: column w is the semantic representation of word w (eq. 10).

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> (model.S @ [0, 0, 1]).tolist()
        [0.0, 1.0, 0.0]
        """
        return self._state.operator("S")

    @cached_property
    def M_bar(self) -> Csr:
        """For ptcm: the accumulator of eq. 5 as CSR. A model in blocks gives each word's 256 largest entries.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> float(model.M_bar.sum())
        3.0
        """
        return self._state.accumulator("M_bar")

    @cached_property
    def S_bar(self) -> Csr:
        """For ptcm: the accumulator of eq. 9 as CSR. A model in blocks gives each word's 256 largest entries.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> float(model.S_bar[1, 2])
        1.0
        """
        return self._state.accumulator("S_bar")

    def transition_matrix(self) -> Operator:
        """Eq. 45: column w holds the probability of each word after word w.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> (model.transition_matrix() @ [1, 0, 0]).tolist()
        [0.0, 0.5, 0.5]
        """
        return transitions(self._state)

    def at_rho(self, rho: float) -> "Model":
        """Of a model of the paper's with several drift rates, the one that has this rate.

        Parameters
        ----------
        rho : float

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=[0, 0.5], min_count=1)
        >>> model.at_rho(0.5).info()["settings"]["rho"]
        0.5
        """
        parts = {part.corpus_info.settings.rho: part for part in self._state.parts}
        if not isinstance(rho, numbers.Real) or rho not in parts:
            refuse("rho", rho, f"one that has its own matrices in this model ({', '.join(map(str, parts))})")
        return Model(parts[rho], self._lookup.tokenizer.function)

    # Updating and saving

    def update(
        self,
        source: Source | None = None,
        *,
        texts: Texts | None = None,
        min_count: int | None = None,
        encoding: str | None = None,
        field: str | None = None,
        plain: bool = False,
        threads: int | None = None,
        memory: int | str | None = None,
        tmp: PathLike | None = None,
        client: Cluster = None,
        callback: Callable[["Model"], object] | None = None,
        callback_every: int = 10_000,
        progress: bool = True,
        output: PathLike | None = None,
        force: bool = False,
        resume: bool = False,
    ) -> Self:
        """Learn more text, new words included, and return this model.

        Parameters
        ----------
        source, texts, encoding, field, plain
            The text, as for `train`. A file that the model has already learned is skipped.
        min_count : int, optional
            The count at which a word of this text joins: the model's own. For the paper's methods and
            a text of up to 100 tokens it is 1.
        threads, memory, tmp, client, callback, callback_every, progress
            How the work is done, as for `train`.
        output, force, resume
            Where to save the result, as for `train`.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> "fox" in model.update(texts=["the fox sat"])
        True
        """
        function = self._lookup.tokenizer.function
        rules = rules_for_update(self._state, function, min_count)
        history = TrainingContext(self._state, watcher=make_callback(callback, callback_every, function))
        destination = Destination.of(output, force, resume)
        with running(threads, memory, tmp, progress, client) as run:
            text = TextSource(source, texts, ReadingOptions(encoding, field, plain), run.progress)
            self.__dict__ = Model(learn(text, rules, run, history, destination), function).__dict__
        return self

    def info(self) -> dict[str, Json]:
        """What `ptcm info` shows.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.info()["tokens"]
        9
        """
        return self._cooccurrences.info(self._state.stored(), self._state.report)

    def save(self, path: PathLike, *, slim: bool = False, force: bool = False) -> None:
        """Write a folder, atomically. `info()["holds"]` says what goes into it.

        Parameters
        ----------
        path : path
            An earlier model there is replaced; nothing else is.
        slim : bool
            Keep only what neighbour queries need: it cannot predict, explain or be updated.
        force : bool
            Let a slim or shrunk model replace a fuller one.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> import tempfile
        >>> folder = tempfile.TemporaryDirectory()
        >>> model.save(folder.name)
        >>> folder.cleanup()
        """
        folders.save(path, self._state.stored(slim), force=force)

    def shrink(self, *, words: int | None = None, dim: int = 512, dtype: str = "int4") -> "Model":
        """A slim copy that is small when saved, and compares words by cosine only.

        Parameters
        ----------
        words : int, optional
            Keep only the commonest so many.
        dim : int
            Longer vectors are put on so many principal axes, which changes their coordinates.
        dtype : {"int4", "int8", "float16"}
            How each number is stored.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.shrink(words=5, dim=3).vectors.shape
        (5, 3)
        """
        words, dim = len(self) if words is None else whole("words", words), whole("dim", dim)
        one_of(NUMBER_TYPES)("dtype", dtype)
        with Pool() as pool:
            return Model(shrunk(self._state, words, dim, dtype, pool), self._lookup.tokenizer.function)

    # gensim's names

    @property
    def wv(self) -> Self:
        """The model itself, for code written for gensim.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.wv is model
        True
        """
        return self

    @cached_property
    def index_to_key(self) -> list[str]:
        """`words`, as in gensim: one list, which is quick to index in a loop.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.index_to_key[1]
        'the'
        """
        return self.words

    @cached_property
    def key_to_index(self) -> Mapping[str, int]:
        """Each word's place in `words`.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.key_to_index["the"]
        1
        """
        return dict(self._vocabulary.index)

    @property
    def vector_size(self) -> int:
        """The length of the vectors.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.vector_size
        7
        """
        return int(self.vectors.shape[1])

    def get_vector(self, key: str, norm: bool = False) -> np.ndarray:
        """gensim's name for `vector`.

        Parameters
        ----------
        key : str
        norm : bool
            Scale it to unit length.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.get_vector("cat").shape
        (7,)
        """
        return unit(self[key]) if norm else self[key]

    def similar_by_word(self, word: str, topn: int = 10, restrict_vocab: int | None = None) -> Ranking:
        """gensim's name for `most_similar`.

        Parameters
        ----------
        word, topn, restrict_vocab

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.similar_by_word("cat", 1)[0][0]
        'dog'
        """
        return self.most_similar(word, topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_vector(
        self, vector: np.ndarray, topn: int = 10, restrict_vocab: int | None = None
    ) -> Ranking:
        """gensim's name for `most_similar`.

        Parameters
        ----------
        vector, topn, restrict_vocab

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.similar_by_vector(model["bird"], 1)[0][0]
        'bird'
        """
        return self.most_similar(np.asarray(vector), topn=topn, restrict_vocab=restrict_vocab)

    def distance(self, w1: str, w2: str) -> float:
        """One minus the cosine.

        Parameters
        ----------
        w1, w2 : str

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.distance("cat", "cat") < 1e-6
        True
        """
        return 1 - self.similarity(w1, w2, measure="cosine")

    def to_gensim(self) -> "KeyedVectors":
        """A copy of the words, vectors and counts, as gensim's KeyedVectors.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.to_gensim().index_to_key == model.words
        True
        """
        copy = import_extra("gensim.models", "gensim").KeyedVectors(self.vectors.shape[1])
        copy.add_vectors(self._vocabulary.words, np.array(self.vectors))
        for word, count in zip(self._vocabulary.words, self.counts.tolist(), strict=True):
            copy.set_vecattr(word, "count", count)
        return copy

    if not TYPE_CHECKING:  # which would take any name for an attribute

        def __getattr__(self, name: str) -> object:
            if name in REPLACEMENTS:
                raise AttributeError(f"{name} is gensim's: use {REPLACEMENTS[name]}")
            return object.__getattribute__(self, name)  # so that a property's own error is seen


def _unpickled(stored: StoredData, function: TokenizerFunction | None) -> Model:
    return Model(open_state(stored), function)


def make_callback(
    callback: Callable[[Model], object] | None, every: int, function: TokenizerFunction | None
) -> Callback | None:
    if callback is None:
        return None
    if not callable(callback):
        raise PtcmError("callback must be a function that takes the model")
    return Callback(whole("callback_every", every), lambda state: callback(Model(state, function)))
