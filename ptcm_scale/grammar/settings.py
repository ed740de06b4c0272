"""Every setting that shapes a grammar."""

from dataclasses import dataclass
from functools import partial

from ptcm_scale.errors import plural, whole
from ptcm_scale.settings import SettingsBase, one_of, or_word, setting, switch

MAX_PARSE_WORDS = 64  # words; a longer one is parsed in equal pieces
MAX_CLASSES, MAX_SENSES, MAX_ROUNDS = 512, 8, 100
METHODS = ("exchange", "co-clustering", "agglomerative", "spanning-tree", "nmf")
FEATURES = ("neighbours", "connectors", "disjuncts")
SENSE_METHODS = ("contexts", "projection", "joint")
BOUNDARIES = ("auto", "sentence", "line")
OUR_LINKS = ("content", "function")
LINKS = (*OUR_LINKS, "mi", "distance")


@dataclass(frozen=True)
class GrammarSettings(SettingsBase):
    classes: int | str = setting(
        64, or_word("auto", partial(whole, most=MAX_CLASSES)), "N", "word classes (64), or auto"
    )
    method: str = setting(METHODS[0], one_of(METHODS), "NAME", f"how classes are found: {', '.join(METHODS)}")
    features: str = setting(FEATURES[0], one_of(FEATURES), "NAME", f"what from: {', '.join(FEATURES)}")
    links: str = setting(LINKS[0], one_of(LINKS), "NAME", f"how links are scored: {', '.join(LINKS)}")
    crossing: bool = setting(False, switch, None, "let links cross")
    rounds: int | str = setting(
        0,
        or_word("auto", partial(whole, least=0, most=MAX_ROUNDS)),
        "N",
        "parse again with the learned disjuncts so often (0); auto: while held-out text grows likelier",
    )
    senses: int = setting(3, partial(whole, most=MAX_SENSES), "N", "most senses of a word (3)")
    sense_method: str = setting("contexts", one_of(SENSE_METHODS), "NAME", "contexts, projection or joint")
    window: int = setting(6, partial(whole, most=MAX_PARSE_WORDS), "N", "farthest pair counted (6)")
    min_count: int = setting(5, partial(whole, most=1 << 62), "N", "rarer words go by their shape (5)")
    tokenizer: str = setting("words", one_of(("words", "whitespace")), "NAME", "words or whitespace")
    keep_case: bool = setting(False, switch, None, "do not lower-case")
    boundary: str = setting(
        "auto", one_of(BOUNDARIES), "NAME", "what ends a sentence: auto, sentence (a stop) or line"
    )
    keep_counts: bool = setting(
        False,
        switch,
        None,
        "keep rare pairs, and the disjuncts of words that occur once; they reveal the text",
    )

    @property
    def pruned(self) -> dict[str, int]:
        """The minimum count of a stored pair, by table. The paper's link scores need them all."""
        if self.keep_counts or self.min_count == 1:
            return {}
        return dict.fromkeys(["sense_pairs"] + ["pairs"] * (self.links in OUR_LINKS), self.min_count)


def long_sentence_note(sentences: int) -> str:
    return f"{plural(sentences, 'sentence')} of over {MAX_PARSE_WORDS} words: parsed in pieces"
