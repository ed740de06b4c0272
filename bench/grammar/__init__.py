"""Each stage of grammar learning beside its baselines."""

from typing import NamedTuple

from ptcm_scale.grammar.learning.corpus import SentenceCorpus
from ptcm_scale.grammar.query.treebank import GoldSentence

# Each language's text, and its treebank, whose odd sentences tuned our constants.
LANGUAGES = {
    "en": ("english.txt", "en_ewt-ud-dev.conllu"),
    "de": ("wikipedia/de.txt", "de_gsd-ud-dev.conllu"),
}


class Language(NamedTuple):
    name: str
    corpus: SentenceCorpus
    treebank: list[GoldSentence]  # the even sentences
