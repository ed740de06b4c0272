"""What users hold."""

import copy
import itertools
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ptcm_scale import storage
from ptcm_scale.corpora.errors import PtcmError
from ptcm_scale.corpora.job import Job, log
from ptcm_scale.grammar import dictionary, evaluation, profiles
from ptcm_scale.grammar.contents import Contents
from ptcm_scale.grammar.profiles import Disjunct, Pair, Sense
from ptcm_scale.grammar.rendering import Parse
from ptcm_scale.grammar.request import learn_with
from ptcm_scale.lookup import UnknownWordError, near_spellings
from ptcm_scale.model import Source
from ptcm_scale.settings import fraction, whole
from ptcm_scale.storage import PathLike, Store

_SENTENCES_AT_ONCE = 500


class Grammar:
    """A grammar from `learn` or `load`. Queries are safe from many threads."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    def __repr__(self) -> str:
        meta = self._contents.meta
        return f"<Grammar: {len(self.words):,} words, {meta['classes']} classes, {meta['tokens']:,} tokens>"

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._contents.lexis.find(word) is not None

    @cached_property
    def words(self) -> list[str]:
        """By falling count, ties by spelling. Punctuation is among them."""
        return list(self._contents.lexis.words)

    @property
    def classes(self) -> dict[str, int]:
        """Each word's main class. Classes are numbered from 0, by falling count."""
        return dict(zip(self._contents.lexis.words, self._contents.arrays["classes"].tolist(), strict=False))

    def _id(self, word: str) -> int:
        lexis = self._contents.lexis
        if not isinstance(word, str):
            raise UnknownWordError(f"{word!r} is not in the vocabulary: words are strings")
        if (found := lexis.find(word)) is None:
            advice = near_spellings(lexis.spelling(word), lexis.words, lexis.index)
            raise UnknownWordError(f"{word!r} is not in the vocabulary{advice}")
        return found

    def membership(self, word: str) -> dict[int, float]:
        """The word's share in each class, largest first: by its senses, or for "nmf" by the factors."""
        return profiles.membership(self._contents, self._id(word))

    def senses(self, word: str, *, topn: int = 8) -> list[Sense]:
        """Each sense with its share, its class, its nearest words and its typical contexts."""
        return profiles.senses(self._contents, self._id(word), whole("topn", topn, 0))

    def pairs(
        self, word: str | None = None, *, topn: int = 20, min_count: int | None = None, senses: bool = False
    ) -> list[Pair]:
        """Ordered pairs by falling MI (eq. 6): all, or those with `word`. With `senses`, pairs of senses."""
        entry = None if word is None else self._id(word)
        least = None if min_count is None else whole("min_count", min_count, 0)
        return profiles.pairs(self._contents, entry, whole("topn", topn, 0), least, senses)

    def disjuncts(self, word: str, *, topn: int = 20) -> list[Disjunct]:
        """The word's commonest disjuncts, with their word-disjunct MI."""
        return profiles.disjuncts(self._contents, self._id(word), whole("topn", topn, 0))

    def _sentences(self, text: str | Iterable[str]) -> Iterator[list[str]]:
        if isinstance(text, str):
            from ptcm_scale.corpora.sentences import Splitter

            settings = self._contents.settings
            return Splitter(settings.tokenizer, settings.boundary).sentences(text, Job())
        tokens = list(text) if isinstance(text, Iterable) else [text]
        if not all(isinstance(token, str) and token for token in tokens):
            raise PtcmError("a text must be a string, or a list of tokens, none of them empty")
        return iter([tokens] * bool(tokens))

    def _parsed(self, sentences: Iterator[list[str]], rerank: bool) -> Iterator[Parse]:
        from ptcm_scale.grammar import analysis

        while some := list(itertools.islice(sentences, _SENTENCES_AT_ONCE)):
            if rerank:
                yield from (analysis.ranked(self._contents, tokens)[0] for tokens in some)
            else:
                yield from analysis.parse_all(self._contents, some)

    def parse(self, text: str | Iterable[str], *, rerank: bool = False) -> list[Parse]:
        """A parse for each sentence of a string. A list of tokens is one sentence, and is kept as it is.

        With `rerank`, each is the first of `rank`.
        """
        return list(self._parsed(self._sentences(text), rerank))

    def rank(self, sentence: str | Iterable[str]) -> list[Parse]:
        """The best tree and its nearest rivals, by falling sum of word-disjunct MI."""
        from ptcm_scale.grammar import analysis

        tokens = [token for part in self._sentences(sentence) for token in part]
        return analysis.ranked(self._contents, tokens) if tokens else []

    def evaluate(self, path: PathLike, *, rerank: bool = False) -> dict[str, Any]:
        """Score the links and the classes against a CoNLL-U treebank."""
        treebank = evaluation.read_treebank(path)
        from ptcm_scale.grammar import analysis

        return analysis.evaluate(self._contents, treebank, rerank)

    def export(self, folder: PathLike, *, min_count: int = 1, contrast: float = dictionary.CONTRAST) -> None:
        """Write a Link Grammar dictionary.

        A class keeps the disjuncts that it took `min_count` times or more, and over `contrast`
        times as often as it would in shuffled sentences.
        """
        limits = whole("min_count", min_count), fraction("contrast", contrast)
        dictionary.check_folder(folder, replace=True)
        for note in dictionary.write(self._contents, Path(folder), *limits):
            log.warning(note)

    def info(self) -> dict[str, Any]:
        """What `ptcm info` shows."""
        contents, meta = self._contents, self._contents.meta
        senses = np.diff(contents.senses.first)
        summary = {"kind": "grammar", "format_version": storage.FORMAT_VERSION, "tokens": meta["tokens"]}
        summary |= {"vocabulary": len(self.words), "classes": meta["classes"]}
        summary |= {"words_with_senses": int(np.count_nonzero(senses > 1)), **meta["fit"]}
        return copy.deepcopy(summary | {key: meta[key] for key in ("settings", "tokenizer_version", "notes")})

    def save(self, path: PathLike) -> None:
        """Write a folder, atomically. An earlier grammar at `path` is replaced; nothing else is."""
        storage.save(path, Store("grammar", self._contents.meta, self._contents.arrays))


def load(path: PathLike) -> Grammar:
    """Open a saved grammar. Its arrays are memory-mapped."""
    _, meta, arrays = storage.read(path, "grammar")
    return Grammar(Contents(meta, arrays, str(path)))


def learn(
    source: Source | None = None,
    *,
    texts: Iterable[str] | None = None,
    classes: int | str | None = None,
    method: str | None = None,
    features: str | None = None,
    links: str | None = None,
    crossing: bool | None = None,
    rounds: int | None = None,
    senses: int | None = None,
    sense_method: str | None = None,
    window: int | None = None,
    min_count: int | None = None,
    tokenizer: str | None = None,
    keep_case: bool | None = None,
    boundary: str | None = None,
    encoding: str | None = None,
    field: str | None = None,
    plain: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp: PathLike | None = None,
    progress: bool = True,
) -> Grammar:
    """Learn a grammar from text. A setting that is None takes its default; see docs/grammar.md.

    `source` and `texts` are as for `ptcm_scale.train`. A list of tokens is one sentence.

    Examples
    --------
    >>> text = "the cat sleeps. a dog sleeps. the dog eats. a cat eats. " * 20
    >>> classes = learn(texts=[text], classes="auto").classes
    >>> classes["cat"] == classes["dog"] != classes["eats"]
    True
    """
    return Grammar(learn_with(locals()))
