"""What a question may be about: a word, a phrase, or a set of them."""

from collections.abc import Iterable
from typing import NamedTuple

from ptcm_scale.errors import refuse
from ptcm_scale.model import WordLookup

Asked = str | Iterable[str]


class Target(NamedTuple):
    name: str
    phrases: tuple[tuple[int, ...], ...]  # the ids of each member's words

    @property
    def ids(self) -> list[int]:
        return [word for phrase in self.phrases for word in phrase]


def _phrase(text: str, lookup: WordLookup, stopwords: Iterable[str]) -> tuple[int, ...]:
    if not isinstance(text, str) or lookup.find(text) is not None:
        return (lookup.id(text),)
    # Stop words left the text before it was indexed, so they leave a phrase too.
    words = [word for record in lookup.records(text) for word in record if word not in stopwords]
    return tuple(map(lookup.id, words or [text]))


def find_target(asked: Asked, lookup: WordLookup, stopwords: Iterable[str]) -> Target:
    """A set is a list, or a string with | between its members."""
    if isinstance(asked, str):
        members = asked.split("|") if lookup.find(asked) is None else [asked]
    else:
        members = list(asked) if isinstance(asked, Iterable) else [asked]
    if not members:
        refuse("a set of words", asked, "not empty")
    phrases = tuple(dict.fromkeys(_phrase(member, lookup, stopwords) for member in members))
    is_word = len(members) == len(phrases[0]) == 1
    return Target(lookup.vocabulary.words[phrases[0][0]] if is_word else "|".join(members), phrases)
