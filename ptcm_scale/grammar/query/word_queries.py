"""The methods of `Grammar` that describe words and classes."""

import numpy as np

from ptcm_scale.errors import UnknownWordError, whole
from ptcm_scale.grammar import class_pairs, word_vectors
from ptcm_scale.grammar.query import word_descriptions
from ptcm_scale.grammar.query.word_descriptions import Disjunct, Pair, Sense
from ptcm_scale.grammar.state import GrammarState
from ptcm_scale.grammar.word_vectors import Section, Similarity
from ptcm_scale.model import near_spellings
from ptcm_scale.settings import one_of


class WordQueries:
    _state: GrammarState

    def _id(self, word: str) -> int:
        vocabulary = self._state.vocabulary
        if not isinstance(word, str):
            raise UnknownWordError(f"{word!r} is not in the vocabulary: words are strings")
        if (found := vocabulary.find(word)) is None:
            advice = near_spellings(vocabulary.spelling(word), vocabulary.words, vocabulary.index)
            raise UnknownWordError(f"{word!r} is not in the vocabulary{advice}")
        return found

    def membership(self, word: str) -> dict[int, float]:
        """The word's share in each class, largest first: by its senses, or for "nmf" by the factors.

        Parameters
        ----------
        word : str
            A word in the vocabulary.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> grammar.membership("cat") == {grammar.classes["cat"]: 1.0}
        True
        """
        return word_descriptions.membership(self._state, self._id(word))

    def senses(self, word: str, *, topn: int = 8) -> list[Sense]:
        """Each sense with its share, its class, its nearest words and its typical contexts.

        Parameters
        ----------
        word : str
            A word in the vocabulary.
        topn : int
            The length of each list of words.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> [(sense.name, sense.before[0]) for sense in grammar.senses("cat")]
        [('cat', 'the')]
        """
        return word_descriptions.senses(self._state, self._id(word), whole("topn", topn, 0))

    def pairs(
        self, word: str | None = None, *, topn: int = 20, min_count: int | None = None, senses: bool = False
    ) -> list[Pair]:
        """Ordered pairs by falling MI (eq. 6), as (left, right, mi, times).

        Parameters
        ----------
        word : str, optional
            Only the pairs that it is in.
        topn : int
            How many to return.
        min_count : int, optional
            Hide rarer pairs. The default grows with the text. Those under the grammar's own
            `min_count` are there only if it was learned with `keep_counts`.
        senses : bool
            Pairs of senses, not of words.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> best = grammar.pairs("cat")[0]
        >>> best.left, best.right, best.times
        ('the', 'cat', 20)
        """
        entry = None if word is None else self._id(word)
        least = None if min_count is None else whole("min_count", min_count, 0)
        return word_descriptions.pairs(self._state, entry, whole("topn", topn, 0), least, senses)

    def disjuncts(self, word: str, *, topn: int = 20) -> list[Disjunct]:
        """The word's commonest disjuncts, as (left, right, mi, times).

        Parameters
        ----------
        word : str
            A word in the vocabulary.
        topn : int
            How many to return.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> [disjunct.times for disjunct in grammar.disjuncts("cat")]
        [20]
        """
        return word_descriptions.disjuncts(self._state, self._id(word), whole("topn", topn, 0))

    def _vector(self, word: str, kind: str, topn: int | None) -> list[Section]:
        entry, most = self._id(word), None if topn is None else whole("topn", topn, 0)
        return self._state.sections.listed(entry, kind, self._state.vocabulary.names, most)

    def disjunct_vector(self, word: str, *, topn: int | None = None) -> list[Section]:
        """The disjuncts that the word had, commonest first, as (word, left, right, times).

        Its connectors name words, nearest first. Those that it had only once need `keep_counts`.

        Parameters
        ----------
        word : str
            A word in the vocabulary.
        topn : int, optional
            How many to return; by default, all.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["cats sleep. dogs sleep. dogs bark. " * 20], classes=4)
        >>> grammar.disjunct_vector("cats")
        [Section(word='cats', left=[], right=['sleep'], times=20)]
        """
        return self._vector(word, "disjunct", topn)

    def connector_vector(self, word: str, *, topn: int | None = None) -> list[Section]:
        """The words and disjuncts in which this word was a connector. Its own slot is None.

        Parameters
        ----------
        word : str
            A word in the vocabulary.
        topn : int, optional
            How many to return; by default, all.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["cats sleep. dogs sleep. dogs bark. " * 20], classes=4)
        >>> grammar.connector_vector("cats")
        [Section(word='sleep', left=[None], right=[], times=20)]
        """
        return self._vector(word, "connector", topn)

    def similarity(self, first: str, second: str, *, vector: str = "disjunct") -> Similarity:
        """The `cosine` of two words' vectors, and their `mi` in bits (eq. 12).

        Words that share no context have an MI of minus infinity.

        Parameters
        ----------
        first, second : str
            Words in the vocabulary.
        vector : {"disjunct", "connector"}
            Whether to compare their `disjunct_vector` or their `connector_vector`.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["cats sleep. dogs sleep. dogs bark. " * 20], classes=4)
        >>> round(grammar.similarity("cats", "dogs").cosine, 3)
        0.707
        """
        words, kind = (self._id(first), self._id(second)), str(one_of(word_vectors.KINDS)("vector", vector))
        return self._state.sections.similarity(words, kind, self._state.section_margins(kind))

    def class_pairs(self, *, of: str = "disjuncts") -> np.ndarray:
        """The joint probability of pairs of classes, with a row for each word class.

        Parameters
        ----------
        of : {"disjuncts", "links"}
            The columns are the `disjunct_classes` (eq. 11), or the word classes at a link's right end.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> float(grammar.class_pairs().sum().round(6)), grammar.class_pairs(of="links").shape
        (1.0, (4, 4))
        """
        table = getattr(self._state.class_pairs, str(one_of(class_pairs.KINDS)("of", of)))
        return table / max(table.sum(), 1)

    def disjunct_classes(self, *, topn: int = 20) -> list[list[Disjunct]]:
        """The commonest disjuncts in each column of `class_pairs`, and their MI with that class.

        Parameters
        ----------
        topn : int
            How many of each.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> len(grammar.disjunct_classes()) == grammar.class_pairs().shape[1]
        True
        """
        return word_descriptions.disjunct_classes(self._state, whole("topn", topn, 0))
