"""How links are scored: the paper's mutual information, and our extensions of it."""

import numpy as np

from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.learning.roles import FUNCTION_WORDS, ClassTraits, find_roles
from ptcm_scale.grammar.parsing import LinkScores, Parser
from ptcm_scale.grammar.settings import MAX_PARSE_WORDS
from ptcm_scale.runtime import Pool

_DISTANCES = np.arange(MAX_PARSE_WORDS, dtype=np.float64)
_BY_DISTANCE = -np.log2(np.maximum(_DISTANCES, 1))
_MAX_MI_DISTANCE = 3
_UNSEEN_MI = -10.0


def content_heads(groups: np.ndarray, traits: ClassTraits, corpus: SentenceCorpus) -> Parser:
    """A parser with content words as heads. It also favours phrases that end at pauses, and like pairs."""
    number, non_final = len(traits.function), traits.non_final
    by_group = np.zeros((number, number, 2, 2))
    by_group[:, :, 0] += (0.25 * traits.non_initial - 0.5 * non_final)[:, None, None]
    by_group[:, :, 1] += 0.5 - 0.5 * np.maximum(non_final, 0)[None, :, None]
    by_group[:, :, 1, 1] += np.eye(number)
    by_group = by_group[:, :, :: traits.step].copy()
    by_distance = _BY_DISTANCE - 0.5 * (_DISTANCES == 1)
    weights = np.array([0.125, 0, _MAX_MI_DISTANCE, 2])
    links = LinkScores(weights, groups, by_group, by_distance, np.zeros(number))
    return Parser(corpus.pairs, links, roles=find_roles(traits))


def function_heads(groups: np.ndarray, traits: ClassTraits, corpus: SentenceCorpus) -> Parser:
    """A parser with function words as heads, tuned on the first half of UD English EWT's development set."""
    vocabulary = corpus.vocabulary
    counts, commonest = vocabulary.counts * ~vocabulary.is_punct, vocabulary.commonest(FUNCTION_WORDS)
    function = np.bincount(groups, counts * commonest) / (np.bincount(groups, counts) + 1)
    after, before = (traits.non_final, traits.non_initial)[:: traits.step]
    by_group = np.zeros((len(function), len(function), 2, 1))
    by_group[:, :, 0, 0] = (0.25 * after + 0.75 * before - 2 * function)[:, None]
    by_group[:, :, 1, 0] = np.add.outer(-0.5 - function, function - 0.5 * after)
    weights, roots = np.array([0.375, 0, _MAX_MI_DISTANCE, 1.5]), 4 * function + 0.25 * before
    return Parser(corpus.pairs, LinkScores(weights, groups, by_group, _BY_DISTANCE, roots))


def tuned_parser(name: str, groups: np.ndarray, corpus: SentenceCorpus, pool: Pool) -> Parser:
    make = content_heads if name == "content" else function_heads
    return make(groups, ClassTraits.of(groups, corpus, pool), corpus)


def paper_parser(name: str, corpus: SentenceCorpus) -> Parser:
    """The paper's parser. A link scores its MI (eq. 6), or its positive MI less its length (section 5.3)."""
    floor, by_distance = (_UNSEEN_MI, 0 * _DISTANCES) if name == "mi" else (0, -_DISTANCES)
    weights = np.array([1, floor, MAX_PARSE_WORDS, 0], np.float64)
    groups = np.zeros(corpus.vocabulary.size, np.uint16)
    return Parser(corpus.pairs, LinkScores(weights, groups, np.zeros((1, 1, 2, 1)), by_distance, np.zeros(1)))
