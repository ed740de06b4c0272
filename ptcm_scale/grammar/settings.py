"""Internal. Every setting that shapes a grammar."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from ptcm_scale.settings import Checked, one_of, or_word, setting, switch, whole

LONGEST_SENTENCE = 64  # words; a longer one is parsed in equal pieces
MOST_CLASSES, MOST_SENSES = 512, 8
METHODS = ("exchange", "co-clustering", "agglomerative", "spanning-tree", "nmf")
FEATURES = ("neighbours", "connectors", "disjuncts")
LINKS = ("content", "function", "mi", "distance")

DEFAULTS: dict[str, Any] = {"classes": 64, "method": METHODS[0], "features": FEATURES[0], "links": LINKS[0]}
DEFAULTS |= {"crossing": False, "senses": 3, "sense_method": "contexts", "window": 6, "min_count": 5}
DEFAULTS |= {"tokenizer": "words", "keep_case": False, "boundary": "auto", "rounds": 0}


@dataclass(frozen=True)
class GrammarSettings(Checked):
    classes: Any = setting(
        or_word("auto", lambda n, v: whole(n, v, 1, MOST_CLASSES)), "N", "word classes (64), or auto"
    )
    method: str = setting(one_of(METHODS), "NAME", f"how classes are found: {', '.join(METHODS)}")
    features: str = setting(one_of(FEATURES), "NAME", f"what they are found from: {', '.join(FEATURES)}")
    links: str = setting(one_of(LINKS), "NAME", f"how links are scored: {', '.join(LINKS)}")
    crossing: bool = setting(switch, None, "let links cross")
    rounds: int = setting(lambda n, v: whole(n, v, 0, 100), "N", "re-estimate link scores so often (0)")
    senses: int = setting(lambda n, v: whole(n, v, 1, MOST_SENSES), "N", "most senses of a word (3)")
    sense_method: str = setting(one_of(("contexts", "projection")), "NAME", "contexts or projection")
    window: int = setting(lambda n, v: whole(n, v, 1, LONGEST_SENTENCE), "N", "farthest pair counted (6)")
    min_count: int = setting(lambda n, v: whole(n, v, 1, 1 << 62), "N", "rarer words go by their shape (5)")
    tokenizer: str = setting(one_of(("words", "whitespace")), "NAME", "words or whitespace")
    keep_case: bool = setting(switch, None, "do not lower-case")
    boundary: str = setting(
        one_of(("auto", "sentence", "line")), "NAME", "what ends a sentence: auto, sentence (a stop) or line"
    )

    @classmethod
    def chosen(cls, options: Mapping[str, Any]) -> Self:
        given = {f.name: options[f.name] for f in fields(cls) if options.get(f.name) is not None}
        return replace(cls(**DEFAULTS), **given)


def long_sentence_note(sentences: int) -> str:
    return f"{sentences:,} sentence{'s' * (sentences > 1)} of over {LONGEST_SENTENCE} words: parsed in pieces"
