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
_SHORT = 3  # tokens that are added to each sentence's length
_OTHER_WEIGHT = 0.1
_SAMPLED_SPANS = 64


def neighbours(corpus: SentenceCorpus, run: Run) -> ClassFeatures:
    """The half of the text that is richest in common words counts most: lists and tables waste classes."""
    vocabulary, parts = corpus.vocabulary, list(spans(corpus.stream))
    common = np.append(vocabulary.commonest(_COMMON_WORDS), False)

    def richness(span: slice) -> np.ndarray:
        ids = corpus.stream[span]
        sentences = np.cumsum(ids < 0)
        return (np.bincount(sentences, common[ids]) / (np.bincount(sentences, ids >= 0) + _SHORT))[sentences]

    def prose(span: slice) -> np.ndarray:
        return corpus.stream[span][richness(span) >= middle]

    with run.progress.stage("neighbours"):
        features = corpus.neighbours
        if np.count_nonzero(vocabulary.real) > 10 * _COMMON_WORDS:  # else hardly any word is uncommon
            middle = np.median(
                np.concatenate([richness(span) for span in parts[:: -(-len(parts) // _SAMPLED_SPANS)]])
            )
            stream = run.scratch.joined(run.pool.map(prose, parts), np.int32)
            counts = disjuncts.occurrences(stream, vocabulary.size)
            rich = ClassFeatures.of_pairs(
                count_pairs(EncodedCorpus(stream, vocabulary.size), 1, run).adjacent.to_scipy(
                    vocabulary.size
                ),
                counts,
            )
            features = ClassFeatures(_OTHER_WEIGHT * features.matrix + (1 - _OTHER_WEIGHT) * rich.matrix, 2)
        return features.with_marks_apart(vocabulary.silent)._replace(
            hints=spelling_hints(vocabulary, corpus.cases, features)
        )


def of_parses(name: str, parses: Parses, corpus: SentenceCorpus, run: Run) -> ClassFeatures:
    """Connectors or disjuncts, which here name words. Punctuation has neither."""
    size, hints = corpus.vocabulary.size, spelling_hints(corpus.vocabulary, corpus.cases, corpus.neighbours)
    if name == "disjuncts":
        numbers = disjuncts.numbered(parses.words, parses, run)[1]
        return ClassFeatures(disjuncts.count(parses.words, numbers, size), 0, hints)

    def linked(span: slice) -> tuple[np.ndarray, np.ndarray]:
        places = span.start + np.flatnonzero(parses.steps[span])
        others = places + parses.steps[places]
        return parses.words[np.maximum(places, others)], parses.words[np.minimum(places, others)]

    before = disjuncts.tally((linked(span) for span, _ in parses.parts()), size)
    before.resize(size, size)
    return ClassFeatures.of_pairs(before)._replace(hints=hints)
