"""`Model`, the public class. It documents and checks each query, and delegates the work."""

import copy
import numbers
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, overload

import numpy as np

from ptcm_scale import methods
from ptcm_scale.corpora import ReadingOptions, Source, Texts, TextSource, TokenizerFunction
from ptcm_scale.errors import PtcmError, UnknownWordError, import_extra, refuse, whole
from ptcm_scale.linalg import Csr, Operator, neighbour_graph, reciprocal, unit
from ptcm_scale.model.gensim_names import REPLACEMENTS, KeyToIndex
from ptcm_scale.model.lookup import WordLookup
from ptcm_scale.model.prediction.contexts import EncodedPassages, Passage
from ptcm_scale.model.prediction.predictor import Predictor, Step, Surprisal, transitions
from ptcm_scale.model.prediction.slots import around_slots, slot_scores
from ptcm_scale.model.ranking import Ranking, candidate_count, top
from ptcm_scale.model.similarity import Context, Query, SimilarityQueries
from ptcm_scale.model.text_vectors import TextEmbedder
from ptcm_scale.model.unseen_words import UnseenWordGuesser
from ptcm_scale.runtime import Cluster, PathLike, Pool, running
from ptcm_scale.settings import one_of
from ptcm_scale.store import Destination, Json, StoredData, check_file, folders, word2vec, writing
from ptcm_scale.tables import Table

if TYPE_CHECKING:
    from gensim.models import KeyedVectors


