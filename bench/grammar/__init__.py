"""Each stage of grammar learning beside its baselines."""

from typing import NamedTuple

from ptcm_scale.grammar.learning.corpus import Corpus
from ptcm_scale.grammar.query.treebank import Gold

# Each language's text, and its treebank, whose odd sentences tuned our constants.
LANGUAGES = {
    "en": ("english.txt", "en_ewt-ud-dev.conllu"),
    "de": ("wikipedia/de.txt", "de_gsd-ud-dev.conllu"),
}


class Language(NamedTuple):
    name: str
    corpus: Corpus
    treebank: list[Gold]  # the even sentences
