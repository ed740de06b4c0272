"""The public side of the grammar: Grammar, learn and load."""

import copy
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ptcm_scale.corpora import ReadingOptions, Source, Texts, TextSource
from ptcm_scale.errors import fraction, import_extra, whole
from ptcm_scale.grammar.query import dictionary
from ptcm_scale.grammar.query.sentence_queries import SentenceQueries
from ptcm_scale.grammar.query.word_queries import WordQueries
from ptcm_scale.grammar.settings import GrammarSettings
from ptcm_scale.grammar.state import GrammarState
from ptcm_scale.runtime import PathLike, Run, log, running
from ptcm_scale.settings import GivenSettings
from ptcm_scale.store import FORMAT_VERSION, Json, contents, folders


class Grammar(WordQueries, SentenceQueries):
    """A grammar from `learn` or `load`. Queries are safe from many threads."""

    def __init__(self, state: GrammarState) -> None:
        self._state = state

    def __repr__(self) -> str:
        meta = self._state.meta
        return f"<Grammar: {len(self.words):,} words, {meta['classes']} classes, {meta['tokens']:,} tokens>"

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._state.vocabulary.find(word) is not None

    @property
    def words(self) -> list[str]:
        """The vocabulary, punctuation included, by falling count and then by spelling.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> grammar.words[:3]
        ['.', 'a', 'cat']
        """
        return list(self._state.vocabulary.words)

    @property
    def classes(self) -> dict[str, int]:
        """Each word's main class. Classes are numbered from 0, by falling count.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> sorted(set(grammar.classes.values()))
        [0, 1, 2, 3]
        """
        return dict(zip(self._state.vocabulary.words, self._state.arrays["classes"].tolist(), strict=False))

    def export(self, folder: PathLike, *, min_count: int = 1, contrast: float = dictionary.CONTRAST) -> None:
        """Write a Link Grammar dictionary.

        Parameters
        ----------
        folder : path
            A dictionary that was exported there is replaced.
        min_count : int
            A class keeps only the disjuncts that it took at least this often.
        contrast : float
            A disjunct's count must also exceed this multiple of its count in shuffled sentences.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     grammar.export(folder)
        ...     Path(folder, "4.0.dict").exists()
        True
        """
        limits = whole("min_count", min_count), fraction("contrast", contrast)
        dictionary.check_folder(folder, replace=True)
        for note in dictionary.write(self._state, Path(folder), *limits):
            log.warning(note)

    def info(self) -> dict[str, Json]:
        """What `ptcm info` shows.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> grammar.info()["tokens"]
        160
        """
        state, meta = self._state, self._state.meta
        senses = np.diff(state.senses.first)
        summary = {
            "kind": "grammar",
            "holds": contents(*state.stored()).summary,
            "format_version": meta.get("format_version", FORMAT_VERSION),
            "tokens": meta["tokens"],
        }
        summary |= {"vocabulary": len(self.words), "classes": meta["classes"]}
        summary |= {"words_with_senses": int(np.count_nonzero(senses > 1)), **meta["fit"]}
        return copy.deepcopy(summary | {key: meta[key] for key in ("settings", "tokenizer_version", "notes")})

    def save(self, path: PathLike, *, slim: bool = False, force: bool = False) -> None:
        """Write a folder, atomically.

        Parameters
        ----------
        path : path
            An earlier grammar there is replaced; nothing else is.
        slim : bool
            Leave out the disjuncts of words, which only their vectors and `similarity` need.
        force : bool
            Let a slim grammar replace a full one.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     grammar.save(folder)
        """
        folders.save(path, self._state.stored(slim), force=force)


def load(path: PathLike) -> Grammar:
    """Open a saved grammar. Its arrays are memory-mapped.

    Parameters
    ----------
    path : path
        A folder that `Grammar.save` or `ptcm grammar learn` wrote.

    Examples
    --------
    >>> from ptcm_scale.grammar import learn
    >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     grammar.save(folder)
    ...     load(folder).classes == grammar.classes
    True
    """
    return Grammar(GrammarState(*folders.read(path, "grammar")[1:]))


def learn(
    source: Source | None = None,
    *,
    texts: Texts | None = None,
    classes: int | str | None = None,
    method: str | None = None,
    features: str | None = None,
    links: str | None = None,
    crossing: bool | None = None,
    rounds: int | str | None = None,
    senses: int | None = None,
    sense_method: str | None = None,
    window: int | None = None,
    min_count: int | None = None,
    tokenizer: str | None = None,
    keep_case: bool | None = None,
    boundary: str | None = None,
    keep_counts: bool | None = None,
    encoding: str | None = None,
    field: str | None = None,
    plain: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp: PathLike | None = None,
    progress: bool = True,
) -> Grammar:
    """Learn a grammar from text. A setting that is None takes its default.

    Parameters
    ----------
    source, texts, encoding, field, plain
        The text, as for `ptcm_scale.train`. A list of tokens is one sentence.
    classes : int or "auto", optional
        The number of word classes (64).
    method : {"exchange", "co-clustering", "agglomerative", "spanning-tree", "nmf"}, optional
        The clustering method for word classes.
    features : {"neighbours", "connectors", "disjuncts"}, optional
        The contexts that words are clustered by.
    links : {"content", "function", "mi", "distance"}, optional
        How links are scored.
    crossing : bool, optional
        Let links cross.
    rounds : int or "auto", optional
        How often to reparse with the learned disjuncts (0). "auto" goes on while held-out likelihood rises.
    senses : int, optional
        The most senses that a word gets (3).
    sense_method : {"contexts", "projection", "joint"}, optional
        How senses are induced.
    window : int, optional
        The greatest distance at which a pair is counted (6).
    min_count : int, optional
        Rarer words are replaced by their shape, such as their ending (5).
    tokenizer : {"words", "whitespace"}, optional
        How the text is split into tokens.
    keep_case : bool, optional
        Do not lower-case.
    boundary : {"auto", "sentence", "line"}, optional
        What ends a sentence.
    keep_counts : bool, optional
        Keep the pairs that met under `min_count` times, and the disjuncts of words that occur once.
        The text can be rebuilt from them.
    threads, memory, tmp, progress
        As for `ptcm_scale.train`.

    Examples
    --------
    >>> text = "the cat sleeps. a dog sleeps. the dog eats. a cat eats. " * 20
    >>> classes = learn(texts=[text], classes="auto").classes
    >>> classes["cat"] == classes["dog"] != classes["eats"]
    True
    """
    asked = GrammarSettings.choose(
        classes=classes, method=method, features=features, links=links, crossing=crossing, rounds=rounds,
        senses=senses, sense_method=sense_method, window=window, min_count=min_count, tokenizer=tokenizer,
        keep_case=keep_case, boundary=boundary, keep_counts=keep_counts,
    )  # fmt: skip
    learn_from = import_learner(asked)
    with running(threads, memory, tmp, progress) as run:
        text = TextSource(source, texts, ReadingOptions(encoding, field, plain), run.progress)
        return Grammar(learn_from(text, run))


def import_learner(asked: GivenSettings) -> Callable[[TextSource, Run], GrammarState]:
    """Import the learner and return it. Call this before opening a pool, which limits only a loaded BLAS."""
    settings = GrammarSettings.of(asked)
    if settings.method == "nmf":
        import_extra("sklearn.decomposition", "nmf")
    from ptcm_scale.grammar.learning.pipeline import learn_grammar

    return lambda text, run: learn_grammar(text, settings, run)
