"""The methods of `Grammar` that take sentences."""

import itertools
from collections.abc import Iterable, Iterator
from numbers import Real

from ptcm_scale.corpora import SentenceSplitter
from ptcm_scale.errors import PtcmError, refuse
from ptcm_scale.grammar.query import tagging
from ptcm_scale.grammar.query.cycles import with_cycles
from ptcm_scale.grammar.query.rendering import Parse
from ptcm_scale.grammar.query.treebank import read_treebank
from ptcm_scale.grammar.state import GrammarState
from ptcm_scale.runtime import PathLike, Progress
from ptcm_scale.store import Json

_SENTENCES_AT_ONCE = 500


class SentenceQueries:
    _state: GrammarState

    def _sentences(self, text: str | Iterable[str]) -> Iterator[list[str]]:
        if isinstance(text, str):
            settings, version = self._state.settings, self._state.meta["tokenizer_version"]
            splitter = SentenceSplitter(settings.tokenizer, settings.boundary, version)
            return splitter.sentences(text, Progress().note, self._state.vocabulary.count)
        tokens = list(text) if isinstance(text, Iterable) else [text]
        if not all(isinstance(token, str) and token for token in tokens):
            raise PtcmError("a text must be a string, or a list of tokens, none of them empty")
        return iter([tokens] * bool(tokens))

    def _parsed(
        self, text: Iterator[list[str]], rerank: bool, disambiguate: bool = False, cycles: float | None = None
    ) -> Iterator[Parse]:
        is_number = isinstance(cycles, Real) and not isinstance(cycles, bool)
        if cycles is not None and not (is_number and -1e9 < cycles < 1e9):
            refuse("cycles", cycles, "a number of bits, such as 2")
        while some := list(itertools.islice(text, _SENTENCES_AT_ONCE)):
            if rerank:
                trees = [tagging.ranked(self._state, tokens, disambiguate)[0] for tokens in some]
            else:
                trees = tagging.parse_all(self._state, some, disambiguate)
            yield from (tree if cycles is None else with_cycles(self._state, tree, cycles) for tree in trees)

    def parse(
        self,
        text: str | Iterable[str],
        *,
        rerank: bool = False,
        disambiguate: bool = False,
        cycles: float | None = None,
    ) -> list[Parse]:
        """A parse for each sentence.

        Parameters
        ----------
        text : str or list of str
            A list of tokens is one sentence, and is kept as it is.
        rerank : bool
            Return the best tree by `rank`, instead of the parser's own.
        disambiguate : bool
            Choose the senses that suit the links. With `rerank`, the tree is chosen together with them.
        cycles : float, optional
            Add to the tree each link with at least this MI, in bits. Those are its `extra_links`.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> [parse.tokens for parse in grammar.parse("A cat eats. Hello!")]
        [['A', 'cat', 'eats', '.'], ['Hello', '!']]
        """
        return list(self._parsed(self._sentences(text), rerank, disambiguate, cycles))

    def rank(self, sentence: str | Iterable[str]) -> list[Parse]:
        """The best tree and its closest alternatives, by falling sum of word-disjunct MI.

        Parameters
        ----------
        sentence : str or list of str
            One sentence, as a string or as tokens.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> best, *rivals = grammar.rank("the cat sleeps")
        >>> best.disjunct_mi > rivals[-1].disjunct_mi
        True
        """
        tokens = [token for part in self._sentences(sentence) for token in part]
        return tagging.ranked(self._state, tokens) if tokens else []

    def evaluate(self, path: PathLike, *, rerank: bool = False) -> dict[str, Json]:
        """Score the links and the classes against a treebank.

        Parameters
        ----------
        path : path
            A CoNLL-U file.
        rerank : bool
            As for `parse`.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> import tempfile
        >>> from pathlib import Path
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = Path(folder, "own.conllu")
        ...     _ = path.write_text(grammar.parse("a cat eats")[0].conllu())
        ...     grammar.evaluate(path)["links"]["ud"]
        1.0
        """
        return tagging.evaluate(self._state, read_treebank(path), rerank)
