"""What a question may be about: a word, a phrase, or a set of them."""

from collections.abc import Iterable, Iterator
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


def _covering(words: list[str], lookup: WordLookup, is_start: bool = True) -> Iterator[tuple[int, ...]]:
    """The ids of each run of tokens that holds these words, where some were joined into phrases."""
    spellings = enumerate(lookup.vocabulary.words)
    for token, parts in ((token, word.split("_")) for token, word in spellings if words[0] in word):
        for rest in (parts[at:] for at in range(len(parts) if is_start else 1)):
            if rest[: len(words)] == words:
                yield (token,)
            elif rest == words[: len(rest)]:
                yield from ((token, *more) for more in _covering(words[len(rest) :], lookup, False))


def _phrases(text: str, lookup: WordLookup, stopwords: Iterable[str]) -> list[tuple[int, ...]]:
    """The ids of a word or a phrase, and then of the other ways in which the text may have it."""
    if not isinstance(text, str):
        return [(lookup.id(text),)]
    # Stop words left the text before it was indexed, so they leave a phrase too.
    words = [word for record in lookup.records(text) for word in record if word not in stopwords]
    words = words if words and lookup.find(text) is None else [text]
    parts = lookup.spelling("_".join(words)).split("_") if lookup.phrase_rounds else []
    others = list(_covering(parts, lookup)) if len(parts) > 1 else []
    return (
        [tuple(map(lookup.id, words)), *others]
        if not others or None not in map(lookup.find, words)
        else others
    )


def find_target(asked: Asked, lookup: WordLookup, stopwords: Iterable[str]) -> Target:
    """A set is a list, or a string with | between its members."""
    if isinstance(asked, str):
        members = asked.split("|") if lookup.find(asked) is None else [asked]
    else:
        members = list(asked) if isinstance(asked, Iterable) else [asked]
    if not members:
        refuse("a set of words", asked, "not empty")
    phrases = tuple(dict.fromkeys(ids for member in members for ids in _phrases(member, lookup, stopwords)))
    is_word = len(phrases) == len(members) == len(phrases[0]) == 1
    return Target(lookup.vocabulary.words[phrases[0][0]] if is_word else "|".join(members), phrases)
