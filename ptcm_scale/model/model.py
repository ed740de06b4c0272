"""Model: what users hold."""

import copy
import numbers
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import numpy as np

from ptcm_scale.corpora import ReadingOptions, Source, Text, Texts, TokenizerFunction
from ptcm_scale.errors import PtcmError, refuse, whole
from ptcm_scale.linalg import summing_to_one
from ptcm_scale.methods import (
    CALIBRATION,
    NUMBER_TYPES,
    SIDES,
    History,
    Watcher,
    learn,
    open_fitted,
    rules_for_update,
    shrunk,
)
from ptcm_scale.model.contexts import Passage
from ptcm_scale.model.predictive import Predictive
from ptcm_scale.runtime import Cluster, PathLike, Pool, running
from ptcm_scale.settings import one_of
from ptcm_scale.store import Destination, Json, Stored, folders
from ptcm_scale.tables import Table


class Context(NamedTuple):
    word: str
    side: str  # where it stands, seen from the words explained
    share: float


class Model(Predictive):
    """A trained model, from `train`, `derive` or `load`. Queries are safe from many threads."""

    def __reduce__(self) -> tuple[object, tuple[Stored, TokenizerFunction | None]]:
        return _unpickled, (self._fitted.stored(), self._lookup.tokenizer.function)

    def __repr__(self) -> str:
        settings = self._fitted.census.settings
        return (
            f"<Model {settings.method}: {len(self):,} words, {settings.dim} dimensions, "
            f"{self._fitted.census.tokens:,} tokens, rho={settings.rho}, phi={settings.phi}>"
        )

    def info(self) -> dict[str, Json]:
        """What `ptcm info` shows.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train(texts=["the cat sat", "the dog sat", "a bird flew"], min_count=1)
        >>> model.info()["tokens"]
        9
        """
        return self._counted.info(self._fitted.stored(), self._fitted.report)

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
        folders.save(path, self._fitted.stored(slim), force=force)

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
            return Model(shrunk(self._fitted, words, dim, dtype, pool), self._lookup.tokenizer.function)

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
        rules = rules_for_update(self._fitted, function, min_count)
        history = History(self._fitted, watcher=watching(callback, callback_every, function))
        destination = Destination.of(output, force, resume)
        with running(threads, memory, tmp, progress, client) as run:
            text = Text(source, texts, ReadingOptions(encoding, field, plain), run.progress)
            self.__dict__ = Model(learn(text, rules, run, history, destination), function).__dict__
        return self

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
        weights, fitted = (
            self._predictor.calibration([texts] if isinstance(texts, str) else texts),
            copy.copy(self._fitted),
        )
        fitted.report = fitted.report | {CALIBRATION: weights}
        return Model(fitted, self._lookup.tokenizer.function)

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
        parts = {part.census.settings.rho: part for part in self._fitted.parts}
        if not isinstance(rho, numbers.Real) or rho not in parts:
            refuse("rho", rho, f"one that has its own matrices in this model ({', '.join(map(str, parts))})")
        return Model(parts[rho], self._lookup.tokenizer.function)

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
        self._counted.require_not_slim()
        shares, words = summing_to_one(self._fitted.contributions(ids).ravel()), self._vocabulary.words
        found = np.flatnonzero(shares)
        best = found[np.argsort(-shares[found], kind="stable")[: whole("topn", topn, 0)]].tolist()
        rows = (Context(words[i % len(words)], SIDES[i // len(words)], float(shares[i])) for i in best)
        return Table(rows, Context._fields)


def _unpickled(stored: Stored, function: TokenizerFunction | None) -> Model:
    return Model(open_fitted(stored), function)


def watching(
    callback: Callable[[Model], object] | None, every: int, function: TokenizerFunction | None
) -> Watcher | None:
    if callback is None:
        return None
    if not callable(callback):
        raise PtcmError("callback must be a function that takes the model")
    return Watcher(whole("callback_every", every), lambda fitted: callback(Model(fitted, function)))
