"""Our extension: what part each class plays in a sentence, judged from the text alone.

The roles are noun, modifier of a noun, verb, clausal word (a pronoun, auxiliary or adverb), and marker
of a noun (an article or preposition). Each class has a share in each. The constants were tuned on the
odd sentences of the development sets of UD English EWT and UD German GSD.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.parsing import RoleScores
from ptcm_scale.grammar.vocabulary import kind_of
from ptcm_scale.linalg import reciprocal, summing_to_one
from ptcm_scale.runtime import Pool, slices

# Content words are heads. A row for each head and a column for each dependent, in the order above.
_TABLE = 1.25 * np.array(
    [
        [[0, 1, -3, -1, 1], [-2, -1, -3, -1, -2], [0, -3, -1, 1, -1], [-4, -4, -4, -3, -3], [-6] * 5],
        [[-1, -3, -2, -3, -6], [-3, -3, -3, -3, -6], [0, -1, -1, 0, -4], [-5, -5, -5, -4, -6], [-6] * 5],
    ]
)  # the dependent first, and then the head first
_COSTS = (3.0, 0.5, 0.5)  # see `kernels.roles.add_roles`
_FUNCTION_BITS = 10  # the mean surprisal of a class that is half function words
FUNCTION_WORDS = 150
_CLOSED = 0.95  # their share of the tokens, from which a vocabulary counts as closed
_RARE_SHARE = 0.1  # of the tokens
_MOST_BITS = 4
_ROUNDS = 4


class ClassTraits(NamedTuple):
    """Of each class. The text is read backwards if its function words lean on the word before them."""

    step: int  # 1, or -1 for backwards
    pairs: np.ndarray  # how often each class (row) comes just before each. The last stands for a pause.
    unfinished: np.ndarray  # in bits below chance, how seldom a pause follows it
    unopened: np.ndarray  # and precedes it
    optional: np.ndarray  # the mean MI of the two classes that would meet if it were left out
    function: np.ndarray  # the rest are shares
    rare: np.ndarray
    naming: np.ndarray  # with a capital, or a number
    closed: bool  # whether the text has hardly any rare words, as in a made-up language

    @classmethod
    def of(cls, groups: np.ndarray, corpus: SentenceCorpus, pool: Pool) -> Self:
        vocabulary, triples = corpus.vocabulary, _triples(groups, corpus, pool)
        counts = vocabulary.counts * ~vocabulary.silent
        tokens = np.bincount(groups, counts)

        def mean(values: np.ndarray) -> np.ndarray:
            return np.bincount(groups, counts * values) * reciprocal(tokens)

        bits = np.log2(counts.sum() / np.where(vocabulary.real, vocabulary.counts, 2))
        function = expit(min(_FUNCTION_BITS, np.average(bits, weights=counts) - 0.5) - mean(bits))
        pairs = triples.sum(2)
        after, before = (_seldom(paused, tokens) for paused in (pairs[:-1, -1], pairs[-1, :-1]))
        step = 1 if (after - before) @ (function * tokens) >= 0 else -1
        chance = np.outer(pairs.sum(1) + 1, pairs.sum(0) + 1) / (pairs.sum() + 1)
        meeting = np.clip(np.log2((pairs + 1) / chance), -_MOST_BITS, 1)
        optional = np.einsum("lcr,lr->c", triples, meeting)[:-1] / (tokens + 1)
        rare = ~vocabulary.real | (np.cumsum(counts) > (1 - _RARE_SHARE) * counts.sum())
        kinds = [*map(kind_of, vocabulary.words), *vocabulary.shapes]
        numbers = np.array([kind in ("number", "mixed", "symbol") for kind in kinds])
        capitals, others = (np.bincount(groups, column * ~vocabulary.silent) for column in corpus.cases.T)
        naming = np.maximum(capitals / (capitals + others + 1), mean(numbers))
        if step < 0:
            pairs, after, before = pairs.T, before, after
        closed = bool(counts @ vocabulary.commonest(FUNCTION_WORDS) >= _CLOSED * counts.sum())
        return cls(step, pairs, after, before, optional, function, mean(rare), naming, closed)


def _triples(groups: np.ndarray, corpus: SentenceCorpus, pool: Pool) -> np.ndarray:
    """How often each three classes come in a row. Punctuation and the edges of sentences are pauses."""
    pause = int(groups.max()) + 1
    labels, shape = np.append(np.where(corpus.vocabulary.silent, pause, groups), pause), (pause + 1,) * 3

    def cooccurrences(part: slice) -> np.ndarray:
        row = labels[corpus.beside(np.array([part.start - 1, part.stop]), np.zeros(1, int)).ravel()]
        row = np.concatenate([row[:1], labels[corpus.stream[part]], row[1:]])
        keys = (row[:-2] * shape[0] + row[1:-1]) * shape[0] + row[2:]
        return np.bincount(keys, minlength=np.prod(shape))

    triples = sum(pool.map(cooccurrences, slices(len(corpus.stream), 1 << 20)), np.zeros(np.prod(shape)))
    triples = triples.reshape(shape)
    triples[:, pause, pause] = 0
    return triples


def _seldom(paused: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    chance = (paused.sum() + 1) / (tokens.sum() + 1)
    return np.minimum(-np.log2((paused + chance) / (tokens + 1) / chance), _MOST_BITS)


def _by_pauses(traits: ClassTraits) -> tuple[np.ndarray, np.ndarray]:
    """What opens sentences is a name; or, if it ends none, an article. Nouns follow those."""
    opening = expit(4 * (1 - traits.unopened))
    function = opening * expit(2 * (traits.unfinished - 2))
    led = function @ summing_to_one(traits.pairs, 0)[:-1, :-1]
    return function, np.maximum(opening, expit(20 * (led - 0.2)))


def _nominal(traits: ClassTraits) -> np.ndarray:
    """Nouns follow other function words than verbs do. Most rare words are nouns, which tells the two."""
    led, content = traits.pairs[:-1, :-1] * traits.function[:, None], 1 - traits.function
    nominal = traits.rare
    for done in range(_ROUNDS):
        nouns, verbs = (summing_to_one(led @ (content * part) + 1) for part in (nominal, 1 - nominal))
        evidence = np.log2(nouns / verbs) @ led / (led.sum(0) + 1)
        if not done:  # so far only its order means anything
            weights = summing_to_one(content * traits.pairs[:-1].sum(1))
            evidence -= weights @ evidence
            evidence = evidence / np.sqrt(weights @ evidence**2 + 1e-9) + 0.5
        nominal = 1 - (1 - traits.naming) * expit(-2 * evidence - 0.5)
    return nominal


def find_roles(traits: ClassTraits) -> RoleScores:
    function, nominal = _by_pauses(traits) if traits.closed else (traits.function, _nominal(traits))
    content = 1 - function
    following, announcing = summing_to_one(traits.pairs)[:-1, :-1], nominal
    for _ in range(_ROUNDS - 1):  # whether the next content word is nominal
        announcing = following @ (content * nominal + function * announcing)
    marking = function * expit(15 * (announcing - 0.75))
    adjunct = expit(4 * (traits.optional + 0.3)) * expit(3 * (traits.unfinished + 0.5))
    modifying = np.maximum(adjunct, expit(2 * (traits.unfinished - 1.5)))
    nouns, verbs = content * nominal, content * (1 - nominal)
    clausal = verbs * adjunct + function - marking
    shares = np.column_stack(
        [nouns * (1 - modifying), nouns * modifying, verbs * (1 - adjunct), clausal, marking]
    )
    pairs, others = traits.pairs[:-1, :-1], 1 - shares[:, 0] - shares[:, 2]
    odds = ((pairs @ nouns + 1) / (pairs @ shares[:, 2] + 1) / np.e) ** others
    cues = np.column_stack([odds, expit(1.5 * traits.unopened - 0.5)])
    return RoleScores(shares, cues, _TABLE, np.array([traits.step, *_COSTS]))