class Model:
    """A trained model, from `train`, `derive` or `load`. Queries are safe from many threads."""

    def __init__(self, state: methods.ModelState, tokenizer: TokenizerFunction | None = None) -> None:
        self._state = state
        self._cooccurrences = state.cooccurrences
        self._vocabulary = state.corpus_info.vocabulary
        self._lookup = WordLookup(state.cooccurrences, tokenizer)
        self._similarities = SimilarityQueries(state, self._lookup)

    def __reduce__(self) -> tuple[object, tuple[StoredData, TokenizerFunction | None]]:
        return _unpickled, (self._state.stored(), self._lookup.tokenizer.function)

    def __repr__(self) -> str:
        settings = self._state.corpus_info.settings
        sizes = f"{len(self):,} words, {settings.dim} dimensions, {self._state.corpus_info.tokens:,} tokens"
        return f"<Model {settings.method}: {sizes}, rho={settings.rho}, phi={settings.phi}>"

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
        """The vocabulary, by descending count and then by spelling. Each call makes a new list.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> train(texts=["the cat sat", "the dog sat"], min_count=1).words
        ['sat', 'the', 'cat', 'dog']
        """
        return list(self._vocabulary.words)

    @property
    def counts(self) -> np.ndarray:
        """How often each of `words` occurs.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> train(texts=["the cat sat", "the dog sat"], min_count=1).counts.tolist()
        [2, 2, 1, 1]
        """
        return self._vocabulary.counts

    @cached_property
    def vectors(self) -> np.ndarray:
        """A read-only float32 array with a row for each word. With ptcm-mi, rows have unit length.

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
            It is normalised as in training.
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
        message = f"{word!r} is not in the vocabulary: its vector is guessed from its spelling"
        warnings.warn(message, stacklevel=2)
        return guessed

    def embed(self, texts: str | Iterable[str | Iterable[str]], *, meaning_only: bool = False) -> np.ndarray:
        """A unit vector for each text: a mean of its word vectors, in which common words weigh less.

        An unseen word counts too, with a vector that is guessed from its spelling. If the model learned
        from 200 documents or more, and `dim` was not set, an entry for each of its commonest words follows.

        Parameters
        ----------
        meaning_only : bool
            Leave those entries out, so that the vectors are as long as the words'.
        texts : str, or list of str or of token lists
            A text with no known word gets zeros, and a warning.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.embed(["The cat sat.", ["a", "dog"]]).shape
        (2, 7)
        """
        if isinstance(texts, str):
            return self.embed([texts], meaning_only=meaning_only)[0]
        if isinstance(texts, Mapping) or hasattr(texts, "columns"):
            kind = type(texts).__name__
            raise PtcmError(f"texts cannot be a {kind}: pass its values, or its column of text")
        vectors = self._embedder.embed(list(texts), len(self), meaning_only)
        if empty := int(np.count_nonzero(~vectors[:, : self._embedder.dim].any(1))):
            message = f"{empty:,} of the texts have no word in the vocabulary, and get zeros"
            warnings.warn(message, stacklevel=2)
        return vectors

    # Similarity

    def most_similar(
        self,
        positive: Query | None = None,
        negative: Query | None = None,
        topn: int = 10,
        *,
        min_count: int | None = None,
        measure: str | None = None,
        restrict_vocab: int | None = None,
    ) -> Ranking:
        """The words nearest to the `positive` ones minus the `negative` ones, as (word, score).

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
            Consider only this many of the commonest words.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> [word for word, score in model.most_similar("cat", topn=1)]
        ['dog']
        """
        size = candidate_count(self.counts, min_count, restrict_vocab)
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
            The query words.
        topn, min_count, measure, restrict_vocab
            As for `most_similar`.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.neighbours(["cat", "dog"], topn=1)["dog"][0][0]
        'cat'
        """
        size = candidate_count(self.counts, min_count, restrict_vocab)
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
            Lists give an array, with a score for each pair in turn. One word is paired with a whole list.
        measure : str, optional
            As for `most_similar`.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.similarity("cat", "dog") > model.similarity("cat", "flew")
        True
        """
        return self._similarities.pair_scores(first, second, measure)

    def n_similarity(self, first: Iterable[str], second: Iterable[str]) -> float:
        """The cosine between the mean vectors of the two lists of words, `first` and `second`.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> round(model.n_similarity(["cat", "bird"], ["bird", "cat"]), 3)
        1.0
        """
        return float(self._similarities.mean_vector(first) @ self._similarities.mean_vector(second))

    def doesnt_match(self, words: Iterable[str]) -> str:
        """The one of `words` whose vector is furthest from the mean of them all.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.doesnt_match(["cat", "dog", "flew"])
        'flew'
        """
        words = words.split() if isinstance(words, str) else list(words)
        mean = self._similarities.mean_vector(words, of_units=True)
        return min(words, key=lambda word: float(unit(self[word]) @ mean))

    def matrix(self, words: Iterable[str], of: str | None = None) -> np.ndarray:
        """A dense matrix with a row and a column for each of `words`, in their order.

        Parameters
        ----------
        words : list of str
            Up to 20,000.
        of : str, optional
            The measure for `similarity(row, column)`, by default the model's. The paper's methods also take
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
        """A CSR matrix whose row w holds the cosines between word w and its nearest words.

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
        """The contexts that contribute most to a word's vector, as (word, side, share).

        Parameters
        ----------
        word : str
            The word to explain.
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
        return self._similarities.explain(ids, topn)

    # Prediction

    def predict(self, text: Passage, topn: int = 10) -> Ranking:
        """The likeliest next words and their probabilities. Words with probability zero are left out.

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
        """Sample words, each from the prediction after the words before it.

        Parameters
        ----------
        n : int
            How many.
        prompt : str or list of str, optional
            The text to continue.
        seed : int, optional
            Makes the result reproducible.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> model.generate(1, prompt="b", seed=0)
        ['a']
        """
        if seed is not None:
            whole("seed", seed, 0)
        return self._predictor.generate(whole("n", n, 0, 10**9), prompt or "", seed)

    def infer(
        self, contexts: str | Iterable[Passage], topn: int = 10, *, min_count: int | None = None
    ) -> Ranking:
        """The meaning that a new word would get from its contexts, as (word, share).

        If a slot is marked, as in "she pulled out the ___ and ate it", the result is the new word's
        nearest words, as (word, similarity).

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
        scores = slot_scores(self._state, self._lookup, partial(self.embed, meaning_only=True), before, used)
        size = candidate_count(self.counts, min_count)
        return top(scores[:size], self._vocabulary.words, topn, used.tolist())

    def associates(self, word: str, topn: int = 10, *, min_count: int | None = None) -> Ranking:
        """The words predicted after one cue word, as (word, share).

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
        """Yield (token, context, prediction, dropped) for each token, with the vectors just before it.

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
        shares = shares[: candidate_count(self.counts, min_count)]
        return top(np.where(shares > 0, shares, -np.inf), self._vocabulary.words, topn)

    def calibrate(self, texts: str | Iterable[Passage]) -> "Model":
        """A copy whose `predict`, `surprisal` and `generate` mix M t with other cues, fitted to `texts`.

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
        state.report = state.report | {methods.CALIBRATION: weights}
        return Model(state, self._lookup.tokenizer.function)

    # The paper's matrices

    @property
    def M0(self) -> Csr:
        """M at phi = 0, as a CSR matrix. Row w is the mean context before word w.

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
        """The operator M of the paper's methods: `M @ t` predicts from context t (eq. 2). Rows sum to one.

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
        """The operator S of the paper's methods: column w is word w's semantic representation (eq. 10).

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
        """ptcm's accumulator of eq. 5, as CSR. A model in blocks gives each word's 256 largest entries.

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
        """ptcm's accumulator of eq. 9, as CSR. A model in blocks gives each word's 256 largest entries.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> float(model.S_bar[1, 2])
        1.0
        """
        return self._state.accumulator("S_bar")

    def transition_matrix(self) -> Operator:
        """The operator of eq. 45: column w holds the probability of each word after word w.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> (model.transition_matrix() @ [1, 0, 0]).tolist()
        [0.0, 0.5, 0.5]
        """
        return transitions(self._state)

    def at_rho(self, rho: float) -> "Model":
        """The model for the drift rate `rho`, out of a paper's model that was trained with several.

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
            The count at which a new word joins the vocabulary. By default it is the model's own, or 1
            for the paper's methods and a text of up to 100 tokens.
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
        rules = methods.rules_for_update(self._state, function, min_count)
        hook = make_callback(callback, callback_every, function)
        history = methods.TrainingContext(self._state, hook=hook)
        destination = Destination.of(output, force, resume)
        with running(threads, memory, tmp, progress, client) as run:
            text = TextSource(source, texts, ReadingOptions(encoding, field, plain), run.progress)
            self.__dict__ = Model(methods.learn(text, rules, run, history, destination), function).__dict__
        return self

    def info(self) -> dict[str, Json]:
        """What `ptcm info` shows.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> train(texts=["the cat sat", "the dog sat"], min_count=1).info()["tokens"]
        6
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
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     model.save(folder)
        """
        folders.save(path, self._state.stored(slim), force=force)

    def shrink(self, *, words: int | None = None, dim: int = 512, dtype: str = "int4") -> "Model":
        """A slim copy that is small when saved, and compares words by cosine only.

        Parameters
        ----------
        words : int, optional
            Keep only this many of the commonest words.
        dim : int
            Longer vectors are projected on this many principal axes, which changes their coordinates.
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
        one_of(methods.NUMBER_TYPES)("dtype", dtype)
        with Pool() as pool:
            state = methods.shrunk(self._state, words, dim, dtype, pool)
            return Model(state, self._lookup.tokenizer.function)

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
        >>> train(texts=["the cat sat", "the dog sat"], min_count=1).index_to_key[1]
        'the'
        """
        return self.words

    @cached_property
    def key_to_index(self) -> Mapping[str, int]:
        """Each word's index in `words`.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> train(texts=["the cat sat", "the dog sat"], min_count=1).key_to_index["the"]
        1
        """
        return KeyToIndex(self._lookup)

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
        """The vector of the word `key`, scaled to unit length if `norm` is true, as in gensim.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.get_vector("cat").shape
        (7,)
        """
        return unit(self[key]) if norm else self[key]

    def similar_by_word(self, word: str, topn: int = 10, restrict_vocab: int | None = None) -> Ranking:
        """gensim's name for `most_similar(word, topn=topn, restrict_vocab=restrict_vocab)`.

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
        """gensim's name for `most_similar(vector, topn=topn, restrict_vocab=restrict_vocab)`.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.similar_by_vector(model["bird"], 1)[0][0]
        'bird'
        """
        return self.most_similar(np.asarray(vector), topn=topn, restrict_vocab=restrict_vocab)

    def distance(self, w1: str, w2: str) -> float:
        """One minus the cosine between the words `w1` and `w2`.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.distance("cat", "cat") < 1e-6
        True
        """
        return 1 - self.similarity(w1, w2, measure="cosine")

    def get_vecattr(self, key: str, attr: str) -> int:
        """The count of the word `key`, if `attr` is "count", as in gensim.

        Examples
        --------
        >>> import ptcm_scale
        >>> ptcm_scale.train(texts=["the cat sat"] * 5).get_vecattr("cat", "count")
        5
        """
        return int(self.counts[self._lookup.id(key)]) if attr == "count" else refuse("attr", attr, "'count'")

    def save_word2vec_format(
        self, fname: PathLike, *, binary: bool = False, write_header: bool = True, force: bool = False
    ) -> None:
        """Write the file `fname`, as in gensim. Only `force` replaces one that is no earlier export.

        Examples
        --------
        >>> import ptcm_scale, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     ptcm_scale.train(texts=["the cat sat"] * 5).save_word2vec_format(f"{folder}/vectors.txt")
        """
        check_file(Path(fname), force, word2vec.format_of)
        with writing(Path(fname)) as out:
            word2vec.write_vectors(out, self._vocabulary.words, self.vectors, binary, write_header)

    def to_gensim(self) -> "KeyedVectors":
        """A copy of the words, vectors and counts, as gensim's KeyedVectors.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.to_gensim().index_to_key == model.words
        True
        """
        keyed = import_extra("gensim.models", "gensim").KeyedVectors(self.vectors.shape[1])
        keyed.add_vectors(self._vocabulary.words, np.array(self.vectors))
        for word, count in zip(self._vocabulary.words, self.counts.tolist(), strict=True):
            keyed.set_vecattr(word, "count", count)
        return keyed

    if not TYPE_CHECKING:  # a type checker would otherwise accept any attribute

        def __getattr__(self, name: str) -> object:
            if name in REPLACEMENTS:
                raise AttributeError(f"{name} is gensim's: use {REPLACEMENTS[name]}")
            return object.__getattribute__(self, name)  # so that a property's own error is seen


def _unpickled(stored: StoredData, function: TokenizerFunction | None) -> Model:
    return Model(methods.open_state(stored), function)


def make_callback(
    callback: Callable[[Model], object] | None, every: int, function: TokenizerFunction | None
) -> methods.Callback | None:
    if callback is None:
        return None
    if not callable(callback):
        raise PtcmError("callback must be a function that takes the model")
    return methods.Callback(whole("callback_every", every), lambda state: callback(Model(state, function)))
