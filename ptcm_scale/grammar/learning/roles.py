"""Our extension: the syntactic role of each word class, estimated from the text alone.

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
)  # the first table is for a dependent before its head, the second for one after it
_COSTS = (3.0, 0.5, 0.5)  # see `kernels.roles.add_roles`
_FUNCTION_BITS = 10  # the mean surprisal of a class that is half function words
FUNCTION_WORDS = 150
_MIN_CLOSED_SHARE = 0.95  # a vocabulary is closed if its top FUNCTION_WORDS have this share of the tokens
_RARE_SHARE = 0.1  # the rarest words that make up this share of the tokens count as rare
_MAX_BITS = 4
_ROUNDS = 4


class ClassTraits(NamedTuple):
    """Statistics of each class. A language whose function words attach leftwards is read backwards."""

    step: int  # 1, or -1 for backwards
    pairs: np.ndarray  # class bigram counts. The last class is a pause: punctuation or a sentence boundary.
    non_final: np.ndarray  # how seldom a pause follows the class, in bits below chance
    non_initial: np.ndarray  # how seldom a pause precedes it
    optional: np.ndarray  # the mean MI of the two classes that would meet if it were left out
    function: np.ndarray  # its share of function words
    rare: np.ndarray  # its share of rare words
    naming: np.ndarray  # its share of capitalised words, or of numbers
    closed: bool  # whether the text has hardly any rare words, as in a made-up language

    @classmethod
    def of(cls, groups: np.ndarray, corpus: SentenceCorpus, pool: Pool) -> Self:
        vocabulary, trigrams = corpus.vocabulary, _trigrams(groups, corpus, pool)
        counts = vocabulary.counts * ~vocabulary.is_punct
        tokens = np.bincount(groups, counts)

        def mean(values: np.ndarray) -> np.ndarray:
            return np.bincount(groups, counts * values) * reciprocal(tokens)

        bits = np.log2(counts.sum() / np.where(vocabulary.is_word, vocabulary.counts, 2))
        function = expit(min(_FUNCTION_BITS, np.average(bits, weights=counts) - 0.5) - mean(bits))
        pairs = trigrams.sum(2)
        after, before = (_pause_deficit(paused, tokens) for paused in (pairs[:-1, -1], pairs[-1, :-1]))
        step = 1 if (after - before) @ (function * tokens) >= 0 else -1
        chance = np.outer(pairs.sum(1) + 1, pairs.sum(0) + 1) / (pairs.sum() + 1)
        meeting = np.clip(np.log2((pairs + 1) / chance), -_MAX_BITS, 1)
        optional = np.einsum("lcr,lr->c", trigrams, meeting)[:-1] / (tokens + 1)
        rare = ~vocabulary.is_word | (np.cumsum(counts) > (1 - _RARE_SHARE) * counts.sum())
        kinds = [*map(kind_of, vocabulary.words), *vocabulary.shapes]
        numbers = np.array([kind in ("number", "mixed", "symbol") for kind in kinds])
        capitals, others = (np.bincount(groups, column * ~vocabulary.is_punct) for column in corpus.cases.T)
        naming = np.maximum(capitals / (capitals + others + 1), mean(numbers))
        if step < 0:
            pairs, after, before = pairs.T, before, after
        closed = bool(counts @ vocabulary.commonest(FUNCTION_WORDS) >= _MIN_CLOSED_SHARE * counts.sum())
        return cls(step, pairs, after, before, optional, function, mean(rare), naming, closed)


def _trigrams(groups: np.ndarray, corpus: SentenceCorpus, pool: Pool) -> np.ndarray:
    """Class trigram counts. Punctuation and sentence boundaries form a last class, the pause."""
    pause = int(groups.max()) + 1
    labels, shape = np.append(np.where(corpus.vocabulary.is_punct, pause, groups), pause), (pause + 1,) * 3

    def count(part: slice) -> np.ndarray:
        row = labels[corpus.ids_around(np.array([part.start - 1, part.stop]), np.zeros(1, int)).ravel()]
        row = np.concatenate([row[:1], labels[corpus.stream[part]], row[1:]])
        keys = (row[:-2] * shape[0] + row[1:-1]) * shape[0] + row[2:]
        return np.bincount(keys, minlength=np.prod(shape))

    trigrams = sum(pool.map(count, slices(len(corpus.stream), 1 << 20)), np.zeros(np.prod(shape)))
    trigrams = trigrams.reshape(shape)
    trigrams[:, pause, pause] = 0
    return trigrams


def _pause_deficit(paused: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    chance = (paused.sum() + 1) / (tokens.sum() + 1)
    return np.minimum(-np.log2((paused + chance) / (tokens + 1) / chance), _MAX_BITS)


def _by_pauses(traits: ClassTraits) -> tuple[np.ndarray, np.ndarray]:
    """Each class's function-word and nominal shares from pauses alone, for a closed vocabulary.

    A class that starts sentences is a name, or an article if it ends none. Nouns follow articles.
    """
    opening = expit(4 * (1 - traits.non_initial))
    function = opening * expit(2 * (traits.non_final - 2))
    led = function @ summing_to_one(traits.pairs, 0)[:-1, :-1]
    return function, np.maximum(opening, expit(20 * (led - 0.2)))


def _nominal(traits: ClassTraits) -> np.ndarray:
    """Each class's nominal share. Nouns and verbs follow different function words; rare words seed nouns."""
    led, content = traits.pairs[:-1, :-1] * traits.function[:, None], 1 - traits.function
    nominal = traits.rare
    for done in range(_ROUNDS):
        nouns, verbs = (summing_to_one(led @ (content * part) + 1) for part in (nominal, 1 - nominal))
        evidence = np.log2(nouns / verbs) @ led / (led.sum(0) + 1)
        if not done:  # the first estimate only ranks the classes, so standardise it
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
    adjunct = expit(4 * (traits.optional + 0.3)) * expit(3 * (traits.non_final + 0.5))
    modifying = np.maximum(adjunct, expit(2 * (traits.non_final - 1.5)))
    nouns, verbs = content * nominal, content * (1 - nominal)
    clausal = verbs * adjunct + function - marking
    roles = [nouns * (1 - modifying), nouns * modifying, verbs * (1 - adjunct), clausal, marking]
    shares = np.column_stack(roles)
    pairs, others = traits.pairs[:-1, :-1], 1 - shares[:, 0] - shares[:, 2]
    odds = ((pairs @ nouns + 1) / (pairs @ shares[:, 2] + 1) / np.e) ** others
    cues = np.column_stack([odds, expit(1.5 * traits.non_initial - 0.5)])
    return RoleScores(shares, cues, _TABLE, np.array([traits.step, *_COSTS]))
