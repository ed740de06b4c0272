"""What a `Grammar` answers about words and classes."""

from functools import cached_property

import numpy as np

from ptcm_scale.errors import UnknownWordError, whole
from ptcm_scale.grammar.learned import Learned
from ptcm_scale.grammar.query import class_pairs, profiles, vectors
from ptcm_scale.grammar.query.class_pairs import ClassPairs
from ptcm_scale.grammar.query.profiles import Disjunct, Pair, Sense
from ptcm_scale.grammar.query.vectors import Section, Similarity, Space, Vector
from ptcm_scale.model import near_spellings
from ptcm_scale.settings import one_of


class WordQueries:
    _learned: Learned

    def _id(self, word: str) -> int:
        lexis = self._learned.lexis
        if not isinstance(word, str):
            raise UnknownWordError(f"{word!r} is not in the vocabulary: words are strings")
        if (found := lexis.find(word)) is None:
            advice = near_spellings(lexis.spelling(word), lexis.words, lexis.index)
            raise UnknownWordError(f"{word!r} is not in the vocabulary{advice}")
        return found

    def membership(self, word: str) -> dict[int, float]:
        """The word's share in each class, largest first: by its senses, or for "nmf" by the factors.

        Parameters
        ----------
        word : str

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> grammar.membership("cat") == {grammar.classes["cat"]: 1.0}
        True
        """
        return profiles.membership(self._learned, self._id(word))

    def senses(self, word: str, *, topn: int = 8) -> list[Sense]:
        """Each sense with its share, its class, its nearest words and its typical contexts.

        Parameters
        ----------
        word : str
        topn : int
            The length of each list of words.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> [(sense.name, sense.before[0]) for sense in grammar.senses("cat")]
        [('cat', 'the')]
        """
        return profiles.senses(self._learned, self._id(word), whole("topn", topn, 0))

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
            Hide rarer pairs. The default grows with the text.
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
        return profiles.pairs(self._learned, entry, whole("topn", topn, 0), least, senses)

    def disjuncts(self, word: str, *, topn: int = 20) -> list[Disjunct]:
        """The word's commonest disjuncts, as (left, right, mi, times).

        Parameters
        ----------
        word : str
        topn : int
            How many to return.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["the cat sleeps. a dog eats. " * 20], classes=4)
        >>> [disjunct.times for disjunct in grammar.disjuncts("cat")]
        [20]
        """
        return profiles.disjuncts(self._learned, self._id(word), whole("topn", topn, 0))

    def _vector(self, word: str, kind: str, topn: int | None) -> list[Section]:
        entry, most = self._id(word), None if topn is None else whole("topn", topn, 0)
        parses = self._learned.parses
        return Vector.of(parses, entry, kind).sections(parses, self._learned.lexis.names, most)

    def disjunct_vector(self, word: str, *, topn: int | None = None) -> list[Section]:
        """Every disjunct that the word had, commonest first, as (word, left, right, times).

        Its connectors name words, nearest first.

        Parameters
        ----------
        word : str
        topn : int, optional
            Only so many.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["cats sleep. dogs sleep. dogs bark. " * 20], classes=4)
        >>> grammar.disjunct_vector("cats")
        [Section(word='cats', left=[], right=['sleep'], times=20)]
        """
        return self._vector(word, "disjunct", topn)

    def connector_vector(self, word: str, *, topn: int | None = None) -> list[Section]:
        """Every word and disjunct in which this word was a connector. Its own slot is None.

        Parameters
        ----------
        word : str
        topn : int, optional
            Only so many.

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["cats sleep. dogs sleep. dogs bark. " * 20], classes=4)
        >>> grammar.connector_vector("cats")
        [Section(word='sleep', left=[None], right=[], times=20)]
        """
        return self._vector(word, "connector", topn)

    @cached_property
    def _spaces(self) -> dict[str, Space]:
        return {}

    def similarity(self, first: str, second: str, *, vector: str = "disjunct") -> Similarity:
        """The `cosine` of two words' vectors, and their `mi` in bits (eq. 12).

        Words that share no context have an MI of minus infinity. The first call reads all the parses.

        Parameters
        ----------
        first, second : str
        vector : {"disjunct", "connector"}

        Examples
        --------
        >>> from ptcm_scale.grammar import learn
        >>> grammar = learn(texts=["cats sleep. dogs sleep. dogs bark. " * 20], classes=4)
        >>> round(grammar.similarity("cats", "dogs").cosine, 3)
        0.707
        """
        words, kind = (self._id(first), self._id(second)), str(one_of(vectors.KINDS)("vector", vector))
        if kind not in self._spaces:
            self._spaces[kind] = Space(self._learned.parses, kind)
        return self._spaces[kind].similarity(words)

    @cached_property
    def _class_pairs(self) -> ClassPairs:
        return ClassPairs(self._learned.disjuncts, self._learned.number_of_classes)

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
        return self._class_pairs.joint(str(one_of(class_pairs.KINDS)("of", of)))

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
        return self._class_pairs.members(whole("topn", topn, 0))
