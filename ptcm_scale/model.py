"""Model: what users hold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ptcm_scale import storage
from ptcm_scale.corpora.errors import PtcmError
from ptcm_scale.explanation import Context, explain
from ptcm_scale.operators import Operators
from ptcm_scale.prediction import Predictor, Step, Surprisal, Text
from ptcm_scale.record import Record
from ptcm_scale.request import Request
from ptcm_scale.scaling import reciprocal
from ptcm_scale.settings import whole
from ptcm_scale.similarity import Ranking, how_many_words, top
from ptcm_scale.storage import PathLike
from ptcm_scale.word_space import WordSpace

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix
    from scipy.sparse.linalg import LinearOperator

Source = PathLike | Iterable[PathLike] | Iterable[Iterable[str]]
TokenizerFunction = Callable[[str], Iterable[str]]


class Model(WordSpace):
    """A trained model, from `train`, `derive` or `load`. Queries are safe from many threads."""

    def __repr__(self) -> str:
        settings = self._record.settings
        return (
            f"<Model {settings.method}: {len(self):,} words, {settings.dim} dimensions, "
            f"{self._record.meta['tokens']:,} tokens, rho={settings.rho}, phi={settings.phi}>"
        )

    def info(self) -> dict[str, Any]:
        """What `ptcm info` shows."""
        return self._record.info("model")

    def save(self, path: PathLike, *, slim: bool = False) -> None:
        """Write a folder, atomically. An earlier model at `path` is replaced; nothing else is.

        A `slim` model answers neighbour queries, but cannot predict, explain or be updated.
        """
        storage.save(path, (self._record.slim() if slim else self._record).store("model"))

    def update(
        self,
        source: Source | None = None,
        *,
        texts: Iterable[str] | None = None,
        encoding: str | None = None,
        field: str | None = None,
        plain: bool = False,
        threads: int | None = None,
        memory: int | str | None = None,
        tmp: PathLike | None = None,
        client: Any = None,
        callback: Callable[["Model"], object] | None = None,
        callback_every: int = 10_000,
        progress: bool = True,
    ) -> Self:
        """Learn more text, new words included, and return this model. The arguments are as in `train`."""
        function = self._lookup.tokenizer.function
        with Request(locals() | {"tokenizer": function}) as request:
            self.__dict__ = Model(request.update(self._record, as_model=Model), function).__dict__
        return self

    @cached_property
    def M0(self) -> "csr_matrix":
        """M at phi = 0. Row w is the mean context before word w, and sums to one."""
        matrix = self._record.matrix("drift").to_scipy(len(self)).astype(np.float64)
        matrix.data *= np.repeat(reciprocal(matrix @ np.ones(len(self))), np.diff(matrix.indptr))
        return matrix

    def _paper(self, name: str, methods: Sequence[str] = ("ptcm-a", "ptcm")) -> Operators:
        if self._record.settings.method not in methods:
            raise AttributeError(
                f"{name} belongs to method {' or '.join(methods)}, not {self._record.settings.method}"
            )
        return self._operators

    @property
    def M(self) -> "LinearOperator":
        """`M @ t` is the prediction from context t (eq. 2). Rows sum to one."""
        operators = self._paper("M")
        return operators.as_scipy(operators.m.dot, operators.m.transposed_dot)

    @property
    def S(self) -> "LinearOperator":
        """Column w is the semantic representation of word w (eq. 10), and sums to one."""
        operators = self._paper("S")
        return operators.as_scipy(operators.s, operators.s_transposed)

    @cached_property
    def M_bar(self) -> "csr_matrix":
        """The online loop's accumulator of eq. 5, without the mass that `keep` cut."""
        direct, fed = self._paper("M_bar", ["ptcm"]).m.sparse
        return direct.to_scipy(len(self)) + fed.to_scipy(len(self))

    @cached_property
    def S_bar(self) -> "csr_matrix":
        """The online loop's accumulator of eq. 9, without the mass that `keep` cut."""
        self._paper("S_bar", ["ptcm"])
        return self._record.matrix("semantic").to_scipy(len(self)).T.tocsr()

    def transition_matrix(self) -> "LinearOperator":
        """Eq. 45: column w holds the probability of each word after word w."""
        return self._operators.transitions()

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self._record, self._operators, self._lookup)

    def _likeliest(self, shares: np.ndarray, topn: int, min_count: int | None = None) -> Ranking:
        shares = shares[: how_many_words(self._record, min_count)]
        return top(np.where(shares > 0, shares, -np.inf), self._record.words, topn)

    def predict(self, text: Text, topn: int = 10) -> Ranking:
        """The likeliest next words and their probabilities, from W M t. Words with none are left out."""
        return self._likeliest(self._predictor.next_word(text), topn)

    def surprisal(self, text: Text) -> list[Surprisal]:
        """A row (token, bits, dropped) for every token of a string, or of a list of tokens."""
        return self._predictor.surprisal([text])

    def generate(self, n: int, prompt: Text | None = None, seed: int | None = None) -> list[str]:
        """`n` words, each drawn from the prediction after the prompt and the words before it."""
        seed = seed if seed is None else whole("seed", seed, 0)
        return self._predictor.generate(whole("n", n, 0), prompt or "", seed)

    def infer(
        self, contexts: str | Iterable[Text], topn: int = 10, *, min_count: int | None = None
    ) -> Ranking:
        """The meaning that a new word would get after this text, or after each of several."""
        meaning = self._predictor.meaning([contexts] if isinstance(contexts, str) else list(contexts))
        return self._likeliest(meaning, topn, min_count)

    def associates(self, word: str, topn: int = 10, *, min_count: int | None = None) -> Ranking:
        """What the word calls to mind next: the prediction with that word alone as the cue."""
        return self._likeliest(self._predictor.associates(self._lookup.id(word)), topn, min_count)

    def explain(self, word: str, other: str | None = None, *, topn: int = 10) -> list[Context]:
        """(word, side, share) for the shared contexts that make two words alike, or for one word's own."""
        words = [self._lookup.id(each) for each in (word, other) if each is not None]
        return explain(self._record, self._operators, words, whole("topn", topn, 0))

    def trace(self, text: Text) -> Iterator[Step]:
        """For each token: (token, context, prediction, dropped), as they stood just before it."""
        return self._predictor.trace(text)


def load(path: PathLike, *, tokenizer: TokenizerFunction | None = None) -> Model:
    """Open a saved model, memory-mapped. If it was trained with a tokenizer function, pass that again."""
    record = Record.read(path, "model")
    if tokenizer is not None and not (callable(tokenizer) and record.settings.tokenizer == "callable"):
        raise PtcmError(
            f"{path}: tokenizer= is the function that a model was trained with, and this one had none"
        )
    return Model(record, tokenizer)
