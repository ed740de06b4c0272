"""Count the contexts that word classes are found from: neighbours, connectors or disjuncts."""

import numpy as np

from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.grammar import disjuncts
from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.learning.features import ClassFeatures, spelling_hints
from ptcm_scale.grammar.pairs import count_pairs
from ptcm_scale.grammar.parsing import Parses, spans
from ptcm_scale.runtime import Run

_COMMON_WORDS = 100
_LENGTH_SMOOTHING = 3  # tokens added to each sentence's length
_LIST_WEIGHT = 0.1  # of the half of the text with the fewest common words
_SAMPLED_SPANS = 64


def neighbours(corpus: SentenceCorpus, run: Run) -> ClassFeatures:
    """Adjacent words. Sentences with few common words count less, since lists and tables waste classes."""
    vocabulary, parts = corpus.vocabulary, list(spans(corpus.stream))
    common = np.append(vocabulary.commonest(_COMMON_WORDS), False)

    def common_share(span: slice) -> np.ndarray:
        ids = corpus.stream[span]
        sentences = np.cumsum(ids < 0)
        lengths = np.bincount(sentences, ids >= 0) + _LENGTH_SMOOTHING
        return (np.bincount(sentences, common[ids]) / lengths)[sentences]

    def prose(span: slice) -> np.ndarray:
        return corpus.stream[span][common_share(span) >= median]

    with run.progress.stage("neighbours"):
        features = corpus.neighbours
        if np.count_nonzero(vocabulary.is_word) > 10 * _COMMON_WORDS:  # else hardly any word is uncommon
            sample = parts[:: -(-len(parts) // _SAMPLED_SPANS)]
            median = np.median(np.concatenate([common_share(span) for span in sample]))
            stream = run.scratch.joined(run.pool.map(prose, parts), np.int32)
            counts = disjuncts.count_ids(stream, vocabulary.size)
            adjacent = count_pairs(EncodedCorpus(stream, vocabulary.size), 1, run).adjacent
            in_prose = ClassFeatures.of_pairs(adjacent.to_scipy(vocabulary.size), counts).matrix
            del adjacent
            features = ClassFeatures(_LIST_WEIGHT * features.matrix + (1 - _LIST_WEIGHT) * in_prose, 2)
        hints = spelling_hints(vocabulary, corpus.cases, features)
        return features.without_punctuation(vocabulary.is_punct)._replace(hints=hints)


def of_parses(name: str, parses: Parses, corpus: SentenceCorpus, run: Run) -> ClassFeatures:
    """Each word's "connectors" or "disjuncts", where a connector names a word. Punctuation has neither."""
    size, hints = corpus.vocabulary.size, spelling_hints(corpus.vocabulary, corpus.cases, corpus.neighbours)
    if name == "disjuncts":
        numbers = disjuncts.intern(parses.words, parses, run)[1]
        return ClassFeatures(disjuncts.count(parses.words, numbers, size), 0, hints)

    def linked(span: slice) -> tuple[np.ndarray, np.ndarray]:
        places = span.start + np.flatnonzero(parses.steps[span])
        others = places + parses.steps[places]
        return parses.words[np.maximum(places, others)], parses.words[np.minimum(places, others)]

    before = disjuncts.count_cells((linked(span) for span, _ in parses.parts()), size)
    before.resize(size, size)
    return ClassFeatures.of_pairs(before)._replace(hints=hints)
